"""The six workloads in DuckDB, tuned as its documentation advises."""

import argparse
import os
from itertools import islice

import duckdb
from duckdb import DuckDBPyConnection as Connection

ROUNDS, CENTRES, DIMENSIONS = 10, 16, 8
# By default one read buffer is 32 MB, which alone would break a small memory limit.
SMALL_BUFFERS = ", buffer_size = 1048576, max_line_size = 65536"
reading_options: list[str] = []


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def csv(path: str, kind: str, columns: list[str], options: str = "") -> str:
    schema = ", ".join(f"{column}: '{kind}'" for column in columns)
    options += "".join(reading_options)
    return f"read_csv({quoted(path)}, columns = {{{schema}}}, header = false, auto_detect = false{options})"


def text(path: str) -> str:
    return csv(path, "VARCHAR", ["line"], ", delim = '\x01', quote = '', escape = ''")


def write(db: Connection, query: str, output: str, separator: str = ",") -> None:
    db.sql(f"COPY ({query}) TO {quoted(output)} (HEADER false, DELIMITER '{separator}', QUOTE '', ESCAPE '')")


def wordcount(db: Connection, inputs: list[str], output: str) -> None:
    words = f"SELECT unnest(string_split(line, ' ')) AS word FROM {text(inputs[0])}"
    write(db, f"SELECT word, count(*) FROM ({words}) WHERE word <> '' GROUP BY word", output, "\t")


def sort(db: Connection, inputs: list[str], output: str) -> None:
    write(db, f"SELECT line FROM {text(inputs[0])} ORDER BY line", output)


def aggregate(db: Connection, inputs: list[str], output: str) -> None:
    write(db, f"SELECT k, sum(v)::BIGINT FROM {csv(inputs[0], 'BIGINT', ['k', 'v'])} GROUP BY k", output)


def join(db: Connection, inputs: list[str], output: str) -> None:
    left, right = csv(inputs[0], "BIGINT", ["k", "a"]), csv(inputs[1], "BIGINT", ["k", "b"])
    write(db, f"SELECT k, a, b FROM {left} AS l JOIN {right} AS r USING (k)", output)


def pagerank(db: Connection, inputs: list[str], output: str) -> None:
    db.sql(f"CREATE TABLE edges AS FROM {csv(inputs[0], 'BIGINT', ['node', 'target'])}")
    db.sql("CREATE TABLE degrees AS SELECT node, count(*) AS degree FROM edges GROUP BY node")
    db.sql("CREATE TABLE ranks AS SELECT node, 1::DOUBLE AS score FROM degrees")
    for _ in range(ROUNDS):
        db.sql("""
            CREATE OR REPLACE TABLE ranks AS
            SELECT target AS node, 0.15 + 0.85 * sum(share) AS score
            FROM edges JOIN (SELECT node, score / degree AS share FROM ranks JOIN degrees USING (node)) USING (node)
            GROUP BY target""")
    write(db, "FROM ranks", output)


def kmeans_query(axes: list[str], centres: list[list[float]]) -> str:
    """Inlines the centres as constants, which is far faster than joining with a table of them."""
    distances = []
    for i, centre in enumerate(centres):
        gaps = [f"({axis} - ({x!r})::DOUBLE)" for axis, x in zip(axes, centre, strict=True)]
        distances.append(" + ".join(f"{gap} * {gap}" for gap in gaps) + f" AS d{i}")
    measured = f"SELECT *, {', '.join(distances)} FROM points"
    ranked = f"SELECT *, least({', '.join(f'd{i}' for i in range(CENTRES))}) AS best FROM ({measured})"
    nearest = " ".join(f"WHEN d{i} THEN {i}" for i in range(CENTRES))
    means = ", ".join(f"avg({axis})" for axis in axes)
    return f"SELECT CASE best {nearest} END AS nearest, {means} FROM ({ranked}) GROUP BY nearest"


def kmeans(db: Connection, inputs: list[str], output: str) -> None:
    axes = [f"x{d}" for d in range(DIMENSIONS)]
    db.sql(f"CREATE TABLE points AS FROM {csv(inputs[0], 'DOUBLE', axes)}")
    with open(inputs[0]) as file:
        centres = [[float(x) for x in line.split(",")] for line in islice(file, CENTRES)]
    for _ in range(ROUNDS):
        for index, *mean in db.sql(kmeans_query(axes, centres)).fetchall():
            centres[index] = mean
    with open(output, "w") as file:
        for centre in centres:
            print(*centre, sep=",", file=file)


def main() -> None:
    workloads = {run.__name__: run for run in (wordcount, sort, aggregate, join, pagerank, kmeans)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory-limit", help="DuckDB's memory_limit, such as 64MiB")
    parser.add_argument("workload", choices=workloads)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("output")
    args = parser.parse_args()
    config = {"threads": len(os.sched_getaffinity(0)), "preserve_insertion_order": args.workload == "sort"}
    limits = {"memory_limit": args.memory_limit, "temp_directory": args.output + ".spill"} if args.memory_limit else {}
    if limits:
        reading_options.append(SMALL_BUFFERS)
    workloads[args.workload](duckdb.connect(config={**config, **limits}), args.inputs, args.output)


if __name__ == "__main__":
    main()
