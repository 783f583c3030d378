"""Spark's RDDs without the JVM. The names are PySpark's: `from vonk import SparkContext`."""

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
from vonk.version import VONK_VERSION

__version__ = VONK_VERSION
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
