"""The benchmark's cases, and their input files, which are made once and kept."""

import argparse
import gzip
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
DICTIONARY = BUILD / "gcide.dict.dz"
FAMILIES = {"first": "the first family", "second": "the second family", "programs": "the nine programs"}
GZIP_FILES = 100


@dataclass(frozen=True)
class Case:
    family: str
    workload: str
    shapes: tuple[str, ...]  # one input file each: "english", or a shape in generator/
    summary: str
    python_share: float = 1  # of the usual size, for a Python program that would take PySpark minutes

    @property
    def label(self) -> str:
        return f"{self.workload}, {self.summary}"

    @property
    def source(self) -> Path:
        """Its C file. The Python one is beside it."""
        example = BUILD.parent / "examples" / f"{self.workload}.c"
        return example if example.exists() else BUILD.parent / "bench/programs" / example.name

    @property
    def program(self) -> Path:
        return BUILD / self.source.relative_to(BUILD.parent).with_suffix("")


CASES = (
    Case("first", "wordcount", ("english",), "English"),
    Case("first", "sort", ("random-lines",), "random lines"),
    Case("first", "aggregate", ("scattered-keys",), "scattered keys"),
    Case("first", "join", ("unique-keys", "foreign-keys"), "one to many"),
    Case("first", "pagerank", ("popular-edges",), "popular targets"),
    Case("first", "kmeans", ("clustered-points",), "clusters"),
    Case("second", "wordcount", ("log-lines",), "millions of words"),
    Case("second", "sort", ("urls",), "URLs"),
    Case("second", "aggregate", ("zipf-keys",), "Zipf keys"),
    Case("second", "aggregate", ("high-bit-keys",), "high-bit keys"),
    Case("second", "join", ("many-keys-left", "many-keys-right"), "many to many"),
    Case("second", "pagerank", ("sparse-edges",), "sparse negative ids"),
    Case("second", "kmeans", ("precise-points",), "17 digits, no clusters"),
)
PROGRAMS = (
    Case("programs", "visits", ("web-log",), "a web log", 1),
    Case("programs", "inverted_index", ("documents",), "documents", 0.15),
    Case("programs", "top_k", ("scores",), "five for each user", 0.4),
    Case("programs", "components", ("friendships",), "a social graph", 0.015),
    Case("programs", "triangles", ("friendships",), "a social graph", 0.015),
    Case("programs", "near_duplicates", ("documents",), "MinHash", 0.15),
    Case("programs", "wide_join", ("customers", "orders"), "on emails", 1),
    Case("programs", "json_events", ("events",), f"{GZIP_FILES} gzip files", 0.5),
    Case("programs", "logistic", ("samples",), "16 features", 0.1),
)


def chosen_cases(args: argparse.Namespace, *families: str) -> list[Case]:
    return [case for case in (*CASES, *PROGRAMS) if case.family in families and case.workload in args.workloads]


def write_english(path: Path, size_bytes: int) -> None:
    """Repeats a dictionary of English, cut down to printable ASCII and newlines."""
    unprintable = bytes(byte for byte in range(256) if byte != ord("\n") and not ord(" ") <= byte <= ord("~"))
    text = gzip.decompress(DICTIONARY.read_bytes()).translate(None, unprintable) + b"\n"
    copies, rest = divmod(size_bytes, len(text))
    with path.open("wb") as file:
        file.writelines([text] * copies)
        file.write(text[: text.rfind(b"\n", 0, rest) + 1])


def write_gzip_files(folder: Path, text: bytes) -> None:
    """Of very different sizes, as the logs of busy and quiet hours are."""
    cuts = [0, *(text.rfind(b"\n", 0, len(text) * (i + 1) ** 2 // GZIP_FILES**2) + 1 for i in range(GZIP_FILES))]
    folder.mkdir(exist_ok=True)
    with ThreadPoolExecutor() as pool:
        packed = pool.map(lambda span: gzip.compress(text[span[0] : span[1]], 4, mtime=0), pairwise(cuts))
        for i, contents in enumerate(packed):
            (folder / f"{i * 37 % GZIP_FILES:03}.json.gz").write_bytes(contents)


def input_file(shape: str, megabytes: int, data: Path) -> Path:
    """For "events" it is a folder, and the size is that before compression."""
    path = data / f"{megabytes}mb" / (shape if shape == "events" else f"{shape}.txt")
    generate = [str(BUILD / "bench/generate"), shape, str(megabytes)]
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        if shape == "english":
            write_english(partial, megabytes * 10**6)
        elif shape == "events":
            write_gzip_files(partial, subprocess.check_output(generate))
        else:
            with partial.open("wb") as file:
                subprocess.run(generate, stdout=file, check=True)
        partial.rename(path)
    return path


def warm(path: Path) -> None:
    """Brings a file, or a folder's files, into the page cache, with nothing left to write while a program is timed."""
    buffer = bytearray(1 << 20)
    for each in filter(Path.is_file, [path, *path.glob("*")]):
        with each.open("rb", buffering=0) as file:
            os.fsync(file)
            while file.readinto(buffer):
                pass
