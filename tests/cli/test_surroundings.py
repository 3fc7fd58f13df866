"""What happens around a release is not its fault: our limits, our litter, a download cache, a copy made as text."""

import random
import resource
import subprocess

from harness import PROGRAM, SANITIZED, Case, Run
from releases import Tensor, change, floats, save_safetensors, save_torch, sha256, write, write_sums


def noise(size, seed=0):
    """Finite float32 values whose three low bytes are random, as trained weights' are."""
    data = bytearray(random.Random(seed).randbytes(size))
    data[3::4] = b"\x3c" * (size // 4)
    return bytes(data)


def tensor_of(data):
    return Tensor((len(data) // 4,), data)


class Descriptors(Case):
    def limited(self, most, *arguments):
        def cap():
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

        command = [PROGRAM, *arguments, "release", "--format", "json", "--jobs", "16"]
        return Run(self, subprocess.run(command, cwd=self.top, capture_output=True, preexec_fn=cap))

    def test_a_low_limit_is_never_blamed_on_the_release(self):
        for number in range(120):
            save_safetensors(self.root / f"run/step_{number}/deep/model.safetensors", {"w": floats(33000, seed=number)})
        write_sums(self.root, *sorted(self.root.rglob("*.safetensors")))
        for most in (9, 12, 16, 32, 64, 128):
            self.limited(most, "verify", "--complete").is_clean()
        # A sanitizer needs descriptors of its own.
        if not SANITIZED:
            self.limited(5, "verify").refuses("too many open files.*ulimit -n")


class Litter(Case):
    def test_the_temporary_file_of_a_killed_create(self):
        save_safetensors(self.root / "model.safetensors", {"w": floats(3)})
        write(self.root / ".ckptcheck-4242-0.tmp", '{"format_version": 1, "mod')
        self.create().is_clean()
        self.assertNotIn(".tmp", self.manifest.read_text())
        self.verify("--strict", "--complete").is_clean()
        write(self.root / ".ckptcheck-model.tmp", "not ours")
        self.verify("--complete").fails("file-unlisted")


class HubCache(Case):
    def snapshot(self, target):
        save_safetensors(self.top / "hub" / target, {"w": floats(3, 3)})
        digest = sha256(self.top / "hub" / target)
        repository = self.top / "hub/models--example--model"
        snapshot = repository / "snapshots" / ("c" * 40)
        write(snapshot / "SHA256SUMS", f"{digest}  model.safetensors\n")
        (repository / "blobs").mkdir()
        (repository / "blobs" / digest).symlink_to(f"../../{target}")
        (snapshot / "model.safetensors").symlink_to(f"../../blobs/{digest}")
        return snapshot

    def test_a_blob_that_the_whole_cache_shares(self):
        self.verify(path=self.snapshot("blobs/ab/" + "ab" * 32)).is_clean()

    def test_nothing_else_in_the_cache_is_followed(self):
        self.verify(path=self.snapshot("blobs/ab/token")).fails("symlink-outside")


class LineEnds(Case):
    def damaged(self, name, tensor, how):
        self.clear()
        (save_torch if name.endswith(".pt") else save_safetensors)(self.root / name, {"weight": tensor})
        self.create().is_clean()
        before = sha256(self.root / name)
        change(self.root / name, how)
        self.assertNotEqual(sha256(self.root / name), before)
        return self.verify()

    def test_binary_files_of_any_size(self):
        conversions = (lambda data: data.replace(b"\r\n", b"\n"), lambda data: data.replace(b"\n", b"\r\n"),
                       lambda data: data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
        for size in (400, 20_000, 600_000, 9_000_000):
            for name in ("model.safetensors", "model.pt"):
                for number, convert in enumerate(conversions):
                    with self.subTest(size=size, name=name, conversion=number):
                        tensor = tensor_of(b"\r\n\x80\x3f\n\n\x80\x3f" + noise(size))
                        self.damaged(name, tensor, convert).fails("size-mismatch", cause="line-endings")
                        self.verify("--quick").exits(1)

    def test_undoing_the_conversion_is_proof(self):
        tensor = tensor_of(b"\r\n\x80\x3f" * 2_000_000)
        run = self.damaged("model.safetensors", tensor, lambda data: data.replace(b"\r\n", b"\n"))
        run.fails("size-mismatch", cause="line-endings").says("with CRLF it would have the declared")

    def test_a_large_text_under_a_list_with_no_sizes(self):
        write(self.root / "data.jsonl", '{"text": "some words"}\n' * 500_000)
        write_sums(self.root, self.root / "data.jsonl")
        change(self.root / "data.jsonl", lambda data: data.replace(b"\n", b"\r\n"))
        self.verify().fails("digest-mismatch", cause="line-endings")

    def test_a_file_that_is_cut_short_is_still_called_so(self):
        # In bfloat16 no CR is ever followed by an LF, conversion or not.
        narrow = bytearray(noise(2_000_000))
        narrow[1::2] = b"\x3c" * 1_000_000
        for data in (noise(400), noise(20_000), noise(2_000_000), bytes(narrow)):
            for cut in (1, 2, 20, 200):
                with self.subTest(size=len(data), cut=cut):
                    run = self.damaged("model.safetensors", tensor_of(data), lambda whole: whole[:-cut])
                    run.fails("size-mismatch", cause="truncated")
