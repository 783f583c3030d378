"""Finds documents that are nearly the same, as near_duplicates.c does.

vonk submit bench/programs/near_duplicates.py DOCUMENTS OUTPUT_DIR
"""

import sys
import zlib
from itertools import combinations

import numpy as np
from pyspark import SparkContext

SHINGLE_WORDS, BANDS = 5, 16
FACTORS = np.random.default_rng(1).integers(2**32, size=(2 * BANDS, 1), dtype=np.uint32) | 1


def parse(line: str) -> tuple[int, str]:
    number, text = line.split("\t", 1)
    return int(number), text


def shingles_of(text: str) -> set[str]:
    words = text.split()
    return {" ".join(words[i : i + SHINGLE_WORDS]) for i in range(len(words) - SHINGLE_WORDS + 1)}


def bands_of(document: tuple[int, str]) -> list[tuple[tuple[int, int, int], int]]:
    number, text = document
    hashes = np.array([zlib.crc32(shingle.encode()) for shingle in shingles_of(text)], dtype=np.uint32)
    if not hashes.size:
        return []
    least = (FACTORS * hashes).min(axis=1).tolist()
    return [((band, least[2 * band], least[2 * band + 1]), number) for band in range(BANDS)]


def is_similar(pair: tuple[int, tuple[tuple[int, str], str]]) -> bool:
    _, ((_, first), second) = pair
    a, b = shingles_of(first), shingles_of(second)
    return 5 * len(a & b) >= 4 * len(a | b)


source, output = sys.argv[1:]

with SparkContext(appName="near_duplicates") as sc:
    documents = sc.textFile(source).map(parse)
    buckets = documents.flatMap(bands_of).groupByKey().values()
    candidates = buckets.flatMap(lambda numbers: combinations(sorted(numbers), 2)).distinct()
    halves = candidates.join(documents).map(lambda row: (row[1][0], (row[0], row[1][1])))
    similar = halves.join(documents).filter(is_similar)
    similar.map(lambda row: f"{row[1][0][0]},{row[0]}").saveAsTextFile(output)
