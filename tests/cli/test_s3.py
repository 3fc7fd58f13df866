"""s3:// against a real MinIO, which checks every signature, and through nginx with TLS."""

import hashlib
import itertools
import json
import random
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from releases import flip, floats, save_safetensors, scales_release, sha256, sharded_model, write
from s3_support import LOOPBACK, S3Case, answering, make_certificate, nginx, require, s3_server
from signing import Key

MIB = 1 << 20
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
bucket_numbers = itertools.count()


def setUpModule():
    global server, running
    require("minio")
    with ExitStack() as stack:
        server = stack.enter_context(s3_server.minio(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        running = stack.pop_all()


def tearDownModule():
    running.close()


class InBucket(S3Case):
    """`upload` copies `self.root` to `self.url`."""

    def setUp(self):
        super().setUp()
        self.bucket = f"bucket-{next(bucket_numbers)}"
        self.prefix = f"{self.bucket}/releases/v3"
        self.url = f"s3://{self.prefix}"
        self.settings = server.environment()
        server.make_bucket(self.bucket)

    def upload(self, **keywords):
        server.put_folder(self.prefix, self.root, **keywords)

    def seal(self):
        paths = sorted(path for path in self.root.rglob("*") if path.is_file())
        write(self.root / "SHA256SUMS", "".join(f"{sha256(path)}  {path.relative_to(self.root)}\n" for path in paths))

    def publish(self, size=100):
        """A release of one file."""
        write(self.root / "data.dat", random.Random(size).randbytes(size))
        self.seal()
        self.upload()

    def check(self, *options, **changes):
        return self.s3("verify", self.url, *options, **changes)


class Releases(InBucket):
    def test_a_release_gives_the_same_files_as_its_folder(self):
        scales_release(self.root)
        self.upload()
        server.send("PUT", f"{self.prefix}0/other.pt", b"beside the prefix, not beneath it")
        expected = self.verify().files
        for url in (self.url, f"{self.url}/", f"{self.url}/manifest.json"):
            self.assertEqual(self.s3("verify", url, "--strict").is_clean().files, expected)
        self.assertEqual(self.s3("verify", "release", "--root", self.url).is_clean().files, expected)
        self.s3("verify", "release", "--baseline", self.url).exits(0)

    def test_a_registry_with_its_baseline(self):
        for name in ("a", "b c/v1"):
            scales_release(self.root / name)
        save_safetensors(self.root / "new/model.safetensors", {"w": floats(2, 2)})
        self.upload()
        for arguments in ((self.url,), ("release", "--baseline", self.url)):
            report = self.s3("verify", *arguments, "--recursive").exits(0).report
            self.assertEqual([release["release"]["name"] for release in report["releases"]], ["a", "b c/v1"])
            self.assertEqual(report["summary"]["digests_matched"], 16)
            self.assertEqual([finding["path"] for finding in report["findings"]], ["new/model.safetensors"])

    def test_a_release_at_the_top_of_its_bucket(self):
        self.prefix, self.url = self.bucket, f"s3://{self.bucket}"
        self.publish()
        self.check("--complete").exits(0)

    def test_one_object_is_inspected(self):
        save_safetensors(self.root / "a b+c.safetensors", {"weight": floats(2, 3)})
        self.upload()
        self.assertIn('"weight"', self.s3("inspect", f"{self.url}/a b+c.safetensors").exits(0).out)

    def test_a_damaged_or_missing_object_is_a_fault(self):
        self.publish()
        server.send("PUT", f"{self.prefix}/data.dat", bytes(100))
        self.check().fails("digest-mismatch", path="data.dat")
        server.send("DELETE", f"{self.prefix}/data.dat")
        self.check().fails("file-missing", path="data.dat")

    def test_keys_that_need_escaping(self):
        names = ["a b.dat", "a+b.dat", "a%2Bb.dat", "100%.dat", "café/模型.dat", "k=v&x<y>(1).dat", "what?#.dat",
                 "a..b/~'*.dat", "two  spaces /x.dat"]
        self.prefix = f"{self.bucket}/run 1+2/é=%41"
        self.url = f"s3://{self.prefix}"
        for name in names:
            write(self.root / name, name.encode())
        write(self.root / "empty.dat", b"")
        self.seal()
        self.upload()
        self.assertEqual(self.check("--complete").files, self.verify().files)
        self.assertLessEqual(set(names), set(self.check().files))

    def test_folder_markers_are_no_files(self):
        write(self.root / "sub/data.dat", b"data")
        self.seal()
        for marker in ("", "sub/", "hollow/"):
            server.send("PUT", f"{self.prefix}/{marker}")
        self.upload()
        self.check("--complete", "--strict").exits(0).finds()

    def test_more_keys_than_a_page_holds(self):
        names = [f"part +{number:04}.dat" for number in range(1005)]
        for name in names:
            write(self.root / name, name.encode())
        self.seal()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda name: server.send("PUT", f"{self.prefix}/{name}", (self.root / name).read_bytes()),
                          [*names, "SHA256SUMS"]))
        self.assertCountEqual(self.check("--complete").exits(0).finds().files, names)
        server.send("PUT", f"{self.prefix}/zz.dat", b"on the second page")
        self.check("--complete", "--quick").exits(1).says("zz.dat")

    def test_a_multipart_upload_is_hashed_whole(self):
        path = write(self.root / "data.dat", random.Random(1).randbytes(11 * MIB))
        self.seal()
        self.upload(part_bytes=5 * MIB)
        self.assertEqual(self.check().exits(0).files, self.verify().files)
        flip(path, path.read_bytes()[6 * MIB:6 * MIB + 16])
        self.assertRegex(server.put_in_parts(f"{self.prefix}/data.dat", path, 5 * MIB), r'-3"$')
        self.check().fails("digest-mismatch")

    def test_an_etag_is_not_taken_for_a_digest(self):
        data = b"the ETag of this object is its MD5"
        write(self.root / "data.dat", data)
        write(self.root / "MD5SUMS", f"{hashlib.md5(data).hexdigest()}  data.dat\n")
        self.upload()
        self.assertEqual(self.check("--quick").fails("nothing-verified").files, self.verify("--quick").files)
        self.check().exits(0)

    def test_quick_reads_little_of_each_shard(self):
        sharded_model(self.root)
        for shard in self.root.glob("*.safetensors"):
            names = json.loads((data := shard.read_bytes())[8:8 + int.from_bytes(data[:8], "little")])
            save_safetensors(shard, {name: floats(512, 512) for name in names if name != "__metadata__"})
        self.seal()
        self.upload()
        with answering(lambda request: request.forward(server.port)) as relay:
            self.assertEqual(self.check("--quick", AWS_ENDPOINT_URL=relay.url).code, self.verify("--quick").code)
        for shard in self.root.glob("*.safetensors"):
            self.assertIn(sum(seen.path.endswith(shard.name) for seen in relay.seen), range(1, 5))

    def test_a_signature_is_checked_there(self):
        sharded_model(self.root)
        key = Key(self.top)
        self.json("sign", "release", "--key", key.private).exits(0)
        self.upload()
        self.assertEqual(self.check("--public-key", key.public).exits(0).report["signature"]["status"], "pass")
        server.send("PUT", f"{self.prefix}/extra.py", b"pass")
        self.check("--public-key", key.public).fails("file-unlisted", path="extra.py")
        server.send("DELETE", f"{self.prefix}/extra.py")
        flip(self.root / "model-00001-of-00002.safetensors", b"F32")
        self.upload()
        self.check("--public-key", key.public).exits(1).finding("digest-mismatch")

    def test_what_is_not_there(self):
        self.publish()
        self.s3("verify", self.url[:-1]).refuses("nothing at s3://.*releases/v: check the prefix")
        self.s3("verify", "s3://no-such-bucket/v3").refuses("no such bucket")


