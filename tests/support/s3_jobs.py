"""Running programs against an S3 server of the test's own."""

import subprocess

from workloads import BUILD, options

PROCESSES = "local-cluster[2,1,1024]"
MASTERS = ("local[2]", PROCESSES)
ODD_NAMES = ("a b", "a+b", "a=b&c", "100%", "%2B", "été 東京", "q?#;~'\"<>", "tab\there")


def copy_command(how, source, target, partitions=0, master="local[2]", conf=None):
    return [BUILD / "tests/s3/programs/copy", *options(master, conf), how, source, target, str(partitions)]


def start(words, env):
    """`env` is the whole environment, so that no AWS_* variable of the caller's gets through."""
    assert env["no_proxy"] == "*"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(words, env=env, errors="replace", **pipes)


def finish(process):
    """Its status, and all that it printed."""
    try:
        printed = "".join(process.communicate(timeout=120))
    finally:
        process.kill()
    return process.returncode, printed


def succeed(words, env):
    status, printed = finish(start(words, env))
    assert status == 0, printed
    return printed


def fail(words, env):
    status, printed = finish(start(words, env))
    assert status > 0, printed
    return printed
