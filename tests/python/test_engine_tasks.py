"""The life of tasks and workers."""

import operator
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from vonk import SparkContext
from vonk.errors import JobError

Start = Callable[..., SparkContext]


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize(
    ("die", "named"),
    [(lambda _: os._exit(3), "3"), (lambda _: os.kill(os.getpid(), signal.SIGSEGV), "(?i)segmentation|SIGSEGV")],
)
def test_a_dead_worker_fails_its_job_by_name_and_is_replaced(sc: SparkContext, die: Any, named: str) -> None:
    sums = sc.range(100, numSlices=4).map(lambda x: (x % 3, x)).reduceByKey(operator.add).cache()
    expected = sorted(sums.collect())
    with pytest.raises(JobError, match=named):
        sc.range(2, numSlices=2).foreach(die)
    assert sorted(sums.collect()) == expected


def test_a_task_is_retried_after_its_worker_dies_and_counts_once(start: Start, tmp_path: Path) -> None:
    sc, marker = start(master="local[2,3]"), tmp_path / "died"
    seen = sc.accumulator(0)

    def once(x: int) -> int:
        seen.add(1)
        if x == 50 and not marker.exists():
            marker.touch()
            os._exit(1)
        return x

    assert (sc.range(100, numSlices=4).map(once).sum(), seen.value) == (4950, 100)


def test_a_dead_fork_server_is_replaced(start: Start) -> None:
    sc = start(master="local[2,4]")
    server = sc.range(1).map(lambda _: os.getppid()).first()
    os.kill(server, signal.SIGKILL)
    wait_for(lambda: has_ended(server))
    assert sc.range(4).map(lambda _: os.getppid()).first() != server


def test_nothing_outlives_a_killed_driver(submit: Any) -> None:
    source = """
        import os, pyspark
        sc = pyspark.SparkContext("local[1]")
        print(*sc.range(1).flatMap(lambda _: [os.getpid(), os.getppid()]).collect(), flush=True)
        os.kill(os.getpid(), 9)
    """
    processes = submit(source, fails=True).stdout.split()
    assert len(processes) == 2
    wait_for(lambda: all(has_ended(int(pid)) for pid in processes))


def test_each_context_takes_the_drivers_surroundings(
    start: Start, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]
) -> None:
    def look(_: object) -> tuple[str, str | None, str]:
        print("from a task")
        return os.getcwd(), os.environ.get("COLOUR"), __import__("late_module").NAME

    for name in "first", "second":
        (tmp_path / name).mkdir()
        (tmp_path / name / "late_module.py").write_text(f"NAME = {name!r}")
        monkeypatch.chdir(tmp_path / name)
        monkeypatch.syspath_prepend(tmp_path / name)
        monkeypatch.setenv("COLOUR", name)
        sc = start()
        assert sc.range(1).map(look).collect() == [(str(tmp_path / name), name, name)]
        assert capfd.readouterr().out == "from a task\n"
        sc.stop()


def test_an_interrupt_cancels_the_job_but_keeps_the_worker(start: Start, tmp_path: Path) -> None:
    sc, started = start(master="local[1]"), tmp_path / "started"
    worker = sc.range(1).map(lambda _: os.getpid())
    before = worker.collect()

    def interrupt() -> None:
        wait_for(started.exists)
        os.kill(os.getpid(), signal.SIGINT)

    def doze(_: object) -> None:
        started.touch()
        time.sleep(600)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        sc.range(1).foreach(doze)
    assert worker.collect() == before


def test_stopping_ends_another_threads_job(sc: SparkContext, tmp_path: Path) -> None:
    started, errors = tmp_path / "started", []

    def spin(_: object) -> None:
        started.touch()
        while True:
            pass

    def run() -> None:
        try:
            sc.range(1).foreach(spin)
        except JobError as error:
            errors.append(str(error))

    thread = threading.Thread(target=run)
    thread.start()
    wait_for(started.exists)
    sc.stop()
    thread.join()
    assert "cancel" in errors[0]


