import gzip
import io
import zipfile

from s3_jobs import fail, succeed
from s3_server import SECRET_KEY
from workloads import VONK

SCRIPT = """
import os, sys
from pyspark import SparkContext

sc = SparkContext("local[2]")
hadoop = sc._jsc.hadoopConfiguration()
hadoop.set("fs.s3a.access.key", os.environ["AWS_ACCESS_KEY_ID"])
hadoop.set("fs.s3a.secret.key", os.environ["THE_KEY"])
sc.setCheckpointDir("s3a://bucket/kept")

pairs = sc.textFile("s3a://bucket/in").map(lambda line: (line, len(line)))
pairs.checkpoint()
pairs.saveAsPickleFile("s3a://bucket/pickled")
pairs.saveAsSequenceFile("s3a://bucket/sequence")
assert pairs.getCheckpointFile().startswith("s3a://bucket/kept/")
assert sc.pickleFile("s3a://bucket/pickled").collect() == [("a", 1), ("bc", 2)]
assert sc.sequenceFile("s3a://bucket/sequence").collect() == [("a", 1), ("bc", 2)]
assert sc.wholeTextFiles("s3://bucket/i*").collect() == [("s3://bucket/in", "a\\nbc\\n")]
assert sc.binaryRecords("s3://bucket/in", 5).collect() == [b"a\\nbc\\n"]

def look(_):
    return os.environ["AWS_SECRET_ACCESS_KEY"], "AWS_SECRET" in open("/proc/self/environ").read()

assert sc.parallelize([0]).map(look).collect() == [("wrong", False)]
sc.stop()
"""


def test_every_kind_of_path_from_python(s3, tmp_path):
    s3.objects["in"] = b"a\nbc\n"
    (tmp_path / "job.py").write_text(SCRIPT)
    variables = {"AWS_SECRET_ACCESS_KEY": "wrong", "THE_KEY": SECRET_KEY}
    succeed([VONK, "submit", tmp_path / "job.py"], s3.env | variables)
    assert not any(key.startswith("kept") for key in s3.objects)


ADDING = """
import os
from pyspark import SparkContext, SparkFiles

sc = SparkContext("local[1]")
sc.addFile("s3://bucket/tree/", recursive=True)
sc.addArchive("s3://bucket/lib.zip#unpacked")
for path, words in [("tree", "is a folder"), ("none", "no such object"), ("outside", "outside the archive")]:
    try:
        sc.addFile("s3a://bucket/" + path + "2", recursive=path == "outside")
    except Exception as error:
        assert words in str(error), error
    else:
        raise AssertionError(path)

def look(name):
    import helper
    return helper.VALUE, open(SparkFiles.get(name), "rb").read()

names = ["raw.gz", "tree/_a", "tree/b/c", "unpacked/helper.py"]
assert sc.parallelize(names, 1).map(look).collect() == [(7, data) for data in (b"as it is", b"a", b"", b"VALUE = 7")]
"""


def test_added_files(s3, tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("helper.py", "VALUE = 7")
    s3.objects = {"raw.gz": b"as it is", "lib.zip": packed.getvalue(), "tree/_a": b"a", "tree/b/": b"", "tree/b/c": b""}
    s3.objects |= {"tree2/a": b"", "outside2/../../a": b""}
    (tmp_path / "job.py").write_text(ADDING)
    flags = ["--files", "s3://bucket/raw.gz", "--py-files", "s3a://bucket/lib.zip"]
    succeed([VONK, "submit", *flags, tmp_path / "job.py"], s3.env)


OVERWRITING = """
import sys
from pyspark import SparkContext

pairs = SparkContext("local[1]").parallelize([(1, "a"), (2, "b")], 2)
pairs.keys().saveAsTextFile(sys.argv[1])
text, codec = "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat", "org.apache.hadoop.io.compress.GzipCodec"
pairs.saveAsHadoopFile(sys.argv[1], text, compressionCodecClass=codec)
"""


def test_overwriting_and_hadoops_names(s3, tmp_path):
    s3.objects = dict.fromkeys(["out/part-00000", "out/part-00002", "out/_SUCCESS", "object"], b"old")
    (tmp_path / "job.py").write_text(OVERWRITING)
    submit = [VONK, "submit", "--conf", "spark.hadoop.validateOutputSpecs=false", tmp_path / "job.py"]
    assert "already exists" in fail([*submit, "s3://bucket/object"], s3.env)
    succeed([*submit, "s3://bucket/out"], s3.env)
    assert [s3.objects[f"out/part-0000{i}"] for i in range(3)] == [b"1\n", b"2\n", b"old"]
    assert gzip.decompress(s3.objects["out/part-r-00001.gz"]) == b"2\tb\n"
    assert s3.published[-1] == "out/_SUCCESS"
