"""Decides whether two programs gave the same answer."""

import hashlib
import math
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

# The order of additions differs between programs.
FLOAT_TOLERANCE = 1e-9


def lines(output: Path) -> Iterator[bytes]:
    """Of a file, or of a folder's parts in order."""
    for part in sorted(output.glob("part-*")) if output.is_dir() else [output]:
        with part.open("rb") as file:
            yield from file


def digest_in_order(output: Path) -> bytes:
    digest = hashlib.sha256()
    for line in lines(output):
        digest.update(line)
    return digest.digest()


def digest_in_any_order(output: Path) -> int:
    return sum(map(hash, lines(output)))


def close(a: bytes, b: bytes) -> bool:
    return math.isclose(float(a), float(b), rel_tol=FLOAT_TOLERANCE)


def same_ranks(a: Path, b: Path) -> bool:
    left, right = (sorted(line.split(b",") for line in lines(output)) for output in (a, b))
    return len(left) == len(right) and all(x[0] == y[0] and close(x[1], y[1]) for x, y in zip(left, right, strict=True))


def same_centres(a: Path, b: Path) -> bool:
    left, right = ((field for line in lines(output) for field in line.split(b",")) for output in (a, b))
    return all(close(x, y) for x, y in zip_longest(left, right, fillvalue=b"nan"))


def agree(workload: str, a: Path, b: Path) -> bool:
    if workload == "pagerank":
        return same_ranks(a, b)
    if workload == "kmeans":
        return same_centres(a, b)
    digest = digest_in_order if workload == "sort" else digest_in_any_order
    return digest(a) == digest(b)
