"""A manifest's URL on a plain web server, and what the HTTP client does about trouble."""

import threading

from releases import flip, floats, save_safetensors, scales_release, sha256, sharded_model, write, write_sums
from servers import RemoteCase, Server, web_server
from signing import Key, openssl


class Releases(RemoteCase):
    def setUp(self):
        super().setUp()
        self.server = web_server(self, self.top)
        self.folder = f"{self.server.url}/release"

    def test_the_report_is_that_of_the_folder(self):
        scales_release(self.root)
        run = self.verify(path=f"{self.folder}/manifest.json").is_clean()
        self.assertEqual(run.report["entries"], self.verify().report["entries"])
        self.assertIn("HTTP has no listing", [gap["why"] for gap in run.report["not_checked"]])
        self.verify("--root", self.folder).is_clean()
        self.verify("--baseline", f"{self.folder}/manifest.json").is_clean()
        flip(self.root / "base/config.yaml", b"10000")
        self.verify(path=f"{self.folder}/manifest.json").fails("digest-mismatch", path="base/config.yaml")
        (self.root / "base/config.yaml").unlink()
        self.verify(path=f"{self.folder}/manifest.json").fails("file-missing", path="base/config.yaml")

    def test_names_are_escaped_and_a_query_goes_to_its_own_file_unseen(self):
        files = [write(self.root / name, text) for name, text in {"a b+é#?%41.txt": "one", "empty": ""}.items()]
        write_sums(self.root, *files)
        run = self.verify(path=f"{self.folder}/SHA256SUMS?signature=unseen").is_clean()
        self.assertNotIn("unseen", run.out)
        self.assertEqual({r["path"] for r in self.server.requests if "?" in r["path"]},
                         {"/release/SHA256SUMS?signature=unseen"})
        self.assertNotIn("unseen", self.verify(path=f"{self.folder}/absent?unseen").refuses("no such file").err)
        self.assertNotIn("unseen", self.verify(path=self.folder.replace("//", "//me:unseen@")).refuses("password").err)

    def test_no_complaint_shows_a_secret_of_a_url(self):
        scales_release(self.root)
        url = self.folder.replace("//", "//me:unseen@") + "/k?t=unseen"
        for arguments, words in {(f"--rot={url}",): r"unknown option.*//\.\.\.@127.*/k\?\.\.\.'",
                                 ("--public-key", url): "local file", ("--ca", url): "local file"}.items():
            self.assertNotIn("unseen", self.program("verify", "release", *arguments).refuses(words).err)

    def test_no_report_shows_a_secret_of_a_url_in_a_manifest(self):
        url, digest = "https://me:unseen@example.org/model.pt?signature=unseen", "ab" * 32
        texts = {"SHA256SUMS": f"{digest}  {url}\n", "files.csv": f"path,sha256\n{url},{digest}\n",
                 "files.json": f'{{"files": [{{"path": "{url}", "sha256": "{digest}"}}]}}'}
        for name, text in texts.items():
            run = self.program("verify", write(self.root / name, text), "--format", "json")
            self.assertNotEqual(run.code, 0)
            self.assertNotIn("unseen", run.out + run.err)

    def test_a_password_may_hold_any_character(self):
        for password in ("un/seen", "un?seen", "un seen", "un@se/en", "12/unseen"):
            for scheme in ("https", "s3", "hf", "ftp"):
                url = f"{scheme}://me:{password}@127.0.0.1/a b?t=unseen"
                run = self.program("verify", "release", f"--rot={url}").refuses(r"://\.\.\.@127.0.0.1/a b\?\.\.\.'")
                self.assertNotRegex(run.err, "un.?se|me:")

    def test_a_file_with_no_manifest_says_that_its_config_is_unseen(self):
        save_safetensors(self.root / "model.safetensors", {"w": floats(2)})
        run = self.verify("--no-manifest", path=f"{self.folder}/model.safetensors").exits(0)
        self.assertIn("a config, or any other file beside it", [gap["what"] for gap in run.report["not_checked"]])

    def test_the_weights_of_a_changed_file_are_read_in_large_blocks(self):
        tensors = {"a": floats(3), "w": floats((1 << 19) + 5), "z": floats(7)}
        save_safetensors(self.root / "model.safetensors", tensors)
        self.create().exits(0)
        save_safetensors(self.root / "model.safetensors", dict(reversed(tensors.items())))
        ranges = []
        self.server.intercept = lambda request: ranges.append(request.headers["Range"][len("bytes="):].split("-"))
        self.verify(path=f"{self.folder}/manifest.json").fails("digest-mismatch", cause="same-weights")
        self.assertNotIn(128 << 10, [int(last) + 1 - int(first) for first, last in ranges])

    def test_an_index_leads_to_its_shards(self):
        index = sharded_model(self.root)
        self.assertEqual(len(self.verify(path=f"{self.folder}/{index.name}").exits(0).finds().files), 3)
        shard = self.root / "model-00002-of-00002.safetensors"
        self.assertEqual(self.inspect(f"{self.folder}/{shard.name}").exits(0).report["sha256"], sha256(shard))
        run = self.program("diff", f"{self.folder}/{index.name}?unseen", index).exits(0)
        self.assertNotIn("unseen", run.out)
        shard.unlink()
        self.verify(path=f"{self.folder}/{index.name}").fails("file-missing", path=shard.name)

    def test_a_part_that_the_manifest_leaves_out_is_not_called_missing(self):
        sharded_model(self.root)
        write_sums(self.root, self.root / "model-00001-of-00002.safetensors")
        self.verify(path=f"{self.folder}/SHA256SUMS").finds()

    def test_what_needs_a_listing_is_refused(self):
        scales_release(self.root)
        manifest = f"{self.folder}/manifest.json"
        self.verify("--complete", path=manifest).refuses("--complete needs a listing")
        self.verify("--public-key", Key(self.top).public, path=manifest).refuses("signature.*needs a listing")
        self.verify("--no-manifest", path=f"{self.folder}/").refuses("needs a listing")
        self.verify(path=f"{self.folder}/").refuses("manifest's own URL")

    def test_a_manifest_leads_to_no_other_place(self):
        other = web_server(self, self.top)
        write(self.root / "SHA256SUMS", "".join(f"{'ab' * 32}  {path}\n" for path in (f"{other.url}/a", "../above")))
        self.verify().exits(1)
        self.assertFalse(self.server.requests)
        self.verify(path=f"{self.folder}/SHA256SUMS").exits(1).finding("path-unsafe")
        self.assertFalse(other.requests + [r for r in self.server.requests if not r["path"].startswith("/release/")])


