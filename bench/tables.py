"""Prints Markdown tables."""

import statistics
from collections.abc import Sequence

from process import MIB


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row("---", *["---:"] * (len(columns) - 1))


def mib(size_bytes: int) -> str:
    return f"{size_bytes / MIB:.0f} MiB"


def mean_row(ratios: Sequence[float], before: int, after: int = 0) -> None:
    """With so many empty cells before and after the mean."""
    if ratios:
        row("geometric mean", *[""] * before, f"**{statistics.geometric_mean(ratios):.2f}x**", *[""] * after)
