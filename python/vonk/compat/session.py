"""As much of `pyspark.sql` as RDD programs use to get a context and read lines."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NoReturn

from vonk.conf import SparkConf
from vonk.context import SparkContext
from vonk.errors import PySparkKeyError, refuse
from vonk.rdd import RDD
from vonk.row import Row, _create_row
from vonk.version import SPARK_VERSION

__all__ = ["HiveContext", "Row", "SQLContext", "SparkSession"]
_NO_DEFAULT: Any = object()


class _Partial:
    """Refuses every member that it does not define."""

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith(("__", "_repr_", "_ipython_")):
            raise AttributeError(name)
        refuse(f"{type(self).__name__}.{name}", "Spark SQL and the JVM")


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class SQLContext(_Partial):
    """Can be built, but not used."""

    def __init__(self, sparkContext: SparkContext, sparkSession: object = None) -> None:
        pass

    @classmethod
    def getOrCreate(cls, sc: SparkContext) -> SQLContext:
        """The same as the constructor."""
        return cls(sc)


class HiveContext(SQLContext):
    """Can be built, but not used."""


class DataFrame(_Partial):
    """The lines of `spark.read.text`, which can only be had as `rdd`."""

    def __init__(self, rdd: RDD[Row]) -> None:
        self.rdd = rdd

    def __getitem__(self, item: object) -> NoReturn:
        refuse("A column of a DataFrame", "Spark SQL and the JVM")


def _line_row(line: str) -> Row:
    return _create_row(("value",), (line,))


class DataFrameReader(_Partial):
    """`spark.read`."""

    def __init__(self, sc: SparkContext) -> None:
        self._context = sc

    def text(self, paths: str | Sequence[str], wholetext: bool = False, **options: object) -> DataFrame:
        """A Row for each line, with the one field `value`."""
        for option, value in {"wholetext": wholetext, **options}.items():
            if value:
                refuse(f"The option {option} of spark.read.text", "Spark SQL and the JVM")
        names = [paths] if isinstance(paths, str | os.PathLike) else paths
        return DataFrame(self._context.textFile(",".join(map(os.fspath, names))).map(_line_row))


class RuntimeConfig(_Partial):
    """`spark.conf`: the context's settings, under changes that only this object sees."""

    def __init__(self, sc: SparkContext) -> None:
        self._values = dict(sc.getConf().getAll())

    def get(self, key: str, default: str | None = _NO_DEFAULT) -> str | None:
        """The value of a setting. Without a default, a missing one is an error."""
        if default is _NO_DEFAULT and key not in self._values:
            raise PySparkKeyError(f"the setting {key} has no value")
        return self._values.get(key, default)

    def set(self, key: str, value: object) -> None:
        """Stores a value. It has no effect on the running context."""
        self._values[key] = _text(value)

    def unset(self, key: str) -> None:
        """Forgets a value."""
        self._values.pop(key, None)


class Builder(_Partial):
    """Gathers settings for `getOrCreate`. Its methods chain."""

    def __init__(self) -> None:
        self._options: dict[str, str] = {}

    def config(
        self,
        key: str | None = None,
        value: object = None,
        conf: SparkConf | None = None,
        *,
        map: Mapping[str, object] | None = None,
    ) -> Builder:
        """Takes one setting, or all of a SparkConf or a dict."""
        pairs = conf.getAll() if conf else (map or {}).items() if key is None else [(key, value)]
        self._options.update((name, _text(given)) for name, given in pairs)
        return self

    def master(self, master: str) -> Builder:
        """Chooses where tasks run."""
        return self.config("spark.master", master)

    def appName(self, name: str) -> Builder:
        """Names the application."""
        return self.config("spark.app.name", name)

    def getOrCreate(self) -> SparkSession:
        """The live session, or a new one on the live context or a new one."""
        session = SparkSession.getActiveSession()
        if session is None:
            session = SparkSession(SparkContext.getOrCreate(SparkConf().setAll(self._options.items())))
        session.conf._values.update(self._options)
        return session


class _NewBuilder:
    def __get__(self, instance: object, owner: object) -> Builder:
        return Builder()


class SparkSession(_Partial):
    """A holder for the SparkContext."""

    Builder = Builder
    builder = _NewBuilder()
    version = SPARK_VERSION
    _latest: ClassVar[SparkSession | None] = None

    def __init__(self, sparkContext: SparkContext) -> None:
        self.sparkContext = self._sc = sparkContext
        self.conf = RuntimeConfig(sparkContext)
        self.read = DataFrameReader(sparkContext)
        self._jsc, self._jvm = sparkContext._jsc, sparkContext._jvm
        SparkSession._latest = self

    @classmethod
    def getActiveSession(cls) -> SparkSession | None:
        """The latest session, unless its context has stopped."""
        session = cls._latest
        return session if session and session.sparkContext is SparkContext._active_spark_context else None

    def stop(self) -> None:
        """Stops the context."""
        self.sparkContext.stop()

    def __enter__(self) -> SparkSession:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
