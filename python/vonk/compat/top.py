"""The names in `pyspark` itself."""

from __future__ import annotations

import importlib
from typing import Any

from vonk import public
from vonk.compat.placeholders import placeholder
from vonk.public import *  # noqa: F403
from vonk.version import SPARK_VERSION

__version__ = SPARK_VERSION
Profiler = placeholder("pyspark", "Profiler")
BasicProfiler = placeholder("pyspark", "BasicProfiler")
__all__ = [*public.__all__, "Profiler", "BasicProfiler", "__version__"]


def _unchanged(f: Any) -> Any:
    return f


def since(version: object) -> Any:
    """A decorator that libraries use for their documentation."""
    return _unchanged


def __getattr__(name: str) -> Any:
    if name in ("SQLContext", "HiveContext"):
        return getattr(importlib.import_module("pyspark.sql"), name)
    if name == "keyword_only":
        return placeholder("pyspark.ml", name)
    try:
        return importlib.import_module(f"pyspark.{name}")  # `import pyspark` alone reaches `pyspark.sql` and the like
    except ModuleNotFoundError:
        raise AttributeError(f"module 'pyspark' has no attribute {name!r}") from None
