"""A context's life, what its tasks share, and the control of its jobs."""

import gc
import os
import shutil
import sys
import tarfile
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from vonk import (
    AccumulatorParam,
    BarrierTaskContext,
    InheritableThread,
    SparkConf,
    SparkContext,
    SparkFiles,
    TaskContext,
    inheritable_thread_target,
)
from vonk.errors import JobError, PySparkPicklingError


def in_task(sc, f):
    return sc.range(1, numSlices=1).map(lambda _: f()).first()


def test_one_context_at_a_time(start):
    sc = start()
    old = sc.range(3)
    assert SparkContext.getOrCreate() is sc
    with pytest.raises(ValueError, match="multiple SparkContexts"):
        SparkContext()
    sc.stop()
    sc.stop()
    with SparkContext("local[3]", "next", environment={"WORD": "hi"}, conf=SparkConf().set("any.key", 1)) as new:
        assert (new.defaultParallelism, new.appName, new.getConf().get("any.key")) == (3, "next", "1")
        assert new.applicationId not in ("", sc.applicationId)
        assert in_task(new, lambda: os.environ["WORD"]) == "hi"
        with pytest.raises(JobError, match="stopped"):
            old.count()


def test_a_bad_start_leaves_no_context(start):
    for settings, words in [({"vonk.nonsense": "1"}, "vonk.nonsense"), ({"spark.files": "/no/such"}, "/no/such")]:
        with pytest.raises(JobError, match=words):
            start(settings)
    assert start().range(2).count() == 2


def test_only_the_driver_has_contexts_and_rdds(sc):
    rdd = sc.range(2)
    for f, words in [(lambda: sc.version, "SparkContext.*\n.*'sc'"), (lambda: rdd.count(), "RDD.*\n.*'rdd'")]:
        with pytest.raises(PySparkPicklingError, match=f"(?s){words}"):
            in_task(sc, f)
    with pytest.raises(JobError, match="driver"):
        in_task(sc, SparkContext)


def test_a_broadcast_is_a_snapshot_until_it_is_destroyed(sc):
    table = {1: "one"}
    shared = sc.broadcast(table)
    table.clear()
    rdd = sc.parallelize([1, 1], 2).map(lambda x: shared.value[x])
    assert (shared.value, rdd.collect()) == ({1: "one"}, ["one", "one"])
    shared.unpersist()
    assert rdd.collect() == ["one", "one"]
    shared.destroy()
    for use in (rdd.collect, rdd.map(lambda _: shared).collect, shared.destroy):
        with pytest.raises(Exception, match="destroyed"):
            use()


def test_a_broadcast_lives_as_long_as_an_rdd_needs_it(sc):
    def scaled():
        outer = sc.broadcast([sc.broadcast(3)])
        return sc.range(3).map(lambda x: x * outer.value[0].value).distinct().map(abs)

    rdd = scaled()
    rdd.id()
    gc.collect()
    assert rdd.sum() == 9
    del rdd
    gc.collect()
    sc.range(1).count()
    assert not sc._application._broadcasts


def test_accumulators(sc):
    class Listing(AccumulatorParam):
        def zero(self, value):
            return []

        def addInPlace(self, a, b):
            return a.extend(b) or a

    total, seen = sc.accumulator(1.5), sc.accumulator(["start"], Listing())
    boxed = sc.broadcast(seen)
    sc.range(4, numSlices=4).foreach(lambda x: (total.add(x), boxed.value.add([x])))
    total += 1
    assert (total.value, sorted(seen.value[1:])) == (8.5, [0, 1, 2, 3])
    with pytest.raises(JobError, match="inside a task"):
        in_task(sc, lambda: total.value)


