"""SparkContext. Its sources are in `sources.py` and its control of jobs in `jobs.py`."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeVar

from vonk import accumulators, broadcast, jobs, log, sources
from vonk.accumulators import Accumulator, AccumulatorParam
from vonk.application import Application, call
from vonk.broadcast import Broadcast
from vonk.conf import SparkConf
from vonk.errors import PySparkPicklingError, PySparkRuntimeError, refuse, refusing
from vonk.paths import PathLike, engine_path, is_local, local_path
from vonk.serializers import CPickleSerializer
from vonk.taskcontext import running_task
from vonk.tracebacks import call_site
from vonk.version import SPARK_VERSION

if TYPE_CHECKING:
    from vonk.compat.jvm import JavaObject

T = TypeVar("T")


def _choose_master(conf: SparkConf) -> None:
    master = conf.get("vonk.master") or conf.get("spark.master", "local[*]")
    if master.startswith(("yarn", "spark://", "k8s://", "mesos://")):
        cure = "--conf vonk.master=local[*] runs the script here, unchanged"
        refuse(f"The master {master}", "Spark's own cluster managers and the JVM", cure)
    conf.setMaster(master)


class SparkContext:
    """A running application, and the source of RDDs. There is one at a time; use it in `with`, or call `stop`.

    Arguments beat `conf`, which beats the flags of `vonk submit`. `environment` is for the tasks. `serializer` has no
    effect, and `batchSize` only on where `parallelize` cuts.
    """

    _active_spark_context: ClassVar[SparkContext | None] = None
    _lock = threading.RLock()

    version = SPARK_VERSION
    pythonVer = f"{sys.version_info.major}.{sys.version_info.minor}"
    uiWebUrl = None

    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: Iterable[str] | None = None,
        environment: Mapping[str, Any] | None = None,
        batchSize: int = 0,
        serializer: object = None,
        conf: SparkConf | None = None,
        gateway: object = None,
        jsc: object = None,
        profiler_cls: object = None,
        udf_profiler_cls: object = None,
        memory_profiler_cls: object = None,
    ) -> None:
        if running_task():
            raise PySparkRuntimeError("a SparkContext can only be made and used on the driver, not inside a task")
        if gateway or jsc:
            refuse("A SparkContext with a gateway or jsc", "the JVM")
        self._conf = settings = SparkConf().setAll(conf.getAll() if conf else ())
        named = {"spark.master": master, "spark.app.name": appName, "spark.home": sparkHome}
        settings.setAll((key, value) for key, value in named.items() if value)
        settings.setExecutorEnv(pairs=(environment or {}).items())
        settings.setIfMissing("spark.app.name", os.path.basename((sys.argv or [""])[0]) or "pyspark-shell")
        _choose_master(settings)
        profiles = (settings.get(key, "").lower() for key in ("spark.python.profile", "spark.python.profile.memory"))
        if profiler_cls or udf_profiler_cls or memory_profiler_cls or "true" in profiles:
            refuse("PySpark's profiler", "the JVM")

        self.master = settings.get("spark.master", "")
        self.appName = settings.get("spark.app.name", "")
        self.sparkHome = settings.get("spark.home")
        self.environment = settings._under("spark.executorEnv.")
        self.serializer = serializer or CPickleSerializer()
        self._start_ms = int(time.time() * 1000)
        self._batch_size = batchSize
        self._checkpoint_dir = settings.get("spark.checkpoint.dir")
        self._site = call_site()
        self._start(pyFiles or ())

    def _start(self, py_files: Iterable[str]) -> None:
        with SparkContext._lock:
            if other := SparkContext._active_spark_context:
                place = f"{other._site[1]}:{other._site[2]}"
                raise ValueError(f"Cannot run multiple SparkContexts at once: stop {other}, made at {place}")
            ours = {key: value for key, value in self._conf.getAll() if key.startswith(("spark.", "vonk."))}
            self._application = Application(ours)
            SparkContext._active_spark_context = self
        atexit.register(self.stop)
        try:
            engine = self._application.engine
            self._parallelism = engine.default_parallelism()
            self._conf.set("spark.app.id", engine.setting("spark.app.id"))
            log.set_level(engine.setting("spark.log.level") or "WARN")
            adders = {"spark.files": self.addFile, "spark.archives": self.addArchive}
            for key, add in {**adders, "spark.submit.pyFiles": self.addPyFile}.items():
                for path in filter(None, self._conf.get(key, "").split(",")):
                    add(path)
            for path in py_files:
                self.addPyFile(path)
        except BaseException:
            self.stop()
            raise

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> SparkContext:
        """The running context, or else a new one with these settings."""
        with SparkContext._lock:
            return SparkContext._active_spark_context or SparkContext(conf=conf)

    def stop(self) -> None:
        """Cancels all jobs and frees everything. Another context can then be made."""
        with SparkContext._lock:
            self._application.stop()
            atexit.unregister(self.stop)
            if SparkContext._active_spark_context is self:
                SparkContext._active_spark_context = None

    def __enter__(self) -> SparkContext:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce__(self) -> NoReturn:
        raise PySparkPicklingError("a SparkContext cannot be broadcast or used inside a task: only the driver has one")

    def getConf(self) -> SparkConf:
        """A copy of the settings."""
        return SparkConf(loadDefaults=False).setAll(self._conf.getAll())

    def setLogLevel(self, logLevel: str) -> None:
        """Chooses what vonk prints: OFF, FATAL, ERROR, WARN, INFO, DEBUG, TRACE or ALL."""
        log.set_level(logLevel)
        call(self._application.engine.set_log_level, logLevel.upper())

    def sparkUser(self) -> str:
        """The name of the user who runs the driver."""
        import getpass

        return os.environ.get("SPARK_USER") or getpass.getuser()

    @property
    def applicationId(self) -> str:
        """A name for this run, which its event log has too."""
        return self._conf.get("spark.app.id", "")

    @property
    def startTime(self) -> int:
        """When it started, in milliseconds since 1970."""
        return self._start_ms

    @property
    def defaultParallelism(self) -> int:
        """The partitions of `parallelize`: spark.default.parallelism, or else the number of cores."""
        return self._parallelism

    @property
    def defaultMinPartitions(self) -> int:
        """The least number of partitions for a file: 2, or 1 with one core."""
        return min(self._parallelism, 2)

    @property
    def resources(self) -> dict[str, Any]:
        """Always empty: vonk schedules only cores."""
        return {}

    parallelize = sources.parallelize
    range = sources.range
    emptyRDD = sources.emptyRDD
    union = sources.union
    textFile = sources.textFile
    wholeTextFiles = sources.wholeTextFiles
    binaryFiles = sources.binaryFiles
    binaryRecords = sources.binaryRecords
    pickleFile = sources.pickleFile
    sequenceFile = sources.sequenceFile
    hadoopFile = newAPIHadoopFile = sources.hadoopFile
    hadoopRDD = newAPIHadoopRDD = sources.hadoopRDD

    runJob = jobs.runJob
    setLocalProperty = jobs.setLocalProperty
    getLocalProperty = jobs.getLocalProperty
    setJobDescription = jobs.setJobDescription
    setInterruptOnCancel = jobs.setInterruptOnCancel
    setJobGroup = jobs.setJobGroup
    getJobTags = jobs.getJobTags
    addJobTag = jobs.addJobTag
    removeJobTag = jobs.removeJobTag
    clearJobTags = jobs.clearJobTags
    cancelJobGroup = jobs.cancelJobGroup
    cancelJobsWithTag = jobs.cancelJobsWithTag
    cancelAllJobs = jobs.cancelAllJobs
    statusTracker = jobs.statusTracker

    def broadcast(self, value: T) -> Broadcast[T]:
        """Copies a value now, for tasks to read as `.value`. It reaches each worker once."""
        return broadcast.create(self._application, value)

    def accumulator(self, value: T, accum_param: AccumulatorParam[T] | None = None) -> Accumulator[T]:
        """A total that tasks can add to. Anything but a number needs an AccumulatorParam."""
        return accumulators.create(value, accum_param)

    def addFile(self, path: PathLike, recursive: bool = False) -> None:
        """Copies a file, a URL or, with `recursive`, a folder for `SparkFiles.get` to find in later jobs."""
        self._application.add_file(os.fspath(path), "file", recursive)

    def addPyFile(self, path: PathLike) -> None:
        """Makes a .py file or a zip of modules importable, here and in later jobs."""
        self._application.add_file(os.fspath(path), "python")

    def addArchive(self, path: PathLike) -> None:
        """Unpacks a zip or tar file into a folder for `SparkFiles.get`. `path#name` chooses the folder's name."""
        self._application.add_file(os.fspath(path), "archive")

    @property
    def listFiles(self) -> list[str]:
        """The URIs given to `addFile` and `addPyFile`."""
        return list(self._application.files.file_uris)

    @property
    def listArchives(self) -> list[str]:
        """The URIs given to `addArchive`."""
        return list(self._application.files.archive_uris)

    def setCheckpointDir(self, dirName: PathLike) -> None:
        """Chooses where `RDD.checkpoint` writes. Every executor must be able to reach it."""
        folder = engine_path(dirName)
        if is_local(folder):
            folder = os.path.abspath(local_path(folder))
            os.makedirs(folder, exist_ok=True)
        call(self._application.engine.set_checkpoint_dir, folder)
        self._checkpoint_dir = f"file:{folder}" if is_local(folder) else folder

    def getCheckpointDir(self) -> str | None:
        """The URI of the checkpoint folder, if there is one."""
        return self._checkpoint_dir

    @property
    def _jsc(self) -> JavaObject | None:
        """None after `stop`, which is how scripts test for that."""
        from vonk.compat import jvm

        return jvm.java_context(self) if SparkContext._active_spark_context is self else None

    @property
    def _jvm(self) -> JavaObject:
        from vonk.compat import jvm

        return jvm.java_view(self)

    if not TYPE_CHECKING:
        __getattr__ = refusing("_gateway", "profiler_collector", "show_profiles", "dump_profiles")

    @classmethod
    def setSystemProperty(cls, key: str, value: str) -> NoReturn:
        """Out of scope."""
        refuse("SparkContext.setSystemProperty", "the JVM", "use SparkConf for a setting")

    @classmethod
    def getSystemProperty(cls, key: str) -> NoReturn:
        """Out of scope."""
        refuse("SparkContext.getSystemProperty", "the JVM")
