"""Signing a release, and requiring a signature."""

import base64
import hashlib
import json
import math
import os
import pty
import shutil
import subprocess
import termios
import time

from harness import HANG_SECONDS, PROGRAM, Case
from releases import (change, checkpoint, editing, floats, lfs_pointer, load_json, poked, replace, save_model,
                      save_torch, scales_release, sharded_model, write)
from signing import AUTHORITY, CODE_SIGNING, HASHES, Key, contents_of, framed, openssl, statement, write_bundle

TLS_ONLY = "keyUsage=digitalSignature\nextendedKeyUsage=serverAuth\n"
IDENTITY = "https://example.org/team"


class Signing(Case):
    def setUp(self):
        super().setUp()
        scales_release(self.root)
        self.key = Key(self.top)
        self.bundle = self.root / "model.sig"

    def sign(self, *options, key=None):
        return self.json("sign", "release", "--key", (key or self.key).private, *options)

    def check(self, *options, **keywords):
        return self.verify("--public-key", self.key.public, *options, **keywords)

    def holds(self, run):
        self.assertEqual(run.exits(0).finds().report["signature"]["status"], "pass")
        return run

    def breaks(self, run, rule, **fields):
        self.assertEqual(run.fails(rule, **fields).report["signature"]["status"], "fail")
        return run

    def payload(self):
        return base64.b64decode(load_json(self.bundle)["dsseEnvelope"]["payload"])


