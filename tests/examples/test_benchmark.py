"""The benchmark tells different answers apart, and its programs in C and in Python give the same."""

import json

import pytest
from answers import agree
from inputs import PROGRAMS, input_file
from scaling import idle_shares
from workloads import VONK, parts, run


@pytest.mark.parametrize(
    ("workload", "a", "b", "same"),
    [
        ("join", "1,2\n3,4\n", "3,4\n1,2\n", True),
        ("join", "1,2\n3,4\n", "1,4\n3,2\n", False),
        ("join", "1,2\n", "1,2\n1,2\n1,2\n", False),
        ("sort", "a\nb\n", "a\nb\n", True),
        ("sort", "a\nb\n", "b\na\n", False),
        ("pagerank", "1,0.5\n2,3.0\n", "2,3.0000000000001\n1,5E-1\n", True),
        ("pagerank", "1,0.5\n2,3.0\n", "1,3.0\n2,0.5\n", False),
        ("pagerank", "1,0.5\n", "1,0.50000001\n", False),
        ("pagerank", "1,0.5\n", "1,0.5\n2,0\n", False),
        ("kmeans", "1,2\n", "1.0,2.00000000001\n", True),
        ("kmeans", "1,2\n", "1,2.0001\n", False),
        ("kmeans", "1,2\n", "1,2\n1,2\n", False),
    ],
)
def test_a_file_against_a_folder_of_parts(workload, a, b, same, tmp_path):
    (tmp_path / "a").write_text(a)
    (tmp_path / "b").mkdir()
    for i, line in enumerate(b.splitlines(keepends=True)):
        (tmp_path / "b" / f"part-{i:05}").write_text(line)
    assert agree(workload, tmp_path / "a", tmp_path / "b") == same


def test_the_serial_and_idle_shares():
    tasks = [{"Launch Time": start, "Finish Time": end} for start, end in [(100, 500), (300, 600), (800, 900)]]
    events = [json.dumps({"Event": "SparkListenerTaskEnd", "Task Info": task}) for task in tasks]
    assert idle_shares(events, 1, 2) == pytest.approx((0.4, 0.6))


@pytest.mark.parametrize("case", PROGRAMS, ids=lambda case: case.workload)
def test_c_and_python_agree(case, tmp_path):
    inputs = [input_file(shape, 1, tmp_path) for shape in case.shapes]
    for name, words in ("c", [case.program]), ("python", [VONK, "submit", case.source.with_suffix(".py")]):
        done = run([*words, *inputs, tmp_path / name])
        assert done.returncode == 0, done.stderr
    assert any(parts(tmp_path / "c"))
    assert agree(case.workload, tmp_path / "c", tmp_path / "python")
