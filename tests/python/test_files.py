"""Reading and writing files, and Spark's own formats."""

import gzip
import pickletools
from collections import namedtuple
from pathlib import Path

import pytest
from vonk import Row
from vonk.errors import JobError

FROM_SPARK = Path(__file__).parent / "spark_files"
HADOOP = "org.apache.hadoop."
TEXT, LONG = HADOOP + "io.Text", HADOOP + "io.LongWritable"


@pytest.mark.parametrize("name", ["plain", "block-Default", "block-Gzip", "block-BZip2", "record-Default"])
def test_sparks_sequence_files(sc, name):
    assert sc.sequenceFile(FROM_SPARK / f"{name}.seq", minSplits=9).collect() == [(n, f"é{n}") for n in range(5)]


def test_sparks_maps_and_pickles(sc):
    mixed = {"f": 0.5, "big": -(2**40), "yes": True, "none": None, "raw": b"\xff"}
    assert sc.sequenceFile(FROM_SPARK / "map.seq").collect() == [(1.5, mixed)]
    records = sc.pickleFile(FROM_SPARK / "records.pickle").collect()
    assert (records, records[0].a) == ([(1,), {"k": [2**70]}, *range(30)], 1)


@pytest.mark.parametrize("codec", [None, "DefaultCodec", "GzipCodec", "BZip2Codec"])
def test_each_pair_is_in_one_split(sc, tmp_path, codec):
    pairs = [(n * n * n, "x" * (n % 200)) for n in range(1000, 5000)]
    sc.parallelize(pairs, 1).saveAsSequenceFile(tmp_path / "out", codec and f"{HADOOP}io.compress.{codec}")
    for splits in (1, 2, 37):
        assert sc.sequenceFile(tmp_path / "out", minSplits=splits).collect() == pairs


def test_every_basic_type_comes_back(sc, tmp_path):
    for index, value in enumerate([None, True, -1, 2**40, 0.5, "é" * 200, b"\0", {1: 0.5, "k": {2: None}}]):
        sc.parallelize([("k", value)], 2).saveAsSequenceFile(tmp_path / str(index))
        assert sc.sequenceFile(tmp_path / str(index)).collect() == [("k", value)]
    with pytest.raises(JobError, match=r"'x' does not fit.*IntWritable"):
        sc.parallelize([(1, 1), (2, "x")], 1).saveAsSequenceFile(tmp_path / "mixed")


def test_damaged_sequence_files_are_named(sc, tmp_path):
    whole = (FROM_SPARK / "plain.seq").read_bytes()
    for data in (b"", b"text\n", whole[:30], whole[:-1]):
        (tmp_path / "damaged").write_bytes(data)
        with pytest.raises(JobError, match=str(tmp_path / "damaged")):
            sc.sequenceFile(tmp_path / "damaged").collect()
    with pytest.raises(JobError, match="saveAsPickleFile"):
        sc.pickleFile(FROM_SPARK / "plain.seq").collect()


def test_our_pickles_name_only_what_spark_has(sc, tmp_path):
    point = namedtuple("Point", "x y")(1, 2)
    group = sc.range(2).groupBy(lambda x: 0).values().first()
    sc.parallelize([Row(a=1), point, group], 1).saveAsPickleFile(tmp_path / "out")
    data = (tmp_path / "out" / "part-00000").read_bytes()
    texts = [text for _, text, _ in pickletools.genops(data[data.rindex(b"\x80\x05\x95") :]) if isinstance(text, str)]
    assert "pyspark.sql.types:_create_row" in texts
    assert not [text for text in texts if text.startswith(("vonk", "cloudpickle"))]
    row, same_point, same_group = sc.pickleFile(tmp_path / "out").collect()
    assert (row.a, same_point.y, list(same_group)) == (1, 2, [0, 1])


def test_hadoops_text_formats(sc, tmp_path):
    pairs = sc.parallelize([(1, "a"), (None, "b"), (True, None), (None, None), (-1.5e7, b"xy")], 1)
    pairs.saveAsHadoopFile(tmp_path / "old", HADOOP + "mapred.TextOutputFormat")
    assert (tmp_path / "old" / "part-00000").read_text() == "1\ta\nb\ntrue\n-1.5E7\t78 79\n"
    pairs.saveAsNewAPIHadoopDataset(
        {
            "mapreduce.job.outputformat.class": HADOOP + "mapreduce.lib.output.TextOutputFormat",
            "mapreduce.output.fileoutputformat.outputdir": str(tmp_path / "new"),
            "mapreduce.output.textoutputformat.separator": ",",
            "mapred.output.compress": "true",
            "mapred.output.compression.codec": HADOOP + "io.compress.GzipCodec",
        }
    )
    assert gzip.decompress((tmp_path / "new" / "part-r-00000.gz").read_bytes()) == b"1,a\nb\ntrue\n-1.5E7,78 79\n"

    (tmp_path / "in").write_bytes("é\r\nb;;c\n".encode())
    kind = HADOOP + "mapreduce.lib.input.TextInputFormat"
    assert sc.newAPIHadoopFile(tmp_path / "in", kind, LONG, TEXT).collect() == [(0, "é"), (4, "b;;c")]
    conf = {"textinputformat.record.delimiter": ";;", "mapred.input.dir": str(tmp_path / "in")}
    assert sc.hadoopRDD(kind, LONG, TEXT, conf=conf).collect() == [(0, "é\r\nb"), (7, "c\n")]


def test_input_is_listed_when_it_is_first_needed(sc, tmp_path):
    counts = sc.textFile(tmp_path / "later").cache().map(lambda line: (line, 1)).groupByKey(2)
    with pytest.raises(JobError, match="later"):
        counts.count()
    (tmp_path / "later").write_text("a\nb\n")
    assert counts.count() == 2


def test_whole_files_and_fixed_records(sc, tmp_path):
    (tmp_path / "f").write_bytes(b"abcd")
    assert sc.wholeTextFiles(tmp_path).collect() == [(f"file:{tmp_path}/f", "abcd")]
    assert sc.binaryFiles(tmp_path).values().collect() == [b"abcd"]
    assert sc.binaryRecords(tmp_path, 2).collect() == [b"ab", b"cd"]


def test_saving_over_a_folder_on_request(start, tmp_path):
    sc = start({"spark.hadoop.validateOutputSpecs": "false"})
    for numbers in (range(4), range(10, 12)):
        sc.parallelize(numbers, 2).saveAsTextFile(tmp_path / "out")
    with pytest.raises(JobError):
        sc.range(2).map(lambda x: 1 / x).saveAsTextFile(tmp_path / "out")
    assert sc.textFile(tmp_path / "out").collect() == ["10", "11"]
    assert len(list((tmp_path / "out").iterdir())) == 3