class Access(InBucket):
    def setUp(self):
        super().setUp()
        self.publish()

    def test_the_region_is_found(self):
        for region in (None, "ap-south-1"):
            self.check(AWS_REGION=region).exits(0)

    def test_wrong_credentials(self):
        self.check(AWS_SECRET_ACCESS_KEY="not-the-secret").refuses("in the environment .*check AWS_SECRET_ACCESS_KEY")
        self.check(AWS_ACCESS_KEY_ID="not-the-id").refuses("check AWS_ACCESS_KEY_ID")
        self.check(AWS_SESSION_TOKEN="not-the-token").refuses("check AWS_SESSION_TOKEN")
        self.check(**NO_KEYS).refuses("no credentials were found.*export-credentials")

    def test_temporary_credentials(self):
        text = server.send("POST", "", b"Action=AssumeRole&Version=2011-06-15", service="sts")[0]
        keys = {"AWS_ACCESS_KEY_ID": "AccessKeyId", "AWS_SECRET_ACCESS_KEY": "SecretAccessKey",
                "AWS_SESSION_TOKEN": "SessionToken"}
        keys = {variable: s3_server.element(text, name) for variable, name in keys.items()}
        self.check(**keys).exits(0)
        self.check(**keys | {"AWS_SESSION_TOKEN": None}).exits(2)

    def test_a_public_bucket(self):
        server.make_public(self.bucket, "s3:GetObject")
        self.check(**NO_KEYS).refuses("s3:ListBucket is not public")
        server.make_public(self.bucket, "s3:ListBucket")
        self.check(**NO_KEYS).refuses("s3:GetObject is not public")
        server.make_public(self.bucket, "s3:GetObject", "s3:ListBucket")
        self.check(**NO_KEYS, AWS_REGION=None).exits(0)
        self.check(AWS_ACCESS_KEY_ID="of-another-service", AWS_NO_SIGN_REQUEST="1").exits(0)

    def test_the_shared_files(self):
        keys = f"aws_access_key_id = {server.key_id}\naws_secret_access_key = {server.secret}\n"
        write(self.top / ".aws/credentials", f"[default]\n{keys}")
        write(self.top / ".aws/config", f"[profile ci]\n{keys}[profile role]\nrole_arn = arn:aws:iam::1:role/r\n")
        self.check(**NO_KEYS).exits(0)
        self.check(**NO_KEYS, AWS_PROFILE="ci").exits(0)
        self.check(**NO_KEYS, AWS_PROFILE="role").refuses("has role_arn.*export-credentials")
        self.check(**NO_KEYS, AWS_PROFILE="cd").refuses("profile 'cd' is in neither")
        write(self.top / ".aws/credentials", f"[default]\n{server.secret}\n")
        self.check(**NO_KEYS).refuses("credentials, line 2")