class Writing(Signing):
    def test_openssl_accepts_each_curve(self):
        for curve, digest in HASHES.items():
            with self.subTest(curve):
                self.key = Key(self.top, curve=curve)
                self.holds(self.sign())
                bundle = load_json(self.bundle)
                signature = write(self.top / "der", base64.b64decode(bundle["dsseEnvelope"]["signatures"][0]["sig"]))
                openssl("dgst", f"-{digest}", "-verify", self.key.public, "-signature", signature,
                        stdin=framed(self.payload()))
                hint = hashlib.sha256(self.key.public.read_bytes()).hexdigest()
                self.assertEqual(bundle["verificationMaterial"]["publicKey"]["hint"], hint)
                self.assertEqual(self.holds(self.check()).report["signature"]["signer"], f"key {hint[:16]}")

    def test_covers_every_file_in_the_order_of_its_bytes(self):
        for name in ("base-v2/x", "base.json", ".hidden", "base/.gitignore", "caf\u00e9", "empty"):
            write(self.root / name, "" if name == "empty" else name)
        wanted = statement(dict(sorted(contents_of(self.root).items())))
        for name in (".git/HEAD", ".github/a.yml", ".gitattributes", ".gitignore", "notes/mine.txt"):
            write(self.root / name, name)
        self.holds(self.sign("--exclude", "notes"))
        found = json.loads(self.payload())
        self.assertEqual(found["predicate"]["resources"], wanted["predicate"]["resources"])
        self.assertEqual(found["subject"], [wanted["subject"][0] | {"name": "release"}])
        self.holds(self.check())

    def test_signs_no_release_that_has_an_error(self):
        self.holds(self.sign())
        before = self.bundle.read_bytes()
        replace(self.root, "base/model.pt", checkpoint("base", step=9500))
        self.assertIsNone(self.sign().fails("checkpoint-step-mismatch").report["written"])
        self.manifest.unlink()
        save_torch(self.root / "base/model.pt", {"w": poked(floats(2, 2), 0, math.nan)})
        self.sign().fails("tensor-nan")
        self.assertEqual(self.bundle.read_bytes(), before)

    def test_a_folder_with_no_manifest_and_no_checkpoint(self):
        self.clear()
        self.sign().refuses("no file")
        write(self.root / "data.txt", "text")
        self.holds(self.sign())
        self.assertEqual(self.holds(self.check()).report["manifest"]["dialect"], "signature")

    def test_output_elsewhere_and_never_over_a_file_of_the_release(self):
        self.holds(self.sign("-o", "other.sig"))
        self.assertFalse(self.bundle.exists())
        self.holds(self.check("--signature", "other.sig"))
        self.breaks(self.check("--signature", "absent.sig"), "signature-missing")
        for path in ("release/base/model.pt", "release/README.md", self.key.private):
            self.sign("-o", path).refuses("not a signature")

    def test_links(self):
        (self.root / "notes.md").symlink_to("README.md")
        self.holds(self.sign())
        self.assertTrue(json.loads(self.payload())["predicate"]["serialization"]["allow_symlinks"])
        (self.root / "newest").symlink_to("base")
        self.breaks(self.check(), "file-unlisted", path="newest")
        self.sign().refuses("link to a folder")
        (self.root / "newest").unlink()
        (self.root / "secret").symlink_to(write(self.top / "secret", "text"))
        self.sign().fails("symlink-outside")

    def test_keys_that_cannot_be_used(self):
        self.json("sign", "release").refuses("--key")
        self.json("sign", "release", "--key", self.key.public).refuses("no private key")
        self.sign(key=Key(self.top, "odd", "secp256k1")).refuses("P-256")
        self.sign(key=Key(self.root, "inside")).refuses("would be published")
        self.verify("--public-key", self.key.private).refuses("private key")
        self.verify("--ca", self.key.public).refuses("no certificate")
        self.check("--identity", IDENTITY).refuses("needs --ca")

    def encrypt(self):
        plain = self.key.private.read_bytes()
        write(self.key.private, openssl("pkey", "-aes256", "-passout", "pass:open sesame", stdin=plain))

    def test_passphrase_from_a_file(self):
        self.encrypt()
        self.sign().refuses("encrypted.*--passphrase-file")
        wrong = self.sign("--passphrase-file", write(self.top / "phrase", "shut barley\n")).refuses("does not open")
        self.assertNotIn("barley", wrong.err)
        self.holds(self.sign("--passphrase-file", write(self.top / "phrase", "open sesame\r\n")))

    def test_passphrase_from_a_terminal_is_not_shown(self):
        self.encrypt()
        child, terminal = pty.fork()
        if not child:
            os.execv(PROGRAM, [PROGRAM, "sign", self.root, "--key", self.key.private])
        shown = b""
        while b"Passphrase" not in shown:
            shown += os.read(terminal, 4096)
        # The prompt comes a moment before the echo goes off, which no person is quick enough to notice.
        deadline = time.monotonic() + HANG_SECONDS
        while termios.tcgetattr(terminal)[3] & termios.ECHO and time.monotonic() < deadline:
            time.sleep(0.01)
        os.write(terminal, b"open sesame\n")
        while b"PASS" not in shown:
            shown += os.read(terminal, 4096)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        os.close(terminal)
        self.assertNotIn(b"sesame", shown)
        self.holds(self.check())

    def test_cosign_accepts_our_bundles(self):
        cosign = shutil.which("cosign")
        if not cosign:
            self.assertFalse(os.environ.get("CKPTCHECK_NEEDS_ALL_TOOLS"), "cosign is not installed")
            self.skipTest("cosign is not installed")
        trusted = write(self.top / "root.json",
                        '{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}')
        for curve, digest in HASHES.items():
            self.holds(self.sign(key=(key := Key(self.top, curve, curve))))
            root = json.loads(self.payload())["subject"][0]["digest"]["sha256"]
            for public, code in ((key.public, 0), (Key(self.top, "other", curve).public, 1)):
                done = subprocess.run([cosign, "verify-blob-attestation", "--bundle", self.bundle, "--key", public,
                                       "--trusted-root", trusted, "--insecure-ignore-tlog", "--digest", root,
                                       "--type", "https://model_signing/signature/v1.0", "--digestAlg", "sha256",
                                       "--signature-digest-algorithm", digest], capture_output=True, text=True)
                self.assertEqual(done.returncode, code, (curve, done.stderr))


