"""Which file is a folder's manifest, and where its paths start."""

import hashlib

from harness import Case
from releases import change, save_json, save_model, sha256, sharded_model, write

OTHER = "0123456789abcdef" * 4


def md5(path):
    return hashlib.md5(path.read_bytes()).hexdigest()


def dvc_file(path):
    return f"outs:\n- md5: {md5(path)}\n  size: {path.stat().st_size}\n  hash: md5\n  path: {path.name}\n"


class Folder(Case):
    def setUp(self):
        super().setUp()
        self.model = save_model(self.root / "net.pt")
        self.digest = sha256(self.model)
        self.line = f"{self.digest}  net.pt\n"

    def uses(self, name, unused=None, **keywords):
        run = self.verify().is_clean(**keywords)
        self.assertEqual(run.report["manifest"]["path"], f"release/{name}")
        mentions = [item["what"] for item in run.report["not_checked"] if "not used" in item["why"]]
        self.assertEqual(mentions, [unused] if unused else [])
        return run


class Choice(Folder):
    def test_names(self):
        record = f'{{"path": "net.pt", "sha256": "{self.digest}"}}'
        texts = dict.fromkeys(("SHA256SUMS.txt", "sha256sum.txt", "checksums.txt", "CHECKSUMS", "v1_checksums.txt",
                               "checksums.sha256", "net.pt.sha256", "weights.sha256", "SHA256SUMS.asc"), self.line)
        texts |= dict.fromkeys(("models.lock.json", "checksums.yaml", "model_hashes.json", "models.json"), record)
        texts |= {"manifest.csv": f"file,sha256\nnet.pt,{self.digest}\n"}
        for name, text in texts.items():
            with self.subTest(name):
                listing = write(self.root / name, text)
                self.uses(name)
                self.verify("--complete").is_clean()
                listing.unlink()

    def test_surest_name_wins_and_the_others_are_mentioned(self):
        write(self.root / "checksums.txt", f"{OTHER}  net.pt\n")
        write(self.root / "SHA256SUMS.txt", self.line)
        self.uses("SHA256SUMS.txt", "checksums.txt")
        save_json(self.manifest, {"net.pt": self.digest})
        self.uses("manifest.json", "SHA256SUMS.txt, checksums.txt")
        self.assertIn("SHA256SUMS.txt, checksums.txt: other manifests", self.text().out)

    def test_one_without_digests_gives_way(self):
        write(self.root / "SHA256SUMS.txt", self.line)
        for value in ({"name": "a web app"}, [{"path": "net.pt", "sha256": None}]):
            save_json(self.manifest, value)
            self.uses("SHA256SUMS.txt", "manifest.json")

    def test_one_that_is_broken_does_not(self):
        write(self.root / "SHA256SUMS.txt", self.line)
        write(self.manifest, '{"net.pt": ')
        self.verify().refuses("manifest.json")
        save_json(self.manifest, {"net.pt": self.digest[:20]})
        self.verify().fails("manifest-invalid")

    def test_index_gives_way_only_to_digests_of_weights(self):
        self.model.unlink()
        index = sharded_model(self.root)
        extra = write(self.root / "vocab.txt", "a")
        write(self.root / "vocab.txt.sha256", sha256(extra))
        self.uses(index.name, "vocab.txt.sha256", skipping="digest")
        listed = [index, *self.root.glob("*.safetensors")]
        write(self.root / "checksums.txt", "".join(f"{sha256(path)}  {path.name}\n" for path in listed))
        self.uses("checksums.txt", "vocab.txt.sha256")

    def test_two_of_one_rank(self):
        save_json(self.root / "a.lock.json", {"net.pt": self.digest})
        save_json(self.root / "packages.lock.json", {"version": 1})
        self.uses("a.lock.json")
        save_json(self.root / "b.lock.json", {"net.pt": self.digest})
        self.verify().refuses("ambiguous: a.lock.json, b.lock.json")

    def test_none(self):
        save_json(self.root / "models.json", {"version": 1})
        self.verify().refuses("no manifest in release.*--no-manifest")

    def test_kinds_that_are_not_read(self):
        toml = f'[[model]]\npath = "net.pt"\nsha256 = "{self.digest}"\n'
        table = f"# Digests\n\n| file | sha256 |\n|---|---|\n| net.pt | `{self.digest}` |\n"
        for name, text, kind in (("manifest.toml", toml, "TOML"), ("CHECKSUMS.md", table, "Markdown"),
                                 ("SHA256SUMS.md", table, "Markdown"), ("B3SUMS", f"{OTHER}  net.pt\n", "BLAKE3")):
            listing = write(self.root / name, text)
            self.verify().refuses(f"{name}.*{kind}, which ckptcheck does not")
            listing.unlink()
        self.verify(path=write(self.root / "models.cfg", toml)).refuses("TOML")


