"""A release on the Hub, and a download of one."""

import os
import shutil

from releases import (flip, floats, save_json, save_model, save_safetensors, scales_release, sha256, sharded_model,
                      write)
from servers import REPOSITORY, RemoteCase, commit_of, git_id, list_item
from signing import Key

URL = f"hf://{REPOSITORY}"
PINNED = f"{URL}@{commit_of('main')}"


class Verifying(RemoteCase):
    def test_the_report_is_that_of_the_folder_and_names_the_commit(self):
        scales_release(self.root)
        self.start_hub()
        run = self.verify("--complete", "--exclude", "README.md", path=URL).is_clean()
        self.assertEqual(run.report["entries"], self.verify().report["entries"])
        self.assertEqual(run.report["manifest"],
                         {"path": f"{PINNED}/manifest.json", "dialect": "scales", "root": PINNED})
        self.assertIn(commit_of("main"), self.text(path=URL).out)

    def test_a_url_may_name_a_revision_a_folder_or_a_file(self):
        scales_release(self.root / "v 1+")
        self.start_hub({"refs/pr/1": self.root, "a/b": self.root})
        for rest in ("@refs/pr/1/v 1+", "@a%2Fb/v 1+/", "@refs/pr/1/v 1+/manifest.json"):
            self.verify(path=URL + rest).is_clean()
        self.verify("--no-manifest", path=f"{URL}@a%2Fb/v 1+").exits(0).finds()
        model = "v 1+/base/model.pt"
        self.assertEqual(self.inspect(f"{URL}@a%2Fb/{model}").exits(0).report["sha256"], sha256(self.root / model))
        self.verify(path=f"{URL}@a%2Fb/v2").refuses("there is no v2 in")
        self.verify(path=f"{URL}@a%2Fb/v2?token=secret").refuses(r"there is no v2\?\.\.\. in")
        self.inspect(f"{URL}@a%2Fb").refuses("holds . models")

    def test_the_listing_outranks_an_index_and_covers_small_files(self):
        sharded_model(self.root)
        write(self.root / "notes/é #1?.txt", "one")
        write(self.root / "empty", "")
        self.start_hub()
        run = self.verify(path=URL).is_clean()
        self.assertEqual((run.report["manifest"]["dialect"], run.report["summary"]["digests_matched"]),
                         ("hub-listing", 5))
        write(self.root / "notes/é #1?.txt", "two")
        self.verify(path=URL).fails("digest-mismatch", path="notes/é #1?.txt", found=git_id(b"two"))

    def test_a_repository_or_revision_with_no_weights_is_pointed_out(self):
        write(self.root / "README.md", "a model")
        save_model(self.top / "step1/weights.unusual")
        self.start_hub({"main": self.root, "step1": self.top / "step1", "step2": self.root})
        self.verify("--quick", path=URL).exits(0).finding("part-missing", severity="warning")
        self.verify(path=f"{URL}@step1").exits(0).finds()
        self.verify("--revisions", "step*", path=URL).finds("part-missing").says("revision step2")
        self.verify("--revisions", "step*", "--complete", path=URL).refuses("--complete and --revisions")

    def test_a_manifest_in_a_folder_below_shows_as_not_checked(self):
        scales_release(self.root / "v1")
        self.start_hub({"main": self.root})
        (gap,) = self.verify(path=URL).exits(0).report["not_checked"]
        self.assertEqual(gap["what"], "v1/manifest.json")

    def test_a_masked_digest_is_not_checked(self):
        save_model(self.root / "model.safetensors")
        self.start_hub().listings["main"][0]["lfs"]["oid"] = "*" * 64
        self.assertEqual(self.verify(path=URL).finds().check("model.safetensors", "digest")["status"], "skipped")

    def test_a_listed_digest_can_fail_a_file_and_never_passes_one(self):
        scales_release(self.root)
        shutil.copytree(self.root, self.top / "stale")
        flip(self.top / "stale/base/model.pt", b"PK\5\6")
        self.start_hub({"main": self.root, "stale": self.top / "stale"})
        run = self.verify("--root", URL, "--quick", "--complete", "--exclude", "README.md").exits(0).finds()
        self.assertEqual((run.files["base/model.pt"]["digest_listed"], run.files["base/model.pt"]["sha256"]),
                         (True, None))
        self.assertEqual((run.check("base", "digest")["status"], run.report["summary"]["digests_matched"]),
                         ("skipped", 0))
        self.assertRegex(" ".join(self.text("--root", URL, "--quick").out.split()), "listed by the server, none hashed")
        self.verify("--root", f"{URL}@stale", "--quick").fails("digest-mismatch").only_in("base").says("server lists")

    def test_quick_takes_four_requests_for_a_shard_with_a_long_header(self):
        tensors = {f"model.layers.{i}.mlp.experts.down_proj.weight": floats(2) for i in range(12000)}
        save_safetensors(self.root / "model.safetensors", tensors | {"w": floats(4 << 20)})
        hub = self.start_hub()
        self.verify("--quick", path=URL).exits(0).finds()
        self.assertLessEqual(sum(".safetensors" in r["path"] for r in hub.api.requests + hub.cdn.requests), 4)
        self.assertLess(hub.cdn.bytes_sent, 6 << 20)

    def test_revisions_are_one_series(self):
        for step, seed in {900: 1, 2000: 2, 3000: 2}.items():
            save_safetensors(self.root / f"step{step}/model.safetensors", {"w": floats(3, 3, seed=seed)})
        self.start_hub({"main": self.root / "step3000"} | {folder.name: folder for folder in self.root.iterdir()})
        run = self.verify("--revisions", "step*", "--quick", path=URL).warns("duplicate-checkpoint").says("step3000")
        self.assertEqual(run.report["manifest"]["revisions"],
                         {f"step{n}": commit_of(f"step{n}") for n in (900, 2000, 3000)})
        self.assertEqual([entry["step"] for entry in run.report["entries"]], [900, 2000, 3000])
        self.verify("--revisions", "step900", "--revisions", "step2*", path=URL).is_clean()
        self.verify("--revisions", "step*", "--revisions", "v*", path=URL).refuses("'v\\*' matches no branch.*step900")
        self.verify("--revisions", "step*", path=f"{URL}@main").refuses("cannot be combined")
        self.verify("--revisions", "step*").refuses("needs a repository")

    def test_shards_of_revisions_merge_into_the_report_of_one_run(self):
        self.start_hub(self.sealed_steps())
        paths = [self.top / f"shard-{number}.json" for number in (1, 2)]
        for number, path in enumerate(paths, 1):
            self.text("--revisions", "step*", "--shard", f"{number}/2", "--output", f"json={path}", path=URL).exits(0)
        self.assertEqual(self.json("merge", *paths).report, self.verify("--revisions", "step*", path=URL).report)

    def sealed_steps(self):
        for step in (100, 200):
            save_safetensors(self.root / f"step{step}/model.safetensors", {"w": floats(3, 3, seed=step)})
            write(self.root / f"step{step}/notes.txt", "one")
            self.create(path=self.root / f"step{step}").exits(0)
            write(self.root / f"step{step}/README.md", "unsealed")
        return {folder.name: folder for folder in self.root.iterdir()}

    def test_each_revision_is_held_to_its_own_manifest(self):
        branches = self.sealed_steps()
        self.start_hub(branches)
        run = self.verify("--revisions", "step*", path=URL).is_clean()
        self.assertEqual(run.report["summary"]["digests_matched"], 8)
        save_safetensors(self.root / "step200/model.safetensors", {"w": floats(3, 3, seed="stale")})
        (self.root / "step100/notes.txt").unlink()
        self.start_hub(branches)
        for more in ((), ("--quick",)):
            run = self.verify("--revisions", "step*", *more, path=URL).exits(1)
            self.assertEqual([(f["rule"], f["path"], f["location"]["file"]) for f in run.report["findings"]],
                             [("file-missing", "step100/notes.txt", f"{URL}@step*/step100/manifest.json"),
                              ("digest-mismatch", "step200/model.safetensors", f"{URL}@step*/step200/manifest.json")])

    def test_a_revision_s_manifest_reaches_no_other_revision_and_must_be_readable(self):
        branches = self.sealed_steps()
        (self.root / "step100/manifest.json").unlink()
        model = "step200/model.safetensors"
        write(self.root / "step100/SHA256SUMS", f"{sha256(self.root / model)}  ../{model}\n")
        self.start_hub(branches)
        self.verify("--revisions", "step*", path=URL).exits(1).finding("path-unsafe")
        write(self.root / "step200/manifest.json", "{")
        self.start_hub(branches)
        self.verify("--revisions", "step*", path=URL).refuses("the manifest of step200 cannot be used")

    def test_revisions_of_several_scales_are_sound_and_take_no_key(self):
        scales_release(self.root)
        self.start_hub()
        self.verify("--revisions", "main", path=URL).is_clean()
        self.verify("--revisions", "main", "--public-key", Key(self.top).public, path=URL).refuses("each by itself")

    def test_a_download_is_held_to_the_listing_for_what_the_manifest_leaves_out(self):
        scales_release(self.root)
        write(self.root / "modeling.py", "pass\n")
        shutil.copytree(self.root, copy := self.top / "copy")
        write(self.root / ".gitattributes", "*.pt filter=lfs\n")
        self.start_hub()
        self.verify("--root", "copy", "--complete", path=URL).is_clean()
        write(copy / "modeling.py", "evil\n")
        self.verify("--root", "copy", path=URL).fails("digest-mismatch", path="modeling.py",
                                                      location={"file": PINNED, "line": None})
        (copy / "modeling.py").unlink()
        self.verify("--root", "copy", path=URL).fails("file-missing", path="modeling.py")
        gaps = self.verify("--root", "copy", "--exclude", "*.py", path=URL).exits(0).report["not_checked"]
        self.assertEqual([gap["what"] for gap in gaps if "repository" in gap["why"]], [".gitattributes, modeling.py"])
        write(copy / "manifest.json", "{}")
        self.verify("--root", "copy", "--exclude", "*.py", path=URL).fails("size-mismatch", path="manifest.json")

    def test_quick_sees_a_stale_small_file_of_the_right_size(self):
        scales_release(self.root)
        flip(self.root / "base/config.yaml", b"10000")
        self.start_hub()
        self.verify("--quick", path=URL).fails("digest-mismatch", path="base/config.yaml")

    def test_a_repository_is_a_baseline(self):
        save_model(self.root / "model.safetensors")
        self.start_hub()
        self.create().exits(0)
        self.verify("--baseline", URL).is_clean()
        save_safetensors(self.root / "model.safetensors", {"w": floats(2, 3, seed="other")})
        self.create("--force").exits(0)
        self.verify("--baseline", URL).fails("baseline-changed")

    def test_two_revisions_are_compared(self):
        for name in ("one", "two"):
            save_model(self.root / name / "model.safetensors")
        hub = self.start_hub({"main": self.root / "one", "next": self.root / "two"})
        self.assertIn(PINNED, self.program("diff", URL, "release/one", "--format", "json").exits(0).out)
        self.program("diff", URL, f"{URL}@next").exits(1)
        hub.cdn.intercept = lambda request: request.send(500)
        self.program("diff", URL, f"{URL}@next").refuses("HTTP 500")

    def test_a_signature_is_checked_there(self):
        scales_release(self.root)
        key = Key(self.top)
        self.json("sign", "release", "--key", key.private).exits(0)
        self.start_hub()
        for more in ((), ("--signature", f"{URL}/model.sig"), ("--signature", "release/model.sig")):
            run = self.verify("--public-key", key.public, *more, path=URL).exits(0)
            self.assertEqual(run.report["signature"]["status"], "pass")
        write(self.root / "extra.py", "pass\n")
        self.start_hub()
        self.verify("--public-key", key.public, path=URL).exits(1).says("extra.py")

    def test_only_verify_and_its_kin_take_a_url(self):
        hub = self.start_hub()
        self.create(path=URL).refuses("on this machine")
        for location in ("hf://model", "hf://buckets/a/b", f"{URL}/../other", f"{URL}@", "hf://a/b c"):
            self.verify(path=location).refuses("OWNER/NAME")
        self.verify(path="ftp://127.0.0.1/a").refuses("not a kind of URL")
        self.assertFalse(hub.api.requests)


