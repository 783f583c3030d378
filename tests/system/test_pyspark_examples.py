"""The RDD examples that ship with Spark, run unchanged from the installed copy, against plain references."""

import random
import re
from collections import Counter

import numpy as np
import pytest
import real_spark
from pyspark_engines import on_vonk

DATA = real_spark.HOME / "data/mllib"


def path_of(name):
    return real_spark.HOME / f"examples/src/main/python/{name}.py"


@pytest.fixture(params=["local[2]", "local-cluster[2,1,1024]"])
def example(request):
    return lambda name, *words, flags=(): on_vonk("--master", request.param, *flags, path_of(name), *words)


def numbers_in(text):
    return np.array(re.findall(r"-?\d+\.\d*(?:e[-+]\d+)?", text), float)


def test_als(example):
    movies, users, features, rounds = 20, 30, 4, 3
    draw = np.random.RandomState(42).rand  # the example's seed, and its order of draws
    ratings = draw(movies, features) @ draw(users, features).T
    _, by_user = draw(movies, features), draw(users, features)

    def fit(known, wanted):
        return np.linalg.solve(known.T @ known + 0.01 * len(known) * np.eye(features), known.T @ wanted.T).T

    errors = []
    for _ in range(rounds):
        by_movie = fit(by_user, ratings)
        by_user = fit(by_movie, ratings.T)
        errors.append(np.sqrt(np.mean((ratings - by_movie @ by_user.T) ** 2)))
    printed = example("als", movies, users, features, rounds, 3)
    assert numbers_in(" ".join(re.findall("RMSE: (.*)", printed))) == pytest.approx(errors, abs=1e-4)


def test_kmeans(example):
    points = np.loadtxt(DATA / "kmeans_data.txt")
    centres = numbers_in(example("kmeans", DATA / "kmeans_data.txt", 2, 1e-9)).reshape(2, 3)
    low = points[:, 0] < points[:, 0].mean()
    assert np.sort(centres, axis=0) == pytest.approx(np.array([points[low].mean(0), points[~low].mean(0)]))


def test_logistic_regression(example, tmp_path):
    points = np.random.default_rng(1).integers(-8, 8, (40, 10)) / 32
    labels = np.where(points[:, 0] > 0, 1, -1)
    np.savetxt(tmp_path / "points", np.column_stack([labels, points]))
    weights, final = numbers_in(example("logistic_regression", tmp_path / "points", 3)).reshape(2, 10)
    for _ in range(3):
        weights = weights + (labels / (1 + np.exp(labels * (points @ weights)))) @ points
    assert final == pytest.approx(weights, abs=1e-4)


def test_pagerank(example):
    edges = {tuple(line.split()) for line in (DATA / "pagerank_data.txt").read_text().splitlines()}
    degrees = Counter(source for source, _ in edges)
    ranks = dict.fromkeys(degrees, 1.0)
    for _ in range(10):
        ranks = {page: 0.15 + 0.85 * sum(ranks[a] / degrees[a] for a, b in edges if b == page) for page in ranks}
    printed = example("pagerank", DATA / "pagerank_data.txt", 10)
    assert {page: float(rank) for page, rank in re.findall(r"(\S+) has rank: (.*)\.", printed)} == pytest.approx(ranks)


def test_pi(example):
    assert numbers_in(example("pi", 4)) == pytest.approx([np.pi], abs=0.02)  # over seven standard deviations


def test_sort(example, tmp_path):
    numbers = np.random.default_rng(1).integers(-(10**6), 10**6, (500, 7))
    np.savetxt(tmp_path / "numbers", numbers, fmt="%d")
    assert list(map(int, example("sort", tmp_path / "numbers").split())) == sorted(numbers.flat)


def test_status_api_demo():
    printed = on_vonk("--master", "local[10]", path_of("status_api_demo"))  # its ten tasks sleep
    assert "Job 0 status:  RUNNING" in printed
    assert re.search(r"Stage \d: 10 tasks total \([1-9]\d* active", printed)
    assert printed.endswith(f"Job results are: {[(n, 1) for n in range(10)]}\n")


def test_transitive_closure(example):
    draw, reach = random.Random(42), np.zeros((100, 100), bool)  # the example's graph
    while reach.sum() < 200:
        source, target = draw.randrange(100), draw.randrange(100)
        reach[source, target] = source != target
    for via in range(100):
        reach |= np.outer(reach[:, via], reach[via])
    # Without this the example doubles its partitions in each round, on Spark too.
    flags = "--conf", "spark.default.parallelism=4"
    assert example("transitive_closure", flags=flags) == f"TC has {reach.sum()} edges\n"


def test_wordcount(example):
    text = path_of("als")
    counts = Counter(word for line in text.read_text().splitlines() for word in line.split(" "))
    assert sorted(example("wordcount", text).splitlines()) == sorted(f"{word}: {n}" for word, n in counts.items())
