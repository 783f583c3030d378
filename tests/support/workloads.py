"""The six examples: how to run them, seeded inputs, and their answers by the plainest method."""

import os
import random
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
VONK = BUILD / "vonk"
NUMERIC = ("aggregate", "join", "pagerank", "kmeans")
WORKLOADS = ("wordcount", "sort", *NUMERIC)
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
BOM = b"\xef\xbb\xbf"


def options(master=None, conf=None):
    settings = [word for key, value in (conf or {}).items() for word in ("--conf", f"{key}={value}")]
    return [*(["--master", master] if master else []), *settings]


def command(workload, inputs, output, master=None, conf=None):
    return [BUILD / "examples" / workload, *options(master, conf), *inputs, output]


def run(words, env=None, **popen):
    environment = {**os.environ, **(env or {})}
    return subprocess.run(words, env=environment, capture_output=True, errors="replace", timeout=120, **popen)


def write_inputs(folder, texts):
    paths = [folder / f"input{i}.txt" for i in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text)
    return paths


def parts(output):
    assert (output / "_SUCCESS").exists()
    return [part.read_bytes() for part in sorted(output.glob("part-*"))]


def check(workload, texts, folder, master=None, conf=None, **how):
    """Runs an example on these texts, compares its answer with the reference, and returns its parts."""
    folder.mkdir(exist_ok=True)
    done = run(command(workload, write_inputs(folder, texts), folder / "out", master, conf), **how)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    written = parts(folder / "out")
    *lines, rest = b"".join(written).split(b"\n")
    assert rest == b""
    wanted = REFERENCES[workload](*texts)
    if workload == "pagerank":
        ranks = {int(node): shortest_float(rank) for node, rank in (line.split(b",") for line in lines)}
        assert len(ranks) == len(lines)
        assert ranks == pytest.approx(wanted, rel=1e-9)
    elif workload == "kmeans":
        centres = [[shortest_float(x) for x in line.split(b",")] for line in lines]
        assert centres == [pytest.approx(centre, rel=1e-9) for centre in wanted]
    else:
        expect_same(lines if workload == "sort" else sorted(lines), sorted(wanted))
    return written


def expect_same(lines, wanted):
    """Says where they differ, without pytest's slow diff of long lists."""
    for number, (line, expected) in enumerate(zip(lines, wanted, strict=False)):
        if line != expected:
            pytest.fail(f"line {number} is {line[:200]!r}, not {expected[:200]!r}")
    count = len(lines)
    assert count == len(wanted)


def shortest_float(text):
    assert repr(float(text)) == text.decode()
    return float(text)


def lines_of(text):
    lines = re.split(rb"\r\n|\r|\n", text.removeprefix(BOM))
    return lines if lines[-1] else lines[:-1]


def rows_of(text, number=int):
    return [[number(field) for field in line.split(b",")] for line in lines_of(text) if line.strip()]


def wordcount(text):
    return [b"%s\t%d" % pair for pair in Counter(text.removeprefix(BOM).split()).items()]


def aggregate(text):
    sums = defaultdict(int)
    for key, value in rows_of(text):
        sums[key] += value
    return [b"%d,%d" % pair for pair in sums.items()]


def grouped(text):
    groups = defaultdict(list)
    for key, value in rows_of(text):
        groups[key].append(value)
    return groups


def join(left, right):
    matches = grouped(right)
    return [b"%d,%d,%d" % (key, a, b) for key, a in rows_of(left) for b in matches[key]]


def pagerank(text):
    links = grouped(text)
    ranks = dict.fromkeys(links, 1.0)
    for _ in range(10):
        sums = defaultdict(float)
        for node in links.keys() & ranks.keys():
            for target in links[node]:
                sums[target] += ranks[node] / len(links[node])
        ranks = {node: 0.15 + 0.85 * total for node, total in sums.items()}
    return ranks


def kmeans(text):
    points = rows_of(text, float)
    centres = points[:16]
    for _ in range(10):
        members = defaultdict(list)
        for point in points:
            distances = [sum((x - c) * (x - c) for x, c in zip(point, centre, strict=True)) for centre in centres]
            members[distances.index(min(distances))].append(point)
        for index, cluster in members.items():
            centres[index] = [sum(axis) / len(cluster) for axis in zip(*cluster, strict=True)]
    return centres


REFERENCES = {"sort": lines_of} | {f.__name__: f for f in (wordcount, aggregate, join, pagerank, kmeans)}


def random_texts(workload, rows, seed=0):
    """One text for each input, with awkward keys, and one key far more common than the others."""
    draw = random.Random(seed)

    def word():
        stem = draw.choice(
            [b"", b"", b"the", b"\xc3\xa9t\xc3\xa9", b"\x00", b"\xff", b"https://example.com/a/long/path/"]
        )
        return stem + b"%x" % int(rows ** draw.random())

    keys = [0, -1, INT64_MIN, INT64_MAX]
    keys += [draw.choice([i, -i, i << 44, draw.randint(INT64_MIN, INT64_MAX)]) for i in range(rows // 4)]

    def key(skew):
        return keys[0] if draw.random() < skew else draw.choice(keys)

    def line(side):
        if workload in ("wordcount", "sort"):
            return b"".join(word() + draw.choice([b" ", b"\t", b"  ", b"\v\f"]) for _ in range(draw.randrange(5)))
        if workload == "kmeans":
            return b",".join(draw.choice([b"%.3f", b"%r", b"%e"]) % draw.gauss(0, 50) for _ in range(8))
        value = key(0.1) if workload == "pagerank" else draw.randint(-(10**12), 10**12)
        return b"%d,%d" % (key(0 if side else 0.3), value)

    return [b"".join(line(side) + b"\n" for _ in range(rows)) for side in range(2 if workload == "join" else 1)]