class Uploads(RemoteCase):
    """A folder with no manifest, and what was uploaded from it."""

    def upload(self):
        shutil.copytree(self.root, self.top / "hub")
        return self.top / "hub"

    def check(self, *more):
        self.hub = self.start_hub({"main": self.top / "hub"})
        return self.verify("--root", URL, *more)

    def test_the_files_stand_in_for_a_manifest(self):
        save_safetensors(self.root / "model.safetensors", {"w": floats(1 << 18)})
        write(self.root / "notes.txt", "one")
        uploaded = self.upload()
        self.check("--quick").refuses("--no-manifest")
        run = self.check("--no-manifest", "--quick", "--complete").exits(0).finds()
        self.assertTrue(run.files["model.safetensors"]["digest_listed"])
        self.assertLess(self.hub.cdn.bytes_sent, 1 << 19)
        self.assertEqual(self.check("--no-manifest").is_clean().report["summary"]["digests_matched"], 2)
        self.assertEqual(sorted(os.listdir(self.root)), ["model.safetensors", "notes.txt"])
        write(uploaded / "notes.txt", "two")
        self.check("--no-manifest", "--quick").fails("digest-mismatch", path="notes.txt").says("upload the file again")
        (uploaded / "notes.txt").unlink()
        self.check("--no-manifest", "--quick").fails("file-missing", path="notes.txt")

    def test_an_index_does_not_pass_an_upload_of_other_weights(self):
        sharded_model(self.root)
        uploaded = self.upload()
        self.check("--quick").exits(0).finds()
        sharded_model(uploaded, seed=1)
        for more in ((), ("--quick",)):
            self.check(*more).exits(1).finding("digest-mismatch", path="model-00002-of-00002.safetensors")

    def test_an_original_that_is_not_whole_vouches_for_no_more(self):
        sharded_model(self.root)
        self.upload()
        (shard := self.root / "model-00002-of-00002.safetensors").unlink()
        self.check("--quick").finding("digest-undeclared")
        shard.symlink_to("gone")
        self.check("--quick").refuses("model-00002.* cannot be read in")

    def test_the_records_of_a_download_do_not_vouch_for_what_was_changed_since(self):
        sharded_model(self.root)
        for path in list(self.root.iterdir()):
            item = list_item(self.root, path)
            record = f"{commit_of('main')}\n{item.get('lfs', item)['oid']}\n1.0\n"
            write(self.root / f".cache/huggingface/download/{path.name}.metadata", record)
        self.upload()
        sharded_model(self.root, seed=1)
        self.check("--quick").exits(1).finding("digest-mismatch", path="model-00002-of-00002.safetensors")

    def test_the_uploaded_manifest_and_signature_are_the_folder_s_own(self):
        scales_release(self.root)
        uploaded = self.upload()
        self.assertEqual(self.check().is_clean().report["not_checked"], [])
        write(uploaded / "manifest.json", (self.root / "manifest.json").read_text().replace("10000", "9500"))
        self.check("--quick").fails("digest-mismatch").says("uploaded manifest.json")
        (uploaded / "manifest.json").unlink()
        write(self.root / "model.sig", "{}")
        gaps = self.check().exits(0).report["not_checked"]
        self.assertEqual([gap["what"] for gap in gaps], ["manifest.json", "model.sig"])

    def test_the_copy_must_be_remote(self):
        save_model(self.root / "model.safetensors")
        self.verify("--no-manifest", "--root", self.upload()).refuses("--root that is no URL")


