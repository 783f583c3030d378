"""The wheel, the sdist and a git URL, each installed by pip into a new environment outside the checkout."""

import gzip
import os
import re
import subprocess
import tarfile
import zipfile

import pytest
import real_spark
from event_logs import Log, serving
from manual import Reader, shown
from pyspark_engines import printed_by
from remote import finish, invitation, listening
from running import started
from s3_jobs import succeed
from s3_mock import MockS3
from workloads import BUILD, ROOT

DIST = BUILD / "dist"  # from `make wheel`
TOOLS = BUILD / "conda/wheel-3.11/bin/python"
# An environment sees its base's cloudpickle and build tools, so no index is needed. A build from source only shows
# that the sources are complete, so it need not wait for the optimiser.
PIP_SETTINGS = {"PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1", "SKBUILD_CMAKE_BUILD_TYPE": "Debug"}
JOB = """
import sys, pyspark, vonk
assert vonk.__file__.startswith(sys.prefix), vonk.__file__
words = pyspark.SparkContext().textFile(sys.argv[1]).flatMap(str.split)
print(sorted(words.map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b).collect()))
"""
TEXT = b"to be\nor not\nto be\n"
COUNTS = "[('be', 2), ('not', 1), ('or', 1), ('to', 2)]\n"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    (tmp_path / "job.py").write_text(JOB)
    (tmp_path / "text").write_bytes(TEXT)


def install(python, venv, what=".", folder=ROOT):
    """By the manual's command, with `what` in place of its dot. Returns the `vonk` command."""
    subprocess.run([python, "-m", "venv", "--without-pip", "--system-site-packages", venv], check=True)
    pip = f'pip() {{ {TOOLS} -m pip --python {venv} "$@" --no-build-isolation; }}'
    [block] = shown("pip")
    script = block.filled_in({"install .": f"install {what}"}).text
    subprocess.run(Reader(folder, setup=pip).words(script), env=os.environ | PIP_SETTINGS, check=True)
    return venv / "bin/vonk"


@pytest.fixture(scope="module")
def wheel():
    [path] = DIST.glob("vonk-*-manylinux_*.whl")
    return path


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    """Not for the Python that it was built with."""
    return install("/usr/bin/python3", tmp_path_factory.mktemp("wheel"), wheel)


def test_the_wheel(from_wheel):
    assert printed_by(from_wheel, "submit", "job.py", "text") == COUNTS
    assert printed_by(from_wheel, "run", "spark-submit", "job.py", "text") == COUNTS


def test_the_wheel_loads_its_own_libraries(from_wheel, tmp_path):
    with MockS3() as s3:
        s3.objects["text.gz"] = gzip.compress(TEXT)
        traced = s3.env | {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")}
        flags = ["--master", "local-cluster[2,1,1024]"]
        assert succeed([from_wheel, "submit", *flags, "job.py", "s3://bucket/text.gz"], traced) == COUNTS
        s3.shutdown()
    with serving("ui", "--port", "0", Log().end().write(tmp_path), vonk=from_wheel, env=traced):
        pass
    loaded = {path for log in tmp_path.glob("loaded.*") for path in re.findall(r"calling init: (.+)", log.read_text())}
    for name in ("zmq", "sodium", "curl", "ssl", "microhttpd", "gnutls", "xxhash", "zstd", "jansson", "isal"):
        paths = [path for path in loaded if re.match(rf"lib{name}\b", os.path.basename(path))]
        assert any(path.startswith(str(from_wheel.parents[1])) for path in paths), (name, paths)


def test_the_wheel_runs_a_cluster(from_wheel, tmp_path):
    with started([from_wheel, *listening(tmp_path)[1:], "job.py", "text"]) as driver:
        printed_by(from_wheel, "executor", "--cores", "2", *invitation(driver))
        assert finish(driver) == (0, COUNTS, "")


def test_the_wheel_has_a_licence_for_each_library(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = [os.path.basename(path) for path in archive.namelist()]
        texts = {os.path.basename(path): archive.read(path) for path in archive.namelist() if "/licenses/" in path}
    index = [row.split("\t") for row in texts["INDEX.tsv"].decode().splitlines()[1:]]
    carried = {re.sub(r"-[0-9a-f]{8}\.", ".", name) for name in names if re.match(r"lib.*\.so", name)}
    assert {"libzmq.so.5", "libstdc++.a"} | carried <= {library for library, _, _ in index}
    assert all(b"copyright" in texts[licence].lower() for _, licence, _ in index)
    assert b"Apache License" in texts["LICENSE"] and b"LESSER GENERAL PUBLIC" in texts["LGPL-2.1"]


def test_the_sdist(tmp_path):
    [sdist] = DIST.glob("vonk-*.tar.gz")
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path)
    vonk = install(TOOLS, tmp_path / "venv", folder=tmp_path / sdist.name.removesuffix(".tar.gz"))
    assert printed_by(vonk, "submit", "job.py", "text") == COUNTS


def test_a_git_url(tmp_path):
    vonk = install(TOOLS, tmp_path / "venv", f"git+{ROOT.as_uri()}")
    assert printed_by(vonk, "submit", "job.py", "text") == COUNTS


def test_a_real_pyspark_is_left_alone(wheel, tmp_path):
    vonk = install(real_spark.PYTHON, tmp_path / "venv", wheel)
    assert printed_by(vonk, "submit", "job.py", "text") == COUNTS
    installed = {path.name.split("-")[0].split(".")[0] for path in tmp_path.glob("venv/lib/*/site-packages/*")}
    assert installed == {"vonk"}
    ask = "import vonk, pyspark; vonk.SparkContext().stop(); print(pyspark.__path__[0], pyspark.RDD.__module__)"
    assert printed_by(vonk.with_name("python"), "-c", ask) == f"{real_spark.HOME} pyspark.core.rdd\n"
