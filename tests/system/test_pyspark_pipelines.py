"""Random pipelines give the same records, in the same partitions, on both engines. SEEDS=500 tries more."""

import json
import os

import pytest
from pyspark_engines import PROGRAMS, on_spark, on_vonk

SEEDS = int(os.environ.get("SEEDS", "60"))


def answers(engine, master, *flags):
    return list(map(json.loads, engine(*flags, PROGRAMS / "pipelines.py", master, 0, SEEDS).splitlines()))


@pytest.fixture(scope="module")
def sparks():
    return answers(on_spark, "local[4]")


@pytest.mark.parametrize("master", ["local[4]", "local-cluster[2,2,1024]"])
def test_vonk_gives_sparks_answers(sparks, master):
    assert len(sparks) == SEEDS
    for seed, (ours, theirs) in enumerate(zip(answers(on_vonk, master), sparks, strict=True)):
        assert ours == theirs, f"seed {seed}: {theirs['steps']}"
