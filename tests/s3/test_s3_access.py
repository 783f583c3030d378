import ssl
import subprocess
import threading
from pathlib import Path

import pytest
from process import children
from running import wait_until
from s3_jobs import PROCESSES, copy_command, fail, finish, start, succeed
from s3_server import ACCESS_KEY, REGION, SECRET_KEY, free_port
from workloads import VONK, options

S3A = "spark.hadoop.fs.s3a."
TOKEN = "a/session+token="
NO_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


def copy(s3, source="s3://bucket/in", **options):
    s3.objects["in"] = b"a\nb\n"
    return copy_command("text", source, "s3://bucket/out", **options)


@pytest.mark.parametrize(
    ("variables", "source", "words"),
    [
        ({"AWS_ACCESS_KEY_ID": "other"}, "s3://bucket/in", "S3 does not know the access key"),
        ({"AWS_SECRET_ACCESS_KEY": "other"}, "s3://bucket/in", "the secret key is wrong"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "s3://bucket/in", "only one of AWS_ACCESS_KEY_ID and"),
        ({"AWS_SESSION_TOKEN": "other"}, "s3://bucket/in", "the session token is wrong or has expired"),
        ({"AWS_SESSION_TOKEN": "other\r\nHost: x"}, "s3://bucket/in", "holds a control character"),
        (NO_KEYS, "s3://bucket/in", "access is denied, and no keys were found"),
        ({"AWS_REGION": "us-west-2"}, "s3://bucket/in", f"is in the region {REGION}, not us-west-2"),
        ({"AWS_PROFILE": "nobody"}, "s3://bucket/in", "AWS_PROFILE is nobody, which is in neither"),
        ({}, "s3://none/in", "there is no bucket none"),
        ({}, "s3://bucket/none", "cannot read s3://bucket/none: no such object or folder"),
        ({}, "s3://bucket/in,s3a://id:other@bucket/in", "must be s3://BUCKET/KEY"),
        ({}, "s3://", "must be s3://BUCKET/KEY"),
        ({}, "s3://bucket/" + "x" * 1025, "limited to 1024 bytes"),
    ],
    ids=range(13),
)
def test_each_mistake_has_its_message(s3, variables, source, words):
    printed = fail(copy(s3, source), s3.env | variables)
    assert words in printed and "other" not in printed


def test_an_unreachable_endpoint(s3):
    endpoint = f"http://127.0.0.1:{free_port()}"
    printed = fail(copy(s3), s3.env | {"AWS_ENDPOINT_URL_S3": endpoint, "AWS_MAX_ATTEMPTS": "2"})
    assert f"cannot reach the S3 endpoint {endpoint}: " in printed and "(tried 2 times)" in printed


@pytest.mark.parametrize(
    ("variables", "conf"),
    [(NO_KEYS, {}), ({}, {S3A + "aws.credentials.provider": "s3a.AnonymousAWSCredentialsProvider"})],
)
def test_anonymous_access(s3, variables, conf):
    s3.is_public = True
    succeed(copy(s3, conf=conf), s3.env | variables)
    assert not any("authorization" in request.headers for request in s3.requests)


def test_https_needs_a_trusted_certificate(s3, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    s3.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    s3.tls.load_cert_chain(certificate, key)
    s3.objects["large"] = b"".join(b"%d\n" % i for i in range(500_000))
    words, env = copy(s3, "s3://bucket/large"), s3.env | {"AWS_ENDPOINT_URL": f"https://127.0.0.1:{s3.server_port}"}
    assert "certificate" in fail(words, env)
    s3.meddle = lambda request, act: act()._replace(sent=700_001)
    succeed(words, env | {"AWS_CA_BUNDLE": str(certificate)})
    assert b"".join(data for name, data in sorted(s3.objects.items()) if name.startswith("out/")) == s3.objects["large"]


def test_a_profile(s3, tmp_path):
    s3.token = TOKEN
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text(f"[default]\nregion=x\n[profile work]\n# region = y\nregion = {REGION}\r\n")
    keys = f"aws_access_key_id = {ACCESS_KEY}\naws_secret_access_key={SECRET_KEY}\naws_session_token = {TOKEN}"
    (tmp_path / ".aws/credentials").write_text(f"[default]\naws_access_key_id=x\n\n[work]\n{keys}")
    unset = dict.fromkeys(["AWS_REGION", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], "")
    succeed(copy(s3, master=PROCESSES), s3.env | NO_KEYS | unset | {"HOME": str(tmp_path), "AWS_PROFILE": "work"})


def test_settings_beat_variables(s3):
    conf = {"endpoint": f"127.0.0.1:{s3.server_port}/", "connection.ssl.enabled": "false", "endpoint.region": REGION}
    conf |= {"access.key": ACCESS_KEY, "secret.key": SECRET_KEY, "path.style.access": "true"}
    wrong = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION"], "x")
    wrong["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{free_port()}"
    succeed(copy(s3, conf={S3A + key: value for key, value in conf.items()}), s3.env | wrong)


@pytest.mark.parametrize("way", ["variables", "arguments", "submit"])
def test_secrets_stay_out_of_sight(s3, tmp_path, way):
    secrets = {S3A + "access.key": ACCESS_KEY, S3A + "secret.key": SECRET_KEY, S3A + "session.token": TOKEN}
    conf = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": tmp_path, "spark.log.level": "INFO"}
    words = copy(s3, master=PROCESSES, conf=conf | (secrets if way == "arguments" else {}))
    submit = [VONK, "submit", "--verbose", *options(conf=secrets)] if way == "submit" else []
    released, s3.token = threading.Event(), TOKEN
    s3.meddle = lambda request, act: (request.kind != "get" or released.wait(60)) and act()

    process = start([*submit, *words], s3.env | ({"AWS_SESSION_TOKEN": TOKEN} if way == "variables" else NO_KEYS))
    wait_until(lambda: s3.count("get"))
    shown = [Path(f"/proc/{process.pid}/cmdline")]
    shown += [Path(f"/proc/{pid}/{name}") for pid in children(process.pid) for name in ("cmdline", "environ")]
    seen = "".join(path.read_text() for path in shown)
    released.set()
    status, printed = finish(process)
    assert (status, len(shown) > 1) == (0, True), printed
    (event_log,) = tmp_path.iterdir()
    assert not any(secret in seen + printed + event_log.read_text() for secret in secrets.values())
