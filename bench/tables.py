"""Prints Markdown tables."""

from process import MIB


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row("---", *["---:"] * (len(columns) - 1))


def mib(size_bytes: int) -> str:
    return f"{size_bytes / MIB:.0f} MiB"
