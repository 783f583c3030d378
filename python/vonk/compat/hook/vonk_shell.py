"""The start-up file of `vonk shell`."""

from vonk.compat.shell import sc, spark
from vonk.version import VONK_VERSION

print(f"vonk {VONK_VERSION} on {sc.master}, answering as PySpark {spark.version}. The SparkContext is `sc`.")
