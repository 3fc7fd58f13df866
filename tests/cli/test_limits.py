"""Large and unreasonable input, under a cap on memory where no sanitizer is in the way."""

import hashlib
import math
import struct
import unittest
import zipfile

from harness import SANITIZED, Case
from releases import Tensor, replace, reseal, safetensors_header, save_json, save_safetensors, scales_release, write

# Thread stacks count against the cap.
FEW_THREADS = "--jobs=4"


class Limits(Case):
    def capped(self, *options):
        return self.verify(FEW_THREADS, *options, memory_mib=512)

    def test_deeply_nested_manifest(self):
        write(self.manifest, "[" * 200_000)
        self.capped().refuses("nesting depth limit")

    def test_model_given_as_the_manifest(self):
        with self.manifest.open("wb") as file:
            file.truncate(8 << 30)
        self.capped().refuses("manifest size limit")

    def test_deeply_nested_config(self):
        scales_release(self.root)
        replace(self.root, "base/config.yaml", "a: " + "[" * 100_000)
        self.capped().fails("limit-exceeded").only_in("base").says("nesting depth limit")
        self.capped("--allow", "limit-exceeded").is_clean(skipping="base: config")

    def test_aliases_that_multiply(self):
        scales_release(self.root)
        levels = "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}], k{i}: [*a{i}, *a{i}]}}\n" for i in range(49))
        replace(self.root, "base/config.yaml", "a0: &a0 {k: 1}\n" + levels + "model: *a49\n")
        self.capped().fails("limit-exceeded").only_in("base").says("alias expansion limit")

    def test_header_that_claims_an_exabyte(self):
        model = write(self.root / "model.safetensors", struct.pack("<Q", 2**60) + b"{}")
        run = self.inspect(model, memory_mib=512).exits(1)
        self.assertIn(run.findings[0]["rule"], ("checkpoint-corrupt", "limit-exceeded"))

    def test_pickle_that_inflates_past_the_limit(self):
        scales_release(self.root)
        with zipfile.ZipFile(self.root / "base/model.pt", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("model/version", "3\n")
            with archive.open("model/data.pkl", "w") as member:
                member.write(b"\x80\x02")
                for _ in range(257):
                    member.write(b"(" * (1 << 20))
        reseal(self.root)
        self.capped().fails("limit-exceeded").only_in("base").says("pickle size limit")

    def test_two_hundred_thousand_tensors(self):
        tensors = {f"experts.{i}.weight": Tensor((1,), b"\0\0\x80?") for i in range(200_000)}
        model = save_safetensors(self.root / "model.safetensors", tensors)
        self.assertIn("200,000 tensors", self.program("inspect", model, memory_mib=512).exits(0).out)

    def test_two_hundred_thousand_entries(self):
        save_json(self.manifest, {f"run/{i}.pt": hashlib.sha256(b"%d" % i).hexdigest() for i in range(200_000)})
        run = self.program("verify", "release", "--manifest-only", memory_mib=512).exits(0)
        self.assertIn("200,000", run.out.splitlines()[-1])

    @unittest.skipIf(SANITIZED, "too slow under a sanitizer")
    def test_file_past_four_gibibytes_in_constant_memory(self):
        header = safetensors_header({"padding": [2**30], "last": [2]})
        size = len(header) + 2**32 + 8
        with (self.root / "model.safetensors").open("wb") as file:
            file.write(header)
            file.seek(size - 4)
            file.write(struct.pack("<f", math.nan))
        # Worked out once with hashlib, so that the test need not hash 4 GiB itself.
        digest = "b059861ad8e41a17dff05249381b3d434d8af81d743a06f2e06b80c69ef1d0d4"
        entry = {"checkpoint": "model.safetensors", "checkpoint_bytes": size, "checkpoint_sha256": digest,
                 "state_tensor_elements": 2**30 + 2}
        save_json(self.manifest, {"models": {"huge": entry}})
        run = self.verify(FEW_THREADS, memory_mib=64).fails("tensor-nan").says(r"last \(1 of 2")
        self.assertEqual([run.files["model.safetensors"][key] for key in ("bytes", "sha256")], [size, digest])