class Sidecars(Folder):
    def test_several_are_one_manifest(self):
        files = [save_model(self.root / name) for name in ("b.pt", "x/c.pt", "x/y/d.pt")]
        write(self.root / "net.pt.sha256", self.digest + "\n")
        write(self.root / "b.sha256", sha256(files[0]) + "  -\n")
        write(self.root / "x/c.pt.sha256", f"{sha256(files[1])}  build/out/c.pt\n")
        write(self.root / "x/y/all.sha256", f"{sha256(files[2])}  d.pt\n")
        run = self.verify("--complete").is_clean()
        self.assertCountEqual(run.files, ["net.pt", "b.pt", "x/c.pt", "x/y/d.pt"])
        self.assertEqual(run.report["summary"]["digests_matched"], 4)
        change(files[1], lambda data: data + b"x")
        run = self.verify().fails("digest-mismatch", path="x/c.pt")
        self.assertEqual(run.findings[0]["location"], {"file": "release/x/c.pt.sha256", "line": 1})

    def test_file_that_is_gone(self):
        write(self.root / "net.pt.sha256", self.digest)
        write(self.root / "b.pt.sha256", OTHER)
        self.verify().fails("file-missing", path="b.pt")

    def test_one_that_is_empty_or_broken(self):
        write(self.root / "net.pt.sha256", self.digest)
        write(self.root / "b.txt", "b")
        for text in ("", "not found\n"):
            write(self.root / "b.txt.sha256", text)
            self.verify().fails("manifest-invalid").says("b.txt.sha256")

    def test_dvc(self):
        second = save_model(self.root / "x/b.pt")
        write(self.root / "net.pt.dvc", dvc_file(self.model) + f"deps:\n- path: old.pt\n  md5: {OTHER[:32]}\n")
        write(self.root / "x/b.pt.dvc", dvc_file(second))
        write(self.root / "data.dvc", f"outs:\n- md5: {OTHER[:32]}.dir\n  size: 9\n  nfiles: 2\n  path: data\n")
        run = self.verify("--complete").is_clean()
        self.assertEqual((run.report["manifest"]["dialect"], list(run.files)), ("dvc", ["net.pt", "x/b.pt"]))
        self.assertIn("the folder data", run.report["not_checked"][0]["what"])
        change(second, lambda data: data[:-1] + b"x")
        self.verify().fails("digest-mismatch", path="x/b.pt")

    def test_dvc_2_hashed_text_with_lf(self):
        text = write(self.root / "vocab.txt", "a\nb\n")
        record = f"outs:\n- md5: {md5(text)}\n  size: 6\n  path: vocab.txt\n"
        write(text, b"a\r\nb\r\n")
        self.verify("--exclude", "net.pt", path=write(self.root / "vocab.txt.dvc", record)).is_clean()
        self.verify("--exclude", "net.pt", path=write(self.root / "vocab.txt.dvc", record + "  hash: md5\n")).fails(
            "digest-mismatch")


class CurrentFolder(Folder):
    def test_tried_where_no_file_lies_beside_a_named_manifest(self):
        write(self.root / "docs/README.md", "a")
        readme = write(self.root / "README.md", "b")
        save_json(self.root / "docs/manifest.json", {"net.pt": self.digest, "README.md": sha256(readme)})
        run = self.verify(path="docs/manifest.json", cwd=self.root).is_clean()
        self.assertEqual(run.report["manifest"]["root"], ".")
        self.verify(path="docs", cwd=self.root).exits(1).finding("file-missing", path="net.pt")

    def test_not_tried_where_one_does(self):
        other = write(self.root / "docs/a.txt", "a")
        save_json(self.root / "docs/manifest.json", {"net.pt": self.digest, "a.txt": sha256(other)})
        self.verify(path="docs/manifest.json", cwd=self.root).fails("file-missing", path="net.pt")

    def test_not_kept_where_it_has_none_either(self):
        save_json(self.root / "docs/manifest.json", {"b.pt": OTHER})
        run = self.verify(path="docs/manifest.json", cwd=self.root).fails("file-missing")
        self.assertEqual(run.report["manifest"]["root"], "docs")
