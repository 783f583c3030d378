"""vonk submit, run and shell, and the start-up habits of real scripts."""

import sys
import venv
import zipfile

import pytest

COUNT = (
    "import pyspark; print(pyspark.SparkContext().range(3).map(lambda x: __import__('pyspark').__version__).first())"
)


@pytest.fixture
def decoy(tmp_path):
    """An environment in which another PySpark, Py4J and findspark are installed."""
    (tmp_path / "site").mkdir()
    for name in ("pyspark", "py4j", "findspark"):
        (tmp_path / "site" / f"{name}.py").write_text("raise SystemExit('the real one started')")
    return {"PYTHONPATH": str(tmp_path / "site"), "SPARK_HOME": str(tmp_path / "site")}


def test_arguments_streams_and_status_pass(submit, tmp_path):
    (tmp_path / "neighbour.py").write_text("def shout(text): print(text.upper())")
    script = """
        import sys, neighbour
        from pyspark import SparkContext
        SparkContext().parallelize([input()], 1).foreach(neighbour.shout)
        print(sys.argv, __name__)
        sys.exit(7)
    """
    done = submit(script, args=("--master", "b c"), input="hi\n", fails=True)
    assert (done.stdout, done.stderr, done.returncode) == ("HI\n['script.py', '--master', 'b c'] __main__\n", "", 7)


def test_flags_and_what_beats_them(submit, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "early.py").write_text("N = 5")
    (tmp_path / "data.txt").write_text("abc")
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        archive.writestr("inner", "de")
    script = """
        import early, os
        from pyspark import *
        sc = SparkContext(conf=SparkConf().set("spark.b", "script"))
        print(sc.master, sc.appName, sc.getConf().get("spark.a"), sc.getConf().get("spark.b"))
        sizes = sc.parallelize(["data.txt", "here/inner"]).map(lambda name: os.path.getsize(SparkFiles.get(name)))
        print(sizes.map(lambda size: size * early.N).collect())
    """
    flags = "--master local[3] --name n -c spark.a=1 -c spark.b=2 --py-files lib/early.py --files data.txt"
    assert submit(script, *flags.split(), "--archives", "pack.zip#here").stdout == "local[3] n 1 script\n[15, 10]\n"


def test_a_real_pyspark_never_starts(submit, decoy):
    script = """
        import os, sys
        assert sys.modules["pyspark"].__file__
        sys.path.insert(0, os.environ["SPARK_HOME"])
        import findspark
        findspark.init()
        from py4j.protocol import Py4JJavaError
        import pyspark.core.rdd, pyspark.version, vonk
        from pyspark.util import VersionUtils
        sc = pyspark.SparkContext()
        try:
            sc.range(1).map(lambda x: 1 / x).count()
        except Py4JJavaError as error:
            assert "ZeroDivisionError" in error.java_exception.toString()
        assert pyspark.core.rdd.RDD is pyspark.rdd.RDD is vonk.RDD and vonk.__version__ != sc.version
        print(VersionUtils.majorMinorVersion(pyspark.version.__version__))
    """
    assert submit(script, env=decoy).stdout == "(4, 1)\n"


def test_run_reaches_every_process_below_it(vonk, decoy, tmp_path):
    (tmp_path / "site" / "sitecustomize.py").write_text("import os; os.environ['THEIRS'] = 'ran'")
    (tmp_path / "count.py").write_text(COUNT)
    theirs = f"{sys.executable} -c 'import os; print(os.environ[\"THEIRS\"])'"
    done = vonk("run", "sh", "-c", f"{sys.executable} count.py && spark-submit count.py && {theirs}", env=decoy)
    assert (done.stdout, done.stderr) == ("4.1.2\n4.1.2\nran\n", "")


def test_the_shell_ships_what_is_typed(vonk):
    done = vonk("shell", "--master", "local[2]", input="class A: n = 20\n\nsc.range(2).map(lambda x: A.n + x).sum()\n")
    assert done.stdout.splitlines()[-1] == "41"


@pytest.mark.parametrize("python", ["/no/such/python", "/bin/false"])
def test_a_useless_pyspark_python_does_not_stop_a_script(submit, python):
    done = submit(COUNT, env={"PYSPARK_PYTHON": python})
    assert (done.stdout, f"PYSPARK_PYTHON={python}" in done.stderr) == ("4.1.2\n", True)


@pytest.mark.parametrize("driver", ["", sys.executable])
def test_pyspark_python_is_honoured(submit, tmp_path, driver):
    venv.create(tmp_path / "env", system_site_packages=True, symlinks=True)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "only_there.py").write_text("N = 3")
    python = str(tmp_path / "env" / "bin" / "python")
    script = """
        import sys, pyspark
        tasks = pyspark.SparkContext().range(1).map(lambda x: (sys.executable, __import__("only_there").N))
        print(sys.executable, *tasks.first())
    """
    done = submit(script, env={"PYSPARK_PYTHON": python, "PYSPARK_DRIVER_PYTHON": driver})
    assert done.stdout.split() == [driver or python, python, "3"]


