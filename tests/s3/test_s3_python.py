from s3_jobs import succeed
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
