"""A private MinIO on loopback, and a plain S3 client for it. The system tests use them too."""

import hashlib
import hmac
import os
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, unquote_plus, urlencode
from xml.etree import ElementTree

MINIO = Path(__file__).resolve().parents[1] / "build/conda/minio/bin/minio"
ACCESS_KEY, SECRET_KEY, REGION = "vonk-test-access", "vonk/test+secret", "eu-west-3"


def signature(method: str, path: str, query: Mapping[str, str], headers: Mapping[str, str], region: str) -> str:
    """Amazon's Signature Version 4. `headers` are the signed ones, named in lower case."""
    names, now = sorted(headers), headers["x-amz-date"]
    lines = [method, quote(path), urlencode(sorted(query.items()), quote_via=quote)]
    lines += [*(f"{name}:{headers[name]}" for name in names), "", ";".join(names), headers["x-amz-content-sha256"]]
    scope = [now[:8], region, "s3", "aws4_request"]
    key = b"AWS4" + SECRET_KEY.encode()
    for part in scope:
        key = hmac.digest(key, part.encode(), "sha256")
    text = ["AWS4-HMAC-SHA256", now, "/".join(scope), hashlib.sha256("\n".join(lines).encode()).hexdigest()]
    return hmac.digest(key, "\n".join(text).encode(), "sha256").hex()


def environment(port: int) -> dict[str, str]:
    """This process's, with S3 meaning only the server at that port."""
    return {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_REGION": REGION,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "*",
    }


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass(frozen=True)
class Minio:
    port: int
    pid: int

    def call(self, method: str, path: str, query: Mapping[str, str] | None = None, body: bytes = b"") -> bytes:
        query, now = query or {}, time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {"host": f"127.0.0.1:{self.port}", "x-amz-content-sha256": "UNSIGNED-PAYLOAD", "x-amz-date": now}
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{now[:8]}/{REGION}/s3/aws4_request, "
            f"SignedHeaders={';'.join(headers)}, Signature={signature(method, path, query, headers, REGION)}"
        )
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, f"{quote(path)}?{urlencode(query, quote_via=quote)}", body, headers)
            reply = connection.getresponse()
            if reply.status >= 300:
                raise OSError(f"{method} {path}: {reply.status} {reply.read()!r}")
            return reply.read()

    def _keys(self, bucket: str, query: Mapping[str, str]) -> list[str]:
        page = ElementTree.fromstring(self.call("GET", f"/{bucket}", {"encoding-type": "url", **query}))
        return [unquote_plus(key.text or "") for key in page.iterfind(".//{*}Key")]

    def keys(self, bucket: str, prefix: str) -> list[str]:
        """The first 1,000."""
        return self._keys(bucket, {"list-type": "2", "prefix": prefix})

    def open_uploads(self, bucket: str, key: str = "") -> list[str]:
        return self._keys(bucket, {"prefix": key, "uploads": ""})

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _await_health(server: "subprocess.Popen[bytes]", port: int) -> None:
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/minio/health/cluster")
            if connection.getresponse().status == 200:
                return
        time.sleep(0.05)
    raise OSError("MinIO did not start")


@contextmanager
def minio(folder: Path) -> Iterator[Minio]:
    port = free_port()
    settings = {"ROOT_USER": ACCESS_KEY, "ROOT_PASSWORD": SECRET_KEY, "SITE_REGION": REGION}
    settings |= {"UPDATE": "off", "BROWSER": "off", "CALLHOME_ENABLE": "off"}
    options = ["--quiet", "--address", f"127.0.0.1:{port}", "--certs-dir", f"{folder}/certs", f"{folder}/data"]
    variables = {"HOME": str(folder), "PATH": os.defpath} | {f"MINIO_{key}": value for key, value in settings.items()}
    with subprocess.Popen([MINIO, "server", *options], env=variables, stdout=subprocess.DEVNULL) as server:
        try:
            _await_health(server, port)
            yield Minio(port, server.pid)
        finally:
            server.kill()
