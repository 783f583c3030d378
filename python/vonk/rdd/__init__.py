"""RDD. The class is an index: each family of methods has a module of its own in this package."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

from vonk import _engine
from vonk._engine import portable_hash
from vonk.errors import PySparkPicklingError, refuse, refusing
from vonk.rdd import fetching, narrow, numbers, reductions, sampling, saving, shuffles, storage
from vonk.rdd.narrow import RDDBarrier
from vonk.rdd.numbers import BoundedFloat
from vonk.rdd.partitioner import Partitioner
from vonk.rdd.plan import Plan, Step
from vonk.storagelevel import StorageLevel
from vonk.tracebacks import call_site

if TYPE_CHECKING:
    from vonk.context import SparkContext

__all__ = ["RDD", "BoundedFloat", "Partitioner", "PipelinedRDD", "RDDBarrier", "portable_hash"]
T_co = TypeVar("T_co", covariant=True)


class RDD(Generic[T_co]):
    """An immutable collection in partitions. Transformations describe a new one; actions run a job."""

    def __init__(self, ctx: SparkContext, plan: Plan, partitioner: Partitioner | None = None) -> None:
        self.ctx = ctx
        self.partitioner = partitioner
        self.is_cached = False
        self.is_checkpointed = False  # whether `checkpoint` was called
        self._plan = plan
        self._level = StorageLevel.NONE
        self._is_local_checkpoint = False
        self._name: str | None = None

    @property
    def context(self) -> SparkContext:
        """The SparkContext that it belongs to."""
        return self.ctx

    def id(self) -> int:
        """A number that no other RDD of the context has."""
        return self._node().id

    def name(self) -> str | None:
        """What `setName` gave it."""
        return self._name

    def setName(self, name: str) -> RDD[T_co]:
        """Names it for `toDebugString`, and returns it."""
        self._name = name
        return self

    def getNumPartitions(self) -> int:
        """How many partitions it has. For files, this lists them."""
        with self.ctx._application.lock:
            return self._plan.partitions()

    def __add__(self, other: RDD[Any]) -> RDD[Any]:
        return self.union(other) if isinstance(other, RDD) else NotImplemented

    def __repr__(self) -> str:
        word, file, line = self._plan.site
        number = f"[{self._plan.node.id}]" if self._plan.node else ""
        label = f"{storage.class_name(word)}{number} at {word} at {os.path.basename(file)}:{line}"
        return f"{self._name} {label}" if self._name else label

    def __reduce__(self) -> NoReturn:
        raise PySparkPicklingError(
            "an RDD cannot be broadcast or used inside a task, since only the driver runs transformations and actions."
            " Join the two RDDs, or collect one first"
        )

    def __copy__(self) -> RDD[T_co]:
        return self

    def __deepcopy__(self, memo: object) -> RDD[T_co]:
        return self

    map = narrow.map
    flatMap = narrow.flatMap
    filter = narrow.filter
    mapPartitions = narrow.mapPartitions
    mapPartitionsWithIndex = narrow.mapPartitionsWithIndex
    mapPartitionsWithSplit = narrow.mapPartitionsWithSplit
    glom = narrow.glom
    keyBy = narrow.keyBy
    keys = narrow.keys
    values = narrow.values
    mapValues = narrow.mapValues
    flatMapValues = narrow.flatMapValues
    pipe = narrow.pipe
    union = narrow.union
    cartesian = narrow.cartesian
    coalesce = narrow.coalesce
    zip = narrow.zip
    zipWithIndex = narrow.zipWithIndex
    zipWithUniqueId = narrow.zipWithUniqueId
    barrier = narrow.barrier

    partitionBy = shuffles.partitionBy
    repartition = shuffles.repartition
    reduceByKey = shuffles.reduceByKey
    foldByKey = shuffles.foldByKey
    aggregateByKey = shuffles.aggregateByKey
    combineByKey = shuffles.combineByKey
    groupByKey = shuffles.groupByKey
    groupBy = shuffles.groupBy
    cogroup = shuffles.cogroup
    groupWith = shuffles.groupWith
    join = shuffles.join
    leftOuterJoin = shuffles.leftOuterJoin
    rightOuterJoin = shuffles.rightOuterJoin
    fullOuterJoin = shuffles.fullOuterJoin
    subtractByKey = shuffles.subtractByKey
    distinct = shuffles.distinct
    intersection = shuffles.intersection
    subtract = shuffles.subtract
    sortBy = shuffles.sortBy
    sortByKey = shuffles.sortByKey
    repartitionAndSortWithinPartitions = shuffles.repartitionAndSortWithinPartitions

    sample = sampling.sample
    sampleByKey = sampling.sampleByKey
    randomSplit = sampling.randomSplit
    takeSample = sampling.takeSample

    collect = fetching.collect
    collectAsMap = fetching.collectAsMap
    collectWithJobGroup = fetching.collectWithJobGroup
    toLocalIterator = fetching.toLocalIterator
    count = fetching.count
    take = fetching.take
    first = fetching.first
    isEmpty = fetching.isEmpty
    top = fetching.top
    takeOrdered = fetching.takeOrdered
    lookup = fetching.lookup
    foreach = fetching.foreach
    foreachPartition = fetching.foreachPartition

    reduce = reductions.reduce
    fold = reductions.fold
    aggregate = reductions.aggregate
    treeReduce = reductions.treeReduce
    treeAggregate = reductions.treeAggregate
    reduceByKeyLocally = reductions.reduceByKeyLocally
    countByValue = reductions.countByValue
    countByKey = reductions.countByKey

    sum = numbers.sum
    min = numbers.min
    max = numbers.max
    stats = numbers.stats
    mean = numbers.mean
    variance = numbers.variance
    stdev = numbers.stdev
    sampleVariance = numbers.sampleVariance
    sampleStdev = numbers.sampleStdev
    histogram = numbers.histogram
    countApprox = numbers.countApprox
    sumApprox = numbers.sumApprox
    meanApprox = numbers.meanApprox
    countApproxDistinct = numbers.countApproxDistinct

    saveAsTextFile = saving.saveAsTextFile
    saveAsPickleFile = saving.saveAsPickleFile
    saveAsSequenceFile = saving.saveAsSequenceFile
    saveAsHadoopDataset = saving.saveAsHadoopDataset
    saveAsHadoopFile = saving.saveAsHadoopFile
    saveAsNewAPIHadoopFile = saving.saveAsNewAPIHadoopFile
    saveAsNewAPIHadoopDataset = saving.saveAsHadoopDataset

    persist = storage.persist
    cache = storage.cache
    unpersist = storage.unpersist
    getStorageLevel = storage.getStorageLevel
    checkpoint = storage.checkpoint
    localCheckpoint = storage.localCheckpoint
    isLocallyCheckpointed = storage.isLocallyCheckpointed
    isCheckpointed = storage.isCheckpointed
    getCheckpointFile = storage.getCheckpointFile
    cleanShuffleDependencies = storage.cleanShuffleDependencies
    toDebugString = storage.toDebugString
    _repr_html_ = storage.draw

    def toDF(self, schema: object = None, sampleRatio: object = None) -> NoReturn:
        """Out of scope."""
        refuse("RDD.toDF", "Spark SQL and the JVM")

    def withResources(self, profile: object) -> NoReturn:
        """Out of scope."""
        refuse("RDD.withResources", "the JVM")

    def getResourceProfile(self) -> NoReturn:
        """Out of scope."""
        refuse("RDD.getResourceProfile", "the JVM")

    if not TYPE_CHECKING:
        __getattr__ = refusing("_jrdd", "_jrdd_deserializer", "_to_java_object_rdd", "_reserialize")

    def _then(self, kind: int, function: Any, keeps_partitioner: bool = False, is_barrier: bool = False) -> RDD[Any]:
        """This RDD with one more narrow step. Nothing is pickled yet."""
        plan = Plan(call_site(), (self._plan,), Step(kind, function, bool(keeps_partitioner), is_barrier))
        return PipelinedRDD(self.ctx, plan, self.partitioner if keeps_partitioner else None)

    def _derive(self, build: Callable[..., _engine.Node], *others: RDD[Any], needs: Sequence[object] = ()) -> RDD[Any]:
        """The RDD of `build(site, this node, *other nodes)`. The inputs are captured now."""
        for other in others:
            if not isinstance(other, RDD):
                raise TypeError(f"an RDD is needed here, not {type(other).__name__}")
            if other.ctx is not self.ctx:
                raise ValueError("these RDDs belong to different SparkContexts")
        with self.ctx._application.lock:
            return RDD(self.ctx, Plan(call_site(), [rdd._plan for rdd in (self, *others)], build, needs))

    def _node(self) -> _engine.Node:
        with self.ctx._application.lock:
            return self._plan.resolve()

    def _run(self, action: Callable[..., Any], *args: Any) -> Any:
        application, node = self.ctx._application, self._node()
        result = application.run(functools.partial(action, node), call_site(), *args)
        if application.awaiting_local_checkpoint:
            application.awaiting_local_checkpoint.difference_update(storage.lineage_ids(node))
        return result

    def _collect(self, partitions: Sequence[int] | None = None, limit: int | None = None) -> list[Any]:
        records: list[Any] = self._run(_engine.Node.collect, partitions, limit)
        return records


class PipelinedRDD(RDD[T_co]):
    """What a narrow transformation returns. Its step runs in one loop with the steps before it."""