class Requiring(Signing):
    def setUp(self):
        super().setUp()
        self.holds(self.sign())

    def test_the_report_says_who_signed(self):
        signer = self.holds(self.check("--strict")).report["signature"]["signer"]
        for form in ("text", "markdown", "html", "github"):
            out = self.text("--public-key", self.key.public, "--format", form).out
            self.assertIn(f"signed by {signer}", " ".join(out.split()))

    def test_changed_missing_and_added_files(self):
        readme = (self.root / "README.md").read_bytes()
        write(self.root / "README.md", "other")
        self.breaks(self.check(), "digest-mismatch", path="README.md")
        (self.root / "README.md").unlink()
        self.breaks(self.check(), "file-missing", path="README.md")
        write(self.root / "readme.md", readme)
        self.check().exits(1).finds("file-missing", "file-unlisted")
        (self.root / "readme.md").rename(self.root / "README.md")
        for name in ("modeling.py", "base/.git/hook", ".cache/x", "base/model.sig"):
            write(self.root / name, "")
            self.breaks(self.check(), "file-unlisted", path=name)
            self.holds(excused := self.check("--exclude", name))
            self.assertIn(name, [gap["what"] for gap in excused.report["not_checked"]])
            (self.root / name).unlink()

    def test_a_fault_is_reported_once_and_under_its_entry(self):
        change(self.root / "base/model.pt", lambda data: data[:-1] + b"x")
        self.breaks(self.check(), "digest-mismatch").only_in("base")
        replace(self.root, "base/model.pt", checkpoint("base", note="other"))
        self.check().exits(1).finds("digest-mismatch", "digest-mismatch").only_in("base")

    def test_waiving_a_fault_does_not_make_the_signature_pass(self):
        write(self.root / "README.md", "other")
        self.assertEqual(self.check("--allow", "digest-mismatch").exits(0).report["signature"]["status"], "fail")

    def test_with_no_manifest_the_signature_is_one(self):
        self.manifest.unlink()
        self.breaks(self.check(), "file-missing", path="manifest.json")
        self.holds(self.sign())
        self.holds(self.check(path="release/model.sig"))
        change(self.root / "base/model.pt", lambda data: data[:-1] + b"x")
        self.breaks(self.check(), "digest-mismatch")
        self.assertEqual(self.verify().fails("digest-mismatch").report["signature"]["status"], "skipped")

    def test_its_digests_are_preferred_to_a_shard_index(self):
        self.clear()
        sharded_model(self.root)
        self.holds(self.sign())
        self.assertEqual(self.holds(self.check()).report["manifest"]["dialect"], "signature")
        change(min(self.root.glob("*.safetensors")), lambda data: data[:-4] + bytes(4))
        self.verify().fails("digest-mismatch")
        write(self.bundle, "junk")
        self.assertNotEqual(self.verify().exits(0).report["manifest"]["dialect"], "signature")

    def test_with_no_key_it_is_only_mentioned(self):
        self.assertEqual(self.verify("--strict").is_clean().report["signature"]["status"], "skipped")
        self.assertRegex(self.text().out, r"(?s)Not checked.*model.sig.*--public-key")
        write(self.bundle, "junk")
        self.verify("--strict").is_clean()
        self.bundle.unlink()
        self.assertNotIn("signature", self.verify().report)

    def test_another_key_or_none(self):
        self.breaks(self.verify("--public-key", Key(self.top, "other").public), "signature-invalid")
        self.bundle.unlink()
        self.breaks(self.check(), "signature-missing")
        self.manifest.unlink()
        self.breaks(self.check(), "signature-missing")

    def test_nothing_is_mended(self):
        text = self.bundle.read_text()
        for wrong in ("\ufeff" + text, text.encode("utf-16"), f"```json\n{text}```\n", text + "{}", text[:-3], "",
                      text.replace('"keyid"', '"sig": "", "keyid"'), text.replace('"keyid": ""', '"keyid": NaN')):
            with self.subTest(wrong[:20]):
                write(self.bundle, wrong)
                self.breaks(self.check(), "signature-invalid")

    def test_an_edited_payload_is_not_acted_on(self):
        with editing(self.bundle) as bundle:
            payload = json.dumps(statement({"absent.txt": b""})).encode()
            bundle["dsseEnvelope"]["payload"] = base64.b64encode(payload).decode()
        self.manifest.unlink()
        self.assertEqual(self.breaks(self.check(), "signature-invalid").entries, {})

    def test_options_that_would_leave_files_unhashed(self):
        for option in ("--quick", "--manifest-only", "--ignore-missing", "--only=base"):
            self.check(option).refuses("every file")

    def test_pointers_stand_for_their_files_where_that_is_asked_for(self):
        write(self.root / "base/model.pt", lfs_pointer(self.root / "base/model.pt"))
        self.holds(self.check("--lfs-pointers"))
        self.breaks(self.check(), "size-mismatch")


