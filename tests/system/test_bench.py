"""The benchmark's commands as the manual gives them, at the smallest size."""

import re

import pytest
from manual import Reader, shown
from workloads import ROOT


@pytest.mark.parametrize("command", [line for block in shown("benchmark") for line in block.text.splitlines()])
def test_it_prints_a_table(command, tmp_path):
    smallest = re.sub(r"('?) *(#.*)?$", rf" --megabytes 1 --runs 1 --data {tmp_path}\1", command, count=1)
    assert re.search(r"^\|.* \d+\.\d+ m?s \|", Reader(ROOT).type(smallest), re.M)
