"""An S3 in memory, with one bucket, short pages, and the faults that a real server will not show on demand.

Run as a program, it prints its port and serves until its input ends."""

import hashlib
import itertools
import re
import sys
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote_plus, unquote

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))
from s3_server import ACCESS_KEY, REGION, environment, signature

BUCKET = "bucket"
PAGE = 3
LEAST_PIECE_BYTES = 5 << 20

Request = namedtuple("Request", "kind key headers")
Upload = namedtuple("Upload", "key mark pieces")
# With `sent`, the connection is cut after that much of the body, or if it is negative before the status.
Reply = namedtuple("Reply", "status body headers sent", defaults=(b"", {}, None))


def element(name, *children):
    return f"<{name}>{''.join(map(str, children))}</{name}>"


def document(root, *children, status=200):
    return Reply(status, b' \n<?xml version="1.0"?>' + element(root, *children).encode())


def error(status, code, message="no"):
    return document("Error", element("Code", code), element("Message", message), status=status)


def etag(data):
    return f'"{hashlib.sha1(data).hexdigest()}"'


def kind_of(method, key, query):
    if not key:
        return "uploads" if "uploads" in query else "list"
    if "uploadId" in query:
        return {"PUT": "piece", "POST": "complete", "DELETE": "abort"}[method]
    return "start" if "uploads" in query else method.lower()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def refusal(self, path, query):
        store = self.server
        if "authorization" not in self.headers:
            return None if store.is_public else error(403, "AccessDenied")
        fields = re.search(r"=(.*?)/\d+/(.*?)/s3.*Headers=(.*),.*Signature=(.*)", self.headers["authorization"])
        access_key, region, signed, given = fields.groups()
        if access_key != ACCESS_KEY:
            return error(403, "InvalidAccessKeyId")
        if region != REGION:
            return error(301, "PermanentRedirect")._replace(headers={"x-amz-bucket-region": REGION})
        if given != signature(
            self.command, path, query, {name: self.headers[name] for name in signed.split(";")}, region
        ):
            return error(403, "SignatureDoesNotMatch")
        return None if self.headers["x-amz-security-token"] == store.token else error(400, "InvalidToken")

    def answer(self):
        store = self.server
        path, _, text = self.path.partition("?")
        path, query = unquote(path), dict(parse_qsl(text, keep_blank_values=True))
        _, bucket, key = path.split("/", 2)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(kind_of(self.command, key, query), key, self.headers)
        store.requests.append(request)
        store.clients.add(self.client_address)

        def act():
            with store.lock:
                return getattr(store, f"on_{request.kind}")(request, query, body)

        missing = None if bucket == BUCKET else error(404, "NoSuchBucket")
        self.send(self.refusal(path, query) or missing or store.meddle(request, act))

    def send(self, reply):
        self.close_connection = reply.sent is not None
        if reply.sent is not None and reply.sent < 0:
            return
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body[: reply.sent])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer


