"""Where `make spark` puts real Spark, and how to run it."""

import subprocess
import sys
from pathlib import Path

from inputs import BUILD, warm

PREFIX = BUILD / "conda/spark"
PYTHON = PREFIX / "bin/python"
HOME = PREFIX / "lib/python3.11/site-packages/pyspark"
VARIABLES = {
    "JAVA_HOME": PREFIX / "lib/jvm",
    "SPARK_HOME": HOME,
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYTHONPATH": "",
    "PYTHONHASHSEED": "0",  # as spark-submit sets it
    "PYSPARK_PYTHON": PYTHON,
    "PYSPARK_DRIVER_PYTHON": PYTHON,
    "PYSPARK_SUBMIT_ARGS": "--conf spark.ui.enabled=false --conf spark.ui.showConsoleProgress=false pyspark-shell",
}
ENVIRONMENT = ["env", *(f"{name}={value}" for name, value in VARIABLES.items())]
# Followed by a script. This starts sooner than spark-submit, which needs a second JVM and imports from a zip.
COMMAND = [*ENVIRONMENT, str(PYTHON)]


def prepare() -> None:
    if not PYTHON.exists():
        sys.exit("Real Spark is not installed: run `make spark`, or pass --vonk-only.")
    warm(HOME / "jars")


def java_command(source: Path) -> list[str]:
    """Compiles a Java program, and returns the words that run it."""
    tools, classes = PREFIX / "lib/jvm/bin", BUILD / "bench/java"
    jar = classes.with_suffix(".jar")
    subprocess.run([tools / "javac", "-proc:none", "-cp", HOME / "jars/*", "-d", classes, source], check=True)
    subprocess.run([tools / "jar", "cf", jar, "-C", classes, "."], check=True)
    options = ["--master", "local[*]", "--driver-memory", "8g", "--conf", "spark.ui.enabled=false"]
    return [*ENVIRONMENT, str(HOME / "bin/spark-submit"), *options, "--class", source.stem, str(jar)]