class Trouble(InBucket):
    def setUp(self):
        super().setUp()
        self.publish(size=9 * MIB)
        self.reads = itertools.count()

    def check_through(self, answer_read, **changes):
        """`answer_read` gets the requests for the large object, but for the first."""
        def answer(request):
            if request.path.endswith("data.dat") and next(self.reads):
                answer_read(request)
            else:
                request.forward(server.port)

        with answering(answer) as relay:
            return self.check(AWS_ENDPOINT_URL=relay.url, **changes)

    def replace_and_forward(self, request, **keywords):
        server.send("PUT", f"{self.prefix}/data.dat", bytes(9 * MIB))
        request.forward(server.port, **keywords)

    def test_an_object_that_is_replaced(self):
        self.check_through(self.replace_and_forward).refuses("data.dat: it was replaced.*412")

    def test_an_object_that_is_replaced_on_a_server_that_ignores_conditions(self):
        run = self.check_through(lambda request: self.replace_and_forward(request, without=["If-Match"]))
        run.refuses("data.dat: it was replaced")

    def test_an_object_that_is_deleted(self):
        def delete_and_forward(request):
            server.send("DELETE", f"{self.prefix}/data.dat")
            request.forward(server.port)

        self.check_through(delete_and_forward).refuses("data.dat: it was listed, and is gone")

    def test_a_server_that_stalls(self):
        run = self.check_through(lambda request: request.stall(), CKPTCHECK_TIMEOUT=1, CKPTCHECK_RETRIES="0")
        run.refuses("timed out.*CKPTCHECK_TIMEOUT")

    def test_a_server_that_dies(self):
        with ExitStack() as life:
            mortal = life.enter_context(s3_server.minio(Path(tempfile.mkdtemp(dir=self.top))))
            mortal.make_bucket(self.bucket)
            mortal.put_folder(self.prefix, self.root)
            self.settings = mortal.environment()

            def answer(request):
                if request.path.endswith("data.dat") and next(self.reads) == 1:
                    life.close()
                request.forward(mortal.port)

            with answering(answer) as relay:
                self.check(AWS_ENDPOINT_URL=relay.url).refuses("data.dat: the connection .* failed")
        self.check().refuses("cannot connect to")

    def test_replies_that_are_cut_short_are_resumed(self):
        run = self.check_through(lambda request: request.forward(server.port, cut_at=200_000))
        self.assertEqual(run.exits(0).files, self.verify().files)

    def test_a_request_to_slow_down_is_waited_out(self):
        refusals = iter([True])

        def refuse_once(request):
            if next(refusals, False):
                request.reply(503, b"<Error><Code>SlowDown</Code></Error>")
            else:
                request.forward(server.port)

        self.check_through(refuse_once).exits(0)
        self.assertFalse(list(refusals))


