"""The methods of RDD, against plain Python."""

import collections
import math
import pickle
import random
import statistics
from operator import add
from xml.etree import ElementTree

import numpy
import pytest
from vonk import RDD, Row, StorageLevel
from vonk.errors import JobError
from vonk.rdd import portable_hash
from vonk.statcounter import StatCounter

KEYS = [None, 0, 1, -7, 2**70, 0.5, "", "a", "é", b"a", (1, "a"), (None, (2,))]


def bag(records):
    return sorted(records.collect() if isinstance(records, RDD) else records, key=repr)


def parts(rdd):
    return rdd.glom().collect()


def grouped(pairs):
    groups = collections.defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


@pytest.mark.parametrize("seed", range(4))
def test_by_key_methods(sc, seed):
    chance = random.Random(seed)
    left, right = ([(chance.choice(keys), chance.randrange(9)) for _ in range(40)] for keys in (KEYS[:9], KEYS[3:]))
    a, b = sc.parallelize(left, chance.randint(1, 5)), sc.parallelize(right, 2)
    here, there = dict(grouped(left)), dict(grouped(right))
    sums = {key: sum(values) for key, values in here.items()}
    for rdd in (a.reduceByKey(add), a.foldByKey(0, add), a.combineByKey(int, add, add), a.groupByKey().mapValues(sum)):
        assert rdd.collectAsMap() == sums
    assert a.reduceByKeyLocally(add) == sums
    assert a.aggregateByKey([], lambda z, v: z.append(v) or z, add, 3).collectAsMap() == here
    assert a.countByKey() == {key: len(values) for key, values in here.items()}
    joins = {a.join: here.keys() & there, a.leftOuterJoin: here, a.rightOuterJoin: there, a.fullOuterJoin: here | there}
    for join, keys in joins.items():
        assert bag(join(b)) == bag((k, (v, w)) for k in keys for v in here.get(k, [None]) for w in there.get(k, [None]))
    sides = a.groupWith(b, a).mapValues(lambda groups: [group.data for group in groups]).collectAsMap()
    assert sides == {key: [side.get(key, []) for side in (here, there, here)] for key in here | there}
    assert bag(a.subtractByKey(b)) == bag(pair for pair in left if pair[0] not in there)
    assert bag(a.subtract(b)) == bag(pair for pair in left if pair not in right)
    assert (bag(a.distinct()), bag(a.intersection(b))) == (bag(set(left)), bag(set(left) & set(right)))
    assert [a.partitionBy(4).lookup(key) for key in KEYS] == [here.get(key, []) for key in KEYS]


@pytest.mark.parametrize("ascending", [True, False])
def test_sorts_are_stable(sc, ascending):
    pairs = [(x * 37 % 11 - 5, x) for x in range(200)]
    rdd, by_size = sc.parallelize(pairs, 3), sorted(pairs, key=lambda pair: abs(pair[0]), reverse=not ascending)
    assert rdd.sortByKey(ascending, 4, abs).collect() == by_size
    for count in (None, 1):
        assert rdd.sortBy(lambda pair: abs(pair[0]), ascending, count).collect() == by_size
    within = rdd.repartitionAndSortWithinPartitions(2, int, ascending, abs)
    assert parts(within) == [[pair for pair in by_size if pair[0] % 2 == index] for index in (0, 1)]
    assert within.partitioner(3) == 1


def test_where_parallelize_cuts(sc):
    assert parts(sc.parallelize(range(10), 4)) == [[0, 1], [2, 3, 4], [5, 6], [7, 8, 9]]
    assert parts(sc.parallelize(list(range(10)), 4)) == [[0, 1], [2, 3], [4, 5], [6, 7, 8, 9]]
    assert sc.parallelize(list(range(5000)), 3).glom().map(len).collect() == [1024, 2048, 1928]
    assert sc.range(10**15, numSlices=4).take(2) == [0, 1]
    assert sc.parallelize(numpy.eye(2)).sum().tolist() == [1, 1]


def test_partition_counts(start):
    sc = start()
    a, b = sc.parallelize([(1, 1)], 3), sc.parallelize([(1, 2)], 4)
    placed = a.partitionBy(5)
    counts = [a.groupByKey(), a.join(b), placed.join(b.partitionBy(5)), placed + placed, placed.subtract(placed)]
    assert [rdd.getNumPartitions() for rdd in counts] == [3, 7, 5, 5, 10]
    assert placed.partitionBy(5) is placed
    assert (placed.filter(bool).partitioner(1), placed.map(tuple).partitioner) == (portable_hash(1) % 5, None)
    sc.stop()
    assert start({"spark.default.parallelism": "6"}).range(9, numSlices=2).distinct().getNumPartitions() == 6


