"""The six workloads in Polars, on its streaming engine. Usage: peer_polars.py WORKLOAD INPUT... OUTPUT"""

import sys
from collections.abc import Iterable

import polars as pl

ROUNDS, CENTRES, DIMENSIONS = 10, 16, 8
CACHED_ROWS = 8192


def csv(path: str, kind: type[pl.DataType], columns: Iterable[str]) -> pl.LazyFrame:
    return pl.scan_csv(path, has_header=False, schema=dict.fromkeys(columns, kind))


def text(path: str) -> pl.LazyFrame:
    return pl.scan_csv(path, has_header=False, schema={"line": pl.String}, separator="\x01", quote_char=None)


def write(frame: pl.LazyFrame, output: str, separator: str = ",") -> None:
    frame.sink_csv(output, separator=separator, include_header=False, quote_style="never")


def wordcount(inputs: list[str], output: str) -> None:
    words = text(inputs[0]).select(word=pl.col("line").str.split(" ")).explode("word", empty_as_null=False)
    write(words.filter(pl.col("word") != "").group_by("word").len(), output, "\t")


def sort(inputs: list[str], output: str) -> None:
    write(text(inputs[0]).sort("line"), output)


def aggregate(inputs: list[str], output: str) -> None:
    write(csv(inputs[0], pl.Int64, ["k", "v"]).group_by("k").sum(), output)


def join(inputs: list[str], output: str) -> None:
    write(csv(inputs[0], pl.Int64, ["k", "a"]).join(csv(inputs[1], pl.Int64, ["k", "b"]), on="k"), output)


def pagerank(inputs: list[str], output: str) -> None:
    edges = csv(inputs[0], pl.Int64, ["node", "target"]).collect().lazy()
    degrees = edges.group_by("node").len("degree").collect().lazy()
    ranks = degrees.select("node", rank=pl.lit(1.0))
    for _ in range(ROUNDS):
        shares = ranks.join(degrees, on="node").select("node", share=pl.col("rank") / pl.col("degree"))
        sums = edges.join(shares, on="node").group_by("target").agg(rank=0.15 + 0.85 * pl.col("share").sum())
        ranks = sums.rename({"target": "node"}).collect(engine="streaming").lazy()
    write(ranks, output)


def kmeans(inputs: list[str], output: str) -> None:
    """Polars reads and NumPy computes, by a matrix product over as many rows as fit the cache."""
    import numpy as np  # here, so that the other workloads do not pay for it

    points = csv(inputs[0], pl.Float64, (f"x{d}" for d in range(DIMENSIONS))).collect().to_numpy(order="c")
    axes = points.T.copy()
    centres = points[:CENTRES].copy()
    for _ in range(ROUNDS):
        weights, offsets = -2 * centres.T, (centres**2).sum(axis=1)
        pieces = (points[start : start + CACHED_ROWS] for start in range(0, len(points), CACHED_ROWS))
        nearest = np.concatenate([(piece @ weights + offsets).argmin(axis=1) for piece in pieces])
        sizes = np.bincount(nearest, minlength=CENTRES)[:, None]
        sums = np.stack([np.bincount(nearest, axis, CENTRES) for axis in axes], axis=1)
        centres = np.where(sizes > 0, sums / np.maximum(sizes, 1), centres)
    np.savetxt(output, centres, fmt="%.17g", delimiter=",")


if __name__ == "__main__":
    workloads = {run.__name__: run for run in (wordcount, sort, aggregate, join, pagerank, kmeans)}
    workloads[sys.argv[1]](sys.argv[2:-1], sys.argv[-1])
