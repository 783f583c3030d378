"""What `import findspark` gives. There is nothing to find, and a real Spark must never start."""

from __future__ import annotations

import os

from vonk.errors import refuse


def find() -> str:
    """The folder of the vonk package."""
    return os.path.dirname(os.path.dirname(__file__))


def init(
    spark_home: str | None = None, python_path: str | None = None, edit_rc: bool = False, edit_profile: bool = False
) -> None:
    """Does nothing: `import pyspark` already works."""


def add_packages(packages: object) -> None:
    """Out of scope."""
    refuse("findspark.add_packages", "the JVM")


def add_jars(jars: object) -> None:
    """Out of scope."""
    refuse("findspark.add_jars", "the JVM")
