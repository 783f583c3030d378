"""Where vonk departs from PySpark on purpose."""

import dataclasses
import enum
import functools
import math
import os
import random
import threading
from operator import add
from random import random as draw

import numpy
import pytest
from numpy.random import rand
from vonk import TaskContext
from vonk.errors import JobError, PySparkPicklingError


class Plain:
    pass


class Colour(enum.Enum):
    RED = 1


@pytest.mark.parametrize("then", [lambda r: r.sortBy(abs), lambda r: r.zipWithIndex()])
def test_the_engines_own_passes_do_not_count(sc, then):
    seen = sc.accumulator(0)
    rdd = sc.range(10, numSlices=2).map(lambda x: seen.add(1) or x)
    then(rdd).collect()
    assert seen.value == 10
    rdd.count()
    assert seen.value == 20


def test_a_retry_does_not_count(start):
    sc = start(master="local[2,3]")
    seen = sc.accumulator(0)

    def shaky(x):
        seen.add(1)
        if x == 9 and not TaskContext.get().attemptNumber():
            raise OSError("once")

    sc.range(10, numSlices=2).foreach(shaky)
    assert seen.value == 10


def test_the_random_module_differs_in_each_task(sc):
    random.seed(1)
    tasks = sc.range(6, numSlices=6)
    assert len(set(tasks.map(lambda _: draw()).collect())) == 6
    assert len(set(tasks.map(lambda _: rand()).collect())) == 6
    assert len(set(tasks.map(lambda _: (draw(), random.seed(0))).collect())) == 6
    own = random.Random(5)
    assert set(tasks.map(lambda _: own.random()).collect()) == {own.random()}


@pytest.mark.parametrize(
    "group", [lambda r: r.groupByKey().count(), lambda r: r.keys().distinct().count(), lambda r: r.countByKey()]
)
@pytest.mark.parametrize("key", [Plain(), (1, Plain())])
def test_keys_without_equality_are_refused(sc, group, key):
    with pytest.raises(Exception, match="Plain"):
        group(sc.parallelize([(key, 1)] * 8, 4))


def test_a_key_that_hides_one_without_equality_is_refused(sc):
    @dataclasses.dataclass(frozen=True)
    class Wrapper:
        inner: Plain

    with pytest.raises(JobError, match="Wrapper cannot be keys"):
        sc.parallelize([(Wrapper(Plain()), 1)] * 8, 4).reduceByKey(add).collect()


def test_singletons_are_good_keys(sc):
    keys = [None, Colour.RED, Plain, len, os.path.join]
    pairs = sc.parallelize([(key, 1) for key in keys] * 4, 4)
    assert pairs.reduceByKey(add).collectAsMap() == pairs.countByKey() == dict.fromkeys(keys, 4)


def test_nan_is_one_key_and_sorts_last(sc):
    numbers = sc.parallelize([3.0, math.nan, -1, float("nan"), math.inf, -math.nan, 2], 3)
    assert repr(numbers.sortBy(lambda x: x).collect()) == "[-1, 2, 3.0, inf, nan, nan, nan]"
    assert repr((numbers.takeOrdered(5), numbers.top(4))) == "([-1, 2, 3.0, inf, nan], [nan, nan, nan, inf])"
    for keyed in (numbers.map(lambda x: (x, 1)), numbers.map(lambda x: (("k", x), 1))):
        assert sorted(keyed.reduceByKey(add).values().collect()) == [1, 1, 1, 1, 3]
        assert sorted(keyed.countByKey().values()) == sorted(keyed.reduceByKeyLocally(add).values()) == [1, 1, 1, 1, 3]
    assert numbers.map(lambda x: (x, 1)).partitionBy(3).lookup(float("nan")) == [1, 1, 1]


def test_the_callers_zero_is_untouched(sc):
    zero, rdd = [], sc.parallelize([[1], [2]], 2)
    grow = lambda a, b: a.extend(b) or a  # noqa: E731
    assert [rdd.fold(zero, grow), rdd.fold(zero, grow), rdd.aggregate(zero, grow, grow)] == [[1, 2]] * 3
    assert rdd.coalesce(1).treeAggregate(zero, grow, grow) == [1, 2]
    assert zero == []


@pytest.mark.parametrize("slices", [1, 2, 4])
def test_parallelized_records_are_separate(sc, slices):
    assert sc.parallelize([[]] * 4, slices).map(lambda x: x.append(1) or len(x)).collect() == [1] * 4


def test_a_reused_buffer_is_copied(sc, tmp_path):
    def reuse(numbers):
        buffer = [None]
        for buffer[0] in numbers:
            yield buffer

    rdd, wanted = sc.range(8, numSlices=1).mapPartitions(reuse), [[x] for x in range(8)]
    rdd.saveAsPickleFile(tmp_path / "out")
    assert rdd.collect() == sorted(rdd.repartition(2).collect()) == sc.pickleFile(tmp_path / "out").collect() == wanted
    assert rdd.cache().collect() == rdd.collect() == wanted


def test_one_rdd_one_capture(sc):
    factor = 1
    base = sc.range(4).map(lambda x: x * factor)
    factor = 2
    derived = base.map(lambda x: x + factor)
    assert derived.collect() == [2, 4, 6, 8]
    factor = 10
    assert (derived.sum(), base.sum(), base.collect()) == (20, 12, [0, 2, 4, 6])

    placed = sc.parallelize([(0, 1), (0, 1)], 1).partitionBy(1)
    reduced = placed.mapValues(lambda v: v * factor).reduceByKey(lambda a, b: a + b + factor)
    factor = 0
    assert reduced.collect() == [(0, 30)]


