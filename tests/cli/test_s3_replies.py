"""s3:// against a stand-in, for what AWS or a broken server may send and MinIO will not."""

import hashlib
import re
from urllib.parse import parse_qs, quote_plus, unquote, urlsplit

from s3_support import S3Case, answering

DATA = b"some bytes"
RELEASE = {"v3/data.dat": DATA, "v3/SHA256SUMS": f"{hashlib.sha256(DATA).hexdigest()}  data.dat\n".encode()}
URL = "s3://bucket/v3"


def page(objects, token=None, tag="&quot;1&quot;"):
    contents = "".join(f"<Contents><Key>{quote_plus(key, safe='/')}</Key><ETag>{tag}</ETag><Size>{len(data)}</Size>"
                       "</Contents>" for key, data in objects.items())
    rest = f"<NextContinuationToken>{token}</NextContinuationToken>" if token else ""
    return (f"<ListBucketResult><IsTruncated>{'true' if token else 'false'}</IsTruncated>{rest}{contents}"
            "<EncodingType>url</EncodingType></ListBucketResult>").encode()


def is_listing(request):
    return "list-type=2" in request.path


def serve(request, objects):
    if is_listing(request):
        return request.reply(200, page(objects))
    data = objects[unquote(request.path).removeprefix("/bucket/")]
    first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
    request.reply(206, data[first:last + 1], {"Content-Range": f"bytes {first}-{last}/{len(data)}"})


def region_of(request):
    return request.headers["Authorization"].split("/")[2]


class Replies(S3Case):
    settings = {"AWS_ACCESS_KEY_ID": "made-up-id", "AWS_SECRET_ACCESS_KEY": "made-up-secret",
                "AWS_SESSION_TOKEN": "made-up-token"}

    def check(self, answer, *options, url=URL):
        with answering(answer) as server:
            self.seen = server.seen
            return self.s3("verify", url, *options, AWS_ENDPOINT_URL=server.url)

    def check_objects(self, objects, *options):
        return self.check(lambda request: serve(request, objects), *options)

    def check_listing(self, body):
        return self.check(lambda request: request.reply(200, body) if is_listing(request) else serve(request, RELEASE))

    def test_a_key_that_is_no_path_is_an_unlisted_file(self):
        names = {"../data.dat": "..%2Fdata.dat", "a/../data.dat": "a%2F..%2Fdata.dat", "/data.dat": "%2Fdata.dat",
                 "./data.dat": ".%2Fdata.dat", "..": "%2E%2E", "full/": "full%2F"}
        for key, name in names.items():
            with self.subTest(key):
                self.check_objects(RELEASE | {f"v3/{key}": b"other"}).exits(0)
                self.check_objects(RELEASE | {f"v3/{key}": b"other"}, "--complete").exits(1).says(re.escape(name))

    def test_such_a_key_never_stands_in_for_a_listed_file(self):
        self.check_objects({"v3/SHA256SUMS": RELEASE["v3/SHA256SUMS"], "v3/./data.dat": DATA}).exits(1)

    def test_a_name_that_is_both_a_file_and_a_folder(self):
        self.check_objects(RELEASE | {"v3/logs": b"", "v3/logs/a.txt": b"a"}).exits(0)
        self.check_objects(RELEASE | {"v3/logs": b"x", "v3/logs/a.txt": b"a"}).refuses("'logs' .* file and a folder")

    def test_pages_may_be_empty_and_out_of_order(self):
        sums = {"v3/SHA256SUMS": RELEASE["v3/SHA256SUMS"]}
        pages = {"": page({"v3/data.dat": DATA}, "1/+="), "1/+=": page({}, "2"), "2": page(sums)}

        def answer(request):
            if not is_listing(request):
                return serve(request, RELEASE)
            request.reply(200, pages[parse_qs(urlsplit(request.path).query).get("continuation-token", [""])[0]])

        self.check(answer, "--complete").exits(0)

    def test_a_listing_that_cannot_be_believed(self):
        whole = page(RELEASE)
        for body, cause in ((whole[:-10], "no well-formed XML"),
                            (b"", "no well-formed XML"),
                            (b"<!DOCTYPE html><html></html>", "DOCTYPE"),
                            (b"<Error><Code>InternalError</Code></Error>", "whole list"),
                            (whole.replace(b"false", b"true"), "no token"),
                            (page({}, "again"), "same page"),
                            (page(RELEASE | {"v4/data.dat": DATA}), "outside that prefix"),
                            (page(RELEASE, tag=""), "no ETag"),
                            (whole.replace(b"<Size>10<", b"<Size>9<"), "9 bytes, and then 10")):
            with self.subTest(cause):
                self.check_listing(body).refuses(cause)

    def test_a_redirect_to_another_region_is_followed_once(self):
        def answer(request):
            if region_of(request) == "eu-north-1":
                return serve(request, RELEASE)
            request.reply(301, b"<Error><Code>PermanentRedirect</Code></Error>", {"x-amz-bucket-region": "eu-north-1"})

        self.check(answer).exits(0)
        self.assertEqual([region_of(seen) for seen in self.seen].count("us-east-1"), 1)
        self.check(lambda request: request.reply(301, headers={"x-amz-bucket-region": f"{region_of(request)}0"})
                   ).refuses("redirects elsewhere")
        self.assertEqual(len(self.seen), 2)
        self.check(lambda request: request.reply(301, headers={"x-amz-bucket-region": "a.invalid/"})).exits(2)
        self.assertEqual(len(self.seen), 1)

    def test_credentials_stay_with_the_endpoint(self):
        with answering(lambda request: serve(request, RELEASE)) as other:
            def redirect(request):
                request.reply(307, headers={"Location": other.url + request.path})

            self.check(redirect).refuses("redirects elsewhere")
            self.assertEqual(other.seen, [])
            self.check(lambda request: serve(request, RELEASE) if is_listing(request) else redirect(request)).exits(0)
        self.assertTrue(other.seen)
        self.assertFalse([seen for seen in other.seen if re.search("made-up|x-amz", str(seen.headers), re.I)])

    def test_a_refusal_that_quotes_the_credentials_is_not_shown(self):
        for code, remedy in (("ExpiredToken", "expired"), ("RequestTimeTooSkewed", "clock"), ("Novel", "s3:ListBucket"),
                             ("InvalidObjectState", "restore it")):
            self.check(lambda request: request.reply(
                403, f"<Error><Code>{code}</Code><Message>{request.headers}</Message></Error>".encode())
            ).refuses(f"{remedy}.*403 {code}")

    def test_a_url_that_cannot_be_used(self):
        for url in ("s3://", "s3:///v3", "s3://made-up-id:made-up-secret@bucket/v3", "s3://bucket:9000", "s3://../v3"):
            self.check(lambda request: serve(request, RELEASE), url=url).refuses("write s3://BUCKET/PREFIX")
            self.assertEqual(self.seen, [])
