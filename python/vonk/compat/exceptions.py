"""The names in `pyspark.errors` and `py4j.protocol`. Those of Spark SQL can be caught, but nothing raises them."""

from vonk import errors
from vonk.errors import JobError, Py4JError, PySparkException

_NEVER_RAISED = """
AnalysisException ArithmeticException ArrayIndexOutOfBoundsException CapturedException DateTimeException
IllegalArgumentException NumberFormatException ParseException PickleException PythonException QueryExecutionException
SessionNotSameException SparkNoSuchElementException SparkRuntimeException SparkUpgradeException StreamingQueryException
TempTableAlreadyExistsException UnknownException UnsupportedOperationException
"""


class Py4JNetworkError(Py4JError):
    """There is no JVM to lose."""


_classes = {
    **{name: value for name, value in vars(errors).items() if name.startswith(("PySpark", "Py4J"))},
    **{name: type(name, (PySparkException,), {"__module__": __name__}) for name in _NEVER_RAISED.split()},
    "Py4JJavaError": JobError,
    "Py4JNetworkError": Py4JNetworkError,
}
globals().update(_classes)
__all__ = list(_classes)
