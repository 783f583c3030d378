"""The wheel, the sdist and a git URL, each installed by pip into a new environment outside the checkout."""

import os
import re
import subprocess

import pytest
import real_spark
from event_logs import Log, serving
from s3_jobs import succeed
from s3_mock import MockS3
from workloads import BUILD, ROOT

DIST = BUILD / "dist"  # from `make wheel`
TOOLS = BUILD / "conda/wheel-3.11/bin/python"
# These only show that the sources are complete, so they need not wait for the optimiser.
FROM_SOURCE = ["--no-build-isolation", "--config-settings", "cmake.build-type=Debug"]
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


def install(python, venv, *what):
    """Returns the command. The environment sees its base's cloudpickle and build tools, so no index is needed."""
    subprocess.run([python, "-m", "venv", "--without-pip", "--system-site-packages", venv], check=True)
    subprocess.run([TOOLS, "-m", "pip", "--python", venv, "install", "--no-index", "--no-cache-dir", *what], check=True)
    return venv / "bin/vonk"


def output(*words):
    return subprocess.check_output(words, text=True, timeout=120)


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    [wheel] = DIST.glob("vonk-*-manylinux_*.whl")
    # Not the Python that it was built with.
    return install("/usr/bin/python3", tmp_path_factory.mktemp("wheel"), wheel)


def test_the_wheel(from_wheel):
    assert output(from_wheel, "submit", "job.py", "text") == COUNTS
    assert output(from_wheel, "run", "spark-submit", "job.py", "text") == COUNTS


def test_the_wheel_loads_its_own_libraries(from_wheel, tmp_path):
    with MockS3() as s3:
        s3.objects["text"] = TEXT
        traced = s3.env | {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")}
        flags = ["--master", "local-cluster[2,1,1024]"]
        assert succeed([from_wheel, "submit", *flags, "job.py", "s3://bucket/text"], traced) == COUNTS
        s3.shutdown()
    with serving("ui", "--port", "0", Log().end().write(tmp_path), vonk=from_wheel, env=traced):
        pass
    loaded = {path for log in tmp_path.glob("loaded.*") for path in re.findall(r"calling init: (.+)", log.read_text())}
    for name in ("zmq", "sodium", "curl", "ssl", "microhttpd", "gnutls", "xxhash", "zstd", "jansson"):
        paths = [path for path in loaded if re.match(rf"lib{name}\b", os.path.basename(path))]
        assert any(path.startswith(str(from_wheel.parents[1])) for path in paths), (name, paths)


def test_the_sdist(tmp_path):
    [sdist] = DIST.glob("vonk-*.tar.gz")
    assert output(install(TOOLS, tmp_path / "venv", *FROM_SOURCE, sdist), "submit", "job.py", "text") == COUNTS


def test_a_git_url(tmp_path):
    vonk = install(TOOLS, tmp_path / "venv", *FROM_SOURCE, f"git+{ROOT.as_uri()}")
    assert output(vonk, "submit", "job.py", "text") == COUNTS


def test_a_real_pyspark_is_left_alone(dist, tmp_path):
    [wheel] = dist.glob("vonk-*-manylinux_*.whl")
    vonk = install(real_spark.PYTHON, tmp_path / "venv", wheel)
    assert output(vonk, "submit", "job.py", "text") == COUNTS
    installed = {path.name.split("-")[0].split(".")[0] for path in tmp_path.glob("venv/lib/*/site-packages/*")}
    assert installed == {"vonk"}
    ask = "import vonk, pyspark; vonk.SparkContext().stop(); print(pyspark.__path__[0], pyspark.RDD.__module__)"
    assert output(vonk.with_name("python"), "-c", ask) == f"{real_spark.HOME} pyspark.core.rdd\n"
