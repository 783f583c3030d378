"""The six workloads and the nine programs in DuckDB, tuned as its documentation advises."""

import argparse
import os
import random
from itertools import islice

import duckdb
from duckdb import DuckDBPyConnection as Connection

ROUNDS, CENTRES, DIMENSIONS = 10, 16, 8
FEATURES, DESCENTS = 16, 20
SHINGLE_WORDS, BANDS = 5, 16
# By default one read buffer is 32 MB, which alone would break a small memory limit.
SMALL_BUFFERS = ", buffer_size = 1048576, max_line_size = 65536"
reading_options: list[str] = []


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def table(path: str, columns: dict[str, str], options: str = "") -> str:
    options += "".join(reading_options)
    return f"read_csv({quoted(path)}, columns = {columns}, header = false, auto_detect = false{options})"


def csv(path: str, kind: str, columns: list[str]) -> str:
    return table(path, dict.fromkeys(columns, kind))


def tabbed(path: str, **columns: str) -> str:
    return table(path, columns, ", delim = '\t', quote = '', escape = ''")


def text(path: str) -> str:
    return table(path, {"line": "VARCHAR"}, ", delim = '\x01', quote = '', escape = ''")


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


def visits(db: Connection, inputs: list[str], output: str) -> None:
    fields = ["address", "identity", "login", "clock", "zone", "request", "status", "size", "referrer", "agent"]
    log = table(inputs[0], dict.fromkeys(fields, "VARCHAR"), ", delim = ' '")
    requests = f"""
        SELECT if(login = '-', address, login) AS who,
               epoch_us(strptime(clock, '[%d/%b/%Y:%H:%M:%S')) // 1000000
                   - 3600 * (zone[:5]::INT // 100) - 60 * (zone[:5]::INT % 100) AS moment
        FROM {log}"""
    gaps = f"SELECT who, moment - lag(moment) OVER (PARTITION BY who ORDER BY moment) AS gap FROM ({requests})"
    totals = "1 + count(*) FILTER (gap > 1800), count(*), sum(if(gap <= 1800, gap, 0))::BIGINT"
    write(db, f"SELECT who, {totals} FROM ({gaps}) GROUP BY who", output, "\t")


def inverted_index(db: Connection, inputs: list[str], output: str) -> None:
    words = "string_split(regexp_replace(lower(body), '[^a-z0-9 ]+', ' ', 'g'), ' ')"  # faster than extracting them
    postings = f"SELECT id, unnest({words}) AS word FROM {tabbed(inputs[0], id='BIGINT', body='TEXT')}"
    ids = "array_to_string(list_sort(list_distinct(list(id))), ',')"
    write(db, f"SELECT word, {ids} FROM ({postings}) WHERE word <> '' GROUP BY word", output, "\t")


def top_k(db: Connection, inputs: list[str], output: str) -> None:
    scores = table(inputs[0], {"who": "BIGINT", "item": "BIGINT", "score": "DOUBLE"})
    write(db, f"FROM {scores} QUALIFY row_number() OVER (PARTITION BY who ORDER BY score DESC, item) <= 5", output)


def components(db: Connection, inputs: list[str], output: str) -> None:
    db.sql(f"CREATE TABLE pairs AS FROM {csv(inputs[0], 'BIGINT', ['a', 'b'])}")
    db.sql("CREATE VIEW edges AS SELECT a AS node, b AS neighbour FROM pairs UNION ALL SELECT b, a FROM pairs")
    db.sql("""
        CREATE TABLE nodes AS
        SELECT node, least(node, min(neighbour)) AS label, label < node AS fresh FROM edges GROUP BY node""")
    while db.sql("FROM nodes WHERE fresh LIMIT 1").fetchall():
        db.sql("""
            CREATE OR REPLACE TABLE nodes AS
            SELECT node, least(nodes.label, offer) AS label, coalesce(offer < nodes.label, false) AS fresh
            FROM nodes LEFT JOIN (
                SELECT neighbour AS node, min(label) AS offer FROM edges JOIN nodes USING (node) WHERE fresh GROUP BY 1
            ) USING (node)""")
    write(db, "SELECT node, label FROM nodes", output)


