"""Sequence and pickle files: exchange.py FOLDER_TO_WRITE [FOLDER_TO_READ]. What is read must be the same."""

import datetime
import sys
from collections import namedtuple
from decimal import Decimal

from pyspark import Row, SparkContext

Pair = namedtuple("Pair", "left right")
CODEC = "org.apache.hadoop.io.compress.{}Codec"
TEXT = [(n, f"é😀{n}" * (n % 50)) for n in range(3000)]  # long enough for several sync marks and splits
SEQUENCES = {
    "text": (TEXT, None),
    **{codec: (TEXT, CODEC.format(codec)) for codec in ("Default", "Gzip", "BZip2")},
    "doubles": ([("", 0.1), ("a", -1e300), ("b", float("inf"))], None),
    "longs": ([(2**40, True), (-(2**63), False)], None),
    "bytes": ([(1.5, bytearray(b"\0\xff")), (2.5, bytearray(b"a" * 70000))], None),
    "nulls": ([(1, None), (2, None)], None),
    "maps": ([(1, {"a": 1.5, "b": "c"}), (2, {})], None),
}
PICKLES = {
    "plain": [None, True, 2**80, 0.1, "é", b"\xff", (1, [2, {3: {4}}]), Decimal("1.10"), datetime.date.min, *TEXT],
    "classes": [Row(a=1, b=Row(c=None)), Pair(1, "a")],
    "empty": [],
}

with SparkContext("local[2]", "exchange") as sc:
    for name, (pairs, codec) in SEQUENCES.items():
        sc.parallelize(pairs, 2).saveAsSequenceFile(f"{sys.argv[1]}/{name}", codec)
    for name, records in PICKLES.items():
        sc.parallelize(records, 2).saveAsPickleFile(f"{sys.argv[1]}/{name}")
    for folder in sys.argv[2:]:
        for name, (pairs, _) in SEQUENCES.items():
            got = sc.sequenceFile(f"{folder}/{name}", minSplits=4).collect()
            assert sorted(got, key=lambda pair: pair[0]) == sorted(pairs, key=lambda pair: pair[0]), name
        for name, records in PICKLES.items():
            assert sorted(map(repr, sc.pickleFile(f"{folder}/{name}", 4).collect())) == sorted(map(repr, records)), name
        print("read", len(SEQUENCES) + len(PICKLES))
