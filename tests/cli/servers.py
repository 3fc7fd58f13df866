"""Servers on loopback: a plain web server, and a stand-in for the Hugging Face Hub that huggingface_hub accepts."""

import hashlib
import json
import os
import re
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit

from harness import HANG_SECONDS, PROGRAM, Case, Run

REPOSITORY = "example/model"
LARGE_ENDINGS = (".safetensors", ".pt", ".bin")
ITEMS_A_PAGE = 4


def git_id(data):
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()


def commit_of(branch):
    return git_id(branch.encode())


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        parts = urlsplit(self.path)
        self.route, self.query = parts.path, {key: values[0] for key, values in parse_qs(parts.query).items()}
        self.server.requests.append(self.seen())
        if not (self.server.intercept and self.server.intercept(self)):
            self.server.answer(self)

    do_HEAD = do_GET

    def seen(self):
        return {"path": self.path, "client": self.client_address} | {k.lower(): v for k, v in self.headers.items()}

    def send(self, status, body=b"", headers=None, cut_at=None):
        """Returns True, which tells the server that an intercepted request is answered."""
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(data)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.close_connection |= cut_at is not None
        if self.command == "GET":
            self.server.bytes_sent += len(data[:cut_at])
            self.wfile.write(data[:cut_at])
        return True

    def send_range(self, data, headers=None, cut_at=None):
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not wanted:
            return self.send(200, data, headers)
        first, last = int(wanted[1]), min(int(wanted[2] or len(data)), len(data) - 1)
        if first > last:
            return self.send(416, headers={"Content-Range": f"bytes */{len(data)}"})
        headers = (headers or {}) | {"Content-Range": f"bytes {first}-{last}/{len(data)}"}
        return self.send(206, data[first:last + 1], headers, cut_at)


