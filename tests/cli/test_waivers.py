"""What `create --allow` waives is recorded, and reported again by the runs that cannot see it."""

import math
import shutil

from harness import FIXTURES, Case
from releases import (Global, change, checkpoint, copy, editing, floats, lfs_pointer, load_json, poked,
                      save_safetensors, save_torch, write)

PARTIAL = ("--lfs-pointers", "--quick", "--manifest-only")


class Waivers(Case):
    def setUp(self):
        super().setUp()
        self.model = self.root / "base/model.pt"
        save_torch(self.root / "small/model.pt", checkpoint("small"))
        save_torch(self.model, {"w": poked(floats(30, 30), 1, math.nan)})

    def waived(self, entry="base"):
        return load_json(self.manifest)["models"][entry].get("waived_findings")

    def make_pointers(self):
        for path in [*self.root.glob("*/*.pt"), *self.root.glob("*/*.safetensors")]:
            write(path, lfs_pointer(path))

    def runs(self, *options):
        """The full run and each partial one, the last in a copy that has only pointers."""
        yield from (self.verify(*mode, *options) for mode in [(), *zip(PARTIAL)])
        whole = shutil.copytree(self.root, self.top / "whole")
        self.make_pointers()
        yield self.verify("--lfs-pointers", *options)
        shutil.rmtree(self.root)
        whole.rename(self.root)

    def test_every_run_reports_it_once(self):
        self.create("--allow", "tensor-nan").exits(0)
        self.assertEqual(load_json(self.manifest)["format_version"], 1)
        self.assertIsNone(self.waived("small"))
        runs = list(self.runs())
        for run in runs:
            run.fails("tensor-nan", path="base/model.pt").only_in("base").says("w .1 of 900")
        self.assertEqual([run.findings[0].get("recorded") for run in runs], [None, None, True, True, True])
        self.assertEqual([len(run.findings) for run in runs], [1] * 5)
        line = runs[-1].findings[0]["location"]["line"]
        self.assertIn("tensor-nan", self.manifest.read_text().splitlines()[line])

    def test_unless_it_allows_it_too(self):
        self.create("--allow", "tensor-nan")
        for run in self.runs("--strict", "--allow", "tensor-nan:base"):
            run.exits(0).notes("tensor-nan", allowed=True)
        for run in self.runs("--allow", "tensor-nan:small"):
            run.fails("tensor-nan")
        self.verify("--quick", "--only", "small").exits(0).finds()

    def test_a_warning_stays_a_warning(self):
        save_torch(self.model, {"w": floats(3, 3)})
        save_torch(self.root / "base/optimizer.pt", {"state": {"m": poked(floats(3, 3), 1, math.nan)}})
        self.create("--allow", "tensor-nan")
        for run in self.runs():
            run.warns("tensor-nan", path="base/optimizer.pt")

    def test_what_a_partial_run_sees_itself_is_not_repeated(self):
        save_torch(self.model, checkpoint("base", hook=Global("posix", "system")))
        self.create("--allow", "pickle-dangerous-import")
        runs = [run.fails("pickle-dangerous-import") for run in self.runs()]
        self.assertNotIn("recorded", runs[2].findings[0])

    def test_a_finding_across_entries_also_under_shards(self):
        self.clear()
        for step, seed, note in ((1, 1, "a"), (2, 1, "a"), (3, 2, "a"), (4, 2, "saved again")):
            weights = {"w": floats(64, 64, seed=seed)}
            save_safetensors(self.root / f"step_{step}/model.safetensors", weights, {"note": note})
        rules = [f["rule"] for f in self.create("--allow", "duplicate-checkpoint").findings]
        self.assertEqual(rules, ["duplicate-checkpoint"] * 2)
        for run in self.runs():
            run.finds(*rules)
        for number in (1, 2):
            self.verify("--quick", "--shard", f"{number}/2", "--output", f"json={number}.json")
        self.assertEqual(self.json("merge", "1.json", "2.json").findings, self.verify("--quick").findings)
        before = self.manifest.read_bytes()
        write(self.root / "step_3/model.safetensors", lfs_pointer(self.root / "step_3/model.safetensors"))
        self.create("--force", "--lfs-pointers", "--allow", "duplicate-checkpoint").exits(0)
        self.assertEqual(self.manifest.read_bytes(), before)

    def test_allow_import_lifts_a_recorded_import(self):
        save_torch(self.model, checkpoint("base", hooks=[Global("mylab", "Hook"), Global("other", "Thing")]))
        self.create("--allow", "pickle-unknown-import")
        for run in self.runs("--allow-import", "mylab"):
            run.warns("pickle-unknown-import").says("imports other.Thing,")
        for run in self.runs("--allow-import", "mylab", "--allow-import", "other"):
            run.exits(0).finds()

    def test_a_manifest_waives_nothing(self):
        self.create("--allow", "tensor-nan")
        with editing(self.manifest) as manifest:
            manifest["models"]["base"]["waived_findings"][0].update(severity="note", allowed=True)
        self.verify().fails("tensor-nan")
        self.create("--force").fails("tensor-nan")

    def test_it_goes_when_the_file_is_mended(self):
        self.create("--allow", "tensor-nan")
        before = self.manifest.read_bytes()
        self.assertEqual(self.create("--force", "--allow", "tensor-nan").report["changes"], [])
        self.assertEqual(self.manifest.read_bytes(), before)
        waived = self.waived()
        save_torch(self.model, {"w": floats(30, 30)})
        changes = self.create("--force", "--allow", "tensor-nan").notes("allow-unused").report["changes"]
        self.assertIn("changed base: removed the waived tensor-nan in base/model.pt", changes)
        self.assertIsNone(self.waived())
        # The first release keeps a key that it does not know.
        with editing(self.manifest) as manifest:
            manifest["models"]["base"]["waived_findings"] = waived
        for run in self.runs():
            self.assertEqual(run.findings, [])

    def test_it_says_nothing_of_another_file(self):
        self.create("--allow", "tensor-nan")
        change(self.model, lambda data: data + b"x")
        self.verify("--quick").fails("size-mismatch")

    def test_what_is_about_the_run_is_not_recorded(self):
        save_torch(self.model, checkpoint("base"))
        self.create()
        copy(self.manifest, self.top / "old.json")
        save_torch(self.model, checkpoint("base", note="again"))
        self.create("--force", "--baseline", "old.json", "--expect-step", "1", "--allow", "expectation-unmet",
                    "--allow", "baseline-changed").notes("baseline-changed").notes("expectation-unmet")
        self.assertNotIn("waived", self.manifest.read_text())

    def test_a_record_that_cannot_be_used(self):
        self.create("--allow", "tensor-nan")
        with editing(self.manifest) as manifest:
            manifest["models"]["base"]["waived_findings"][0]["rule"] = "of-a-later-version"
        self.assertIn("of-a-later-version", self.verify("--quick").exits(0).report["not_checked"][0]["what"])
        for broken in ("tensor-nan", ["tensor-nan"], [{"rule": "tensor-nan"}]):
            with editing(self.manifest) as manifest:
                manifest["models"]["base"]["waived_findings"] = broken
            self.verify("--quick").fails("manifest-invalid")

    def test_it_outlasts_create_in_a_clone_of_pointers(self):
        save_torch(self.root / "small/optimizer.pt", {"state": {"m": poked(floats(3, 3), 1, math.nan)}})
        self.create("--allow", "tensor-nan")
        before = self.manifest.read_bytes()
        for path in (self.model, self.root / "small/optimizer.pt"):
            write(path, lfs_pointer(path))
        self.create("--force", "--lfs-pointers").exits(1).finds("tensor-nan", "tensor-nan")
        for allowance in ("tensor-nan", "tensor-nan:base"):
            self.create("--force", "--lfs-pointers", "--allow", allowance).exits(0)
            self.assertEqual(self.manifest.read_bytes(), before)

    def test_the_stored_example(self):
        stored = FIXTURES / "stored/manifest-v1-waived.json"
        self.verify("--manifest-only", path=stored).exits(1).finds("tensor-nan", "pickle-unknown-import")
        self.verify("--manifest-only", "--allow", "tensor-nan", "--allow-import", "mylab", path=stored).exits(0).finds()
