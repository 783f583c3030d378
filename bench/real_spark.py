"""Where `make spark` puts real PySpark, and how to run it."""

from inputs import BUILD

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
# Followed by a script. This starts sooner than spark-submit, which needs a second JVM and imports from a zip.
COMMAND = ["env", *(f"{name}={value}" for name, value in VARIABLES.items()), str(PYTHON)]
