"""Home-made manifests: which digests are paired with which files, and where the paths start."""

import base64

from harness import Case
from releases import change, lfs_pointer, save_json, save_model, sha256, write

OTHER = "0123456789abcdef" * 4


class Pairing(Case):
    def setUp(self):
        super().setUp()
        self.model = save_model(self.root / "net.pt")
        self.digest = sha256(self.model)

    def load(self, value):
        save_json(self.manifest, value)
        return self.verify()

    def pairs(self, *manifests):
        for manifest in manifests:
            with self.subTest(manifest):
                run = self.load(manifest).is_clean()
                self.assertEqual({path: f["expected_sha256"] for path, f in run.files.items()}, {"net.pt": self.digest})
                self.assertEqual(run.report["manifest"]["dialect"], "home-made")

    def test_digest_beside_a_path(self):
        records = [{key: "net.pt", "sha256": self.digest} for key in ("path", "file", "filename", "fileName")]
        self.pairs(*records, [records[0]], {"a": {"b": [records[1]]}}, {"models": {"tiny": records[2]}})

    def test_key_that_is_a_file_name(self):
        self.pairs({"net.pt": self.digest}, {"files": {"net.pt": {"sha256": self.digest}}},
                   {"version": "1.2", "sha256": {"./net.pt": "sha256:" + self.digest.upper()}})

    def test_digest_named_after_its_subject(self):
        self.pairs(*({"policy" + suffix: "net.pt", "policy_sha256": self.digest, "log": "train.txt"}
                     for suffix in ("", "_path", "_file", "_filename", "_basename", "_checkpoint")))

    def test_digest_beside_one_file(self):
        self.pairs({"weights": "net.pt", "sha256": self.digest, "config": "net.yaml", "source": "old.pt",
                    "url": "https://example.org/net.pt", "pattern": "*.pt", "version": "1.2.3"},
                   {"weights": "net.pt", "artifact_sha256": self.digest},
                   {"weights": "net.pt", "provenance": {"artifact_sha256": self.digest}})

    def test_other_words_for_a_digest(self):
        self.pairs({"path": "net.pt", "SHA-256": self.digest}, {"path": "net.pt", "hash": self.digest},
                   {"path": "net.pt", "hashes": {"md5": "a" * 32, "sha256": self.digest}},
                   {"path": "net.pt", "checksum": {"algorithm": "SHA256", "value": self.digest}})

    def test_yaml(self):
        write(self.root / "model_manifest.yaml", f"# v1\nfiles:\n  - path: net.pt\n    sha256: {self.digest}\n")
        self.verify("--complete").is_clean()
        change(self.model, lambda data: data + b"x")
        self.assertEqual(self.verify().fails("digest-mismatch").findings[0]["location"]["line"], 4)

    def test_yaml_digest_that_reads_as_a_number(self):
        for digest in ("1234567890" * 6 + "1234", "12e4567890" + "1234567890" * 5 + "1234"):
            write(self.root / "manifest.yaml", f"net.pt: {digest}\n")
            self.verify().fails("digest-mismatch", expected=digest)

    def test_digests_left_over_are_shown_and_never_paired(self):
        for extra in ({"dataset_sha256": OTHER}, {"base": "old.pt", "base_sha256": OTHER},
                      {"source_checkpoint": "old.pt", "source_sha256": OTHER},
                      {"a": "a.pt", "b": "b.pt", "sha256": OTHER}, {"glob": "*.pt", "sha256": OTHER},
                      {"url": "https://example.org/a.pt", "sha256": OTHER}, {"config": "a.yaml", "sha256": OTHER},
                      {"name": "v1.2", "sha256": OTHER}, {"encoder.weight": OTHER}):
            with self.subTest(extra):
                run = self.load({"files": {"net.pt": self.digest}, "about": extra}).is_clean()
                self.assertEqual((list(run.files), len(run.report["not_checked"])), (["net.pt"], 1))

    def test_other_algorithms_are_not_paired(self):
        self.pairs(*({"files": {"net.pt": self.digest}, "about": extra} for extra in (
            {"path": "a.pt", "git_sha": "a1" * 20}, {"path": "a.pt", "sha": "a1" * 20},
            {"config": "a.yaml", "config_hash": "a1" * 16})))
        for other in ({"blake3": OTHER}, {"algorithm": "sha3-256", "hash": OTHER}, {"hash": "blake3:" + OTHER},
                      {"algorithm": "sha256-tree", "hash": OTHER}):
            self.load({"path": "net.pt"} | other).refuses("does not compute")

    def test_other_spellings(self):
        raw = bytes.fromhex(self.digest)
        padded, url_safe = base64.b64encode(raw).decode(), base64.urlsafe_b64encode(raw).decode().rstrip("=")
        self.pairs(*({"path": "net.pt", key: value} for key, value in (
            ("sha256", padded), ("sha256_base64", padded), ("hash", padded), ("integrity", "sha256-" + padded),
            ("hash", "sha256=" + url_safe), ("sha256", url_safe), ("sha256", "0x" + self.digest),
            ("digest", "1220" + self.digest), ("sha256", raw.hex(":").upper()))), {"net.pt": padded})
        self.load({"path": "net.pt", "sha256": padded[4:]}).fails("manifest-invalid")

    def test_listed_file_without_a_digest(self):
        first = {"path": "net.pt", "sha256": self.digest}
        for listing, has_size in (
                ([first, {"path": "b.txt", "bytes": 3}], True), ([{"name": "b.txt", "size": 3}, first], True),
                (first | {"vocab": "b.txt", "vocab_bytes": 3}, True), (first | {"sizes": {"b.txt": 3}}, False),
                ({"net.pt": first, "b.txt": {"size_bytes": 3}}, True), ([first, {"path": "b.txt"}], False),
                ([first, {"path": "b.txt", "blake3": OTHER}], False)):
            with self.subTest(listing):
                self.load(listing).fails("file-missing", path="b.txt")
                extra = write(self.root / "b.txt", "abc")
                self.verify().is_clean(skipping="b.txt: digest").notes("digest-undeclared", path="b.txt")
                if has_size and "'size'" not in str(listing):
                    write(extra, "abcd")
                    self.verify().fails("size-mismatch", path="b.txt")
                extra.unlink()

    def test_what_is_only_mentioned_need_not_be_there(self):
        self.pairs(*({"files": [{"path": "net.pt", "sha256": self.digest}]} | extra for extra in (
            {"dataset": {"path": "rows.csv", "bytes": 3}}, {"source": "old.pt", "source_bytes": 3},
            {"extra": {"path": "b.pt", "bytes": 3, "optional": True}}, {"scripts": [{"path": "train.py"}]},
            {"log": {"path": "/home/run/log.txt", "bytes": 3}}, {"inputs": [{"path": "a.csv", "md5": "a1" * 16}]})))

    def test_base_among_scales(self):
        small = {"small": "net.pt", "small_sha256": self.digest}
        for listing in (small | {"base": "b.pt", "base_sha256": OTHER},
                        small | {"base_model_path": "b.pt", "base_model_sha256": OTHER},
                        {"files": {"small": "net.pt", "base": "b.pt"},
                         "sha256": {"small": self.digest, "base": OTHER}}):
            self.load(listing).fails("file-missing", path="b.pt")

    def test_many_spaces_and_many_keys(self):
        filler = {f"metric_{i}": i for i in range(3000)}
        self.pairs(filler | {"path": "net.pt", "sha256": self.digest}, filler | {"w": "net.pt", "sha256": self.digest},
                   {f"n{i}": f"{i}.png" for i in range(40)} | {"w": "net.pt", "model_sha256": self.digest},
                   {"x" * 200: "net.pt", "x" * 200 + "_sha256": self.digest})
        for path in ("the best of all our runs so far (v2).pt", "at 2024-01-01T10:30:00.pt", "folder/" * 300 + "a.pt"):
            for record in ({"path": path, "sha256": OTHER}, {path: OTHER}, {"name": path, "sha256": OTHER}):
                self.load([{"net.pt": self.digest}, record]).fails("file-missing", path=path)

    def test_digest_one_level_below_its_path(self):
        size = self.model.stat().st_size
        self.pairs({"model_path": "net.pt", "metadata": {"model_sha": self.digest}},
                   {"path": "net.pt", "info": {"sha256": self.digest}}, {"net.pt": {"lfs": {"oid": self.digest}}},
                   {"model": "net.pt", "model_checksum": {"algorithm": "sha256", "value": self.digest}})
        for record in ({"bytes": size + 1, "meta": {"sha256": self.digest}},
                       {"meta": {"sha256": self.digest, "bytes": size + 1}}):
            self.load({"path": "net.pt"} | record).fails("size-mismatch")
        self.load({"path": "net.pt", "dataset": {"sha256": OTHER}}).refuses("pairs no")

    def test_file_under_source(self):
        self.pairs({"weights": {"torchscript": {"source": "./net.pt", "sha256": self.digest}}},
                   {"path": "net.pt", "source": "old.pt", "sha256": self.digest})
        for record in ({"source": "train.py"}, {"source": "https://example.org/a.pt"}, {"source": "/runs/a.pt"},
                       {"source": "a.pt", "repo": "example/net"}):
            self.load(record | {"sha256": OTHER}).refuses("pairs no")

    def test_lone_digest_of_the_model(self):
        run = self.load({"version": 2, "model_sha256": self.digest}).is_clean()
        self.assertEqual((list(run.files), run.findings), (["net.pt"], []))
        other = save_model(self.root / "model.pt")
        self.verify().warns("file-unlisted", path="model.pt")
        other.unlink()
        self.load({"model_sha256": OTHER}).fails("digest-mismatch", path="net.pt")
        self.load([{"model_sha256": self.digest}, {"model_sha256": OTHER}]).refuses("pairs no")

    def test_media_types_and_download_aliases_are_no_files(self):
        self.pairs(*({"path": "net.pt", "sha256": self.digest} | extra for extra in (
            {"layers": [{"mediaType": "application/vnd.example.image.model", "digest": "sha256:" + OTHER}]},
            {"layers": [{"type": "application/vnd.example.config.v1+json.gz", "digest": "sha256:" + OTHER}]},
            {"parts": [{"asset": "release-net.pt", "sha256": OTHER, "bytes": 3}]},
            {"parts": [{"file": "net.pt.part1", "sha256": OTHER}, {"file": "net.pt.002", "sha256": OTHER}]})))
        self.pairs({"parts": [{"path": "net.pt", "sha256": self.digest}]},
                   {"assets": [{"asset": "net.pt", "sha256": self.digest}]})

    def test_digest_left_over_can_be_denied(self):
        run = self.load({"net.pt": self.digest, "rows_sha256": self.digest}).is_clean()
        self.assertEqual(run.finding("digest-unpaired", severity="note")["location"]["line"], 3)
        self.verify("--deny", "digest-unpaired").fails("digest-unpaired").says("rows_sha256")
        self.load({"net.pt": self.digest, "commit": "a1" * 20})
        self.verify("--deny", "digest-unpaired").is_clean()

    def test_no_pairing_at_all(self):
        for value in ({"name": "tiny", "dataset_sha256": OTHER}, {"files": ["net.pt"]}, [], {}, "net.pt", 7):
            self.load(value).refuses("sha-256")

    def test_placeholders(self):
        for placeholder in (None, "", "0" * 64, "TODO", "<fill in after export>"):
            with self.subTest(placeholder):
                run = self.load([{"path": "net.pt", "sha256": placeholder}])
                run.is_clean(skipping="no digest").notes("digest-undeclared")
                self.assertEqual(run.report["summary"]["digests_declared"], 0)

    def test_placeholder_for_a_plain_file_verifies_nothing(self):
        write(self.root / "a.txt", "a")
        self.model.unlink()
        self.load([{"path": "a.txt", "sha256": None}]).fails("nothing-verified")

    def test_cut_off_digests(self):
        for digest in (self.digest[:16], self.digest[:63], self.digest[:12] + "...", self.digest + "0"):
            self.load([{"path": "net.pt", "sha256": digest}]).fails("manifest-invalid")
            self.load({"net.pt": digest}).fails("manifest-invalid")

    def test_sizes(self):
        size = self.model.stat().st_size
        for key in ("bytes", "size_bytes", "size"):
            self.pairs({"path": "net.pt", "sha256": self.digest, key: size})
            self.load({"path": "net.pt", "sha256": self.digest, key: size + 1}).fails("size-mismatch")
        self.load({"net": "net.pt", "net_sha256": self.digest, "net_bytes": size + 1}).fails("size-mismatch")
        self.pairs(*({"path": "net.pt", "sha256": self.digest, "size": other} for other in ([224, 224], "12 MB", 0.5)))

    def test_stale_manifest_shows_through_a_pointer(self):
        write(self.model, lfs_pointer(self.model))
        self.load({"net.pt": OTHER}).fails("digest-mismatch", cause="lfs-pointer").says("stale")