class Tls(InBucket):
    def setUp(self):
        super().setUp()
        self.publish(size=MIB)
        self.proxy = f"location / {{ proxy_set_header Host $http_host; proxy_pass {server.url}; }}"

    def test_a_certificate_must_be_trusted(self):
        with nginx(self.top, f"IP:{LOOPBACK}", self.proxy) as (url, certificate):
            self.settings["AWS_ENDPOINT_URL"] = url
            self.check().refuses("certificate .* cannot be verified")
            self.check(AWS_CA_BUNDLE=make_certificate(self.top, "other", f"IP:{LOOPBACK}")).refuses("certificate")
            self.check(AWS_CA_BUNDLE=certificate).exits(0)
            self.check(SSL_CERT_FILE=certificate).exits(0)

    def test_a_certificate_must_name_the_host(self):
        with nginx(self.top, "DNS:other.invalid", self.proxy) as (url, certificate):
            self.check(AWS_ENDPOINT_URL=url, AWS_CA_BUNDLE=certificate).refuses("certificate .* cannot be verified")

    def test_a_redirect_never_downgrades(self):
        for pattern in ("data.dat$", f"^/{self.bucket}$"):
            with answering(lambda request: request.forward(server.port)) as plain:
                locations = f"location ~ {pattern} {{ return 307 {plain.url}$request_uri; }} {self.proxy}"
                with nginx(self.top, f"IP:{LOOPBACK}", locations) as (url, certificate):
                    self.check(AWS_ENDPOINT_URL=url, AWS_CA_BUNDLE=certificate).refuses("from https to http")
            self.assertEqual(plain.seen, [])

    def test_a_release_served_as_plain_files(self):
        shutil.copytree(self.root, self.top / "www/v3")
        with nginx(self.top, f"IP:{LOOPBACK}", "root www;") as (url, certificate):
            manifest = f"{url}/v3/SHA256SUMS"
            self.s3("verify", manifest).refuses("certificate .* cannot be verified")
            self.assertEqual(self.s3("verify", manifest, SSL_CERT_FILE=certificate).exits(0).files, self.verify().files)
