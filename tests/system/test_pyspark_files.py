from pyspark_engines import PROGRAMS, on_spark, on_vonk


def test_each_engine_reads_the_others_sequence_and_pickle_files(tmp_path):
    script = PROGRAMS / "exchange.py"
    on_vonk(script, tmp_path / "ours")
    assert on_spark(script, tmp_path / "sparks", tmp_path / "ours") == "read 12\n"
    assert on_vonk(script, tmp_path / "again", tmp_path / "sparks") == "read 12\n"
