"""Drivers that listen, and the executors that join them."""

from running import started
from workloads import BUILD, VONK, options

MISHAPS = BUILD / "tests/cluster/programs/mishaps"
EVERY_RECORD_ONCE = f"sum {sum(range(60000))} seen 60000\n"

# It needs its --py-files, its --files and a broadcast in a task.
TRAVELLER = """
import sys
from operator import add
import helper
from pyspark import SparkContext, SparkFiles

with SparkContext() as sc:
    factor = sc.broadcast([3] * 100000)
    def weigh(n):
        with open(SparkFiles.get("offset.txt")) as file:
            return n % 3, helper.twice(n) * factor.value[n] + int(file.read())
    print(sorted(sc.parallelize(range(300), 4).map(weigh).reduceByKey(add).collect()))
"""
TRAVELLERS_ANSWER = f"{[(key, sum(6 * n + 7 for n in range(key, 300, 3))) for key in range(3)]}\n"


def traveller(folder):
    """The words after `vonk submit` that run that script."""
    (folder / "library").mkdir()
    (folder / "library/helper.py").write_text("def twice(n):\n    return 2 * n\n")
    (folder / "offset.txt").write_text("7")
    (folder / "script.py").write_text(TRAVELLER)
    return ["--py-files", folder / "library/helper.py", "--files", folder / "offset.txt", folder / "script.py"]


def listening(folder, host="127.0.0.1", conf=None):
    """The words before a program that make it wait for executors."""
    settings = {"spark.driver.host": host, "vonk.keyFile": folder / "key", **(conf or {})}
    return [VONK, "submit", *options("listen", settings)]


def invitation(driver):
    """The options for `vonk executor` that it prints."""
    line = driver.stderr.readline()
    assert "waiting for executors: vonk executor --driver" in line
    return line.partition("vonk executor")[2].split()


def executor(how, *more, inside=(), **popen):
    return started([*inside, VONK, "executor", "--cores", "1", "--memory", "1g", *how, *more], **popen)


def finish(process):
    """Its status, output and errors. Unlike communicate(), it keeps what readline() has buffered."""
    return process.wait(timeout=90), process.stdout.read(), process.stderr.read()
