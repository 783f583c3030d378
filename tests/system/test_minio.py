import os
import random
import signal
from collections import Counter

import pytest
from manual import Reader, shown
from process import children
from running import wait_until
from s3_jobs import ODD_NAMES, PROCESSES, copy_command, fail, finish, start, succeed
from s3_server import ACCESS_KEY, REGION, SECRET_KEY, environment, minio
from workloads import VONK, command, expect_same, parts

OUT = "so rt+ed=100%é"

WORD_COUNT = """
import sys
from operator import add
from pyspark import SparkContext

with SparkContext() as sc:
    counts = sc.textFile(sys.argv[1]).flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(add, 3)
    counts.map(lambda pair: "%s %d" % pair).saveAsTextFile(sys.argv[2])
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with minio(tmp_path_factory.mktemp("minio")) as running:
        running.call("PUT", "/data")
        yield running


@pytest.fixture(scope="module")
def lines(server):
    """Those of 1,100 objects in one folder."""
    draw, every = random.Random(1), []
    for number in range(1100):
        some = [
            b"%s w%d\n" % (draw.randbytes(40).hex().encode(), draw.randrange(99)) for _ in range(draw.randrange(900))
        ]
        server.call("PUT", f"/data/in put+é/{ODD_NAMES[number % len(ODD_NAMES)]} {number}", body=b"".join(some))
        every += some
    return every


def saved(server, folder):
    success, *names = server.keys("data", f"{folder}/")
    assert success == f"{folder}/_SUCCESS"
    assert not server.open_uploads("data") and not any(server.open_uploads("data", name) for name in names)
    return b"".join(server.call("GET", f"/data/{name}") for name in names).splitlines(keepends=True)


def test_a_sort_survives_an_executor_killed_during_the_write(server, lines):
    conf = {"spark.log.level": "INFO", "spark.default.parallelism": 24}
    process = start(
        command("sort", ["s3://data/in put+é"], f"s3a://data/{OUT}", PROCESSES, conf), environment(server.port)
    )
    wait_until(lambda: process.poll() is not None or len(server.open_uploads("data")) >= 2)
    os.kill(children(process.pid)[0], signal.SIGKILL)
    status, printed = finish(process)
    assert status == 0 and "lost" in printed.lower(), printed
    expect_same(saved(server, OUT), sorted(lines))


def test_a_part_of_several_pieces_and_an_upload_left_by_a_killed_driver(server, lines):
    server.call("PUT", "/data/large", body=b"".join(lines[:200_000]))
    server.call("POST", "/data/copied/part-00000", {"uploads": ""})
    succeed(copy_command("text", "s3://data/large", "s3://data/copied", 1), environment(server.port))
    expect_same(saved(server, "copied"), lines[:200_000])


def test_the_manuals_example(server, tmp_path):
    for bucket in "logs", "results":
        server.call("PUT", f"/{bucket}")
    for month in "2025-12", "2026-01", "2026-02":
        server.call("PUT", f"/logs/{month}/day", body=b"rain\n")
    [block] = shown("s3")
    keys = {"YOUR_KEY": ACCESS_KEY, "YOUR_SECRET": SECRET_KEY, "eu-west-1": REGION}
    script = block.filled_in(keys | {"https://minio.example.com:9000": f"http://127.0.0.1:{server.port}"}).text
    succeed(Reader(tmp_path).words(script), environment(server.port) | {"AWS_SECRET_ACCESS_KEY": "for the page to set"})
    assert b"".join(server.call("GET", f"/results/{key}") for key in server.keys("results", "words/")) == b"rain\t2\n"


def test_a_glob(server, lines, tmp_path):
    succeed(copy_command("whole", "s3://data/in*/{a+b,100%,\\q} 1?", tmp_path / "out"), environment(server.port))
    names = [line.partition(b"\t")[0] for line in b"".join(parts(tmp_path / "out")).splitlines() if b"\t" in line]
    assert names == [f"s3://data/in put+é/{name}".encode() for name in ("100% 11", "100% 19", "a+b 17")]


def test_a_pyspark_word_count(server, lines, tmp_path):
    (tmp_path / "count.py").write_text(WORD_COUNT)
    words = [VONK, "submit", tmp_path / "count.py", "s3a://data/in put+é/*", "s3a://data/counts"]
    succeed(words, environment(server.port))
    wanted = Counter(word for line in lines for word in line.split())
    expect_same(sorted(saved(server, "counts")), sorted(b"%s %d\n" % pair for pair in wanted.items()))


@pytest.mark.parametrize(
    ("variables", "path", "words"),
    [
        ({"AWS_ACCESS_KEY_ID": "other"}, "data/x", "does not know the access key"),
        ({"AWS_SECRET_ACCESS_KEY": "other"}, "data/x", "the secret key is wrong"),
        ({"AWS_SESSION_TOKEN": "other"}, "data/x", "the session token is wrong"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "data/x", "no keys were found"),
        ({"AWS_REGION": "us-west-2"}, "data/x", f"is in the region {REGION}, not us-west-2"),
        ({}, "none/x", "there is no bucket none"),
    ],
)
def test_each_mistake_has_its_message(server, tmp_path, variables, path, words):
    assert words in fail(copy_command("text", f"s3://{path}", tmp_path / "out"), environment(server.port) | variables)