class OtherWriters(Signing):
    def signed(self, payload, **keywords):
        write_bundle(self.bundle, self.key, payload, **keywords)

    def test_shards(self):
        write(self.root / "a:1:2", os.urandom(300_000))
        write(self.root / "empty", "")
        for has_manifest in (True, False):
            self.signed(statement(contents := contents_of(self.root), shard_size=70_001))
            self.holds(self.check())
            for wrong in (contents["a:1:2"] + b"x", contents["a:1:2"][:-1], contents["a:1:2"][::-1]):
                write(self.root / "a:1:2", wrong)
                self.assertEqual(self.check().exits(1).report["signature"]["status"], "fail", has_manifest)
            self.manifest.unlink(missing_ok=True)

    def test_payloads_that_are_signed_and_wrong(self):
        gap = statement({"a:0:4": b"1234", "a:5:9": b"6789"})
        gap["predicate"]["serialization"]["method"] = "shards"
        other_root = statement({"a": b""}) | {"subject": statement({"a": b"x"})["subject"]}
        old = statement({"a": b""}) | {"predicateType": "https://model_signing/Digests/v0.1"}
        paths = [statement({name: b""}) for name in ("../a", "/etc/passwd", "a/../b", "a//b", "")]
        for payload in (gap, other_root, old, statement({}), [], *paths):
            with self.subTest(payload):
                self.signed(payload)
                self.breaks(self.check(), "signature-invalid")

    def test_a_hash_that_is_not_offered_is_named(self):
        self.signed(statement(contents_of(self.root), hash_type="blake3"))
        self.check().refuses("blake3")

    def test_ignored_paths(self):
        self.signed(statement(contents_of(self.root), ignore_paths=["logs", "base/*"]))
        write(self.root / "logs/a/b.txt", "")
        self.holds(self.check())
        write(self.root / "base/extra.txt", "")
        self.breaks(self.check(), "file-unlisted")

    def test_a_model_that_is_one_file(self):
        self.clear()
        model = save_model(self.root / "model.safetensors")
        for name in (".", model.name):
            self.signed(statement({name: model.read_bytes()}))
            self.holds(self.check())
            self.holds(self.check(path=model))
        self.signed(statement({".": b"other"}))
        write(self.root / "beside.txt", "")
        self.breaks(self.check(path=model), "digest-mismatch")
        self.check().refuses("name the file")

    def test_a_keyless_bundle_is_named_and_its_digests_serve(self):
        self.manifest.unlink()
        self.signed(statement(contents_of(self.root)), material={"certificate": {"rawBytes": "AA=="}})
        self.assertRegex(self.verify().exits(0).report["signature"]["detail"], "keyless.*cosign verify-blob")
        self.breaks(self.check(), "signature-invalid").says("keyless.*cosign")


class Certificates(Signing):
    def setUp(self):
        super().setUp()
        self.authority = Key(self.top, "root").certify(None, AUTHORITY)
        self.middle = Key(self.top, "middle", "P-384").certify(self.authority, AUTHORITY)
        self.key.certify(self.middle, CODE_SIGNING + f"subjectAltName=URI:{IDENTITY}\n")

    def chain(self, *keys):
        return write(self.top / "chain.pem", b"".join(key.certificate.read_bytes() for key in keys))

    def under(self, authority, *options):
        return self.verify("--ca", authority.certificate, *options)

    def test_round_trip(self):
        self.holds(self.sign("--certificate", self.chain(self.key, self.middle)))
        for authority in (self.authority, self.middle):
            run = self.holds(self.under(authority, "--identity", IDENTITY))
            self.assertEqual(run.report["signature"]["signer"], IDENTITY)
        for wrong in (IDENTITY + "s", IDENTITY[:-1]):
            self.breaks(self.under(self.authority, "--identity", wrong), "signature-invalid").says("is for")
        self.breaks(self.check(), "signature-invalid").says("pass --ca, .* in place of --public-key")

    def test_nothing_in_the_bundle_is_an_authority(self):
        self.holds(self.sign("--certificate", self.chain(self.key, self.middle, self.authority)))
        (self.top / "other").mkdir()
        self.breaks(self.under(Key(self.top / "other", "root").certify(None, AUTHORITY)), "signature-invalid")

    def test_certificates_that_may_not_sign(self):
        for extensions, years, pattern in ((CODE_SIGNING, (2020, 2021), "expired"),
                                           (CODE_SIGNING, (2089, 2090), "not yet valid"),
                                           (TLS_ONLY, (2020, 2090), "signing code"),
                                           ("basicConstraints=CA:FALSE", (2020, 2090), "signing code")):
            with self.subTest(pattern):
                self.key.certify(self.middle, extensions, years)
                self.sign("--certificate", self.chain(self.key, self.middle)).refuses(pattern)
                write_bundle(self.bundle, self.key, statement(contents_of(self.root)), [self.key, self.middle])
                self.breaks(self.under(self.authority), "signature-invalid").says(pattern)

    def test_a_chain_that_is_broken(self):
        payload = statement(contents_of(self.root))
        self.sign("--certificate", self.chain(self.middle, self.key)).refuses("not that of the key")
        impostor = Key(self.top, "impostor").certify(self.key, CODE_SIGNING)
        for key, chain in ((self.key, [self.key]), (impostor, [self.key, self.middle]),
                           (impostor, [impostor, self.key, self.middle])):
            write_bundle(self.bundle, key, payload, chain)
            self.breaks(self.under(self.authority), "signature-invalid")
        self.middle.certify(self.authority, AUTHORITY, (2020, 2021))
        write_bundle(self.bundle, self.key, payload, [self.key, self.middle])
        self.breaks(self.under(self.authority), "signature-invalid").says("expired")
