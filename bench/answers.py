"""Decides whether two programs gave the same answer."""

import math
import subprocess
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inputs import BUILD

# The order of additions differs between programs. A sum of ranks stands for many, so it is held to more digits.
FLOAT_TOLERANCE, SUM_TOLERANCE = 1e-9, 1e-11


@dataclass(frozen=True)
class Answer:
    digest: bytes  # of all that must be exactly the same
    numbers: Sequence[float]
    tolerance: float

    def matches(self, other: "Answer") -> bool:
        if (self.digest, len(self.numbers)) != (other.digest, len(other.numbers)):
            return False
        return all(math.isclose(a, b, rel_tol=self.tolerance) for a, b in zip(self.numbers, other.numbers, strict=True))


def answer(workload: str, output: Path) -> Answer:
    """Of a file, or of a folder's parts in order."""
    parts = sorted(output.glob("part-*")) if output.is_dir() else [output]
    if workload in ("kmeans", "logistic"):
        fields = b"".join(part.read_bytes() for part in parts).replace(b",", b" ").split()
        return Answer(b"", list(map(float, fields)), FLOAT_TOLERANCE)
    mode = {"sort": "in-order", "pagerank": "ranks"}.get(workload, "any-order")
    digest, *sums = subprocess.check_output([BUILD / "bench/digest", mode, *parts]).split()
    return Answer(digest, array("d", map(float, sums)), SUM_TOLERANCE)


def agree(workload: str, a: Path, b: Path) -> bool:
    return answer(workload, a).matches(answer(workload, b))
