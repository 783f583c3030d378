"""Logistic regression by gradient descent, as logistic.c does it.

vonk submit bench/programs/logistic.py SAMPLES OUTPUT_DIR
"""

import math
import sys
from functools import partial
from operator import add
from typing import Any

import numpy as np
from pyspark import SparkContext

WIDTH, ROUNDS = 17, 20


def parse(line: str) -> tuple[float, Any]:
    label, *features = map(float, line.split(","))
    return label, np.array([1.0, *features])


def gradient(weights: Any, sample: tuple[float, Any]) -> Any:
    label, x = sample
    return (1 / (1 + math.exp(-weights.dot(x))) - label) * x


source, output = sys.argv[1:]

with SparkContext(appName="logistic") as sc:
    samples = sc.textFile(source).map(parse).cache()
    count = samples.count()
    weights = np.zeros(WIDTH)
    for _ in range(ROUNDS):
        weights = weights - samples.map(partial(gradient, weights)).reduce(add) / count
    sc.parallelize([",".join(map(repr, weights.tolist()))], 1).saveAsTextFile(output)