def test_a_failed_save_leaves_nothing(sc, tmp_path):
    with pytest.raises(JobError, match="ZeroDivisionError"):
        sc.range(4, numSlices=2).map(lambda x: 1 / (3 - x)).saveAsTextFile(tmp_path / "out")
    assert not list(tmp_path.iterdir())
    sc.range(4).saveAsTextFile(tmp_path / "out")
    assert sc.textFile(tmp_path / "out").count() == 4


def test_bad_utf8_is_named_and_bytes_pass(sc, tmp_path):
    (tmp_path / "in").write_bytes(b"fine\ncaf\xe9\n")
    for rdd in (sc.textFile(tmp_path / "in"), sc.wholeTextFiles(tmp_path / "in")):
        with pytest.raises(JobError) as caught:
            rdd.collect()
        for word in (str(tmp_path / "in"), " 8", "vonk.text.encoding", "vonk.text.errors=replace"):
            assert word in str(caught.value)
    sc.textFile(tmp_path / "in", 1, use_unicode=False).saveAsTextFile(tmp_path / "out")
    assert (tmp_path / "out" / "part-00000").read_bytes() == b"fine\ncaf\xe9\n"


@pytest.mark.parametrize(
    ("setting", "line"), [({"vonk.text.encoding": "cp1252"}, "café"), ({"vonk.text.errors": "replace"}, "caf\ufffd")]
)
def test_the_cures_for_bad_utf8(start, tmp_path, setting, line):
    (tmp_path / "in").write_bytes(b"caf\xe9\n")
    assert start(setting).textFile(tmp_path / "in").collect() == [line]


@pytest.mark.parametrize("encoding", ["UTF-16", "UTF-32"])
def test_wide_encodings_are_named(sc, tmp_path, encoding):
    data = "a\nb".encode(encoding)
    (tmp_path / "wide").write_bytes(data)
    for read in (sc.textFile, sc.wholeTextFiles):
        with pytest.raises(JobError, match=f"wide.*{encoding}"):
            read(tmp_path / "wide").collect()
    assert sc.textFile(tmp_path / "wide", use_unicode=False).collect() == data.split(b"\n")


def test_ten_thousand_steps(sc):
    rdd = sc.range(3, numSlices=2)
    for _ in range(10_000):
        rdd = rdd.map(lambda x: x + 1)
    assert rdd.collect() == [10_000, 10_001, 10_002]


def test_a_pickling_error_says_how_the_object_was_reached(sc):
    holder = Plain()
    holder.itself, holder.guard = holder, threading.Lock()

    def helper(x):
        return helper and holder.guard

    def outer(x, y):
        return helper(x)

    with pytest.raises(PySparkPicklingError) as caught:
        sc.range(1).map(abs).map(functools.partial(outer, 1)).count()
    first, *route = str(caught.value).splitlines()
    assert "lock" in first
    assert f"outer ({__file__}, line {outer.__code__.co_firstlineno}) uses the variable 'helper'" in route[0]
    assert "uses the variable 'holder'" in route[1]
    assert "Plain object has the attribute 'guard'" in route[2]


@pytest.mark.parametrize("action", ["collect()", "sum()", "top(1)", "reduce(max)", "distinct().count()"])
def test_a_failed_task_is_told_in_a_few_lines(submit, action):
    script = f"""\
        from pyspark import SparkContext
        def share(x):
            return 6 / (3 - x)
        rdd = SparkContext().range(4, numSlices=2).map(share)
        rdd.{action}
    """
    told = submit(script, fails=True).stderr
    for words in ("ZeroDivisionError: division by zero", "line 3, in share", "partition 1", "script.py:4", "line 5"):
        assert words in told
    assert len(told.splitlines()) <= 14
    assert "/vonk/" not in told


def test_an_exception_before_pipe_fails_the_job(sc):
    with pytest.raises(JobError, match="ZeroDivisionError"):
        sc.range(100_000, numSlices=1).map(lambda x: 1 / (90_000 - x)).pipe("cat").count()


def test_a_failing_pipe_is_noticed(sc):
    rdd = sc.range(2)
    assert rdd.pipe("sh -c 'exit 1'").collect() == rdd.pipe("sh -c 'exit 2'", checkCode=False).collect() == []
    for command, check, words in [("exit 2", {}, "status 2"), ("kill $$", {}, "killed"), ("exit 1", True, "status 1")]:
        with pytest.raises(JobError, match=words):
            rdd.pipe(f"sh -c '{command}'", **({"checkCode": True} if check else {})).collect()


def test_repartition_deals_record_by_record(sc):
    assert sorted(sc.range(20, numSlices=1).repartition(8).glom().map(len).collect()) == [2] * 4 + [3] * 4


def test_a_file_named_in_full_is_read(sc, tmp_path):
    for name in ("_x.txt", "12:30.log"):
        (tmp_path / name).write_text("line\n")
        assert sc.textFile(tmp_path / name).collect() == ["line"]
    sc.range(1, numSlices=1).saveAsTextFile(tmp_path / "out")
    assert sorted(os.listdir(tmp_path / "out")) == ["_SUCCESS", "part-00000"]
    (tmp_path / "out" / "part-00000").write_text("edited\n")
    (tmp_path / "out" / ".part-00000.crc").write_bytes(b"crc\0stale")
    assert sc.textFile(tmp_path / "out").collect() == ["edited"]


def test_the_mean_of_nothing_is_nan(sc):
    assert numpy.isnan([sc.emptyRDD().mean(), sc.parallelize([], 2).mean(), sc.emptyRDD().stdev()]).all()
