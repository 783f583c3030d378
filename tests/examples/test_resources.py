"""Memory stays within the budget, and output is all or nothing."""

import os
import resource
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from answers import agree
from inputs import input_file
from process import MIB, measure
from workloads import BUILD, check, command, options, parts, random_texts, run, write_inputs

MEGABYTES = 80
BUDGET_MIB, SLACK_MIB = 16, 32
BUDGET = {"vonk.memory": f"{BUDGET_MIB}m"}
SHAPES = {
    "wordcount": ["log-lines"],
    "sort": ["urls"],
    "aggregate": ["scattered-keys"],
    "join": ["unique-keys", "foreign-keys"],
    "pagerank": ["popular-edges"],
    "kmeans": ["clustered-points"],
}
LIMITS = BUILD / "tests/examples/programs/limits"


@pytest.fixture
def folder(tmp_path):
    """pytest would keep these large files."""
    yield tmp_path
    shutil.rmtree(tmp_path)


def expect_within_budget(words):
    done = measure(words, sample_memory=True)
    assert done.peak_own_bytes <= (BUDGET_MIB + SLACK_MIB) * MIB
    return done


def expect_same_answer_within_budget(workload, inputs, folder):
    done = expect_within_budget(command(workload, inputs, folder / "bounded", conf=BUDGET))
    assert done.status == 0, done.printed
    assert done.peak_own_bytes > 0
    assert run(command(workload, inputs, folder / "free")).returncode == 0
    assert agree(workload, folder / "bounded", folder / "free")


@pytest.mark.parametrize("workload", SHAPES)
def test_input_larger_than_memory(workload, folder):
    inputs = [input_file(shape, MEGABYTES, folder) for shape in SHAPES[workload]]
    expect_same_answer_within_budget(workload, inputs, folder)


@pytest.mark.parametrize("workload", ["sort", "aggregate", "join", "pagerank"])
def test_one_key_with_most_of_the_data(workload, folder):
    others = b"".join(b"%d,%d\n" % (key, key // 2) for key in range(8, 100_000))
    heavy = b"7,8\n" * 7_000_000 + others
    inputs = write_inputs(folder, [heavy, b"7,1\n" + others] if workload == "join" else [heavy])
    expect_same_answer_within_budget(workload, inputs, folder)


def test_a_loop_of_a_thousand_rounds_needs_no_more_memory_or_disk_than_a_few(folder):
    conf = BUDGET | {"spark.local.dir": folder}
    done = expect_within_budget(["prlimit", f"--fsize={64 * MIB}", LIMITS, *options(conf=conf), "loop"])
    assert done.status == 0, done.printed


def test_a_collect_that_is_too_large_is_an_error():
    done = expect_within_budget([LIMITS, *options(conf=BUDGET), "collect"])
    assert done.status == 8  # VONK_ELIMIT
    assert "vonk.memory" in done.printed


@pytest.mark.parametrize("workload", ["sort", "join"])
def test_ten_thousand_partitions_with_few_file_descriptors(workload, folder):
    conf = {"spark.default.parallelism": 10_000, "vonk.memory": "2m"}
    texts = random_texts(workload, 60_000)
    written = check(
        workload, texts, folder, conf=conf, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    )
    assert len(written) == 10_000


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)  # so that a write fails, as it does on a full disk
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))


@pytest.mark.parametrize("memory", ["1m", "2g"], ids=["while spilling", "while saving"])
def test_a_full_disk_leaves_nothing(memory, folder):
    inputs = write_inputs(folder, random_texts("sort", 100_000))
    words = command("sort", inputs, folder / "out", conf={"vonk.memory": memory, "spark.local.dir": folder})
    done = run(words, preexec_fn=limit_file_size, restore_signals=False)
    assert done.returncode > 0
    assert "File too large" in done.stderr
    assert str(folder) in done.stderr
    assert list(folder.iterdir()) == inputs


def files_open_in(pid, folder):
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return [target for target in targets if target.startswith(str(folder))]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_a_killed_save_leaves_no_spill_file_and_no_output(how, folder):
    spill, parent = folder / "spill", folder / "parent"
    spill.mkdir()
    parent.mkdir()
    words = [LIMITS, *options(conf={"vonk.memory": "1m", "spark.local.dir": spill}), "hang", parent / "out"]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as job:
        try:
            assert job.stdout.readline() == b"saving\n"
            assert files_open_in(job.pid, spill)
            job.send_signal(how)
            assert job.wait(60) in (-how, 128 + how)
        finally:
            job.kill()
    assert not list(spill.iterdir())
    left = [path.name for path in parent.iterdir()]
    assert len(left) <= (how == signal.SIGKILL)
    assert all(name.startswith(".") for name in left)

    assert run(command("sort", write_inputs(folder, [b"b\na\n"]), parent / "out")).returncode == 0
    assert b"".join(parts(parent / "out")) == b"a\nb\n"
    assert list(parent.iterdir()) == [parent / "out"]