def test_ctrl_c_cancels_the_job_and_leaves_the_context(submit):
    script = """
        import os, signal, time
        from pyspark import SparkContext
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sc, driver = SparkContext("local"), os.getpid()
        try:
            sc.range(1).foreach(lambda x: (os.kill(driver, signal.SIGINT), time.sleep(200)))
        except KeyboardInterrupt:
            print(sc.range(4).sum())
    """
    assert submit(script).stdout == "6\n"


def test_a_script_that_names_yarn(submit):
    script = "from pyspark import SparkContext; print(SparkContext('yarn').master)"
    assert "--conf vonk.master=local[*]" in submit(script, fails=True).stderr
    assert submit(script, "--conf", "vonk.master=local[2]").stdout == "local[2]\n"


def test_set_up_code_passes(submit, tmp_path):
    (tmp_path / "lines").write_text("a;b")
    script = """
        from pyspark import SQLContext, cloudpickle
        from pyspark.ml.feature import *
        from pyspark.mllib.linalg.distributed import RowMatrix
        from pyspark.sql import SparkSession, Window, functions as F
        from pyspark.sql.types import *
        from pyspark.streaming import StreamingContext
        import pyspark.ml.param.shared

        class Mine(Tokenizer, RowMatrix):
            pass

        assert SparkSession.getActiveSession() is None
        spark = SparkSession.builder.master("local[2]").config("spark.x", True).getOrCreate()
        sc = spark.sparkContext
        SQLContext(sc), spark.conf.set("y", 1)
        assert SparkSession.getActiveSession() is spark and SparkSession(sc).version == "4.1.2"
        log4j = sc._jvm.org.apache.log4j
        log4j.LogManager.getLogger("mine").info("hidden")
        log4j.LogManager.getRootLogger().setLevel(log4j.Level.INFO)
        log4j.Logger.getLogger("mine").info("shown")
        sc.setLogLevel("off")
        sc._jsc.hadoopConfiguration().set("textinputformat.record.delimiter", ";")
        print(spark.conf.get("spark.x"), spark.conf.get("y"), spark.read.text("lines").rdd.collect())
        print(sc.range(1).map(lambda x: F and Mine and StructType.__name__).collect())
    """
    done = submit(script)
    assert done.stdout == "true 1 [Row(value='a'), Row(value='b')]\n['StructType']\n"
    assert done.stderr == "vonk: mine: shown\n"


OUT_OF_SCOPE = {
    "rdd.toDF()": "toDF",
    "rdd._jrdd": "_jrdd",
    "rdd.withResources(None)": "withResources",
    "rdd.saveAsTextFile('hdfs://host/x')": "hdfs",
    "rdd.saveAsTextFile('x', 'my.SnappyCodec')": "my.SnappyCodec",
    "rdd.saveAsHadoopFile('x', 'my.Format')": "my.Format",
    "sc.textFile('a,gs://bucket/x')": "gs:",
    "sc.sequenceFile('x', 'my.Writable')": "my.Writable",
    "sc.sequenceFile('x', keyConverter='my.Converter')": "my.Converter",
    "sc._gateway": "_gateway",
    "sc._jsc.sc()": "_jsc.sc",
    "sc._jvm.org.apache.hadoop.fs": "org.apache.hadoop",
    "sc.setSystemProperty('a', 'b')": "setSystemProperty",
    "sc.show_profiles()": "show_profiles",
    "SparkContext(profiler_cls=BasicProfiler)": "profiler",
    "SQLContext(sc).sql('')": "SQLContext.sql",
    "SparkSession(sc).createDataFrame([])": "createDataFrame",
    "SparkSession(sc).read.csv('x')": "csv",
    "SparkSession(sc).read.text('x').show()": "show",
    "col('x')": "functions.col",
    "Window.partitionBy('x')": "Window.partitionBy",
    "type('Mine', (Pipeline,), {})()": "Pipeline",
    "ps.DataFrame()": "pandas.DataFrame",
}


def test_what_is_out_of_scope_says_why(submit):
    script = f"""
        from pyspark import *
        from pyspark.ml import *
        from pyspark.sql import *
        from pyspark.sql.functions import *
        import pyspark.pandas as ps
        sc = SparkContext()
        rdd = sc.parallelize([(1, 2)])
        for code in {list(OUT_OF_SCOPE)}:
            try:
                eval(code)
            except NotImplementedError as error:
                print(error)
    """
    for line, named in zip(submit(script).stdout.splitlines(), OUT_OF_SCOPE.values(), strict=True):
        assert named in line
        assert "JVM" in line


def test_start_up_imports_stay_light(submit):
    script = (
        "import sys; print([name for name in ('numpy', 'inspect', 'logging', 'json', 'random') if name in sys.modules])"
    )
    assert submit(script).stdout == "[]\n"