def test_an_rdd_without_partitions(sc):
    empty = sc.emptyRDD()
    for rdd in (empty.reduceByKey(add), empty.join(empty), empty.distinct(), empty.sortByKey(), empty.groupByKey(2)):
        assert rdd.collect() == []
    assert (empty.sum(), empty.fold(5, add), empty.isEmpty(), empty.top(1)) == (0, 5, True, [])
    for action in (empty.first, empty.max, lambda: empty.treeReduce(add), lambda: empty.histogram(2)):
        with pytest.raises(ValueError, match="empty"):
            action()


def test_narrow_methods(sc):
    rdd = sc.parallelize("abcde", 2)
    assert parts(rdd.zipWithUniqueId().values()) == [[0, 2], [1, 3, 5]]
    assert rdd.zip(rdd.zipWithIndex().values()).collect() == list(zip("abcde", range(5), strict=True))
    assert rdd.keyBy(ord).flatMapValues(lambda v: v * 2).take(3) == [(97, "a"), (97, "a"), (98, "b")]
    assert (rdd.cartesian(rdd).count(), parts(rdd.coalesce(1))) == (25, [list("abcde")])
    assert list(rdd.toLocalIterator()) == sc.runJob(rdd, list) == list("abcde")
    assert sc.runJob(rdd, lambda it: [len(list(it))], [1, 0]) == [3, 2]
    assert rdd.pipe("tr a-z A-Z").collect() == list("ABCDE")
    assert sc.range(200_000, numSlices=1).pipe("head -n 2").collect() == ["0", "1"]
    assert sc.range(10**12, numSlices=1).pipe("cat").first() == "0"


def test_functions_of_one_chain_share_their_variables(sc):
    seen = set()
    assert sc.parallelize([1, 1, 2], 1).filter(lambda x: x not in seen).map(lambda x: seen.add(x) or x).count() == 2


def test_a_union_captures_its_inputs(sc):
    rdd = sc.emptyRDD()
    for n in (1, 2):
        rdd += sc.range(1, numSlices=1).map(lambda x: x + n)  # noqa: B023
    assert rdd.collect() == [1, 2]


def test_a_long_lineage(sc):
    rdd = sc.emptyRDD()
    for _ in range(1500):
        rdd = rdd.coalesce(1)
    assert rdd.getNumPartitions() == 0


def test_folds(sc):
    rdd = sc.range(1, 4, numSlices=4)
    assert (rdd.fold(100, add), rdd.aggregate(100, add, add), rdd.treeAggregate(100, add, add)) == (506, 506, 406)
    assert sc.range(100, numSlices=30).treeReduce(add, 3) == 4950
    assert (rdd.max(key=lambda x: -x), rdd.min(), rdd.top(2), rdd.takeOrdered(1, lambda x: -x)) == (1, 1, [3, 2], [3])
    for slices in (1, 2):  # in a task, and on the driver
        with pytest.raises((JobError, RuntimeError), match="StopIteration"):
            sc.range(2, numSlices=slices).reduce(lambda a, b: next(iter(())))


def test_statistics(sc):
    numbers = [1e9 + random.Random(x).random() for x in range(500)]
    rdd = sc.parallelize(numbers, 7)
    got = [rdd.mean(), rdd.variance(), rdd.sampleStdev(), rdd.sumApprox(1).high, rdd.meanApprox(1)]
    wanted = [statistics.mean, statistics.pvariance, statistics.stdev, sum, statistics.mean]
    assert got == pytest.approx([f(numbers) for f in wanted], rel=1e-5)
    assert (rdd.stats().min(), rdd.stats().asDict()["max"]) == (min(numbers), max(numbers))
    assert (rdd.countApprox(1), (rdd + rdd).countApproxDistinct()) == (500, 500)
    arrays = sc.parallelize([numpy.array([1.0, 5.0]), numpy.array([3.0, 1.0])]).stats()
    assert numpy.array_equal([arrays.min(), arrays.max(), arrays.stdev()], [[1, 1], [3, 5], [1, 2]])
    twice = StatCounter([1, 2, 3])
    assert (twice.mergeStats(twice).count(), twice.variance()) == (6, pytest.approx(2 / 3))


def test_histograms(sc):
    rdd = sc.parallelize([*range(11), None, math.nan], 3)
    assert rdd.histogram(2) == ([0, 5, 10], [5, 6])
    assert rdd.histogram([1, 2, 5, 9]) == ([1, 2, 5, 9], [1, 3, 5])
    assert sc.parallelize([4, 4]).histogram(3) == ([4, 4], [2])
    assert sc.parallelize("abz").histogram(("a", "m", "z")) == (("a", "m", "z"), [2, 1])
    for edges in (0, [1], [2, 1], [1, 1], [1, math.nan]):
        with pytest.raises(ValueError, match="bucket"):
            rdd.histogram(edges)


