"""Run on real PySpark, in this folder, to write the files that test_files.py reads."""

import os
import shutil
import tempfile
from collections.abc import Callable

from pyspark import Row, SparkContext

CODECS = "org.apache.hadoop.io.compress."


def keep(name: str, save: Callable[[str], None]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        save(f"{folder}/out")
        shutil.copy(f"{folder}/out/{max(os.listdir(f'{folder}/out'))}", name)


with SparkContext("local", "make") as sc:
    pairs = sc.parallelize([(n, f"é{n}") for n in range(5)], 1)
    keep("plain.seq", pairs.saveAsSequenceFile)
    for codec in ("Default", "Gzip", "BZip2"):
        keep(f"block-{codec}.seq", lambda path, codec=codec: pairs.saveAsSequenceFile(path, f"{CODECS}{codec}Codec"))
    by_record = {"mapreduce.output.fileoutputformat.compress": "true"}
    kind = "org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat"
    keep("record-Default.seq", lambda path: pairs.saveAsNewAPIHadoopFile(path, kind, conf=by_record))
    mixed = {"f": 0.5, "big": -(2**40), "yes": True, "none": None, "raw": bytearray(b"\xff")}
    keep("map.seq", sc.parallelize([(1.5, mixed)], 1).saveAsSequenceFile)
    keep("records.pickle", sc.parallelize([Row(a=1), {"k": [2**70]}, *range(30)], 1).saveAsPickleFile)
