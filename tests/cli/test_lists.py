"""Checksum lists as their tools write them."""

import base64
import hashlib

from harness import Case
from releases import change, save_model, sha256, write

# What `gpg --clearsign` puts around a text. Nothing checks the signature, so it need not be one.
SIGNED = ("-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n{}-----BEGIN PGP SIGNATURE-----\n\n"
          "bm8gc2lnbmF0dXJl\n=AAAA\n-----END PGP SIGNATURE-----\n")


def in_base64(path, algorithm="sha256"):
    return base64.b64encode(hashlib.new(algorithm, path.read_bytes()).digest()).decode()


class ListCase(Case):
    def setUp(self):
        super().setUp()
        self.model = save_model(self.root / "net.pt")
        self.digest = sha256(self.model)

    def holds(self, text, name="SHA256SUMS", model=None):
        """The list passes, and fails once the model changes."""
        model = model or self.model
        with self.subTest(name=name, text=text):
            listing = write(self.root / name, text)
            run = self.verify(path=listing).is_clean()
            self.assertEqual(run.check(model.name, "digest")["status"], "pass")
            sound = model.read_bytes()
            change(model, lambda data: data + b"x")
            self.verify(path=listing).fails("digest-mismatch", path=model.name)
            write(model, sound)
            listing.unlink()
            return run


class Forms(ListCase):
    def test_lines_that_end_in_nul(self):
        self.holds(f"{self.digest}  net.pt\0")
        self.holds(f"SHA256 (net.pt) = {self.digest}\0", "list")
        odd = [write(self.root / name, name) for name in ("two\nlines", "back\\slash", "return\r")]
        write(self.root / "SHA256SUMS", "".join(f"{sha256(path)}  {path.name}\0" for path in [self.model, *odd]))
        self.assertEqual(self.verify("--complete").is_clean().report["summary"]["digests_matched"], 4)

    def test_list_whose_end_was_zeroed(self):
        for end in ("\n\0", "\0\0"):
            write(self.root / "SHA256SUMS", f"{self.digest}  net.pt{end}")
            self.verify().refuses("NUL")

    def test_base64(self):
        self.holds(f"SHA256 (net.pt) = {in_base64(self.model)}\n")
        self.holds(f"{in_base64(self.model)}  net.pt\n")
        self.holds(f"{in_base64(self.model)}  net.pt\n", "list")

    def test_universal_newlines(self):
        self.holds(f"{self.digest} Unet.pt\n")

    def test_blanks_after_a_name(self):
        self.holds(f"{self.digest}  net.pt \t\n")

    def test_name_that_starts_with_u(self):
        model = self.model.rename(self.root / "Unet.pt")
        other = write(self.root / "a.txt", "a")
        self.holds(f"{self.digest} Unet.pt\n{sha256(other)} a.txt\n", model=model)
        self.holds(f"{self.digest}  Unet.pt\n", model=model)

    def test_clear_signed(self):
        run = self.holds(SIGNED.format(f"# a release\n{self.digest}  net.pt\n"))
        self.assertEqual([item["what"] for item in run.report["not_checked"]], ["the OpenPGP signature"])
        self.holds(SIGNED.format(f"{self.digest}  net.pt\n").replace("\n", "\r\n"), "SHA256SUMS.asc")
        self.holds(SIGNED.format(f"- - path: net.pt\n  sha256: {self.digest}\n"), "manifest.yaml")

    def test_signed_list_keeps_its_line_numbers(self):
        write(self.root / "SHA256SUMS", SIGNED.format(f"{'ab' * 32}  net.pt\n"))
        self.assertEqual(self.verify().fails("digest-mismatch").findings[0]["location"]["line"], 4)

    def test_signed_list_that_is_cut_short(self):
        write(self.root / "SHA256SUMS", SIGNED.format(f"{self.digest}  net.pt\n").partition("-----BEGIN PGP SIGNA")[0])
        self.verify().refuses("cut short")

    def test_algorithms_that_are_not_computed(self):
        for name, text in {"B3SUMS": "{}  net.pt", "net.pt.b3": "{}  net.pt", "list": "# BLAKE3\n{}  net.pt",
                           "tagged": "BLAKE3 (net.pt) = {}"}.items():
            self.verify(path=write(self.root / name, text.format("ab" * 32))).refuses("BLAKE3.*does not compute")
        self.holds(f"{self.digest}  net.pt\n", "efficientnet_b3.txt")

    def test_file_with_only_such_a_digest_must_be_there(self):
        write(self.root / "SHA256SUMS", f"SHA256 (net.pt) = {self.digest}\nSHA3-256 (b.txt) = {'ab' * 32}\n")
        self.verify().fails("file-missing", path="b.txt")
        write(self.root / "b.txt", "b")
        run = self.verify().is_clean(skipping="b.txt: digest")
        self.assertIn("SHA-3", run.report["not_checked"][0]["why"])
