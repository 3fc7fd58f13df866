"""A real MinIO on loopback, and just enough of an S3 client to fill it. For the tests and the benchmark."""

import hashlib
import hmac
import http.client
import os
import re
import secrets
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

LOOPBACK = "127.0.0.1"
START_SECONDS = 120


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def running(command: list[str], environment: dict[str, str], log: Path, is_ready: Callable[[], bool]) -> Iterator[None]:
    """Run a server for as long as the block lasts. `is_ready` may raise OSError until it is."""
    with log.open("wb") as output:
        process = subprocess.Popen(command, env={"PATH": os.environ["PATH"]} | environment, stdin=subprocess.DEVNULL,
                                   stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not succeeds(is_ready):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text(errors='replace')}")
            time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


def succeeds(attempt: Callable[[], bool]) -> bool:
    try:
        return attempt()
    except OSError:
        return False


@dataclass(frozen=True)
class S3Server:
    port: int
    region: str
    key_id: str
    secret: str

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def environment(self) -> dict[str, str]:
        return {"AWS_ENDPOINT_URL": self.url, "AWS_REGION": self.region,
                "AWS_ACCESS_KEY_ID": self.key_id, "AWS_SECRET_ACCESS_KEY": self.secret}

    def signed_headers(self, method: str, path: str, query: str, payload: str, service: str) -> dict[str, str]:
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {"host": f"{LOOPBACK}:{self.port}", "x-amz-content-sha256": payload, "x-amz-date": stamp}
        names, lines = ";".join(headers), "".join(f"{name}:{value}\n" for name, value in headers.items())
        request = hashlib.sha256("\n".join([method, path, query, lines, names, payload]).encode()).hexdigest()
        scope = f"{stamp[:8]}/{self.region}/{service}/aws4_request"
        code = f"AWS4{self.secret}".encode()
        for step in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{stamp}\n{scope}\n{request}"]:
            code = hmac.digest(code, step.encode(), "sha256")
        parts = f"Credential={self.key_id}/{scope}, SignedHeaders={names}, Signature={code.hex()}"
        return headers | {"authorization": f"AWS4-HMAC-SHA256 {parts}"}

    def send(self, method: str, name: str, body: bytes = b"", service: str = "s3", **fields: str) -> tuple[str, str]:
        """Return the reply's text and ETag. `name` is BUCKET or BUCKET/KEY."""
        path = quote(f"/{name}")
        query = "&".join(f"{key}={quote(value, safe='')}" for key, value in sorted(fields.items()))
        headers = self.signed_headers(method, path, query, hashlib.sha256(body).hexdigest(), service)
        if service == "sts":
            headers["content-type"] = "application/x-www-form-urlencoded"
        connection = http.client.HTTPConnection(LOOPBACK, self.port, timeout=START_SECONDS)
        try:
            connection.request(method, f"{path}?{query}" if query else path, body, headers)
            reply = connection.getresponse()
            text = reply.read().decode()
        finally:
            connection.close()
        if reply.status // 100 != 2:
            raise OSError(f"{method} {name}: {reply.status} {text}")
        return text, reply.getheader("etag", "")

    def make_bucket(self, bucket: str) -> None:
        self.send("PUT", bucket)

    def make_public(self, bucket: str, *actions: str) -> None:
        resources = f'["arn:aws:s3:::{bucket}", "arn:aws:s3:::{bucket}/*"]'
        listed = ", ".join(f'"{action}"' for action in actions)
        statement = f'{{"Effect": "Allow", "Principal": "*", "Action": [{listed}], "Resource": {resources}}}'
        self.send("PUT", bucket, f'{{"Version": "2012-10-17", "Statement": [{statement}]}}'.encode(), policy="")

    def put_in_parts(self, name: str, path: Path, part_bytes: int) -> str:
        """Return the object's ETag."""
        upload = element(self.send("POST", name, uploads="")[0], "UploadId")
        parts: list[str] = []
        with path.open("rb") as stream:
            while data := stream.read(part_bytes):
                number = str(len(parts) + 1)
                tag = self.send("PUT", name, data, partNumber=number, uploadId=upload)[1]
                parts.append(f"<Part><PartNumber>{number}</PartNumber><ETag>{tag}</ETag></Part>")
        body = f"<CompleteMultipartUpload>{''.join(parts)}</CompleteMultipartUpload>"
        return self.send("POST", name, body.encode(), uploadId=upload)[1]

    def put_folder(self, name: str, folder: Path, part_bytes: int = 64 << 20) -> None:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            if path.stat().st_size > part_bytes:
                self.put_in_parts(f"{name}/{path.relative_to(folder)}", path, part_bytes)
            else:
                self.send("PUT", f"{name}/{path.relative_to(folder)}", path.read_bytes())

    def is_ready(self) -> bool:
        return "ListAllMyBucketsResult" in self.send("GET", "")[0]


def element(text: str, name: str) -> str:
    return str(re.findall(f"<{name}>(.*?)</{name}>", text)[0])


@contextmanager
def minio(folder: Path) -> Iterator[S3Server]:
    """Start one that keeps its data in the folder. Left to its defaults, it would listen everywhere and call home."""
    server = S3Server(free_port(), "eu-west-1", f"id{secrets.token_hex(8)}", f"{secrets.token_hex(8)}/+secret")
    environment = {"HOME": str(folder), "MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off",
                   "MINIO_ROOT_USER": server.key_id, "MINIO_ROOT_PASSWORD": server.secret,
                   "MINIO_SITE_REGION": server.region}
    command = ["minio", "server", "--quiet", "--address", f"{LOOPBACK}:{server.port}",
               "--certs-dir", str(folder / "certs"), str(folder / "data")]
    with running(command, environment, folder / "minio.log", server.is_ready):
        yield server
