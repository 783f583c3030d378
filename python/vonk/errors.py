"""The exceptions, under the names that scripts import from `pyspark.errors` and `py4j.protocol`."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from typing import NoReturn


class PySparkException(Exception):
    """The base of every error that this package raises by itself."""

    def getMessage(self) -> str:
        """The text of the error."""
        return str(self)


class PySparkAssertionError(PySparkException, AssertionError):
    """An AssertionError from this package."""


class PySparkAttributeError(PySparkException, AttributeError):
    """An AttributeError from this package."""


class PySparkImportError(PySparkException, ImportError):
    """An ImportError from this package."""


class PySparkIndexError(PySparkException, IndexError):
    """An IndexError from this package."""


class PySparkKeyError(PySparkException, KeyError):
    """A KeyError from this package."""


class PySparkNotImplementedError(PySparkException, NotImplementedError):
    """What was asked for needs the JVM, Hadoop or Spark SQL."""


class PySparkPicklingError(PySparkException, pickle.PicklingError):
    """A function or value cannot be sent to the tasks."""


class PySparkRuntimeError(PySparkException, RuntimeError):
    """A call was made at the wrong time or in the wrong process."""


class PySparkTypeError(PySparkException, TypeError):
    """An argument has the wrong type."""


class PySparkValueError(PySparkException, ValueError):
    """An argument has the wrong value."""


class Py4JError(Exception):
    """The base of JobError, for scripts that catch it."""


class JobError(Py4JError):
    """A job failed or was cancelled, or the engine refused a request. Scripts know it as `Py4JJavaError`."""

    @property
    def java_exception(self) -> JobError:
        """The error itself, since scripts look here for the message."""
        return self

    def getMessage(self) -> str:
        """The text of the error."""
        return str(self)

    toString = getMessage
    errmsg = property(getMessage)


def refuse(what: str, needs: str, cure: str = "it runs RDD programs only") -> NoReturn:
    """Raises the error for something that is out of vonk's scope."""
    raise PySparkNotImplementedError(f"{what} needs {needs}, which vonk does not have: {cure}")


def refusing(*names: str) -> Callable[[object, str], NoReturn]:
    """A `__getattr__` that refuses these members. As properties they would trip any tool that lists all members."""

    def missing(self: object, name: str) -> NoReturn:
        if name in names:
            refuse(f"{type(self).__name__}.{name}", "the JVM")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self)

    return missing
