"""Small programs in the styles of tutorials and course work, each against the same in plain Python."""

import csv
import heapq
import itertools
import json
import math
import re
from collections import Counter, defaultdict, namedtuple
from datetime import datetime
from operator import add, itemgetter

import numpy as np
import pytest
from vonk import AccumulatorParam, Row

TEXTS = {"a": "the cat sat on the mat", "b": "The dog, the cat!", "c": "dogs and cats"}
RATINGS = [(user, movie, (user * movie) % 5 + 1.0) for user in range(6) for movie in range(5) if (user + movie) % 3]
EDGES = [(0, 1), (1, 2), (0, 2), (2, 3), (1, 3), (5, 6)]


def test_csv_with_a_header(sc, tmp_path):
    (tmp_path / "sales.csv").write_bytes(b'shop,price\r\n"a, b",1.5\r\nc,2\r\n"a, b",3\r\n')
    lines = sc.textFile(str(tmp_path / "sales.csv"), 3)
    header = lines.first()
    rows = lines.filter(lambda line: line != header).mapPartitions(csv.reader)
    totals = rows.map(lambda row: [row[0], (float(row[1]), 1)]).reduceByKey(lambda a, b: tuple(map(add, a, b)))
    assert totals.mapValues(lambda total: total[0] / total[1]).collectAsMap() == {"a, b": 2.25, "c": 2}


def test_log_lines_with_a_count_of_bad_ones(sc):
    pattern, bad = re.compile(r"(\S+) \[(.*)\] (\d+)"), sc.accumulator(0)

    def parse(line):
        if found := pattern.match(line):
            return [Row(host=found[1], time=datetime.strptime(found[2], "%d/%b/%Y:%H"), status=int(found[3]))]
        bad.add(1)
        return []

    logs = sc.parallelize(["a [01/Aug/1995:03] 404", "?", "b [02/Aug/1995:04] 200", "c [01/Aug/1995:09] 404"])
    logs = logs.flatMap(parse).cache()
    daily = logs.map(lambda log: (log.time.date(), log.host)).groupByKey().mapValues(set).sortByKey().values()
    assert daily.collect() == [{"a", "c"}, {"b"}]
    assert (logs.map(itemgetter("status")).countByValue(), bad.value) == ({404: 2, 200: 1}, 1)


def test_tf_idf(sc, tmp_path):
    for name, text in TEXTS.items():
        (tmp_path / name).write_text(text)
    words = sc.wholeTextFiles(str(tmp_path)).flatMapValues(lambda text: re.findall(r"\w+", text.lower()))
    tf = (
        words.map(lambda x: ((x[1], x[0].split("/")[-1]), 1)).reduceByKey(add).map(lambda x: (x[0][0], (x[0][1], x[1])))
    )
    idf = words.distinct().values().map(lambda word: (word, 1)).foldByKey(0, add).mapValues(lambda n: math.log(3 / n))
    assert sorted(tf.join(idf).lookup("the")) == [(("a", 2), math.log(1.5)), (("b", 2), math.log(1.5))]


def test_movies_rated_together(sc):
    by_user = sc.parallelize(RATINGS).map(lambda r: (r[0], r[1:])).partitionBy(4)
    pairs = by_user.join(by_user).values().filter(lambda p: p[0][0] < p[1][0])
    dots = pairs.map(lambda p: ((p[0][0], p[1][0]), p[0][1] * p[1][1])).groupByKey().mapValues(sum)
    wanted = Counter()
    for a, b in itertools.combinations(RATINGS, 2):
        if a[0] == b[0]:
            wanted[a[1], b[1]] += a[2] * b[2]
    assert dots.collectAsMap() == wanted


def test_top_two_of_each_key(sc):
    Rating = namedtuple("Rating", "stars movie")
    rated = sc.parallelize(RATINGS, 3).map(lambda r: (r[0], Rating(r[2], r[1])))
    best = rated.aggregateByKey([], lambda top, r: heapq.nlargest(2, [*top, r]), lambda a, b: heapq.nlargest(2, a + b))
    assert best.lookup(1) == [sorted(((r[2], r[1]) for r in RATINGS if r[0] == 1), reverse=True)[:2]]


def test_frequent_pairs(sc):
    baskets = sc.parallelize([{"a", "b", "c"}, {"a", "b"}, {"b", "c"}, {"a", "b", "d"}], 2)
    pairs = baskets.flatMap(lambda basket: map(frozenset, itertools.combinations(basket, 2)))
    counts = pairs.map(lambda pair: (pair, 1)).reduceByKey(add).filter(lambda x: x[1] > 1)
    assert counts.sortBy(itemgetter(1), False).collect() == [(frozenset("ab"), 3), (frozenset("bc"), 2)]


def test_connected_components(sc):
    edges = sc.parallelize(EDGES).flatMap(lambda edge: (edge, edge[::-1])).cache()
    labels = edges.keys().distinct().keyBy(lambda node: node)
    while True:
        new = edges.join(labels).values().union(labels).reduceByKey(min, 2).cache()
        if new.subtract(labels).isEmpty():
            break
        labels.unpersist()
        labels = new
    assert labels.collectAsMap() == {0: 0, 1: 0, 2: 0, 3: 0, 5: 5, 6: 5}


def test_triangles(sc):
    edges = sc.parallelize(EDGES)
    wedges = edges.groupByKey().flatMap(lambda x: itertools.combinations(sorted(x[1]), 2))
    assert sorted(wedges.intersection(edges).collect()) == [(1, 2), (2, 3)]


def test_least_squares_by_outer_products(sc):
    points = sc.parallelize(np.arange(20.0).reshape(10, 2) ** [1, 2]).map(lambda x: (x, x @ [2, -1]))
    gram = points.map(lambda p: np.outer(p[0], p[0])).sum()
    assert np.linalg.solve(gram, points.map(lambda p: p[0] * p[1]).treeReduce(np.add)) == pytest.approx([2, -1])
    assert points.map(lambda p: (np.argmax(p[0]), np.float64(1))).reduceByKey(add).collectAsMap() == {1: 10}


def test_json_with_a_broadcast_table(sc, tmp_path):
    names = sc.broadcast(defaultdict(lambda: "?", {1: "one"}))
    sc.parallelize([{"id": 1}, {"id": 2}]).map(json.dumps).coalesce(1).saveAsTextFile(str(tmp_path / "out"))
    assert sc.textFile(f"{tmp_path}/out/part-*").map(json.loads).map(lambda d: names.value[d["id"]]).take(5) == [
        "one",
        "?",
    ]


def test_counters_as_values_and_as_an_accumulator(sc):
    class Tally(AccumulatorParam):
        def zero(self, value):
            return Counter()

        def addInPlace(self, a, b):
            return a + b

    tally, counters = sc.accumulator(Counter(), Tally()), sc.parallelize(TEXTS.values()).map(str.split).map(Counter)
    counters.foreach(tally.add)
    merged = counters.keyBy(lambda _: None).reduceByKey(add).values().first()
    assert tally.value == merged == Counter(" ".join(TEXTS.values()).split())


def test_a_moving_average(sc):
    indexed = sc.parallelize([3, 1, 4, 1, 5, 9], 3).zipWithIndex()
    windows = indexed.flatMap(lambda x: ((x[1] - back, x[0]) for back in range(2))).groupByKey()
    means = windows.filter(lambda x: len(x[1]) == 2).sortByKey().map(lambda x: np.mean(x[1].data))
    assert list(means.toLocalIterator()) == [2, 2.5, 2.5, 3, 7]