class Access(RemoteCase):
    def setUp(self):
        super().setUp()
        save_safetensors(self.root / "model.safetensors", {"w": floats(1 << 19)})

    def test_the_token_goes_to_the_endpoint_alone(self):
        hub = self.start_hub(token="made-up")
        self.verify(path=URL).refuses("private.*HF_TOKEN")
        write(self.top / ".cache/huggingface/token", "made-up\n")
        run = self.text("-v", path=URL).exits(0)
        self.assertNotRegex(run.out, "made-up|signature=")
        self.assertEqual({request.get("authorization") for request in hub.cdn.requests}, {None})
        self.environment["HF_TOKEN"] = "mistaken"
        self.assertNotIn("mistaken", self.verify(path=URL).refuses("does not accept the token").err)
        self.environment |= {"HF_TOKEN": "made-up", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "yes"}
        self.verify(path=URL).refuses("private")

    def test_an_expired_url_is_renewed_and_a_refused_one_is_not_shown(self):
        hub = self.start_hub()
        hub.cdn.intercept = lambda _: len(hub.cdn.requests) == 2 and setattr(hub, "signature", "second")
        self.verify(path=URL).is_clean()
        self.assertIn("second", hub.cdn.requests[-1]["path"])
        hub.cdn.intercept = lambda request: request.send(403, request.path.encode())
        self.assertNotIn("second", self.verify(path=URL).refuses("model.safetensors.*403").err)

    def test_refusals_say_what_to_do(self):
        hub = self.start_hub()
        self.verify(path=f"{URL}@absent").refuses("absent.*no such revision")
        hub.api.intercept = lambda r: "/resolve/" in r.route and r.send(401, headers={"X-Error-Code": "GatedRepo"})
        self.verify(path=URL).refuses("gated")
        hub.api.intercept = lambda r: r.send(429, headers={"RateLimit": '"api";r=0;t=86400'})
        self.verify(path=URL).refuses("limits our rate")
        hub.api.requests.clear()
        self.environment["HF_HUB_OFFLINE"] = "On"
        self.verify(path=URL).refuses("offline")
        self.assertFalse(hub.api.requests)

    def test_a_rate_limit_is_waited_for(self):
        hub = self.start_hub()
        hub.api.intercept = lambda r: len(hub.api.requests) == 2 and r.send(429, headers={"Retry-After": 0})
        self.verify(path=URL).is_clean()

    def test_a_bad_listing_is_no_fault_of_the_release(self):
        hub = self.start_hub()
        file = hub.listings["main"][0]
        pages = {"no JSON": b"<html>", "no list": {}, "twice": [file, file], "neither": [file | {"size": -1}],
                 "could hold": [file | {"path": "../a"}], "said that it has": [file | {"size": file["size"] - 1}]}
        for words, page in pages.items():
            hub.api.intercept = lambda request: "/tree/" in request.route and request.send(200, page)
            self.verify(path=URL).refuses(words)
        hub.api.intercept = lambda r: "/tree/" in r.route and r.send(200, [file], {"Link": "<?cursor=1; rel=next"})
        self.verify(path=URL).refuses("next page")

    def test_pages_are_bounded_and_asked_of_the_endpoint_alone(self):
        hub = self.start_hub()
        link = {"Link": f'<{hub.cdn.url}/api/models/{REPOSITORY}/tree/main?cursor=1>; rel="next"'}
        hub.api.intercept = lambda request: "/tree/" in request.route and request.send(200, [], link)
        self.verify(path=URL).refuses("listing page count limit")
        self.assertFalse(hub.cdn.requests)
        self.assertEqual(len({request["client"] for request in hub.api.requests}), 1)


