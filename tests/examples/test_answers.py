"""The six examples give the right answer, whatever the form of their input."""

import gzip
import resource
from functools import partial

import pytest
from workloads import (
    BOM,
    INT64_MAX,
    INT64_MIN,
    NUMERIC,
    WORKLOADS,
    check,
    command,
    parts,
    random_texts,
    run,
    write_inputs,
)

FORMS = {
    "lf": lambda text: text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: BOM + text,
    "no final newline": lambda text: text.rstrip(b"\n"),
    "empty": lambda text: b"",
    "only a bom": lambda text: BOM,
    "only line ends": lambda text: b"\n\r\n\r",
}


def padded(workload, text, size_bytes):
    """Long enough for many splits, with no more points for the slow reference of k-means."""
    return text.replace(b"\n", b" " * (size_bytes // text.count(b"\n")) + b"\n") if workload == "kmeans" else text


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("workload", WORKLOADS)
def test_forms_of_text(workload, form, tmp_path):
    check(workload, [FORMS[form](text) for text in random_texts(workload, 200)], tmp_path / "a path with spaces")


@pytest.mark.parametrize("simd", ["plain", "sse2", "avx2"])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_each_vector_variant(workload, simd, tmp_path):
    texts = random_texts(workload, 300 if workload == "kmeans" else 5000, seed=1)
    check(workload, [text.replace(b"0\n", b"0\r\n") for text in texts], tmp_path, env={"VONK_SIMD": simd})


@pytest.mark.parametrize("memory", ["1m", "2g"])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_several_splits_give_the_same_bytes_on_any_number_of_cores(workload, memory, tmp_path):
    texts = random_texts(workload, 600 if workload == "kmeans" else 80_000, seed=2)
    texts = [padded(workload, text, 3_000_000) for text in texts]
    conf = {"spark.default.parallelism": 3, "vonk.memory": memory}
    alone = check(workload, texts, tmp_path, "local[1]", conf)
    done = run(command(workload, write_inputs(tmp_path, texts), tmp_path / "again", "local[7]", conf))
    assert done.returncode == 0, done.stderr
    same = parts(tmp_path / "again") == alone
    assert same


@pytest.mark.parametrize("shift", range(5))
def test_a_split_anywhere_in_a_line_end(shift, tmp_path):
    check("sort", [b"x" * shift + b"a\r\n\r\n" * 450_000], tmp_path)


@pytest.mark.parametrize("memory", ["16m", "2g"])
@pytest.mark.parametrize("workload", ["wordcount", "sort"])
def test_a_line_of_40_megabytes(workload, memory, tmp_path):
    text = b"b\n" + b"one two\0 " * 1000 + b"w" * 40_000_000 + b" end\na\n"
    no_large_spill = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (8 * len(text),) * 2)
    check(workload, [text], tmp_path, conf={"vonk.memory": memory}, preexec_fn=no_large_spill)


@pytest.mark.parametrize("workload", NUMERIC)
def test_blank_lines_and_spaces_around_fields(workload, tmp_path):
    texts = [
        b"\n " + text.replace(b",", b" ,\t").replace(b"\n", b" \n\n \t\n ") for text in random_texts(workload, 100)
    ]
    check(workload, texts, tmp_path)


def test_folders_globs_and_compressed_files(tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    (folder / "a.txt").write_bytes(b"c\na")
    (folder / "b.txt.gz").write_bytes(gzip.compress(b"b\n"))
    (folder / "_SUCCESS").write_bytes(b"skipped\n")
    for i, path in enumerate([folder, f"{folder}/*.txt*", f"{folder}/a.txt,{folder}/b.txt.gz"]):
        assert run(command("sort", [path], tmp_path / str(i))).returncode == 0
        assert b"".join(parts(tmp_path / str(i))) == b"a\nb\nc\n"


@pytest.mark.parametrize(
    "values",
    [[INT64_MAX, 1, -1], [INT64_MIN, -1, 1], [INT64_MAX] * 3 + [INT64_MIN] * 3, [INT64_MAX], [INT64_MIN, 0]],
)
def test_a_sum_that_fits_in_the_end(values, tmp_path):
    check("aggregate", [b"1,2\n" + b"".join(b"7,%d\n" % value for value in values)], tmp_path)


@pytest.mark.parametrize(
    "edges",
    [b"1,2\n1,2\n1,3\n2,1\n3,1\n", b"5,5\n", b"1,2\n2,3\n", b"9,1\n1,2\n2,1\n2,4\n"],
    ids=["a repeated edge", "a loop", "every rank runs out", "a source that loses its rank"],
)
def test_pagerank_rules(edges, tmp_path):
    check("pagerank", [edges], tmp_path)


@pytest.mark.parametrize(
    "xs",
    [[3], [1, 5, 2], [0] * 16 + [4, 8], [*range(0, 32, 2), 1, 15, 29]],
    ids=["one point", "three points", "equal centres", "points halfway between centres"],
)
def test_kmeans_rules(xs, tmp_path):
    check("kmeans", [b"".join(b"%d,1,2,3,4,5,6,7\n" % x for x in xs)], tmp_path)
