"""The event log says which of a shuffle's bytes crossed between executors."""

import json

import pytest
from workloads import BUILD, run


@pytest.mark.parametrize("master", ["local[2]", "local-cluster[2,1,4096]"])
def test_remote_reads_are_those_written_on_another_executor(tmp_path, master):
    (tmp_path / "in").write_text("".join(f"{key},1\n" for key in range(400_000)))
    settings = ["spark.eventLog.enabled=true", "spark.eventLog.dir=logs", "spark.default.parallelism=4"]
    flags = [word for setting in settings for word in ("--conf", setting)]
    done = run([BUILD / "examples/aggregate", "--master", master, *flags, "in", "out"], cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    (log,) = (tmp_path / "logs").iterdir()
    ends = [event for event in map(json.loads, log.read_text().splitlines()) if "Task Metrics" in event]

    def metrics(kind):
        return [(e["Task Info"]["Executor ID"], e["Task Metrics"][kind]) for e in ends if kind in e["Task Metrics"]]

    writes, reads = metrics("Shuffle Write Metrics"), metrics("Shuffle Read Metrics")
    read_bytes = sum(read["Local Bytes Read"] + read["Remote Bytes Read"] for _, read in reads)
    assert read_bytes == sum(write["Shuffle Bytes Written"] for _, write in writes) > 0
    for reader, read in reads:
        for place, is_local in ("Local", True), ("Remote", False):
            expected = any((writer == reader) == is_local for writer, _ in writes)
            assert (read[f"{place} Bytes Read"] > 0) == (read[f"{place} Blocks Fetched"] > 0) == expected
