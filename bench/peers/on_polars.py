"""The six workloads and the nine programs in Polars. Usage: on_polars.py WORKLOAD INPUT... OUTPUT"""

import random
import sys
from collections.abc import Iterable

import polars as pl

ROUNDS, CENTRES, DIMENSIONS = 10, 16, 8
FEATURES, DESCENTS = 16, 20
SHINGLE_WORDS, BANDS = 5, 16
CACHED_ROWS = 8192


def csv(path: str, kind: type[pl.DataType], columns: Iterable[str]) -> pl.LazyFrame:
    return pl.scan_csv(path, has_header=False, schema=dict.fromkeys(columns, kind))


def tabbed(path: str, **columns: type[pl.DataType]) -> pl.LazyFrame:
    return pl.scan_csv(path, has_header=False, schema=columns, separator="\t", quote_char=None)


def kept(frame: pl.LazyFrame) -> pl.LazyFrame:
    return frame.collect(engine="streaming").lazy()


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
        ranks = kept(sums.rename({"target": "node"}))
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


def visits(inputs: list[str], output: str) -> None:
    fields = ["address", "identity", "login", "clock", "zone", "request", "status", "size", "referrer", "agent"]
    log = pl.scan_csv(inputs[0], has_header=False, schema=dict.fromkeys(fields, pl.String), separator=" ")
    zone = pl.col("zone").str.head(5).cast(pl.Int64)
    offset = zone.sign() * (zone.abs() // 100 * 3600 + zone.abs() % 100 * 60)
    requests = log.select(
        user=pl.when(pl.col("login") == "-").then("address").otherwise("login"),
        time=pl.col("clock").str.slice(1).str.to_datetime("%d/%b/%Y:%H:%M:%S").dt.epoch("s") - offset,
    )
    gaps = requests.sort("time").with_columns(gap=pl.col("time").diff().over("user"))
    gap = pl.col("gap")
    totals = {"visits": 1 + (gap > 1800).sum(), "requests": pl.len(), "seconds": (gap * (gap <= 1800)).sum()}
    write(gaps.group_by("user").agg(**totals), output, "\t")


def inverted_index(inputs: list[str], output: str) -> None:
    words = pl.col("text").str.to_lowercase().str.replace_all("[^a-z0-9 ]+", " ").str.split(" ")
    documents = tabbed(inputs[0], id=pl.Int64, text=pl.String).select("id", word=words)
    postings = documents.explode("word", empty_as_null=False).filter(pl.col("word") != "")
    ids = pl.col("id").list.unique().list.sort().cast(pl.List(pl.String)).list.join(",")
    write(postings.group_by("word").agg("id").with_columns(ids), output, "\t")


def top_k(inputs: list[str], output: str) -> None:
    scores = pl.scan_csv(inputs[0], has_header=False, schema={"user": pl.Int64, "item": pl.Int64, "score": pl.Float64})
    best = scores.group_by("user").agg(pl.all().top_k_by(["score", "item"], 5, reverse=[False, True]))
    write(best.explode("item", "score", empty_as_null=False), output)


def components(inputs: list[str], output: str) -> None:
    pairs = kept(csv(inputs[0], pl.Int64, ["node", "neighbour"]))
    edges = pl.concat([pairs, pairs.select(node="neighbour", neighbour="node")])
    nodes = edges.select("node").unique().with_columns(label="node")
    offers = edges.group_by("node").agg(offer=pl.col("neighbour").min())
    while True:
        choices = nodes.join(offers, on="node", how="left")
        lesser, falls = pl.min_horizontal("label", "offer"), pl.col("offer") < pl.col("label")
        nodes = kept(choices.select("node", label=lesser, fresh=falls))
        fresh = nodes.filter("fresh").collect()
        if fresh.is_empty():
            return write(nodes.drop("fresh"), output)
        offers = edges.join(fresh.lazy(), on="node").group_by(node="neighbour").agg(offer=pl.col("label").min())


def triangles(inputs: list[str], output: str) -> None:
    pairs = csv(inputs[0], pl.Int64, ["x", "y"]).filter(pl.col("x") != pl.col("y"))
    edges = kept(pairs.select(a=pl.min_horizontal("x", "y"), b=pl.max_horizontal("x", "y")).unique())
    degrees = kept(pl.concat([edges.select(node="a"), edges.select(node="b")]).group_by("node").len())
    measured = edges.join(degrees, left_on="a", right_on="node").join(degrees, left_on="b", right_on="node")
    a_owns = pl.when(pl.col("len") <= pl.col("len_right"))
    owned = kept(measured.select(owner=a_owns.then("a").otherwise("b"), a=a_owns.then("b").otherwise("a")))
    wedges = owned.join(owned.rename({"a": "b"}), on="owner").filter(pl.col("a") < pl.col("b"))
    write(wedges.join(edges, on=["a", "b"]).select(pl.len()), output)


def near_duplicates(inputs: list[str], output: str) -> None:
    documents = tabbed(inputs[0], id=pl.Int64, text=pl.String).select("id", word=pl.col("text").str.split(" "))
    words = documents.explode("word", empty_as_null=False).with_columns(pl.col("word").hash())
    run = pl.struct(pl.col("word").shift(-j).alias(str(j)) for j in range(SHINGLE_WORDS))
    whole = pl.col("id") == pl.col("id").shift(1 - SHINGLE_WORDS)
    shingles = kept(words.select("id", shingle=run.hash(), whole=whole).filter("whole").drop("whole"))

    draw, short = random.Random(1), pl.col("shingle").cast(pl.UInt32, wrap_numerical=True)
    least = {f"h{h}": (short * pl.lit(draw.getrandbits(32) | 1, pl.UInt32)).min() for h in range(2 * BANDS)}
    bands = (pl.struct(f"h{2 * band}", f"h{2 * band + 1}").hash(band).alias(str(band)) for band in range(BANDS))
    members = kept(shingles.group_by("id").agg(**least).select("id", *bands).unpivot(index="id").drop("variable"))
    pairs = kept(members.join(members, on="value").filter(pl.col("id") < pl.col("id_right")).drop("value").unique())

    wanted = pl.concat([pairs.select("id"), pairs.select(id="id_right")])
    sets = kept(shingles.join(wanted, on="id", how="semi").group_by("id").agg(pl.col("shingle").unique()))
    both = pairs.join(sets, on="id").join(sets, left_on="id_right", right_on="id")
    a, b = pl.col("shingle"), pl.col("shingle_right")
    shared = a.list.set_intersection(b).list.len()
    write(both.filter(5 * shared >= 4 * (a.list.len() + b.list.len() - shared)).select("id", "id_right"), output)


def wide_join(inputs: list[str], output: str) -> None:
    customers = tabbed(inputs[0], email=pl.String, name=pl.String, address=pl.String, notes=pl.String)
    orders = tabbed(inputs[1], id=pl.Int64, email=pl.String, cents=pl.Int64, description=pl.String)
    write(customers.join(orders, on="email"), output, "\t")


def json_events(inputs: list[str], output: str) -> None:
    schema = {"type": pl.String, "user": pl.Struct({"country": pl.String}), "page": pl.String, "ms": pl.Int64}
    views = pl.scan_ndjson(f"{inputs[0]}/*.gz", schema=schema).filter(pl.col("type") == "view").unnest("user")
    write(views.group_by("country", "page").agg(pl.len(), pl.col("ms").sum()), output, "\t")


def logistic(inputs: list[str], output: str) -> None:
    """Polars reads and NumPy computes."""
    import numpy as np

    x = csv(inputs[0], pl.Float64, (f"x{d}" for d in range(1 + FEATURES))).collect().to_numpy(writable=True)
    labels = x[:, 0].copy()
    x[:, 0] = 1
    weights = np.zeros(1 + FEATURES)
    for _ in range(DESCENTS):
        weights -= (1 / (1 + np.exp(-(x @ weights))) - labels) @ x / len(x)
    np.savetxt(output, [weights], fmt="%.17g", delimiter=",")


WORKLOADS = (wordcount, sort, aggregate, join, pagerank, kmeans)
PROGRAMS = (visits, inverted_index, top_k, components, triangles, near_duplicates, wide_join, json_events, logistic)

if __name__ == "__main__":
    workloads = {run.__name__: run for run in (*WORKLOADS, *PROGRAMS)}
    workloads[sys.argv[1]](sys.argv[2:-1], sys.argv[-1])
