"""How remote files are fetched: how many requests at once, how often, and with which libraries."""

import hashlib
import itertools
import sys
import threading
import time
import unittest
from email.utils import formatdate

from releases import floats, save_safetensors, save_torch, write, write_sums
from servers import RemoteCase, web_server

MIB = 1 << 20


class Gate:
    """Holds the first requests until that many are waiting together."""

    def __init__(self, wanted):
        self.numbers, self.wanted, self.is_open, self.was_full = itertools.count(1), wanted, threading.Event(), False

    def wait(self):
        if next(self.numbers) == self.wanted and not self.is_open.is_set():
            self.was_full = True
        elif self.is_open.wait(30):
            return
        self.is_open.set()


def range_length(request):
    first, last = request.headers["Range"][len("bytes="):].split("-")
    return int(last) + 1 - int(first)


class Served(RemoteCase):
    def setUp(self):
        super().setUp()
        self.server = web_server(self, self.root)

    def save_model(self, mebibytes):
        self.model = save_safetensors(self.root / "model.safetensors", {"w": floats(mebibytes * MIB // 4)})
        self.data = self.model.read_bytes()

    def run_with(self, answer, *options, manifest="SHA256SUMS"):
        self.server.intercept = lambda request: "model" in request.route and answer(request)
        return self.verify(*options, path=f"{self.server.url}/{manifest}")


class LargeFiles(Served):
    def test_a_far_file_has_many_long_requests_in_flight_with_pieces_or_without(self):
        self.save_model(65)
        self.create().exits(0)
        write_sums(self.root, self.model)
        for manifest, jobs in itertools.product(("manifest.json", "SHA256SUMS"), (1, 64)):
            gate = Gate(12)

            def answer(request):
                time.sleep(0.01)
                if range_length(request) == 4 * MIB:
                    gate.wait()
                return "model" in request.route and request.send_range(self.data)

            self.server.intercept, self.server.bytes_sent = answer, 0
            self.verify("--jobs", jobs, path=f"{self.server.url}/{manifest}").is_clean()
            self.assertTrue(gate.was_full, (manifest, jobs))
            self.assertLess(self.server.bytes_sent, len(self.data) + MIB)

    def test_an_archive_s_member_headers_are_asked_for_together(self):
        model = save_torch(self.root / "model.pt", {f"w{i}": floats(150000) for i in range(16)})
        write_sums(self.root, model)
        gate = Gate(12)
        self.run_with(lambda request: 1 < range_length(request) < 8192 and gate.wait(), "--quick").exits(0)
        self.assertTrue(gate.was_full)

    def test_pieces_locate_damage_as_they_do_on_disk(self):
        self.save_model(73)
        self.create().exits(0)
        damaged = bytearray(self.data)
        damaged[9 * MIB] ^= 1
        damaged[70 * MIB] ^= 1
        damaged = bytes(damaged)
        run = self.run_with(lambda request: request.send_range(damaged), manifest="manifest.json")
        finding = run.exits(1).report["findings"][0]
        self.assertEqual((finding["found"], finding["ranges"]),
                         (hashlib.sha256(damaged).hexdigest(), [[8 * MIB, 16 * MIB], [64 * MIB, 72 * MIB]]))

    def test_a_damaged_file_is_fetched_once(self):
        self.save_model(17)
        self.create().exits(0)
        damaged = self.data[:-4] + bytes(4)
        self.run_with(lambda request: request.send_range(damaged), manifest="manifest.json").fails("digest-mismatch")
        self.assertLess(self.server.bytes_sent, len(self.data) + MIB)


class SmallFiles(Served):
    def test_sizes_are_asked_for_together_and_once(self):
        write_sums(self.root, *(write(self.root / f"model/{i}.txt", str(i) * 9) for i in range(40)))
        gate = Gate(8)
        self.run_with(lambda request: gate.wait()).is_clean()
        self.assertTrue(gate.was_full)
        self.assertEqual(sum("model" in request["path"] for request in self.server.requests), 2 * 40)


def send_chunked(request, data, ends=True):
    request.send_response(200)
    request.send_header("Transfer-Encoding", "chunked")
    request.end_headers()
    for start in range(0, len(data), 100000):
        request.wfile.write(b"%x\r\n%b\r\n" % (len(part := data[start:start + 100000]), part))
    request.wfile.write(b"0\r\n\r\n" if ends else b"")
    request.close_connection = not ends
    return True


class NoRanges(Served):
    def setUp(self):
        super().setUp()
        self.save_model(5)
        write_sums(self.root, self.model, write(self.root / "empty", ""))

    def test_small_files_may_come_in_chunks(self):
        self.server.intercept = lambda request: send_chunked(request, (self.root / request.route[1:]).read_bytes())
        self.assertEqual(self.verify(path=f"{self.server.url}/SHA256SUMS").is_clean().files, self.verify().files)

    def test_chunks_that_break_off_are_no_short_file(self):
        self.run_with(lambda request: send_chunked(request, self.data[:MIB], ends=False)).refuses("connection.*failed")
        turns = itertools.count()
        self.run_with(lambda request: send_chunked(request, self.data, ends=next(turns) not in (0, 2))).is_clean()

    def test_chunks_are_bounded_and_keep_their_size(self):
        self.run_with(lambda request: send_chunked(request, bytes(17 * MIB))).refuses("ignores range requests")
        turns = itertools.count()
        self.run_with(lambda request: send_chunked(request, self.data + bytes(next(turns)))).refuses("may be changing")

    def test_a_reply_that_ends_by_hanging_up_is_refused(self):
        def answer(request):
            request.close_connection = True
            return request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + self.data[:100])

        self.run_with(answer).refuses("states no length")


class Waiting(Served):
    def setUp(self):
        super().setUp()
        self.save_model(1)
        write_sums(self.root, self.model)

    def test_retry_after_may_be_a_date(self):
        def limit_until(seconds):
            until = time.time() + seconds
            headers = {"Retry-After": formatdate(until, usegmt=True)}
            return lambda request: time.time() < int(until) and request.send(429, headers=headers)

        self.run_with(limit_until(3)).is_clean()
        self.server.requests.clear()
        self.run_with(limit_until(3600)).refuses("limits our rate")
        self.assertEqual(sum("model" in request["path"] for request in self.server.requests), 1)


@unittest.skipUnless(sys.platform == "linux", "it relies on LD_LIBRARY_PATH")
class WithoutLibraries(Served):
    def hide(self, *names):
        """The loader stops at the first file of the name, though it is no library."""
        for name in names:
            write(self.top / "libraries" / name, "no library" * 100)
        self.environment["LD_LIBRARY_PATH"] = str(self.top / "libraries")

    def test_only_a_url_needs_libcurl(self):
        self.save_model(1)
        write_sums(self.root, self.model)
        self.hide("libcurl.so.4", "libcurl-gnutls.so.4")
        self.verify().is_clean()
        self.verify(path=f"{self.server.url}/SHA256SUMS").refuses("needs libcurl.*install it")
        self.assertFalse(self.server.requests)

    def test_only_s3_needs_expat(self):
        write_sums(self.root, write(self.root / "a.txt", "a"))
        self.hide("libexpat.so.1")
        self.environment["AWS_ENDPOINT_URL"] = self.server.url
        self.verify(path="s3://bucket").refuses("needs expat.*install it")
        self.verify(path=f"{self.server.url}/SHA256SUMS").is_clean()
