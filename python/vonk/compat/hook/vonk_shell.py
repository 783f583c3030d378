"""The start-up file of `vonk shell`."""

from vonk import SparkContext, __version__
from vonk.compat.session import SparkSession

sc = SparkContext.getOrCreate()
spark = SparkSession(sc)
print(f"vonk {__version__} on {sc.master}, answering as PySpark {sc.version}. The SparkContext is `sc`.")
