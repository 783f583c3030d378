import gzip
import os
import signal
import threading

import pytest
from process import children
from running import wait_until
from s3_jobs import MASTERS, PROCESSES, copy_command, fail, finish, start, succeed
from s3_mock import error, flaky

TEXT = b"".join(b"line %d\n" % i for i in range(5000))
OUT = "s3://bucket/o u+t%é"
KEY = OUT.removeprefix("s3://bucket/")


@pytest.fixture(params=["amazon", "minio"])
def either_s3(s3, request):
    s3.lists_uploads_by_prefix = request.param == "amazon"
    return s3


def copy(s3, how="text", text=TEXT, partitions=5, **options):
    s3.objects["in"] = text
    return copy_command(how, "s3://bucket/in", OUT, partitions, **options)


def saved(s3):
    assert s3.published[-1] == f"{KEY}/_SUCCESS"
    return b"".join(data for key, data in sorted(s3.objects.items()) if key.startswith(f"{KEY}/part-"))


def hold(s3, kind, spared):
    """Leaves later requests of a kind unanswered until the event is set."""
    released = threading.Event()

    def meddle(request, act):
        if request.kind == kind and s3.count(kind) > spared:
            released.wait(60)
        return act()

    s3.meddle = meddle
    return released


@pytest.mark.parametrize("master", MASTERS)
def test_a_save_to_a_flaky_server(either_s3, master):
    either_s3.meddle = flaky(5)
    succeed(copy(either_s3, master=master), either_s3.env)
    assert saved(either_s3) == TEXT


def test_a_part_of_several_pieces_in_a_small_budget(s3, tmp_path):
    (tmp_path / "in.gz").write_bytes(gzip.compress(TEXT * 400, 1))
    succeed(copy_command("text", tmp_path / "in.gz", OUT, conf={"vonk.memory": "2m"}), s3.env)
    assert (saved(s3) == TEXT * 400, s3.count("piece")) == (True, 3)


@pytest.mark.parametrize(
    ("how", "text", "decode"), [("text", b"", bytes), ("to-gzip", TEXT, gzip.decompress)], ids="ez"
)
def test_empty_and_compressed_parts(s3, how, text, decode):
    succeed(copy(s3, how, text), s3.env)
    assert decode(saved(s3)) == text


def test_record_files(s3):
    s3.objects["in"] = TEXT * 20
    succeed(copy_command("to-records", "s3://bucket/in", "s3://bucket/records/", 2), s3.env)
    succeed(copy_command("from-records", "s3://bucket/records", OUT, 7), s3.env)
    assert saved(s3) == TEXT * 20


@pytest.mark.parametrize("master", MASTERS)
def test_a_checkpoint_is_read_back_and_removed(s3, master):
    succeed(copy(s3, "checkpoint", master=master, conf={"spark.checkpoint.dir": "s3://bucket/kept"}), s3.env)
    assert saved(s3) == TEXT
    assert any(request.kind == "get" and request.key.startswith("kept/") for request in s3.requests)
    assert not any(key.startswith("kept") for key in s3.objects)


@pytest.mark.parametrize("existing", [KEY, f"{KEY}/", f"{KEY}/deep/_hidden"])
def test_an_existing_output_is_refused(s3, existing):
    s3.objects[existing] = b""
    assert f"the output {OUT} already exists" in fail(copy(s3), s3.env)
    assert not s3.count("start")


def test_what_appears_during_the_commit_is_left_alone(s3):
    def meddle(request, act):
        if request.kind == "complete":
            s3.objects[f"{KEY}/part-00003"] = b"theirs"
        return act()

    s3.meddle = meddle
    assert "already exists" in fail(copy(s3), s3.env)
    assert s3.objects == {"in": TEXT, f"{KEY}/part-00003": b"theirs"}