class Trouble(RemoteCase):
    def setUp(self):
        super().setUp()
        self.model = save_safetensors(self.root / "model.safetensors", {"w": floats(1 << 19)})
        self.data = self.model.read_bytes()
        write_sums(self.root, self.model)
        self.server = web_server(self, self.root)

    def run_with(self, answer):
        self.server.intercept = lambda request: "model" in request.route and answer(request)
        return self.verify(path=f"{self.server.url}/SHA256SUMS")

    def test_a_broken_transfer_resumes_where_it_stopped(self):
        self.run_with(lambda request: request.send_range(self.data, cut_at=100000)).is_clean()
        self.assertLess(self.server.bytes_sent, 1.2 * len(self.data))

    def test_retries_are_bounded(self):
        self.run_with(lambda request: request.send(503)).refuses("keeps answering HTTP 503")
        self.assertEqual(sum("model" in request["path"] for request in self.server.requests), 2)
        self.run_with(lambda request: request.send_range(self.data, cut_at=10)).refuses("connection .* failed")
        self.server.stop()
        self.run_with(None).refuses("cannot connect")

    def test_a_name_that_cannot_be_resolved_says_so_after_its_retries(self):
        """A label of more than 63 letters fits in no query, so no name server is asked."""
        self.verify(path=f"http://{'a' * 70}.invalid/SHA256SUMS").refuses("cannot connect.*resolve")

    def test_a_stall_times_out(self):
        over = threading.Event()
        self.addCleanup(over.set)
        self.environment |= {"CKPTCHECK_TIMEOUT": "1", "CKPTCHECK_RETRIES": "0"}
        self.run_with(lambda _: over.wait()).refuses("timed out")
        self.environment["CKPTCHECK_TIMEOUT"] = "soon"
        self.run_with(None).refuses("CKPTCHECK_TIMEOUT must be")

    def test_a_bad_reply_is_no_finding(self):
        replies = {
            "another range": (206, b"x", {"Content-Range": f"bytes 1-1/{len(self.data)}"}),
            "compressed": (200, b"x", {"Content-Encoding": "gzip"}),
            "ignores range": (204,),
            "access is refused": (403, bytes(1 << 20)),
            "redirect count limit": (302, b"", {"Location": "model.safetensors"}),
            "no http or https URL": (302, b"", {"Location": self.model.as_uri()}),
            "reply header size limit": (200, b"", {f"X-{i}": "a" * 1000 for i in range(70)}),
        }
        for words, reply in replies.items():
            self.run_with(lambda request: request.send(*reply)).refuses(words)

    def test_a_small_file_may_come_whole(self):
        self.run_with(lambda request: request.send(200, self.data)).is_clean()

    def test_a_file_that_is_replaced_meanwhile_ends_the_run(self):
        def replace(request):
            if "If-Match" in request.headers:
                self.model.write_bytes(self.data[::-1])

        self.run_with(replace).refuses("changed while it was read")

    def test_a_replacement_is_seen_though_the_server_ignores_conditions(self):
        for name, form in (("ETag", '"{}"'), ("ETag", 'W/"{}"'), ("Last-Modified", "Mon, 01 Jan 2024 00:00:0{} GMT")):
            def replace(request):
                is_new = request.headers["Range"] != "bytes=0-0"
                return request.send_range(self.data[::-1] if is_new else self.data, {name: form.format(int(is_new))})

            self.run_with(replace).refuses("changed while it was read")
            self.run_with(lambda request: request.send_range(self.data, {name: form.format(0)})).is_clean()

    def test_tls_is_verified_and_never_given_up(self):
        certificate, key = self.top / "server.pem", self.top / "server.key"
        openssl("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test",
                "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate)
        plain, self.server = self.server, web_server(self, self.root, (certificate, key))
        self.run_with(lambda _: False).refuses("certificate .* cannot be verified")
        self.environment["SSL_CERT_FILE"] = str(certificate)
        self.run_with(lambda _: False).is_clean()
        self.run_with(lambda r: r.send(302, headers={"Location": plain.url + r.route})).refuses("from https to http")
        self.assertFalse(plain.requests)

    def test_a_proxy_is_used_unless_the_host_is_exempt(self):
        proxy = Server(self, self.server.answer)
        self.environment |= {"http_proxy": proxy.url, "no_proxy": "127.0.0.1"}
        self.run_with(lambda _: False).is_clean()
        self.assertFalse(proxy.requests)
        del self.environment["no_proxy"]
        self.run_with(lambda _: False).is_clean()
        self.assertTrue(proxy.requests)