class Root(Case):
    def setUp(self):
        super().setUp()
        self.listing = self.root / "models/manifest.json"
        self.digests = {name: sha256(save_model(self.root / name)) for name in ("models/a.pt", "other/b.pt")}

    def test_paths_start_at_the_folder(self):
        save_json(self.listing, {"a.pt": self.digests["models/a.pt"]})
        self.assertEqual(self.verify(path=self.listing).is_clean().report["manifest"]["root"], str(self.listing.parent))

    def test_paths_start_above(self):
        save_json(self.listing, self.digests)
        run = self.verify(path="release/models/manifest.json").is_clean()
        self.assertEqual((run.report["manifest"]["root"], run.report["summary"]["digests_matched"]), ("release", 2))
        self.verify(path="manifest.json", cwd=self.listing.parent).is_clean()

    def test_never_above_a_named_folder(self):
        save_json(self.listing, self.digests)
        run = self.verify(path="release/models").warns("claim-unconfirmed").says("other/b.pt.*--root")
        self.assertEqual(run.report["manifest"]["root"], "release/models")
        self.assertEqual(run.report["summary"]["digests_matched"], 1)
        self.verify("--root", "release", path="release/models").is_clean()

    def test_absent_files_name_the_root(self):
        save_json(self.listing, {"weights/c.pt": OTHER})
        self.verify("--exclude", "*", path="release/models").fails("file-missing").says("release/models.*--root")
