"""Threads that inherit local properties, and VersionUtils."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

from vonk.context import SparkContext
from vonk.errors import PySparkValueError


def _inheriting(f: Callable[..., Any]) -> Callable[..., Any]:
    sc = SparkContext._active_spark_context
    if sc is None:
        return f
    properties = sc._application.properties
    inherited = dict(properties.values)

    @functools.wraps(f)
    def run(*args: Any, **kwargs: Any) -> Any:
        own, properties.values = properties.values, dict(inherited)
        try:
            return f(*args, **kwargs)
        finally:
            properties.values = own

    return run


def inheritable_thread_target(f: Any = None) -> Callable[..., Any]:
    """Wraps a function so that, on whichever thread, it runs with this thread's present group, tags and properties.

    Given a SparkSession instead, it returns a decorator that does so.
    """
    return _inheriting(f) if callable(f) else _inheriting


class InheritableThread(threading.Thread):
    """A thread that begins with the job group, tags and local properties of the thread that starts it."""

    def __init__(self, target: Callable[..., Any], *args: Any, session: object = None, **kwargs: Any) -> None:
        super().__init__(None, target, *args, **kwargs)

    def start(self) -> None:
        self.run = _inheriting(self.run)  # type: ignore[method-assign]
        super().start()


class VersionUtils:
    """Reads Spark's version numbers."""

    @staticmethod
    def majorMinorVersion(sparkVersion: str) -> tuple[int, int]:
        """(4, 1) for "4.1.2"."""
        numbers = sparkVersion.split(".")[:2]
        if len(numbers) < 2 or not all(number.isdecimal() for number in numbers):
            raise PySparkValueError(f"{sparkVersion!r} does not start with a major and a minor version number")
        return int(numbers[0]), int(numbers[1])
