import os
import subprocess
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from vonk import SparkConf, SparkContext

VONK = str(Path(__file__).parents[2] / "build" / "vonk")


@pytest.fixture
def start() -> Iterator[Callable[..., SparkContext]]:
    """Starts a context with these settings, and stops it after the test."""

    def start_context(settings: dict[str, str] | None = None, master: str = "local[2]") -> SparkContext:
        return SparkContext(master, "tests", conf=SparkConf().setAll((settings or {}).items()))

    yield start_context
    if SparkContext._active_spark_context:
        SparkContext._active_spark_context.stop()


@pytest.fixture
def sc(start: Callable[..., SparkContext]) -> SparkContext:
    return start()


@pytest.fixture
def vonk(tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs the command in the test's folder."""

    def run(*words: str, env: dict[str, str] | None = None, **options: Any) -> subprocess.CompletedProcess[str]:
        variables = {**os.environ, **(env or {})}
        return subprocess.run(
            [VONK, *words], cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=120, **options
        )

    return run


@pytest.fixture
def submit(vonk: Callable[..., Any], tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs source text as script.py. Unless `fails`, it must succeed."""

    def run(source: str, *flags: str, args: tuple[str, ...] = (), fails: bool = False, **options: Any) -> Any:
        (tmp_path / "script.py").write_text(textwrap.dedent(source))
        done = vonk("submit", *flags, "script.py", *args, **options)
        assert bool(done.returncode) == fails, done.stderr
        return done

    return run
