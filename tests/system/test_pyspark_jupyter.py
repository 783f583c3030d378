import real_spark
from pyspark_engines import PROGRAMS, printed_by
from workloads import VONK

CLASS = """
from dataclasses import dataclass
@dataclass(frozen=True)
class Bucket:
    number: int
    def label(self): return "{}" + str(self.number)
"""
JOB = """
counts = sc.range(10).map(lambda n: (Bucket(n % 2), n)).reduceByKey(lambda a, b: a + b)
sorted((bucket.label(), label, n) for bucket, label, n in counts.map(lambda p: (p[0], p[0].label(), p[1])).collect())
"""


def test_a_kernel_ships_its_cells_though_real_pyspark_is_installed(tmp_path):
    start = "from pyspark import SparkContext; sc = SparkContext('local[2]'); type(sc).__module__"
    cells = start, CLASS.format("old"), JOB, "sc.range(1).map(lambda n: 1 / n).sum()", CLASS.format("new"), JOB
    home = f"HOME={tmp_path}"
    shown = printed_by("env", home, VONK, "run", real_spark.PYTHON, PROGRAMS / "notebook.py", *cells).splitlines()
    assert shown[:2] == ["'vonk.context'", "[('old0', 'old0', 20), ('old1', 'old1', 25)]"]
    assert shown[2].startswith("JobError") and "ZeroDivisionError: division by zero" in shown
    assert shown[-1] == "[('new0', 'new0', 20), ('new1', 'new1', 25)]"
