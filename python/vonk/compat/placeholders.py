"""Stand-ins for the parts of PySpark that are out of scope. Importing and subclassing them works; using them raises."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import Any, NoReturn

from vonk.errors import refuse


def refuse_use(name: str) -> NoReturn:
    refuse(name, "Spark SQL and the JVM" if name.startswith(("pyspark.sql", "pyspark.pandas")) else "the JVM")


class _Placeholder(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        ours = next(base for base in cls.__mro__ if vars(base).get("_stands_in"))
        refuse_use(f"{ours.__module__}.{ours.__qualname__}")

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        inner = placeholder(cls.__module__, f"{cls.__qualname__}.{name}")
        setattr(cls, name, inner)
        return inner

    def __getitem__(cls, item: Any) -> Any:
        return cls  # for annotations

    def __iter__(cls) -> NoReturn:
        cls()
        raise AssertionError


def placeholder(module: str, name: str) -> Any:
    """A class that raises when it, a subclass or any attribute of it is called."""
    return _Placeholder(name.rpartition(".")[2], (), {"__module__": module, "__qualname__": name, "_stands_in": True})


def _star_names(module: str) -> list[str]:
    """What `from module import *` must define, so that a later use gets our error and not a NameError."""
    with open(os.path.join(os.path.dirname(__file__), "star_names.txt"), encoding="ascii") as file:
        sections = [section.split() for section in file.read().split("\n\n")]
    return next((names[1:] for names in sections if names[0] == f"{module}:"), [])


def fill(module: ModuleType, real: ModuleType | None) -> None:
    """Gives an empty module the names that `real` has in its `__all__`, and a placeholder for any other."""
    home = module.__name__

    def find(name: str) -> Any:
        if name == "__all__":
            return _star_names(home)
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(real, name) if real and name in real.__all__ else placeholder(home, name)
        if home == "pyspark.sql" and name in ("types", "session", "context", "utils", "functions", "window"):
            __import__(f"{home}.{name}")
            value = sys.modules[f"{home}.{name}"]
        setattr(module, name, value)
        return value

    vars(module)["__getattr__"] = find