def test_an_error_inside_a_200_is_tried_again(s3):
    s3.meddle = lambda request, act: (
        error(200, "InternalError") if (request.kind, s3.count("complete")) == ("complete", 1) else act()
    )
    succeed(copy(s3, partitions=1), s3.env)
    assert (saved(s3), s3.count("complete")) == (TEXT, 2)


@pytest.mark.parametrize("kind", ["start", "complete", "put"])
def test_a_lost_answer(either_s3, kind):
    s3 = either_s3
    s3.meddle = lambda request, act: act()._replace(sent=-1 if request.kind == kind and s3.count(kind) == 1 else None)
    succeed(copy(s3, partitions=1), s3.env)
    assert (saved(s3), s3.count(kind)) == (TEXT, 2)


@pytest.mark.parametrize("kind", ["start", "piece", "complete", "put"])
def test_a_step_that_keeps_failing_leaves_nothing(either_s3, kind):
    s3, last = either_s3, ("part-00004", "_SUCCESS")
    s3.meddle = lambda request, act: (
        error(200 if kind == "complete" else 500, "InternalError")
        if request.kind == kind and request.key.endswith(last)
        else act()
    )
    assert "InternalError" in fail(copy(s3), s3.env | {"AWS_MAX_ATTEMPTS": "2"})
    assert list(s3.objects) == ["in"]


@pytest.mark.parametrize("master", MASTERS)
def test_a_failed_job_leaves_nothing(either_s3, master):
    assert "a bad line" in fail(copy(either_s3, text=TEXT + b"fail\n", partitions=9, master=master), either_s3.env)
    assert either_s3.count("abort") and list(either_s3.objects) == ["in"]


@pytest.mark.parametrize("master", MASTERS)
@pytest.mark.parametrize("how", ["cancel", "interrupt"])
def test_a_save_that_is_stopped_leaves_nothing(either_s3, master, how):
    s3, released = either_s3, hold(either_s3, "piece", 2)
    process = start(copy(s3, how, master=master), s3.env)
    wait_until(lambda: s3.count("piece") > 2)
    if how == "interrupt":
        process.send_signal(signal.SIGINT)
    status, printed = finish(process)
    released.set()
    assert status == (10 if how == "cancel" else -signal.SIGINT), printed
    assert not s3.uploads and list(s3.objects) == ["in"]


def test_a_cancel_ends_the_back_off(s3):
    s3.meddle = lambda request, act: error(503, "SlowDown") if request.kind == "get" else act()
    process = start(copy(s3, "cancel"), s3.env | {"AWS_MAX_ATTEMPTS": "1000"})
    wait_until(lambda: s3.count("get") > 3)
    assert finish(process)[0] == 10


def test_a_silent_server_is_tried_again(s3):
    released = hold(s3, "get", 0)
    process = start(copy(s3, partitions=1, conf={"spark.hadoop.fs.s3a.connection.timeout": "200"}), s3.env)
    wait_until(lambda: s3.count("get") > 1)
    released.set()
    assert (finish(process), saved(s3)) == ((0, ""), TEXT)


def test_a_dead_executors_uploads_are_aborted(either_s3):
    s3, released = either_s3, hold(either_s3, "piece", 0)
    process = start(copy(s3, master=PROCESSES), s3.env)
    wait_until(lambda: s3.count("piece") == 2)
    os.kill(children(process.pid)[0], signal.SIGKILL)
    released.set()
    assert finish(process)[0] == 0
    assert (saved(s3), s3.count("abort")) == (TEXT, 1)


def test_a_task_goes_on_while_its_pieces_are_uploaded(s3, tmp_path):
    together = threading.Barrier(2, timeout=60)

    def meddle(request, act):
        if request.kind == "piece":
            together.wait()
        return act()

    s3.meddle = meddle
    (tmp_path / "in").write_bytes(text := TEXT * 600)
    succeed(copy_command("text", tmp_path / "in", OUT, 1), s3.env)
    assert s3.count("piece") == 4
    assert saved(s3) == text
