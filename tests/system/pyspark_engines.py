"""Runs a script on vonk or on real PySpark, and returns what it printed."""

import subprocess
from pathlib import Path

import real_spark
from workloads import VONK

PROGRAMS = Path(__file__).with_name("pyspark_programs")


def printed_by(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


def on_vonk(*words, **options):
    return printed_by(VONK, "submit", *words, **options)


def on_spark(*words, **options):
    return printed_by(*real_spark.COMMAND, *words, **options)


def spark_command(name):
    """One of Spark's own, such as spark-submit."""
    return [*real_spark.ENVIRONMENT, real_spark.HOME / "bin" / name]
