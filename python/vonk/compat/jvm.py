"""The two things that scripts commonly do through `sc._jsc` and `sc._jvm`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vonk import log
from vonk.application import call
from vonk.errors import refuse

if TYPE_CHECKING:
    from vonk.context import SparkContext


class JavaObject:
    """Has the given members, and refuses any other by its full name."""

    def __init__(self, path: str, **members: Any) -> None:
        vars(self).update(members, _path=path)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        refuse(f"{self._path}.{name}", "the JVM")


def java_context(sc: SparkContext) -> JavaObject:
    """`sc._jsc`."""

    def put(key: str, value: object) -> None:
        if key.startswith("fs.s3a."):
            call(sc._application.engine.set_s3_setting, f"spark.hadoop.{key}", str(value))
        sc._conf.set(f"spark.hadoop.{key}", value)

    def get(key: str, default: str | None = None) -> str | None:
        return sc._conf.get(f"spark.hadoop.{key}", default)

    settings = JavaObject("sc._jsc.hadoopConfiguration()", get=get, set=put)
    return JavaObject("sc._jsc", hadoopConfiguration=lambda: settings)


def _logger(sc: SparkContext, name: str) -> JavaObject:
    def writer(level: str) -> Any:
        return lambda message, error=None: log.write(level, f"{name}: {message}")

    methods = {level.lower(): writer(level) for level in log.LEVELS[1:-1]}
    return JavaObject("A log4j logger's", setLevel=sc.setLogLevel, getName=lambda: name, **methods)


def java_view(sc: SparkContext) -> JavaObject:
    """`sc._jvm`."""
    path = "sc._jvm.org.apache.log4j"
    finders = {"getLogger": lambda name: _logger(sc, str(name)), "getRootLogger": lambda: _logger(sc, "root")}
    view = JavaObject(
        path,
        Level=JavaObject(f"{path}.Level", toLevel=str.upper, **{level: level for level in log.LEVELS}),
        Logger=JavaObject(f"{path}.Logger", **finders),
        LogManager=JavaObject(f"{path}.LogManager", **finders),
    )
    while path != "sc._jvm":
        path, _, name = path.rpartition(".")
        view = JavaObject(path, **{name: view})
    return view