def test_added_files_travel_through_the_engine(sc, tmp_path):
    (tmp_path / "tree" / "deep").mkdir(parents=True)
    (tmp_path / "tree" / "deep" / "leaf").write_text("leaf")
    (tmp_path / "single_module.py").write_text("N = 1")
    with zipfile.ZipFile(tmp_path / "library.zip", "w") as archive:
        archive.writestr("zipped_module.py", "N = 2")
    shutil.make_archive(tmp_path / "bundle", "gztar", tmp_path / "tree")
    sc.addFile(tmp_path / "tree", recursive=True)
    sc.addPyFile(tmp_path / "single_module.py")
    sc.addPyFile(f"file://{tmp_path}/library.zip")
    sc.addArchive(f"{tmp_path}/bundle.tar.gz#named")
    assert (len(sc.listFiles), sc.listArchives) == (3, [f"file://{tmp_path}/bundle.tar.gz"])

    def use():
        sizes = [os.path.getsize(SparkFiles.get(f"{name}/deep/leaf")) for name in ("tree", "named")]
        return [*sizes, __import__("single_module").N, __import__("zipped_module").N]

    root = SparkFiles.getRootDirectory()
    assert use() == [4, 4, 1, 2]
    shutil.rmtree(tmp_path)
    shutil.rmtree(root)  # as on another host
    assert in_task(sc, use) == [4, 4, 1, 2]
    sc.stop()
    assert not os.path.exists(root)
    assert root not in sys.path


def test_bad_files_are_refused(sc, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "same").write_text(folder)
    with tarfile.open(tmp_path / "escaping.tar", "w") as tar:
        tar.add(tmp_path / "a" / "same", "../outside")
    sc.addFile(tmp_path / "a" / "same")
    cases = [
        (sc.addFile, "b/same", "taken"),
        (sc.addFile, "a", "recursive"),
        (sc.addArchive, "escaping.tar", "outside"),
    ]
    for add, name, words in cases:
        with pytest.raises(JobError, match=words):
            add(tmp_path / name)
    assert os.listdir(SparkFiles.getRootDirectory()) == ["same"]


def test_task_and_barrier_contexts(sc):
    def meet(_):
        task = BarrierTaskContext.get()
        task.barrier()
        return [(task.allGather(str(task.partitionId())), len(task.getTaskInfos()), task.getLocalProperty("colour"))]

    sc.setLocalProperty("colour", "teal")
    assert sc.range(2, numSlices=2).barrier().mapPartitions(meet).collect() == [(["0", "1"], 2, "teal")] * 2
    assert (TaskContext.get(), in_task(sc, lambda: TaskContext.get().cpus())) == (None, 1)
    with pytest.raises(JobError, match="barrier stage"):
        in_task(sc, BarrierTaskContext.get)


def test_which_threads_inherit_properties(sc):
    seen = []

    def look():
        seen.append((sc.getLocalProperty("spark.jobGroup.id"), sc.getJobTags()))
        sc.clearJobTags()

    sc.setJobGroup("g", "about")
    sc.addJobTag("t")
    threads = [InheritableThread(look), threading.Thread(target=inheritable_thread_target(look))]
    for thread in [*threads, threading.Thread(target=look)]:
        thread.start()
        thread.join()
    assert (seen, sc.getJobTags()) == ([("g", {"t"}), ("g", {"t"}), (None, set())], {"t"})


@pytest.mark.parametrize(
    "cancel", [lambda sc: sc.cancelJobGroup("g"), lambda sc: sc.cancelJobsWithTag("t"), SparkContext.cancelAllJobs]
)
def test_watching_and_cancelling_a_job(sc, tmp_path, cancel):
    os.mkfifo(started := tmp_path / "started")

    def slow():
        sc.setJobGroup("g", "waits", True)
        sc.addJobTag("t")
        in_task(sc, lambda: (started.write_text(""), time.sleep(100)))

    tracker = sc.statusTracker()
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(slow)
        started.read_text()
        [job] = tracker.getJobIdsForGroup("g")
        assert (tracker.getActiveJobsIds(), tracker.getActiveStageIds()) == ([job], tracker.getJobInfo(job).stageIds)
        assert tracker.getStageInfo(tracker.getActiveStageIds()[0])[3:] == (1, 1, 0, 0)
        cancel(sc)
        with pytest.raises(JobError, match="cancel"):
            outcome.result(30)
    assert (tracker.getJobInfo(job).status, tracker.getJobInfo(99), sc.range(4).sum()) == ("FAILED", None, 6)


def test_jobs_from_many_threads(sc):
    def job(n):
        seen = sc.accumulator(0)
        shared.foreach(lambda x: seen.add(n))
        return seen.value

    shared = sc.range(50, numSlices=3).map(abs).cache()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(20))) == [50 * n for n in range(20)]


def test_a_dead_worker_fails_only_its_job(sc):
    with pytest.raises(JobError):
        in_task(sc, lambda: os._exit(3))
    assert sc.range(4).sum() == 6