class MockS3(ThreadingHTTPServer):
    """Replace `meddle` to make faults: it gets a request and a function that serves it, and returns the reply."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.objects, self.marks, self.uploads = {}, {}, {}
        self.requests, self.clients, self.published = [], set(), []
        self.is_public, self.token, self.lists_uploads_by_prefix = False, None, True
        self.tls = None  # an SSLContext
        self.meddle = lambda request, act: act()
        self.lock, self.ids = threading.Lock(), itertools.count()
        self.env = environment(self.server_port)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def get_request(self):
        connection, address = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection, address

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)

    def count(self, kind):
        return sum(request.kind == kind for request in self.requests)

    def page(self, root, entries, marker, size=PAGE):
        """`entries` are (how to go on after it, its XML)."""
        more = [element("IsTruncated", "true"), marker(entries[size - 1][0])] if len(entries) > size else []
        return document(root, *(xml for _, xml in entries[:size]), *more, element("EncodingType", "url"))

    def on_list(self, request, query, body):
        prefix, entries = query["prefix"], {}
        for key in (key for key in self.objects if key.startswith(prefix)):
            name, slash, _ = key[len(prefix) :].partition("/")
            if slash and "delimiter" in query:
                entries[f"{prefix}{name}/"] = element(
                    "CommonPrefixes", element("Prefix", quote_plus(f"{prefix}{name}/"))
                )
            else:
                about = element("Size", len(self.objects[key])), element("ETag", etag(self.objects[key]))
                about += (element("LastModified", f"2026-01-01T00:00:{list(self.objects).index(key) % 60:02}.000Z"),)
                entries[key] = element("Contents", element("Key", quote_plus(key)), *about).replace('"', "&#34;")
        after = query.get("continuation-token", "").removeprefix("+/=")
        rest = sorted(entry for entry in entries.items() if entry[0].encode().hex() > after)
        size = int(query.get("max-keys", PAGE))
        return self.page(
            "ListBucketResult", rest, lambda key: element("NextContinuationToken", "+/=", key.encode().hex()), size
        )

    def on_uploads(self, request, query, body):
        matches = str.startswith if self.lists_uploads_by_prefix else str.__eq__
        after = query.get("key-marker", ""), query.get("upload-id-marker", "")
        found = sorted(
            (upload.key, name) for name, upload in self.uploads.items() if matches(upload.key, query["prefix"])
        )

        def fields(upload, key, name):
            return element(key, quote_plus(upload[0])) + element(name, upload[1])

        rest = [(upload, element("Upload", fields(upload, "Key", "UploadId"))) for upload in found if upload > after]
        return self.page(
            "ListMultipartUploadsResult", rest, lambda last: fields(last, "NextKeyMarker", "NextUploadIdMarker")
        )

    def on_head(self, request, query, body):
        if (data := self.objects.get(request.key)) is None:
            return error(404, "NoSuchKey")
        return Reply(200, data, {"ETag": etag(data), "x-amz-meta-vonk-writer": self.marks.get(request.key, "")})

    def on_get(self, request, query, body):
        whole = self.on_head(request, query, body)
        if whole.status != 200:
            return whole
        if request.headers["if-match"] != whole.headers["ETag"]:
            return error(412, "PreconditionFailed")
        first, last = map(int, re.findall(r"\d+", request.headers["range"]))
        assert first <= last < len(whole.body)
        place = {"Content-Range": f"bytes {first}-{last}/{len(whole.body)}"}
        return Reply(206, whole.body[first : last + 1], whole.headers | place)

    def publish(self, request, data, mark):
        if request.headers["if-none-match"] == "*" and request.key in self.objects:
            return error(412, "PreconditionFailed")
        self.objects[request.key], self.marks[request.key] = data, mark
        self.published.append(request.key)
        return None

    def on_put(self, request, query, body):
        return self.publish(request, body, request.headers["x-amz-meta-vonk-writer"]) or Reply(200)

    def on_delete(self, request, query, body):
        self.objects.pop(request.key, None)
        return Reply(204)

    def on_start(self, request, query, body):
        name = f"id+/={next(self.ids)}"
        self.uploads[name] = Upload(request.key, request.headers["x-amz-meta-vonk-writer"], {})
        return document("InitiateMultipartUploadResult", element("UploadId", name))

    def on_piece(self, request, query, body):
        if query["uploadId"] not in self.uploads:
            return error(404, "NoSuchUpload")
        self.uploads[query["uploadId"]].pieces[query["partNumber"], etag(body)] = body
        return Reply(200, headers={"ETag": etag(body)})

    def on_complete(self, request, query, body):
        if not (upload := self.uploads.get(query["uploadId"])):
            return error(404, "NoSuchUpload")
        pieces = [upload.pieces[name] for name in re.findall(r"Number>(\d+)<.*?<ETag>(.*?)<", body.decode())]
        if not pieces or any(len(piece) < LEAST_PIECE_BYTES for piece in pieces[:-1]):
            return error(400, "EntityTooSmall")
        if refusal := self.publish(request, b"".join(pieces), upload.mark):
            return refusal
        del self.uploads[query["uploadId"]]
        return document("CompleteMultipartUploadResult")

    def on_abort(self, request, query, body):
        return Reply(204) if self.uploads.pop(query["uploadId"], None) else error(404, "NoSuchUpload")


def flaky(every):
    """Fails requests in turn: refused, never answered, and answered in part."""
    turns = itertools.count(1)

    def meddle(request, act):
        fault, is_spared = divmod(next(turns), every)
        if is_spared:
            return act()
        if fault % 3 == 0:
            return error(503, "SlowDown")
        reply = act()
        return reply._replace(sent=len(reply.body) // 2 if fault % 3 == 1 else -1)

    return meddle


if __name__ == "__main__":
    server = MockS3()
    server.meddle = flaky(int(sys.argv[1]))
    print(server.server_port, flush=True)
    sys.stdin.read()
