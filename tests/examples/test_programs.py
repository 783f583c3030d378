"""Visits, the inverted index and connected components, in C and in Python, against plain references."""

import random
import re
from collections import defaultdict
from datetime import datetime, timedelta, timezone

import pytest
from workloads import INT64_MAX, INT64_MIN, ROOT, VONK, command, expect_same, lines_of, parts, rows_of, run

REQUEST = b'10.0.0.1 - - [10/Oct/2000:13:55:36 -0700] "GET / HTTP/1.0" 200 2326'


def web_log(draw):
    """Around a leap day and a new year, in many zones, with gaps of exactly half an hour."""
    for _ in range(1500):
        start = datetime(*draw.choice([(2024, 2, 28), (2099, 12, 31), (2100, 2, 28)]), 20, tzinfo=timezone.utc)
        time = start + timedelta(minutes=30 * draw.randrange(60), seconds=draw.randrange(2))
        zone = timezone(timedelta(minutes=draw.choice([0, 345, -210, -30, 840])))
        user = f"10.0.0.{draw.randrange(5)} - {draw.choice(['-', '-', 'ann', 'é'])}"
        yield f'{user} [{time.astimezone(zone):%d/%b/%Y:%H:%M:%S %z}] "GET /[a] HTTP/1.1" 200 5'.encode()


def documents(draw):
    words = ["The", "the,", "THE", "x86-64", "naïve", "\u212aelvin", "a\tb", "don't", "...", ""]
    for _ in range(500):
        text = " ".join(draw.choice([*words, f"w{draw.randrange(200)}"]) for _ in range(draw.randrange(8)))
        yield f"{draw.choice([INT64_MIN, INT64_MAX, draw.randrange(-99, 999)])}\t{text}".encode()


def edges(draw):
    """Many small components, some loops, and a chain that takes twenty rounds."""
    nodes = [INT64_MIN, INT64_MAX, *range(-300, 300)]
    yield from (b"%d,%d" % (draw.choice(nodes), draw.choice(nodes)) for _ in range(250))
    yield from (b"%d,%d" % (node, node) for node in (INT64_MIN, INT64_MAX, 999))
    yield from (b"%d,%d" % (node + 1, node) for node in range(1000, 1020))


def visits(text):
    times = defaultdict(list)
    for address, _, login, clock, zone, *_ in (line.split() for line in lines_of(text) if line.strip()):
        time = datetime.strptime((clock + zone).decode(), "[%d/%b/%Y:%H:%M:%S%z]")
        times[address if login == b"-" else login].append(int(time.timestamp()))
    for user, moments in times.items():
        stays = []
        for moment in sorted(moments):
            if not stays or moment - stays[-1][-1] > 1800:
                stays.append([])
            stays[-1].append(moment)
        yield b"%s\t%d\t%d\t%d" % (user, len(stays), len(moments), sum(stay[-1] - stay[0] for stay in stays))


def inverted_index(text):
    index = defaultdict(set)
    for number, body in (line.split(b"\t", 1) for line in lines_of(text) if line.strip()):
        for word in re.findall(rb"[A-Za-z0-9]+", body):
            index[word.lower()].add(int(number))
    return [word + b"\t" + b",".join(b"%d" % number for number in sorted(found)) for word, found in index.items()]


def components(text):
    groups = {}
    for a, b in rows_of(text):
        merged = groups.get(a, {a}) | groups.get(b, {b})
        groups.update(dict.fromkeys(merged, merged))
    return [b"%d,%d" % (node, min(group)) for node, group in groups.items()]


PROGRAMS = {
    "visits": (web_log, visits),
    "inverted_index": (documents, inverted_index),
    "components": (edges, components),
}


def run_on(program, language, text, folder):
    source, output, script = folder / "input.txt", folder / "out", ROOT / "examples" / f"{program}.py"
    source.write_bytes(text)
    if language == "c":
        return run(command(program, [source], output, conf={"spark.default.parallelism": 3}))
    return run([VONK, "submit", script, source, output])


@pytest.mark.parametrize("empty", [False, True], ids=["random", "empty"])
@pytest.mark.parametrize("language", ["c", "python"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_the_answer(program, language, empty, tmp_path):
    lines, reference = PROGRAMS[program]
    text = b"" if empty else b"\n \n" + b"\n".join(lines(random.Random(1)))
    done = run_on(program, language, text, tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    expect_same(sorted(b"".join(parts(tmp_path / "out")).splitlines()), sorted(reference(text)))


@pytest.mark.parametrize("language", ["c", "python"])
@pytest.mark.parametrize(
    ("program", "line"),
    [
        ("visits", b"10.0.0.1 - -"),
        ("visits", REQUEST.replace(b"Oct", b"Okt")),
        ("visits", REQUEST.replace(b"10/Oct", b"31/Apr")),
        ("visits", REQUEST.replace(b"10/Oct/2000", b"29/Feb/1900")),
        ("visits", REQUEST.replace(b":13:", b":24:")),
        ("visits", REQUEST.replace(b" -0700", b"")),
        ("inverted_index", b"no number\there"),
        ("inverted_index", b"7 and no tab"),
        ("components", b"1,2,3"),
        ("components", b"1,x"),
    ],
)
def test_a_malformed_line_is_shown(program, line, language, tmp_path):
    good = next(PROGRAMS[program][0](random.Random(1)))
    done = run_on(program, language, b"\n".join([good, line, good]), tmp_path)
    assert done.returncode == 1
    assert line[:9].decode() in done.stderr
    assert ("input.txt, line 2" if language == "c" else "ValueError: expected") in done.stderr
    assert not (tmp_path / "out").exists()