@pytest.mark.parametrize("kind", ["map", "flatMap", "generator", "captured", "union"])
def test_ten_thousand_chained_steps(sc: SparkContext, kind: str) -> None:
    rdd, empty = sc.range(3, numSlices=1), sc.emptyRDD()
    steps: dict[str, Callable[[Any], Any]] = {
        "map": lambda r: r.map(lambda x: x + 1),
        "flatMap": lambda r: r.flatMap(lambda x: [x + 1]),
        "generator": lambda r: r.mapPartitions(lambda records: (x + 1 for x in records)),
        "captured": lambda r: r.map(lambda x: x + 1).cache().unpersist(),
        "union": lambda r: r.map(lambda x: x + 1).union(empty),
    }
    for _ in range(10_000):
        rdd = steps[kind](rdd)
    assert rdd.collect() == [10_000, 10_001, 10_002]


def test_a_partition_may_be_read_on_another_thread_but_not_later(sc: SparkContext) -> None:
    def on_a_thread(records: Iterator[Any]) -> list[Any]:
        found: list[Any] = []
        thread = threading.Thread(target=found.extend, args=[records])
        thread.start()
        thread.join()
        vars(os)["kept_records"] = records
        return found

    grouped = sc.range(9000).map(lambda x: (frozenset([x % 3000]), x)).groupByKey().mapValues(len)
    assert grouped.mapPartitions(on_a_thread).values().collect() == [3] * 3000
    with pytest.raises(JobError, match="TaskEnded"):
        grouped.mapPartitions(lambda _: vars(os).get("kept_records", [])).count()


def test_a_combiner_never_shares_a_value_with_its_maker(sc: SparkContext) -> None:
    def reusing(_: object) -> Iterator[tuple[int, Any]]:
        buffer = [0]
        for i in range(6):
            buffer[0] = i
            yield i % 2, buffer

    pairs = sc.parallelize([0], 1).flatMap(reusing)
    assert sorted(pairs.reduceByKey(operator.iadd).collect()) == [(0, [0, 2, 4]), (1, [1, 3, 5])]


def test_a_long_traceback_keeps_both_ends(sc: SparkContext) -> None:
    def outermost(x: int) -> None:
        ping(x)

    def ping(x: int) -> None:
        pong(x)

    def pong(x: int) -> None:
        if x == 0:
            raise ValueError("begin " + "é" * 9000 + " end")
        ping(x - 1)

    with pytest.raises(JobError, match=r"(?s)outermost.*ValueError: begin .* end.*partition 0"):
        sc.parallelize([60], 1).map(outermost).count()


def test_any_node_can_be_checkpointed(sc: SparkContext, tmp_path: Path) -> None:
    sc.setCheckpointDir(str(tmp_path))
    pairs = sc.parallelize([(x % 3, x) for x in range(9)], 2)
    made: list[Any] = [pairs.partitionBy(2), pairs.leftOuterJoin(pairs), pairs.groupByKey(), pairs.sortByKey()]
    for rdd in made:
        rdd.checkpoint()
        lists = rdd.mapValues(lambda v: list(v) if hasattr(v, "data") else v)
        expected = lists.collect()
        assert rdd.isCheckpointed()
        assert lists.collect() == expected


def test_the_pass_before_a_job_is_awaited_while_a_checkpoint_is_due(sc: SparkContext, tmp_path: Path) -> None:
    sc.setCheckpointDir(str(tmp_path))
    numbers = sc.range(9, numSlices=3).filter(lambda _: not time.sleep(0.01))  # type: ignore[func-returns-value]
    numbers.checkpoint()
    assert numbers.zipWithIndex().collect() == [(n, n) for n in range(9)]
    assert numbers.isCheckpointed()


def test_a_value_is_reduced_before_the_next_record_changes_its_parts(sc: SparkContext) -> None:
    def total(wrap: Callable[[bytearray], Any], unwrap: Callable[[Any], int]) -> Any:
        def refill(numbers: Iterator[int]) -> Iterator[tuple[int, Any]]:
            buffer = bytearray(1)
            for buffer[0] in numbers:
                yield 0, wrap(buffer)

        pairs = sc.range(100, numSlices=1).mapPartitions(refill)
        return pairs.aggregateByKey(0, lambda sum_, value: sum_ + unwrap(value), operator.add).values().first()

    assert total(lambda buffer: [buffer], lambda value: value[0][0]) == 4950
    assert total(lambda buffer: (1, {"b": buffer}), lambda value: value[1]["b"][0]) == 4950
    assert total(memoryview, lambda view: view[0]) == 4950
