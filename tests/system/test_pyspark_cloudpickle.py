import real_spark
from pyspark_engines import printed_by
from workloads import ROOT, VONK


def test_script_classes_under_a_recent_cloudpickle():
    """`make test` has Debian's old release, and pip installs one like this environment's."""
    python = f"PYSPARK_PYTHON={real_spark.PYTHON}"
    tests = ROOT / "tests/python/test_script_classes.py"
    assert "1 passed" in printed_by("env", python, VONK, "run", real_spark.PYTHON, "-m", "pytest", tests)
