"""The examples in PySpark's own docstrings, read from the installed copy and run on vonk."""

import json

import pytest
import real_spark
from pyspark_engines import PROGRAMS, on_vonk

# The examples that must fail, by docstring and by a part of their text. Any other must pass.
EXCLUDED = {
    "SparkContext.getSystemProperty": {"getSystemProperty": "needs the JVM"},
    "SparkContext.uiWebUrl": {"uiWebUrl": "there is no live UI, so it is None"},
    "SparkConf": {"_jconf": "needs the JVM", "print(conf.toDebugString())": "shows what _jconf set"},
}
# The master that Spark tests each file with, and how many of its docstrings have examples.
FILES = {
    "core/rdd.py": ("local[4]", 102),
    "core/context.py": ("local[4]", 34),
    "core/broadcast.py": ("local[4]", 6),
    "core/files.py": ("local[2]", 2),
    "accumulators.py": ("local", 2),
    "conf.py": ("", 1),
}


@pytest.mark.parametrize("file", FILES)
def test_examples_pass(file, tmp_path):
    master, docstrings = FILES[file]
    printed = on_vonk(PROGRAMS / "docstrings.py", real_spark.HOME / file, master, cwd=tmp_path)
    failures = json.loads(printed.splitlines()[-1])
    assert len(failures) == docstrings
    for name, failed in failures.items():
        excluded = EXCLUDED.get(name, {})
        assert [failure for failure in failed if not any(text in failure[0] for text in excluded)] == [], name
        assert all(any(text in source for source, _ in failed) for text in excluded), f"{name} passes now"
