import bz2
import gzip
import random
import threading

import pytest
from s3_jobs import MASTERS, ODD_NAMES, copy_command, fail, finish, start, succeed
from s3_mock import Reply, error, flaky
from workloads import BUILD, parts

TEXT = b"".join(b"%d %s\n" % (i, b"x" * random.Random(i).randrange(90)) for i in range(40000))
NAMES = [
    "a.txt",
    "b.txt",
    "b.csv",
    "ab/1",
    "ab/2",
    "ab/_SUCCESS",
    "ab/.crc",
    "ac/1",
    "ac/_tmp/1",
    "_hid/1",
    "x,y",
    "[z]",
]


def read(s3, tmp_path, source, how="text", **options):
    succeed(copy_command(how, source, tmp_path / "out", **options), s3.env)
    return b"".join(parts(tmp_path / "out"))


@pytest.mark.parametrize(
    "pattern",
    [
        *["a.txt", "ab", "ab/", "*.txt", "a?", "a*/", "*/1", "a[b]/[12]", "{ab,ac}/1", "{b.txt,none}", "*", "_*"],
        *["x,y", "[z]", r"\[z]", "b.txt,@a.txt", "ab/_SUCCESS", "", "none", "n*", "a", "a.txt/*"],
    ],
)
def test_paths_mean_what_they_mean_locally(s3, tmp_path, pattern):
    for name in NAMES:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(name + "\n")
        s3.objects["in/" + name] = name.encode() + b"\n"
    s3.objects |= {"in/": b"", "in/ab/": b"", "in/ab_$folder$": b""}
    outcomes = []
    for number, root in enumerate([f"{tmp_path}/in/", "s3a://bucket/in/"]):
        output = tmp_path / str(number)
        status, printed = finish(start(copy_command("text", root + pattern.replace("@", root), output), s3.env))
        outcomes.append(status or b"".join(parts(output)))
    assert outcomes[0] == outcomes[1], printed


@pytest.mark.parametrize("master", MASTERS)
def test_odd_keys_over_many_pages(s3, tmp_path, master):
    s3.objects = {f"d {ODD_NAMES[1]}%/../{name}": b"." for name in ODD_NAMES}
    wanted = "".join(f"s3://bucket/{key}\t.\n" for key in sorted(s3.objects))
    assert read(s3, tmp_path, f"s3://bucket/d {ODD_NAMES[1]}%/..", "whole", master=master).decode() == wanted


def test_a_small_split_is_one_request_and_connections_are_kept(s3, tmp_path):
    s3.objects["in"] = TEXT
    assert read(s3, tmp_path, "s3://bucket/in", partitions=3, master="local") == TEXT
    assert s3.count("get") == 3
    assert len(s3.clients) == 1


@pytest.mark.parametrize("sizes", [[16_000_000], [100] * 4], ids=["chunks", "objects"])
def test_a_task_has_several_requests_open(s3, tmp_path, sizes):
    together = threading.Barrier(4, timeout=60)

    def meddle(request, act):
        if request.kind == "get":
            together.wait()
        return act()

    s3.objects = {f"in/{i}": b"123456789\n" * (size // 10) for i, size in enumerate(sizes)}
    s3.meddle = meddle
    assert read(s3, tmp_path, "s3://bucket/in", partitions=int(len(sizes) == 1)) == b"".join(s3.objects.values())


def test_a_tight_budget_and_split_bzip2(s3, tmp_path):
    s3.objects = {"in/a": TEXT, "in/b.bz2": bz2.compress(TEXT, 1)}
    assert read(s3, tmp_path / "few", "s3://bucket/in", partitions=2, conf={"vonk.memory": "1m"}) == TEXT * 2
    assert read(s3, tmp_path, "s3://bucket/in/b.bz2", partitions=5) == TEXT


def test_splits_inside_a_long_line(s3, tmp_path):
    s3.objects["in"] = b"a\n" + b"x" * 3_000_000 + b"\nb\n"
    assert read(s3, tmp_path, "s3://bucket/in", partitions=3) == s3.objects["in"]
    assert s3.count("get") < 30


def test_compressed_empty_fixed_and_local_files(s3, tmp_path):
    s3.objects = {"in/a.gz": gzip.compress(TEXT, 1), "in/b": b"", "fixed": b"1234567abcdefg" * 999}
    (tmp_path / "local").write_text("local\n")
    assert read(s3, tmp_path / "text", f"s3://bucket/in,{tmp_path}/local") == TEXT + b"local\n"
    assert read(s3, tmp_path, "s3://bucket/fixed", "fixed", partitions=5) == b"1234567\nabcdefg\n" * 999


def test_sampling_for_a_sort_takes_few_requests(s3, tmp_path):
    s3.objects["in"] = TEXT
    succeed([BUILD / "examples/sort", "--master", "local[2]", "s3://bucket/in", tmp_path / "out"], s3.env)
    assert b"".join(parts(tmp_path / "out")) == b"".join(sorted(TEXT.splitlines(keepends=True)))
    assert s3.count("get") < 50


def test_cut_bodies_are_resumed_however_often(s3, tmp_path):
    s3.objects["in"] = TEXT
    s3.meddle = lambda request, act: act()._replace(sent=300_001)
    assert read(s3, tmp_path, "s3://bucket/in", partitions=1, conf={"spark.hadoop.fs.s3a.attempts.maximum": 2}) == TEXT
    assert s3.count("get") == len(TEXT) // 300_001 + 1


def test_a_flaky_server(s3, tmp_path):
    s3.objects = {f"in/{i}": TEXT for i in range(4)}
    s3.meddle = flaky(3)
    assert read(s3, tmp_path, "s3://bucket/i*", partitions=9) == TEXT * 4


@pytest.mark.parametrize("heeds_if_match", [True, False])
def test_an_object_that_changes_halfway(s3, tmp_path, heeds_if_match):
    def meddle(request, act):
        reply = act()
        if request.kind != "get" or s3.count("get") > 1:
            return reply if heeds_if_match or reply.status != 412 else Reply(206, TEXT, {"ETag": '"other"'})
        s3.objects["in"] = TEXT.upper()
        return reply._replace(sent=1000)

    s3.objects["in"], s3.meddle = TEXT, meddle
    printed = fail(copy_command("text", "s3://bucket/in", tmp_path / "out", 1), s3.env)
    assert "cannot read s3://bucket/in: it changed during the job" in printed


@pytest.mark.parametrize(
    ("kind", "reply", "words"),
    [
        ("get", Reply(200, TEXT), "did not send the range"),
        ("get", error(404, "NoSuchKey"), "was deleted during the job"),
        ("get", error(503, "SlowDown", "Reduce your rate"), "503 SlowDown: Reduce your rate (tried 2 times)"),
        ("list", Reply(200, b"<html>Welcome</html>"), "is the endpoint right?"),
        ("list", Reply(200, b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"), "more pages"),
    ],
    ids=range(5),
)
def test_wrong_answers_are_named(s3, tmp_path, kind, reply, words):
    s3.objects["in/a"] = TEXT
    s3.meddle = lambda request, act: reply if request.kind == kind else act()
    assert words in fail(
        copy_command("text", "s3://bucket/in", tmp_path / "out", 2), s3.env | {"AWS_MAX_ATTEMPTS": "2"}
    )


def test_a_bad_line_is_located(s3, tmp_path):
    s3.objects["in"] = TEXT + b"fail\n"
    assert "s3://bucket/in, line 40001" in fail(copy_command("text", "s3://bucket/in", tmp_path / "out", 2), s3.env)
