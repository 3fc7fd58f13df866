"""Files of many chunks, which the scheduler shares among threads: the report never depends on how."""

import math
import zipfile

from harness import Case
from releases import (change, flip, floats, load_json, poked, save_json, save_safetensors, save_torch, sha256, write,
                      write_sums, zeros)

WAYS = (("-j1",), ("-j2",), ("--jobs", "3"), ("--jobs=16",), ("--no-pairing",), ("--no-pairing", "-j1"))
CHUNK = 128 << 10


class Threads(Case):
    def every_way(self, *options):
        run = self.verify(*options)
        for way in WAYS:
            self.assertEqual(self.text("--format", "json", *way, *options).out, run.out, way)
        for path, file in run.files.items():
            self.assertEqual(file["sha256"], sha256(self.root / path), path)
        return run

    def seal(self):
        write_sums(self.root, *sorted(path for path in self.root.iterdir() if path.name != "SHA256SUMS"))

    def models(self, last):
        """Each container, at a size of its own, with `last` as its final tensor."""
        def tensors(rows):
            return {"first.weight": floats(rows, 1001), "last.weight": last}

        save_torch(self.root / "stored.pt", tensors(1500))
        save_torch(self.root / "deflated.pt", tensors(300), zipfile.ZIP_DEFLATED)
        save_safetensors(self.root / "plain.safetensors", tensors(700))
        self.seal()

    def test_sizes_around_a_chunk_and_a_block(self):
        data = floats(CHUNK * 3).data
        for size in (0, 1, *(n * CHUNK + d for n in (1, 2, 9) for d in (-65, -9, -8, -1, 0, 1, 55, 56, 64))):
            write(self.root / f"{size}.dat", data[size % 97:][:size])
        self.seal()
        self.assertEqual(self.every_way().is_clean().report["summary"]["digests_matched"], 29)

    def test_enough_small_files_to_be_hashed_in_pairs(self):
        data = floats(2000).data
        for number in range(1101):
            write(self.root / f"{number}.dat", data[number:][:number * 37 % 5000])
        write(self.root / "500.txt", "one\ntwo\n" * 100)
        self.seal()
        change(self.root / "500.txt", lambda text: text.replace(b"\n", b"\r\n"))
        self.every_way().fails("digest-mismatch", path="500.txt", cause="line-endings").only_in("500.txt")

    def test_enough_folders_to_be_listed_ahead(self):
        names = [f"item{number:03}/{inner}a.dat" for number in range(300) for inner in ("", "deep/")[:1 + number % 2]]
        names += [f"item007/many/{number}/a.dat" for number in range(100)]
        for name in names:
            write(self.root / name, name)
        for order in (names, names[::-1], names[::2] + names[1::2]):
            write_sums(self.root, *(self.root / name for name in order))
            self.every_way("--complete").is_clean()
        write(self.root / "item250/stray.dat", "stray")
        self.every_way("--complete").fails("file-unlisted", path="item250/stray.dat")

    def test_healthy_models(self):
        self.models(poked(zeros(400, 500), -1, 1.0))
        self.every_way().is_clean()

    def test_nan_in_the_last_element(self):
        self.models(poked(floats(400, 500), -1, math.nan))
        for finding in self.every_way().finds(*["tensor-nan"] * 3).findings:
            self.assertIn("last.weight (1 of 200,000", finding["message"])

    def test_every_element_is_counted_once(self):
        last = floats(400, 500)
        last.data = poked(floats(1), 0, math.inf).data * 200_000
        self.models(last)
        for finding in self.every_way().finds(*["tensor-inf"] * 3).findings:
            self.assertIn("last.weight (200,000 of 200,000", finding["message"])

    def test_bad_crc_near_the_end(self):
        self.models(last := floats(400, 500))
        flip(self.root / "stored.pt", last.data[-8:])
        self.every_way().fails("digest-mismatch", path="stored.pt")
        self.seal()
        self.every_way().fails("checkpoint-corrupt", cause="crc", path="stored.pt").says(r"last\.weight")

    def test_one_large_file_alone(self):
        save_torch(self.root / "model.pt", {"weight": poked(floats(3000, 1000), -2, math.nan)})
        self.seal()
        self.every_way().fails("tensor-nan")

    def test_faults_among_many_small_files(self):
        self.models(floats(400, 500))
        for i in range(120):
            save_torch(self.root / f"small-{i}.pt", {"w": poked(floats(8, 8), i, math.inf if i % 40 == 7 else i)})
        change(self.root / "deflated.pt", lambda data: data[:-1000])
        self.seal()
        self.every_way().finds("checkpoint-corrupt", *["tensor-inf"] * 3)

    def test_large_shards(self):
        names = {f"w{i}": f"model-0000{i}-of-00003.safetensors" for i in (1, 2, 3)}
        for i, (tensor, name) in enumerate(names.items()):
            save_safetensors(self.root / name, {tensor: poked(floats(300 + i, 500), -1, math.nan if i == 1 else 1)})
        save_json(self.root / "model.safetensors.index.json", {"weight_map": names})
        self.every_way().fails("tensor-nan", path=names["w2"])

    def test_create(self):
        self.models(floats(400, 500))
        (self.root / "SHA256SUMS").unlink()
        self.create().is_clean()
        first = self.manifest.read_bytes()
        for way in WAYS:
            self.create("--force", *way).is_clean()
            self.assertEqual(self.manifest.read_bytes(), first, way)
        for entry in load_json(self.manifest)["models"].values():
            self.assertEqual(entry["checkpoint_sha256"], sha256(self.root / entry["checkpoint"]))
