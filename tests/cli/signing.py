"""Keys, certificates and bundles, made with the openssl command so that nothing here depends on our own writer."""

import base64
import hashlib
import json
import subprocess

from releases import save_json, write

HASHES = {"P-256": "sha256", "P-384": "sha384", "P-521": "sha512"}
CODE_SIGNING = "keyUsage=digitalSignature\nextendedKeyUsage=codeSigning\n"
AUTHORITY = "basicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign\n"


def openssl(*arguments, stdin=b""):
    return subprocess.run(["openssl", *map(str, arguments)], input=stdin, check=True, capture_output=True).stdout


class Key:
    def __init__(self, folder, name="key", curve="P-256"):
        self.name, self.hash = name, HASHES.get(curve)
        self.private, self.public, self.certificate = (folder / f"{name}.{kind}" for kind in ("pem", "pub", "crt"))
        openssl("genpkey", "-algorithm", "EC", "-pkeyopt", f"ec_paramgen_curve:{curve}", "-out", self.private)
        openssl("pkey", "-in", self.private, "-pubout", "-out", self.public)

    def certify(self, issuer, extensions, years=(2020, 2090)):
        """`issuer` is None for a root."""
        work = self.private.with_suffix(".ca")
        settings = write(work / "settings", f"[ca]\ndefault_ca=it\n[it]\ndatabase={write(work / 'index', '')}\n"
                         f"new_certs_dir={work}\nrand_serial=yes\ndefault_md=sha256\npolicy=any\n[any]\nCN=supplied\n")
        openssl("req", "-new", "-key", self.private, "-subj", f"/CN={self.name}", "-out", work / "request")
        by = (*(("-cert", issuer.certificate) if issuer else ("-selfsign",)), "-keyfile", (issuer or self).private)
        openssl("ca", "-batch", "-notext", "-config", settings, "-in", work / "request", *by, "-out", self.certificate,
                "-extfile", write(work / "extensions", extensions),
                "-startdate", f"{years[0]}0101000000Z", "-enddate", f"{years[1]}0101000000Z")
        return self


def encoded(data):
    return base64.b64encode(data).decode()


def framed(payload):
    return b"DSSEv1 28 application/vnd.in-toto+json %d " % len(payload) + payload


def statement(contents, shard_size=0, hash_type="sha256", **serialization):
    """`contents` maps each name to its bytes."""
    if shard_size:
        contents = {f"{name}:{at}:{min(at + shard_size, len(data))}": data[at:at + shard_size]
                    for name, data in contents.items() for at in range(0, len(data), shard_size)}
        serialization["shard_size"] = shard_size
    algorithm = f"{hash_type}-sharded-{shard_size}" if shard_size else hash_type
    digests = {name: hashlib.sha256(data) for name, data in contents.items()}
    root = hashlib.sha256(b"".join(digest.digest() for digest in digests.values())).hexdigest()
    return {"_type": "https://in-toto.io/Statement/v1", "subject": [{"name": "model", "digest": {"sha256": root}}],
            "predicateType": "https://model_signing/signature/v1.0",
            "predicate": {"serialization": {"method": "shards" if shard_size else "files", "hash_type": hash_type,
                                            "allow_symlinks": False, **serialization},
                          "resources": [{"name": name, "algorithm": algorithm, "digest": digest.hexdigest()}
                                        for name, digest in digests.items()]}}


def contents_of(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(root.rglob("*"))
            if path.is_file() and path.name != "model.sig"}


def write_bundle(path, key, payload, chain=(), material=None):
    payload = json.dumps(payload).encode()
    certificates = [{"rawBytes": encoded(openssl("x509", "-in", each.certificate, "-outform", "DER"))}
                    for each in chain]
    material = material or ({"x509CertificateChain": {"certificates": certificates}} if chain else {"publicKey": {}})
    signature = openssl("dgst", f"-{key.hash}", "-sign", key.private, stdin=framed(payload))
    save_json(path, {"mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json", "verificationMaterial": material,
                     "dsseEnvelope": {"payload": encoded(payload), "payloadType": "application/vnd.in-toto+json",
                                      "signatures": [{"sig": encoded(signature)}]}})
    return path
