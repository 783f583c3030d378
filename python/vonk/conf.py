"""SparkConf."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, overload

from vonk.errors import PySparkRuntimeError, refusing


def submitted_settings() -> dict[str, str]:
    """The settings that the flags of `vonk submit`, `run` or `shell` left in the environment."""
    assignments: list[str] = []
    while assignment := os.environ.get(f"VONK_CONF_{len(assignments)}"):
        assignments.append(assignment)
    return dict(assignment.partition("=")[::2] for assignment in assignments)


class SparkConf:
    """Settings for a SparkContext, as text. Setters return the object, so they chain.

    With `loadDefaults` it starts from the flags given to `vonk submit`. A context takes a copy when it starts.
    """

    def __init__(self, loadDefaults: bool = True) -> None:
        self._settings = submitted_settings() if loadDefaults else {}

    def set(self, key: str, value: object) -> SparkConf:
        """Stores `str(value)` under the key."""
        self._settings[key] = str(value)
        return self

    def setIfMissing(self, key: str, value: object) -> SparkConf:
        """Like `set`, but an existing value stays."""
        return self if self.contains(key) else self.set(key, value)

    def setAll(self, pairs: Iterable[tuple[str, object]]) -> SparkConf:
        """Calls `set` for each (key, value)."""
        for key, value in pairs:
            self.set(key, value)
        return self

    def setMaster(self, value: str) -> SparkConf:
        """Chooses where tasks run, such as `local[4]`."""
        return self.set("spark.master", value)

    def setAppName(self, value: str) -> SparkConf:
        """Names the application in logs."""
        return self.set("spark.app.name", value)

    def setSparkHome(self, value: str) -> SparkConf:
        """Stores `spark.home`, which vonk only hands back."""
        return self.set("spark.home", value)

    def setExecutorEnv(
        self, key: str | None = None, value: str | None = None, pairs: Iterable[tuple[str, str]] | None = None
    ) -> SparkConf:
        """Gives tasks one environment variable, or with `pairs` several."""
        if (key is None) == (pairs is None):
            raise PySparkRuntimeError("setExecutorEnv takes either a key and a value, or pairs")
        variables = [(key, value)] if pairs is None else pairs
        return self.setAll((f"spark.executorEnv.{name}", text) for name, text in variables)

    @overload
    def get(self, key: str, defaultValue: None = None) -> str | None: ...
    @overload
    def get(self, key: str, defaultValue: str) -> str: ...
    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        """The value of the key, or `defaultValue` if it has none."""
        return self._settings.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        """Every (key, value)."""
        return list(self._settings.items())

    def contains(self, key: str) -> bool:
        """Whether the key has a value."""
        return key in self._settings

    if not TYPE_CHECKING:
        __getattr__ = refusing("_jconf")

    def _under(self, prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): value for key, value in self._settings.items() if key.startswith(prefix)}

    def toDebugString(self) -> str:
        """One `key=value` a line, sorted."""
        return "\n".join(f"{key}={value}" for key, value in sorted(self._settings.items()))