def test_seeded_samples_are_those_of_pyspark(sc):
    rdd = sc.range(30, numSlices=3)
    assert rdd.sample(False, 0.2, 7).collect() == [0, 4, 9, 16, 22, 26]
    assert rdd.sample(True, 0.3, 7).collect() == [6, 11, 17, 18, 19, 20, 26, 27]
    assert rdd.sample(True, 25.0, 7).count() == 750
    assert [rdd.takeSample(replace, 4, 7) for replace in (False, True)] == [[29, 5, 24, 10], [26, 23, 16, 27]]
    assert rdd.randomSplit([1, 5], 7)[0].collect() == [0, 4, 9, 22]
    assert rdd.keyBy(lambda x: x % 2).sampleByKey(False, {0: 0.1, 1: 0.4}, 7).values().collect() == [
        0,
        4,
        9,
        19,
        21,
        23,
    ]


def test_caching(sc):
    calls = sc.accumulator(0)
    rdd = sc.range(6).map(lambda x: calls.add(1) or x).persist(StorageLevel.DISK_ONLY)
    assert (rdd.count(), rdd.map(abs).sum(), calls.value) == (6, 15, 6)
    assert str(rdd.getStorageLevel()) == "Disk Serialized 1x Replicated"
    with pytest.raises(JobError, match="storage level"):
        rdd.cache()
    assert (rdd.unpersist().count(), rdd.is_cached, calls.value) == (6, False, 12)


def test_checkpoints(sc, tmp_path):
    (tmp_path / "in").write_text("a\nb\n")
    saved, local = sc.textFile(tmp_path / "in").map(str.upper), sc.textFile(tmp_path / "in")
    with pytest.raises(JobError, match="setCheckpointDir"):
        saved.checkpoint()
    sc.setCheckpointDir(tmp_path / "saved")
    saved.checkpoint()
    local.localCheckpoint()
    assert [saved.isCheckpointed(), local.isCheckpointed(), local.isLocallyCheckpointed()] == [False, False, True]
    (saved + local).count()
    (tmp_path / "in").unlink()
    assert saved.getCheckpointFile().startswith(sc.getCheckpointDir())
    assert (local.isCheckpointed(), (saved + local).collect()) == (True, list("ABab"))


def test_an_rdd_describes_itself(sc):
    rdd = sc.parallelize([(1, 1)], 3).reduceByKey(add, 2).setName("sums")
    lines = rdd.toDebugString().decode().splitlines()
    assert lines[0].startswith(f"(2) sums PythonRDD[{rdd.id()}] at reduceByKey at ")
    assert "(3) " in "".join(lines[1:])
    assert "ParallelCollectionRDD" in lines[-1]
    assert (rdd.context, RDD[int].__origin__) == (sc, RDD)


def test_an_rdd_draws_itself_in_a_notebook(sc, monkeypatch):
    name = '<b>"\\N&amp;.py'
    rdd = eval(compile("sc.parallelize([(1, 1)], 3).cache().groupByKey(2)", name, "eval"))
    texts = "|".join(ElementTree.fromstring(rdd._repr_html_()).itertext())
    assert all(part in texts for part in (f"groupByKey at {name}:1", "3 partitions, cached", "shuffle"))
    monkeypatch.setenv("PATH", "")
    assert "&lt;b&gt;" in rdd._repr_html_()
    assert "Graphviz" in rdd._repr_html_()


def test_rows_and_groups_travel(sc):
    rows = [Row(name="a", inner=Row(n=1)), Row("x", "y")(1, 2), Row(1, 2)]
    back = sc.parallelize(rows).repartition(1).collect()
    assert bag(map(repr, back)) == bag(["Row(name='a', inner=Row(n=1))", "Row(x=1, y=2)", "<Row(1, 2)>"])
    assert (rows[0].asDict(True), rows[1]["y"], rows[1].x) == ({"name": "a", "inner": {"n": 1}}, 2, 1)
    _, group = sc.range(3).groupBy(lambda x: 0).first()
    assert (len(group), list(group), pickle.loads(pickle.dumps(group)).data) == (3, [0, 1, 2], [0, 1, 2])


@pytest.mark.parametrize("padding", [0, 50])
def test_a_join_gives_every_row_the_first_spelling_of_its_key(sc, padding):
    left = sc.parallelize([(1.0, "a"), (1, "b"), (2, "c"), (2.0, "d")] + [(True, "e")] * padding, 1)
    right = sc.parallelize([(True, "x"), (1, "y"), (3.0, "z"), (3, "z")] + [(1, "w")] * (50 - padding), 1)
    assert {repr(key) for key in left.fullOuterJoin(right, 1).keys().collect()} == {"1.0", "2", "3.0"}
    assert {repr(key) for key in left.join(right, 1).keys().collect()} == {"1.0"}
