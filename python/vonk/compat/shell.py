"""`pyspark.shell`: importing it starts a context."""

from vonk.compat.session import SparkSession

spark = SparkSession.builder.getOrCreate()
sc = spark.sparkContext
