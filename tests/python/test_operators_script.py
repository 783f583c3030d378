"""The benchmark's script runs every operator, so it also shows that a tight budget changes no answer."""

from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "bench/scripts/operators.py"


def test_a_tight_budget_changes_no_answer(vonk, tmp_path):
    pytest.importorskip("numpy")
    for budget in "1g", "4m":
        done = vonk(
            "submit", "--master", "local[2]", "--conf", f"vonk.memory={budget}", str(SCRIPT), "3000", "", budget
        )
        assert done.returncode == 0, done.stderr
    answers = (tmp_path / "1g").read_text().splitlines()
    assert len(answers) > 200
    assert (tmp_path / "4m").read_text().splitlines() == answers