def triangles(db: Connection, inputs: list[str], output: str) -> None:
    pairs = csv(inputs[0], "BIGINT", ["x", "y"])
    db.sql(f"CREATE TABLE edges AS SELECT DISTINCT least(x, y) AS a, greatest(x, y) AS b FROM {pairs} WHERE x <> y")
    ends = "SELECT a AS node FROM edges UNION ALL SELECT b FROM edges"
    db.sql(f"CREATE TABLE degrees AS SELECT node, count(*) AS degree FROM ({ends}) GROUP BY node")
    db.sql("""
        CREATE TABLE owned AS
        SELECT if(l.degree <= r.degree, a, b) AS owner, if(l.degree <= r.degree, b, a) AS other
        FROM edges JOIN degrees AS l ON a = l.node JOIN degrees AS r ON b = r.node""")
    wedges = "SELECT l.other AS a, r.other AS b FROM owned AS l JOIN owned AS r USING (owner) WHERE l.other < r.other"
    write(db, f"SELECT count(*) FROM ({wedges}) SEMI JOIN edges USING (a, b)", output)


def near_duplicates(db: Connection, inputs: list[str], output: str) -> None:
    run = ", ".join(f"words[i + {j}]" for j in range(SHINGLE_WORDS))
    db.sql(f"""
        CREATE TABLE documents AS
        SELECT id, [hash({run}) FOR i IN range(1, len(words) - {SHINGLE_WORDS - 2})] AS shingles
        FROM (SELECT id, [hash(word) FOR word IN string_split(body, ' ')] AS words
              FROM {tabbed(inputs[0], id="BIGINT", body="TEXT")})""")
    draw = random.Random(1)
    least = [f"min(shingle * {draw.getrandbits(32) | 1}::UBIGINT & 4294967295)" for _ in range(2 * BANDS)]
    bands = ", ".join(f"hash({band}, {least[2 * band]}, {least[2 * band + 1]})" for band in range(BANDS))
    shingles = "SELECT id, unnest(shingles) >> 32 AS shingle FROM documents"
    db.sql(f"CREATE TABLE members AS SELECT id, unnest([{bands}]) AS band FROM ({shingles}) GROUP BY id")
    pairs = "SELECT DISTINCT l.id AS a, r.id AS b FROM members AS l JOIN members AS r USING (band) WHERE l.id < r.id"
    similar = "5 * len(list_intersect(l.shingles, r.shingles)) >= 4 * list_unique(l.shingles || r.shingles)"
    both = f"({pairs}) JOIN documents AS l ON a = l.id JOIN documents AS r ON b = r.id"
    write(db, f"SELECT a, b FROM {both} WHERE {similar}", output)


def wide_join(db: Connection, inputs: list[str], output: str) -> None:
    customers = tabbed(inputs[0], email="TEXT", name="TEXT", address="TEXT", notes="TEXT")
    orders = tabbed(inputs[1], id="BIGINT", email="TEXT", cents="BIGINT", description="TEXT")
    write(db, f"FROM {customers} AS l JOIN {orders} AS r USING (email)", output, "\t")


def json_events(db: Connection, inputs: list[str], output: str) -> None:
    columns = {"type": "TEXT", "user": "STRUCT(country TEXT)", "page": "TEXT", "ms": "BIGINT"}
    events = f"read_ndjson({quoted(inputs[0] + '/*.gz')}, columns = {columns})"
    totals = "e.user.country, page, count(*), sum(ms)::BIGINT"
    write(db, f"SELECT {totals} FROM {events} AS e WHERE type = 'view' GROUP BY ALL", output, "\t")


def logistic(db: Connection, inputs: list[str], output: str) -> None:
    features = [f"x{d}" for d in range(FEATURES)]
    db.sql(f"CREATE TABLE samples AS FROM {csv(inputs[0], 'DOUBLE', ['label', *features])}")
    terms, weights = ["1", *features], [0.0] * (1 + FEATURES)
    for _ in range(DESCENTS):
        margin = " + ".join(f"({weight!r})::DOUBLE * {x}" for weight, x in zip(weights, terms, strict=True))
        errors = f"SELECT *, 1 / (1 + exp(-({margin}))) - label AS miss FROM samples"
        (gradient,) = db.sql(f"SELECT {', '.join(f'avg(miss * {x})' for x in terms)} FROM ({errors})").fetchall()
        weights = [weight - step for weight, step in zip(weights, gradient, strict=True)]
    with open(output, "w") as file:
        print(*weights, sep=",", file=file)


WORKLOADS = (wordcount, sort, aggregate, join, pagerank, kmeans)
PROGRAMS = (visits, inverted_index, top_k, components, triangles, near_duplicates, wide_join, json_events, logistic)


def main() -> None:
    workloads = {run.__name__: run for run in (*WORKLOADS, *PROGRAMS)}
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
