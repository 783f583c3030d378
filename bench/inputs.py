"""The benchmark's cases, and their input files, which are made once and kept."""

import gzip
import subprocess
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
DICTIONARY = BUILD / "gcide.dict.dz"
FAMILIES = ("first", "second")


@dataclass(frozen=True)
class Case:
    family: str
    workload: str
    shapes: tuple[str, ...]  # one input file each: "english", or a shape of generate.c
    summary: str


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


def write_english(path: Path, size_bytes: int) -> None:
    """Repeats a dictionary of English, cut down to printable ASCII and newlines."""
    unprintable = bytes(byte for byte in range(256) if byte != ord("\n") and not ord(" ") <= byte <= ord("~"))
    text = gzip.decompress(DICTIONARY.read_bytes()).translate(None, unprintable) + b"\n"
    copies, rest = divmod(size_bytes, len(text))
    with path.open("wb") as file:
        file.writelines([text] * copies)
        file.write(text[: text.rfind(b"\n", 0, rest) + 1])


def input_file(shape: str, megabytes: int, data: Path) -> Path:
    path = data / f"{megabytes}mb" / f"{shape}.txt"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        if shape == "english":
            write_english(partial, megabytes * 10**6)
        else:
            with partial.open("wb") as file:
                subprocess.run([BUILD / "bench/generate", shape, str(megabytes)], stdout=file, check=True)
        partial.rename(path)
    return path
