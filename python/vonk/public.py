"""The names that `vonk` and `pyspark` have in common."""

from vonk.accumulators import Accumulator, AccumulatorParam
from vonk.broadcast import Broadcast
from vonk.conf import SparkConf
from vonk.context import SparkContext
from vonk.files import SparkFiles
from vonk.rdd import RDD, RDDBarrier
from vonk.row import Row
from vonk.serializers import CPickleSerializer, MarshalSerializer
from vonk.status import SparkJobInfo, SparkStageInfo, StatusTracker
from vonk.storagelevel import StorageLevel
from vonk.taskcontext import BarrierTaskContext, BarrierTaskInfo, TaskContext
from vonk.util import InheritableThread, inheritable_thread_target

__all__ = [
    "RDD",
    "Accumulator",
    "AccumulatorParam",
    "BarrierTaskContext",
    "BarrierTaskInfo",
    "Broadcast",
    "CPickleSerializer",
    "InheritableThread",
    "MarshalSerializer",
    "RDDBarrier",
    "Row",
    "SparkConf",
    "SparkContext",
    "SparkFiles",
    "SparkJobInfo",
    "SparkStageInfo",
    "StatusTracker",
    "StorageLevel",
    "TaskContext",
    "inheritable_thread_target",
]
