"""MD5, SHA-1 and SHA-512, from the manifest to the reports."""

import base64
import hashlib

from harness import Case
from releases import change, lfs_pointer, save_json, save_model, sha256, write

NAMES = {"md5": "MD5", "sha1": "SHA-1", "sha512": "SHA-512"}


def digest(path, algorithm):
    return hashlib.new(algorithm, path.read_bytes()).hexdigest()


class Algorithms(Case):
    def setUp(self):
        super().setUp()
        self.model = save_model(self.root / "net.pt")

    def holds(self, listing, algorithm):
        sound, declared, name = self.model.read_bytes(), digest(self.model, algorithm), NAMES[algorithm]
        with self.subTest(listing.read_text(), name=listing.name):
            run = self.verify().is_clean()
            file = run.files["net.pt"]
            self.assertEqual((file["expected_sha256"], file["sha256"], file["other_digest"]),
                             (None, sha256(self.model), {"algorithm": name, "expected": declared, "found": declared}))
            self.assertEqual(run.check("net.pt", "digest")["detail"], f"{name} matches")
            self.assertEqual([f["rule"] for f in run.findings], [] if algorithm == "sha512" else ["digest-weak"])
            self.assertEqual(run.report["summary"]["digests_matched"], run.report["summary"]["digests_declared"])
            change(self.model, lambda data: data + b"x")
            self.verify().fails("digest-mismatch", expected=declared, found=digest(self.model, algorithm)).says(name)
        write(self.model, sound)
        listing.unlink()

    def test_lists(self):
        for algorithm in NAMES:
            value = digest(self.model, algorithm)
            for name, text in ((f"{algorithm.upper()}SUMS", f"{value}  net.pt"), ("checksums.txt", f"{value} *net.pt"),
                               ("SHA256SUMS", f"{algorithm.upper()} (net.pt) = {value}"),
                               (f"net.pt.{algorithm}", value), ("manifest.csv", f"file,{algorithm}\nnet.pt,{value}")):
                self.holds(write(self.root / name, text + "\n"), algorithm)

    def test_records(self):
        for algorithm in NAMES:
            value = digest(self.model, algorithm)
            integrity = f"{algorithm}-{base64.b64encode(bytes.fromhex(value)).decode()}"
            for fields in ({algorithm: value}, {f"{algorithm}sum": value}, {"checksum": value},
                           {"hash": f"{algorithm}:{value}"}, {"integrity": integrity}, {"hashes": {algorithm: value}},
                           {"hashes": [{"alg": NAMES[algorithm], "content": value}]}):
                save_json(self.manifest, [{"path": "net.pt"} | fields])
                self.holds(self.manifest, algorithm)
            for table in ({"net.pt": value}, {algorithm: {"net.pt": value}}):
                save_json(self.manifest, table)
                self.holds(self.manifest, algorithm)

    def test_every_report_for_people_names_the_algorithm(self):
        for algorithm, name in NAMES.items():
            listing = write(self.root / "checksums.txt", f"{digest(self.model, algorithm)}  net.pt\n")
            for report in ("text", "markdown", "html"):
                self.assertIn(name, self.text("--format", report, path=listing).exits(0).out, report)

    def test_weak_digests_can_be_denied(self):
        write(self.root / "checklist.chk", f"{digest(self.model, 'md5')}  net.pt\n")
        self.verify("--strict").is_clean()
        self.verify("--deny", "digest-weak").fails("digest-weak").says("MD5.*net.pt")

    def test_a_file_with_two_is_held_to_its_sha256(self):
        both = [("md5", "a1" * 16), ("sha256", sha256(self.model))]
        for fields in (dict(both), dict(reversed(both))):
            save_json(self.manifest, {"path": "net.pt"} | fields)
            run = self.verify().is_clean()
            self.assertEqual((run.findings, run.report["not_checked"][0]["what"]), ([], "1 second digest"))

    def test_causes(self):
        other = save_model(self.root / "b.pt")
        write(self.root / "MD5SUMS", f"{digest(self.model, 'md5')}  net.pt\n")
        self.model.rename(moved := self.root / "moved.pt")
        self.verify("--exclude", "b.pt").fails("file-missing", cause="renamed").says("moved.pt has the declared MD5")
        write(self.model, lfs_pointer(moved))
        moved.unlink()
        other.unlink()
        self.verify().fails("digest-mismatch", cause="lfs-pointer").says("pointer, not the file")
        self.assertEqual(self.verify("--lfs-pointers").exits(1).check("net.pt", "digest")["status"], "skipped")

    def test_baseline_in_another_algorithm(self):
        for ours, theirs in (("sha256", "md5"), ("md5", "sha256"), ("sha1", "sha512"), ("md5", "md5")):
            with self.subTest(ours=ours, theirs=theirs):
                baseline = write(self.top / "old.txt", f"{digest(self.model, theirs)}  net.pt\n")
                write(self.root / "checksums.txt", f"{digest(self.model, ours)}  net.pt\n")
                run = self.verify("--baseline", baseline).is_clean()
                self.assertEqual(run.check("net.pt", "baseline")["status"], "pass")
                run = self.verify("--baseline", baseline, "--manifest-only").exits(0)
                self.assertEqual(run.check("net.pt", "baseline")["status"], "pass" if ours == theirs else "skipped")
                write(baseline, f"{digest(baseline, theirs)}  net.pt\n")
                self.verify("--baseline", baseline).fails("baseline-changed", found=digest(self.model, theirs))

    def test_text_that_shasum_read_with_universal_newlines(self):
        text = write(self.root / "vocab.txt", "a\nb\n")
        write(self.root / "SHA256SUMS", f"{sha256(self.model)} Unet.pt\n{sha256(text)} Uvocab.txt\n")
        write(text, b"a\r\nb\r\n")
        self.verify().is_clean()
        write(text, b"a\r\nc\r\n")
        self.verify().fails("digest-mismatch")

    def test_only_name_starts_with_u(self):
        write(self.root / "SHA256SUMS", f"{sha256(self.model)} Unet.pt\n")
        self.model.rename(self.root / "Unet.pt")
        self.assertEqual(list(self.verify().is_clean().files), ["Unet.pt"])
