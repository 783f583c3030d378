"""The files that the driver and the command read or write themselves."""

import json

from s3_jobs import copy_command, fail, succeed
from workloads import BUILD

POOLS = b"<allocations><pool name='a'><weight>%s</weight></pool></allocations>"


def test_an_event_log_and_its_report(s3, tmp_path):
    s3.objects = {"in": b"a\n", "logs/z-older": b"not a log"}
    conf = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": "s3a://bucket/logs/", "spark.app.name": "marmot"}
    succeed(copy_command("text", "s3://bucket/in", tmp_path / "out", conf=conf), s3.env)
    _, _, key = s3.objects
    assert s3.published == [f"{key}.inprogress", key]
    assert json.loads(s3.objects[key].splitlines()[-1])["Event"] == "SparkListenerApplicationEnd"

    succeed([BUILD / "vonk", "report", f"s3://bucket/{key}", "-o", tmp_path / "page.html"], s3.env)
    succeed([BUILD / "vonk", "report", "s3://bucket/logs", "-o", "s3://bucket/page.html"], s3.env)
    assert b"marmot" in s3.objects["page.html"]
    assert s3.objects["page.html"] == (tmp_path / "page.html").read_bytes()


def test_a_log_that_cannot_be_written_stops_the_program_at_once(s3, tmp_path):
    conf = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": "s3://other/logs"}
    assert "there is no bucket other" in fail(copy_command("text", __file__, tmp_path / "out", conf=conf), s3.env)


def test_the_pool_file(s3, tmp_path):
    conf = {"spark.scheduler.mode": "FAIR", "spark.scheduler.allocation.file": "s3://bucket/pools.xml"}
    command = copy_command("whole", __file__, tmp_path / "out", conf=conf)
    s3.objects["pools.xml"] = POOLS % b"heavy"
    assert "s3://bucket/pools.xml (spark.scheduler.allocation.file): line 1" in fail(command, s3.env)
    s3.objects["pools.xml"] = POOLS % b"2"
    succeed(command, s3.env)
