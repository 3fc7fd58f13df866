"""What stands between the program and the S3 server in a test: a relay that misbehaves on cue, and nginx with TLS."""

import http.client
import os
import shutil
import socket
import subprocess
import sys
import threading
import unittest
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest import mock

from harness import PROJECT, Case

sys.path.append(str(PROJECT / "scripts"))
import s3_server  # noqa: E402

LOOPBACK = s3_server.LOOPBACK
SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin"


def require(program):
    if path := shutil.which(program, path=SEARCH_PATH):
        return path
    assert not os.environ.get("CKPTCHECK_NEEDS_ALL_TOOLS"), f"{program} is not installed"
    raise unittest.SkipTest(f"{program} is not installed")


class S3Case(Case):
    """Runs see only `self.settings` and what they add, and are refused unless their endpoint is on loopback."""

    def s3(self, *arguments, **changes):
        kept = {name: value for name, value in os.environ.items() if name.endswith(("SAN_OPTIONS", "LIBRARY_PATH"))}
        usual = {"HOME": str(self.top), "CKPTCHECK_RETRIES": "1"}
        environment = {name: str(value) for name, value in (kept | usual | self.settings | changes).items() if value}
        self.assertRegex(environment["AWS_ENDPOINT_URL"], rf"^https?://{LOOPBACK}:\d+")
        with mock.patch.dict(os.environ, environment, clear=True):
            run = self.json(*arguments)
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
            for secret in filter(None, (self.settings.get(name), environment.get(name))):
                self.assertNotIn(secret, run.out + run.err)
        self.assertNotIn("Signature=", run.out + run.err)
        return run


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.seen.append(SimpleNamespace(path=self.path, headers=self.headers))
        try:
            self.server.answer(self)
        except OSError:
            self.close_connection = True

    def log_message(self, *arguments):
        pass

    def reply(self, status, body=b"", headers=None, cut_at=None):
        self.send_response_only(status)
        for name, value in ((headers or {}) | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:cut_at])
        self.close_connection = cut_at is not None

    def forward(self, port, without=(), cut_at=None):
        """The Host header is passed on as it came, so the signature holds."""
        with closing(http.client.HTTPConnection(LOOPBACK, port)) as connection:
            connection.request("GET", self.path, headers={k: v for k, v in self.headers.items() if k not in without})
            reply = connection.getresponse()
            headers = {k: v for k, v in reply.getheaders() if k not in ("Content-Length", "Transfer-Encoding")}
            self.reply(reply.status, reply.read(), headers, cut_at)

    def stall(self):
        """Until the program hangs up."""
        self.rfile.read(1)
        self.close_connection = True


class Relay(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, address)


@contextmanager
def answering(answer):
    """A server that hands each Request to `answer`, and keeps them in `seen`."""
    with Relay((LOOPBACK, 0), Request) as server:
        server.answer, server.seen, server.url = answer, [], f"http://{LOOPBACK}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def make_certificate(folder, name, subject_names):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-days", "2", "-subj", f"/CN={name}", "-addext", f"subjectAltName={subject_names}",
                    "-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem"], check=True, capture_output=True)
    return folder / f"{name}.pem"


@contextmanager
def nginx(folder, subject_names, locations):
    """Yields the URL of a server with TLS, and the certificate that it signed for itself."""
    program, port = require("nginx"), s3_server.free_port()
    certificate = make_certificate(folder, "nginx", subject_names)
    spools = " ".join(f"{kind}_temp_path spool;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {spools} proxy_buffering off;
            server {{ listen {LOOPBACK}:{port} ssl; ssl_certificate nginx.pem; ssl_certificate_key nginx.key;
                {locations} }} }}""")

    def is_ready():
        socket.create_connection((LOOPBACK, port)).close()
        return True

    command = [program, "-p", str(folder), "-e", "stderr", "-c", "nginx.conf"]
    with s3_server.running(command, {}, folder / "nginx.log", is_ready):
        yield f"https://{LOOPBACK}:{port}", certificate
