"""The vonk command, and the example that docs/scheduling.md prints."""

import re

import pytest
from workloads import BUILD, VONK, parts, run


def settings_from(*flags):
    done = run([VONK, "submit", *flags, "env", "-0"])
    assert done.returncode == 0, done.stderr
    pairs = (entry.split("=", 2) for entry in done.stdout.split("\0") if entry.startswith("VONK_CONF_"))
    return {key: value for _, key, value in pairs}


def test_submit_runs_the_same_binary_on_executors(tmp_path):
    (tmp_path / "a").write_text("1,2\n")
    (tmp_path / "b").write_text("1,3\n")
    flags = ["--master", "local-cluster[3,1,4096]", "-c", "spark.eventLog.enabled=true", "-c", "spark.eventLog.dir=."]
    done = run([VONK, "submit", *flags, BUILD / "examples/join", "a", "b", "out"], cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert b"".join(parts(tmp_path / "out")) == b"1,2,3\n"
    (log,) = tmp_path.glob("vonk-*")
    assert "localhost-" in log.read_text()


def test_the_program_gets_its_arguments_and_gives_the_exit_status():
    done = run([VONK, "submit", "--name", "x", "sh", "-c", 'echo "$0"; exit 9', "--help"])
    assert (done.returncode, done.stdout) == (9, "--help\n")
    assert run([VONK, "submit", "/no/such/program"]).returncode == 127


SHOWING = """#!/bin/sh
tr '\\0' ' ' </proc/$$/cmdline; tr '\\0' ' ' </proc/$PPID/cmdline; echo; env | grep ^VONK_CONF_
"""


@pytest.mark.parametrize("flags", [["--report", "page.html"], ["--master", "slurm"]])
def test_a_secret_stays_on_no_command_line(tmp_path, flags):
    """Neither the program's, nor salloc's, nor that of a parent that waits."""
    for name in "program", "salloc":
        (tmp_path / name).write_text(SHOWING)
        (tmp_path / name).chmod(0o700)
    words = ["-c", "spark.a.token=hush1", "./program", "--conf", "spark.b.token=hush2", "--conf=spark.c.token=hush3"]
    done = run([VONK, "submit", *flags, *words, "--conf", "spark.d=1"], {"PATH": f"{tmp_path}:/usr/bin"}, cwd=tmp_path)
    lines, _, variables = done.stdout.partition("\n")
    assert "./program --conf spark.d=1" in lines
    assert "hush" not in lines
    assert sorted(re.findall(r"hush\d", variables)) == ["hush1", "hush2", "hush3"]


def test_flags_beat_conf_which_beats_the_file(tmp_path):
    file = tmp_path / "defaults.conf"
    file.write_text(
        "# note\nspark.master  local\nspark.app.name=file\nspark.a : one \\\n  two \nspark.b=\\u00e9\\t!\r\nspark.c"
    )
    flags = ["--master=local[2]", "-c", "spark.master=local[3]", "--conf", "spark.app.name=a=b"]
    assert settings_from(*flags, "--properties-file", file) == {
        "spark.master": "local[2]",
        "spark.app.name": "a=b",
        "spark.a": "one two",
        "spark.b": "é\t!",
        "spark.c": "",
    }


def test_driver_memory_is_the_budget_of_a_local_master():
    assert settings_from("--driver-memory", "512")["vonk.memory"] == "512m"
    assert settings_from("--driver-memory", "2g", "-c", "vonk.memory=1g")["vonk.memory"] == "1g"
    assert "vonk.memory" not in settings_from("--driver-memory", "2g", "--master", "local-cluster[2,1,512]")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["submit", "--jars", "a.jar", "true"], "--jars is not supported"),
        (["submit", "--deploy-mode", "cluster", "true"], "--deploy-mode cluster is not supported"),
        (["submit", "--mastre", "local", "true"], "no flag --mastre"),
        (["submit", "--master"], "--master needs a value"),
        (["submit", "--conf", "bare", "true"], "KEY=VALUE"),
        (["submit", "--properties-file", "/no/such/file", "true"], "/no/such/file"),
        (["submit", "app.jar"], "JVM"),
        (["submit"], "name a program"),
        (["summit"], 'no command "summit"'),
    ],
)
def test_mistakes_are_named(words, complaint):
    done = run([VONK, *words])
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_help_and_version():
    assert "local-cluster[E,C,MB]" in run([VONK, "submit", "--help"]).stdout
    assert "submit" in run([VONK, "--help"]).stdout
    assert re.fullmatch(r"vonk \d+\.\d+\.\d+\n", run([VONK, "--version"]).stdout)


def test_three_jobs_prints_the_same_each_time():
    for flags, reasons in ([], 0), (["--fail"], 2):
        [printed] = {run([BUILD / "examples/three_jobs", *flags]).stdout for _ in range(10)}
        assert printed.count("told to fail") == reasons
