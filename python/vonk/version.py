"""The two version numbers."""

VONK_VERSION = "0.1.0"
# The PySpark whose answers vonk gives. As `pyspark.version`, this module must call it `__version__`.
__version__ = SPARK_VERSION = "4.1.2"