class Downloads(RemoteCase):
    def setUp(self):
        super().setUp()
        sharded_model(self.root)
        write(self.root / "notes/a.txt", "one")
        items = [list_item(self.root, path) for path in self.root.rglob("*") if path.is_file()]
        self.tags = {item["path"]: item.get("lfs", item)["oid"] for item in items}
        files = {item["path"]: {"size": item["size"], "blob_id": item["oid"], "lfs_sha256": item["lfs"]["oid"]}
                 if "lfs" in item else {"size": item["size"], "blob_id": item["oid"]} for item in items}
        self.tree = {"format_version": 1, "files": files}
        self.records = self.root / ".cache/huggingface/download"

    def record(self):
        for path, tag in self.tags.items():
            write(self.records / f"{path}.metadata", f"{commit_of('main')}\n{tag}\n1700000000.0\n")

    def test_a_folder_is_held_to_its_records(self):
        self.record()
        run = self.verify("--complete").is_clean()
        self.assertEqual((run.report["manifest"]["dialect"], run.report["summary"]["digests_matched"]),
                         ("hub-download", 4))
        write(self.root / "notes/a.txt", "two")
        self.verify().fails("digest-mismatch", path="notes/a.txt")
        write(self.records / "notes/a.txt.metadata", "")
        self.assertEqual(self.verify().check("notes/a.txt", "digest")["status"], "skipped")

    def test_a_filtered_download_passes_and_an_interrupted_one_does_not(self):
        tag = self.tags.pop("notes/a.txt")
        (self.root / "notes/a.txt").unlink()
        self.record()
        save_json(self.records.parent / f"trees/{commit_of('main')}.json", self.tree)
        self.assertEqual([gap["what"] for gap in self.verify().is_clean().report["not_checked"]], ["notes/a.txt"])
        write(self.records / f"notes/c2hvcnQ=.{tag}.0a1b2c3d.incomplete", "o")
        self.verify().fails("file-missing", path="notes/a.txt")

    def test_records_of_no_weights_leave_the_index_in_charge(self):
        self.tags = {"notes/a.txt": self.tags["notes/a.txt"]}
        self.record()
        self.assertEqual(self.verify().exits(0).report["manifest"]["dialect"], "shard-index")

    def test_a_snapshot_is_held_to_the_names_of_its_blobs(self):
        repository = self.top / "hub/models--example--model"
        snapshot = repository / "snapshots" / commit_of("main")
        for path, tag in self.tags.items():
            shared = write(self.top / "hub/blobs/ab" / f"ab{tag}", (self.root / path).read_bytes())
            for link, target in ((repository / "blobs" / tag, shared), (snapshot / path, repository / "blobs" / tag)):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(os.path.relpath(target, link.parent))
        save_json(repository / f"trees/{commit_of('main')}.json", self.tree)
        run = self.verify(path=snapshot).is_clean()
        self.assertEqual((run.report["summary"]["digests_matched"], run.report["not_checked"]), (4, []))
        (snapshot / "notes/a.txt").write_text("two")
        self.verify(path=snapshot).fails("digest-mismatch", path="notes/a.txt")