class Server(ThreadingHTTPServer):
    """`intercept` may answer a request first, and returns whether it has."""

    request_queue_size = 128

    def __init__(self, test, answer, tls=None, host="127.0.0.1"):
        super().__init__((host, 0), Request)
        self.answer, self.intercept, self.requests, self.bytes_sent = answer, None, [], 0
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        test.addCleanup(self.stop)

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client may hang up at any time."""


def web_server(test, folder, tls=None):
    def answer(request):
        path = folder / unquote(request.route).lstrip("/")
        if not path.is_file():
            return request.send(404, b"<html>Not found</html>")
        tag = f'"{git_id(data := path.read_bytes())}"'
        if request.headers.get("If-Match", tag) != tag:
            return request.send(412)
        return request.send_range(data, {"ETag": tag})

    return Server(test, answer, tls)


def list_item(root, path):
    item = {"type": "directory", "path": path.relative_to(root).as_posix(), "size": 0, "oid": git_id(b"")}
    if path.is_dir():
        return item
    data = path.read_bytes()
    item |= {"type": "file", "size": len(data), "oid": git_id(data)}
    if path.suffix in LARGE_ENDINGS:
        digest = hashlib.sha256(data).hexdigest()
        pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(data)}\n".encode()
        item |= {"oid": git_id(pointer), "lfs": {"oid": digest, "size": len(data), "pointerSize": len(pointer)}}
    return item


class Hub:
    """Each folder is a branch. Listings are taken at the start, and large files come from a second server."""

    def __init__(self, test, branches, token=None):
        self.branches, self.token, self.signature = branches, token, "first-signature"
        self.listings = {name: [list_item(root, path) for path in sorted(root.rglob("*"))]
                         for name, root in branches.items()}
        self.api = Server(test, self.answer)
        # huggingface_hub tells the two apart by host alone. Only Linux has a second loopback address.
        self.cdn = Server(test, self.answer_signed, host="127.0.0.2" if sys.platform == "linux" else "127.0.0.1")

    def branch_of(self, revision):
        return next((name for name in self.branches if unquote(revision) in (name, commit_of(name))), None)

    def answer_signed(self, request):
        bound_range = request.query.get("range", request.headers.get("Range"))
        if request.query["signature"] != self.signature or bound_range != request.headers.get("Range"):
            return request.send(403, b"Auth failed")
        commit, _, path = request.route[1:].partition("/")
        return request.send_range((self.branches[self.branch_of(commit)] / unquote(path)).read_bytes())

    def answer_file(self, request, branch, path):
        item = next((item for item in self.listings[branch] if item["path"] == unquote(path)), None)
        headers = {"X-Repo-Commit": commit_of(branch)}
        if not item:
            return request.send(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
        if "cached" in request.query:
            data = (self.branches[branch] / item["path"]).read_bytes()
            return request.send_range(data, headers | {"ETag": f'"{item["oid"]}"'})
        headers["X-Linked-Etag"] = f'"{item.get("lfs", item)["oid"]}"'
        if "lfs" not in item:
            return request.send(307, headers=headers | {"Location": f"{request.route}?cached=1"})
        query = f"signature={self.signature}&range={quote(request.headers.get('Range', ''))}"
        location = f"{self.cdn.url}/{commit_of(branch)}/{path}?{query}"
        return request.send(302, headers=headers | {"Location": location, "X-Linked-Size": item["size"]})

    def answer_tree(self, request, branch, folder):
        items = [item for item in self.listings[branch] if not folder or item["path"].startswith(f"{unquote(folder)}/")]
        if folder and not items:
            return request.send(404, headers={"X-Error-Code": "EntryNotFound"})
        start = int(request.query.get("cursor", 0))
        end = start + ITEMS_A_PAGE
        link = {"Link": f'<{self.api.url}{request.route}?recursive=true&cursor={end}>; rel="next"'}
        return request.send(200, items[start:end], link if end < len(items) else {})

    def answer(self, request):
        route = re.fullmatch(rf"(?:/api/models)?/{REPOSITORY}(?:/(\w+)(?:/([^/]+)/?(.*))?)?", request.route)
        if not route or (self.token and request.headers.get("Authorization") != f"Bearer {self.token}"):
            return request.send(401, {"error": "Invalid username or password."})
        verb, revision, rest = route.groups()
        if verb == "refs":
            refs = [{"name": name, "ref": f"refs/heads/{name}", "targetCommit": commit_of(name)}
                    for name in self.branches]
            return request.send(200, {"branches": refs, "tags": [], "converts": []})
        if not (branch := self.branch_of(revision or "main")):
            return request.send(404, headers={"X-Error-Code": "RevisionNotFound"})
        if verb in ("resolve", "tree"):
            return (self.answer_file if verb == "resolve" else self.answer_tree)(request, branch, rest)
        names = [{"rfilename": item["path"]} for item in self.listings[branch] if item["type"] == "file"]
        return request.send(200, {"id": REPOSITORY, "sha": commit_of(branch), "siblings": names})


class RemoteCase(Case):
    """The program sees `self.environment` alone. Until a test starts a Hub, the Hub is offline."""

    def setUp(self):
        super().setUp()
        self.environment = {"HOME": str(self.top), "CKPTCHECK_RETRIES": "1", "HF_HUB_OFFLINE": "1"}

    def start_hub(self, branches=None, token=None):
        hub = Hub(self, branches or {"main": self.root}, token)
        self.environment |= {"HF_ENDPOINT": hub.api.url, "HF_HUB_OFFLINE": "0"}
        return hub

    def program(self, *arguments, cwd=None):
        environment = {name: value for name, value in os.environ.items() if re.search("SAN_OPTIONS|^GCOV", name)}
        return Run(self, subprocess.run([PROGRAM, *map(str, arguments)], cwd=cwd or self.top, capture_output=True,
                                        stdin=subprocess.DEVNULL, timeout=HANG_SECONDS,
                                        env=environment | self.environment))
