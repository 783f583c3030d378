"""Bad input gives a non-zero exit, one message that names the cause, and no output."""

import gzip
import re

import pytest
from workloads import BUILD, INT64_MAX, INT64_MIN, WORKLOADS, command, random_texts, run, write_inputs

POINT = b"1,2,3,4,5,6,7,8"
BAD_PAIRS = [
    (b"key,value", "not a"),
    (b"12", "too few"),
    (b"1,2,3", "too many"),
    (b"1,", "empty"),
    (b"1,9223372036854775808", "out of range"),
    (b"-9223372036854775809,1", "out of range"),
    (b"1,2.5", "not an integer"),
    (b"1,2\0", "not a"),
    (b"1 2,3", "not a"),
]
BAD_POINTS = [
    (b"a,b,c,d,e,f,g,h", "not a number"),
    (POINT[2:], "too few"),
    (POINT + b",9", "too many"),
    (b"nan" + POINT[1:], "finite"),
    (b"-inf" + POINT[1:], "finite"),
    (b"1e999" + POINT[1:], "too large"),
    (b"1e200" + POINT[1:], "too large"),
]
BAD_LINES = [(workload, *bad) for workload in ("aggregate", "join", "pagerank") for bad in BAD_PAIRS]
BAD_LINES += [("kmeans", *bad) for bad in BAD_POINTS]


def failure(workload, inputs, folder, **settings):
    """Runs an example that must fail and leave `folder` as it was, and returns its message."""
    before = set(folder.rglob("*"))
    done = run(command(workload, inputs, folder / "out", **settings))
    assert 0 < done.returncode < 126, done.stderr
    assert set(folder.rglob("*")) == before
    assert done.stdout == ""
    return done.stderr


@pytest.mark.parametrize(("workload", "line", "cause"), BAD_LINES)
def test_a_malformed_line_is_named(workload, line, cause, tmp_path):
    texts = random_texts(workload, 20)
    texts[-1] += line + b"\n" + texts[-1]
    inputs = write_inputs(tmp_path, texts)
    message = failure(workload, inputs, tmp_path)
    assert cause in message
    assert message.count(str(inputs[-1])) == 1
    assert re.search(rf"{re.escape(str(inputs[-1]))}\D+21\b", message)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_the_line_number_counts_from_the_start_of_the_file(end, tmp_path):
    inputs = write_inputs(tmp_path, [(b"1,2" + end) * 900_000 + b"oops" + end])
    assert "900001" in failure("aggregate", inputs, tmp_path)


@pytest.mark.parametrize("values", [[INT64_MAX, 1], [INT64_MIN, -1], [INT64_MAX] * 4 + [4], [INT64_MIN] * 2])
@pytest.mark.parametrize("gap", [0, 300_000], ids=["in one split", "across splits"])
def test_a_sum_that_overflows(values, gap, tmp_path):
    text = (b"1,1\n" * gap).join(b"77,%d\n" % value for value in values)
    message = failure("aggregate", write_inputs(tmp_path, [text]), tmp_path)
    assert message.count("64 bits") == 1
    assert "key 77 overflows" in message


@pytest.mark.parametrize("workload", WORKLOADS)
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_refused(workload, encoding, tmp_path):
    inputs = write_inputs(tmp_path, ["\ufeff1,2\n".encode(encoding) for _ in random_texts(workload, 1)])
    message = failure(workload, inputs, tmp_path)
    assert "UTF-16" in message
    assert str(tmp_path / "input") in message


@pytest.mark.parametrize("workload", WORKLOADS)
@pytest.mark.parametrize("name", ["missing.txt", "missing-*.txt"])
def test_a_missing_input(workload, name, tmp_path):
    inputs = [*write_inputs(tmp_path, random_texts(workload, 5))[1:], tmp_path / name]
    assert failure(workload, inputs, tmp_path).count(name) == 1


def test_a_truncated_archive(tmp_path):
    path = tmp_path / "cut.gz"
    path.write_bytes(gzip.compress(random_texts("sort", 1000)[0])[:-20])
    message = failure("sort", [path], tmp_path)
    assert "cut.gz" in message
    assert "truncated" in message


@pytest.mark.parametrize("workload", WORKLOADS)
@pytest.mark.parametrize("files", [[], ["part-00000"]], ids=["empty", "in use"])
def test_an_existing_output_is_refused_and_untouched(workload, files, tmp_path):
    (tmp_path / "out").mkdir()
    for name in files:
        (tmp_path / "out" / name).write_text("precious")
    assert "already exists" in failure(workload, write_inputs(tmp_path, random_texts(workload, 20)), tmp_path)
    assert all((tmp_path / "out" / name).read_text() == "precious" for name in files)


@pytest.mark.parametrize("workload", WORKLOADS)
def test_bad_settings_are_named(workload, tmp_path):
    inputs = write_inputs(tmp_path, random_texts(workload, 20))
    assert failure(workload, inputs, tmp_path, conf={"vonk.memroy": "1g"}).count("vonk.memroy") == 1
    assert "local[none]" in failure(workload, inputs, tmp_path, master="local[none]")


@pytest.mark.parametrize("workload", WORKLOADS)
def test_usage(workload):
    done = run([BUILD / "examples" / workload])
    assert done.returncode == 2
    assert f"usage: {workload} " in done.stderr
