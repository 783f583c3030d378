"""The C extension: all that the package may ask of the engine.

The package mirrors PySpark's names, pickles functions and decides partition counts. The extension turns objects into
records and back, calls the functions, and leaves scheduling, shuffles, joins, sorts, spills and files to the engine.

In return the package provides the module ``vonk._hooks``, which the extension imports on first use, in the driver and
in workers. The fork server imports it too, so whatever it imports is ready in every worker. It holds:

``Row``
    A subclass of ``tuple`` whose only instance attribute, if any, is the list ``__fields__``.
``ResultIterable``
    A subclass of `Group`. The extension makes instances without calling ``__init__``.
``load(payload: bytes) -> Any``
    Unpickles a `Payload`. It is called afresh in each task, after ``begin_task``.
``begin_task(task: Task, state: bytes) -> None``
    Called before a task first touches a Python object. `state` is what `Context.set_task_state` last got before the
    job was submitted, or empty; it is the same object for as long as that has not changed.
``take_updates() -> bytes | None``
    Returns and forgets what has been added to accumulators since the last call, or None if nothing has. It is called
    several times in a task, so that updates made for a cached partition are counted only once.
``end_task() -> None``
    Called after ``begin_task``, however the task ends. It forgets updates that were not taken.

An exception from a hook fails the task. Tasks run one at a time on the main thread of a worker process. The extension
flushes ``sys.stdout`` and ``sys.stderr`` after each task, and keeps the cyclic collector out of the way.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Final, Generic, Literal, TypeAlias, TypeVar, final

_T = TypeVar("_T")
_K = TypeVar("_K")

Site: TypeAlias = tuple[str, str, int]
"""Where the program made a call: Spark's word for it, the file and the line."""

Payload: TypeAlias = bytes
"""What ``_hooks.load`` turns back into functions."""

Partitioner: TypeAlias = tuple[int, Payload | None]
"""A count of at least 1, and a function of a key whose result is taken modulo the count; None is `portable_hash`.
An input that is already placed by an equal count and equal bytes is not shuffled again."""

Properties: TypeAlias = dict[str, str]
"""The calling thread's local properties, which the package keeps. The engine reads ``spark.jobGroup.id``,
``spark.job.description``, ``spark.job.tags`` (joined by commas), ``spark.job.interruptOnCancel`` and
``spark.scheduler.pool``; tasks can read all."""

# A step is (kind, function, site). The function is None where none is shown, and the site may be None.
MAP: Final[int]  # f(x)
FLAT_MAP: Final[int]  # each item of f(x); with None, each item of x
FILTER: Final[int]  # x if f(x)
MAP_VALUES: Final[int]  # (x[0], f(x[1]))
FLAT_MAP_VALUES: Final[int]  # (x[0], y) for each y of f(x[1])
KEY_BY: Final[int]  # (f(x), x)
KEYS: Final[int]  # x[0]
VALUES: Final[int]  # x[1]
FOREACH: Final[int]  # calls f(x) and gives nothing
PARTITIONS: Final[int]  # each item of f(iterator)
PARTITIONS_WITH_INDEX: Final[int]  # each item of f(index, iterator)

VERSION: Final[str]

class EngineError(Exception):
    """Any failure that the engine reports. For a failed task the message holds the user's traceback."""

    kind: Literal["task", "invalid", "io", "exists", "corrupt", "memory", "limit", "cancelled", "fetch", "stopped"]

def portable_hash(x: object, /) -> int:
    """PySpark's hash of a key. For text and bytes it is the workers' only if this process has PYTHONHASHSEED=0."""

def row_attribute(row: tuple[Any, ...], name: str, /) -> Any:
    """`Row.__getattribute__`: it finds most fields without a call of `__getattr__`."""

def set_none_hash(number: int, /) -> None:
    """In a new worker: what a None counts for within a key's own `__hash__`."""

def holds_nan(key: object, /) -> bool:
    """Whether it is NaN, or a tuple with one somewhere inside."""

def merge_by_key(f: Callable[[_T, _T], _T], totals: dict[_K, _T], pairs: Iterable[Any], /) -> dict[_K, _T]:
    """Adds the pairs to `totals`, which it returns. `f` merges the values of equal keys, and all NaNs are equal."""

def encode(value: object, /) -> bytes:
    """The engine's form of one value. With `decode`, a fast deep copy within this process."""

def decode(data: bytes, /) -> Any: ...
def start_workers() -> None:
    """Starts the fork server without waiting for it. Call it as early as a context is likely; `Context` does too."""

# For _shapes.py and _worker.py.
class TaskEnded(BaseException):
    """Passes through a task's functions once it has failed or been killed."""

def number_shape(identity: bytes, definition: bytes, /) -> bytes | None:
    """The driver's number for it. A new one gets the next, unless `definition` is empty."""

def find_shape(number: int, /) -> bytes | None: ...
def preload() -> None: ...
def watch_process(pid: int, /) -> int: ...
def run_executor(invitation: bytes, kill_signal: int, /) -> int: ...
def stop_if_killed(*signal_and_frame: object) -> None: ...

class Group(Generic[_T]):
    """The values of one key. A large group stays in the engine's form, and each pass makes its objects one by one."""

    def __init__(self, data: Iterable[_T]) -> None: ...
    def __iter__(self) -> Iterator[_T]: ...
    def __len__(self) -> int: ...
    def __reduce__(self) -> tuple[Any, ...]: ...
    @property
    def data(self) -> list[_T]: ...

@final
class Task:
    """The running task. Its methods fail once it has ended."""

    partition: int
    stage_id: int
    stage_attempt: int
    attempt: int  # how often this partition was tried before in this stage attempt
    id: int  # unique in the context
    partitions: int  # of the stage
    is_barrier: bool
    properties: Properties

    def fetch(self, name: str, /) -> bytes | None:
        """What the driver published under this name, or None. Each call asks the driver: keep what you need."""

    def places(self) -> str:
        """In a barrier stage: the address of each task's executor, and a comma, in partition order."""

    def all_gather(self, message: bytes, /) -> list[bytes]:
        """In a barrier stage: waits for every task to call it, and returns the messages in partition order."""

@final
class Node:
    """An immutable point in the lineage. Dropping the last reference frees what only it needed.

    Methods run no job, and raise `EngineError` for a bad argument. By-key methods unpack each record as ``k, v``.
    """

    @property
    def id(self) -> int: ...
    @property
    def partitions(self) -> int: ...
    @property
    def is_partitioned(self) -> bool:
        """Whether the engine knows it to be placed by a `Partitioner`."""

    def chain(
        self,
        site: Site,
        steps: Payload,
        keeps_partitioner: bool,
        barrier: bool = False,
        fused: tuple[int, int] = (0, 0),
        /,
    ) -> Node:
        """Applies a list of steps, of any length. `fused` is for the event log, as in src/graph/node.h.

        A chain on a chain costs nothing: unless the lower one is persisted or checkpointed when the job runs, a task
        joins their steps into one loop and hands objects straight on. So capture each RDD once, and build on that.
        StopIteration from a step's function fails the task. A partition's iterator is an iterator in C, which is dead
        once the task has ended.
        """

    def union(self, site: Site, others: Sequence[Node], /) -> Node:
        """All partitions in turn; but if all have the same partitioner it is kept, and partition i holds each i."""

    def coalesce(self, site: Site, partitions: int, /) -> Node: ...
    def zip(self, site: Site, other: Node, /) -> Node: ...
    def cartesian(self, site: Site, other: Node, /) -> Node: ...
    def zip_with_index(self, site: Site, /) -> Node: ...
    def repartition(self, site: Site, partitions: int, /) -> Node:
        """Deals each partition out record by record."""

    def partition_by(self, site: Site, partitioner: Partitioner, /) -> Node: ...
    def combine(self, site: Site, partitioner: Partitioner, functions: Payload, /) -> Node:
        """(k, combined). `functions` loads as ``(create, add, merge)`` or as ``(None, add, merge, zero)``.

        With `create` None and no zero, a key's first value is its start. With a zero, each key starts from a copy of
        it. Pass the user's functions bare: `operator.add`, `min`, ``lambda a, b: a + b`` and the like are recognised.
        """

    def group(self, site: Site, partitioner: Partitioner, /) -> Node:
        """(k, ResultIterable)."""

    def cogroup(self, site: Site, partitioner: Partitioner, others: Sequence[Node], /) -> Node:
        """(k, (ResultIterable, ...)), of up to 16 nodes in all."""

    def join(self, site: Site, partitioner: Partitioner, other: Node, keeps_left: bool, keeps_right: bool, /) -> Node:
        """(k, (v, w)), with None for the missing side of an unmatched record that is kept."""

    def subtract_by_key(self, site: Site, partitioner: Partitioner, other: Node, /) -> Node: ...

    # These three take each whole record as a key. The result has no partitioner.
    def distinct(self, site: Site, partitions: int, /) -> Node: ...
    def intersection(self, site: Site, partitions: int, other: Node, /) -> Node: ...
    def subtract(self, site: Site, partitions: int, other: Node, /) -> Node: ...
    def sort(self, site: Site, partitions: int | None, key: Payload | None, descending: bool, /) -> Node:
        """A stable sort by ``key(record)``, or with None of pairs by their keys.

        The result has no partitioner. With `partitions` None it sorts each partition where it is, and keeps it.
        """

    def persist(self, level: Literal["memory", "disk"] | None, /) -> None:
        """Keeps each partition once it is computed; "memory" spills to disk when it must. None frees them."""

    def checkpoint(self) -> None:
        """After the next action that uses it, it is written to the checkpoint folder and its lineage is cut."""

    def checkpoint_path(self) -> str | None:
        """Its folder, once it has been written."""

    def forget_shuffles(self) -> None:
        """Frees the output of every shuffle behind it. What is needed again is computed again."""

    def lineage(self, as_graph: bool, /) -> str:
        """As text, or in Graphviz's language."""

    # Actions. Each is one job, waits without the GIL, and raises `EngineError` if the job fails. If a signal handler
    # raises meanwhile, the job is cancelled and that exception passes.
    def count(self, site: Site, properties: Properties, /) -> int: ...
    def collect(
        self, site: Site, properties: Properties, partitions: Sequence[int] | None = None, limit: int | None = None, /
    ) -> list[Any]:
        """The records of these partitions (None for all), in that order. Each task stops after `limit` records."""

    def save(
        self,
        site: Site,
        properties: Properties,
        path: str,
        form: Literal["lines", "raw"],
        compression: Literal["gzip", "bzip2", "xz", "zstd"] | None = None,
        overwrites: bool = False,
        reducer_names: bool = False,
        /,
    ) -> None:
        """Writes a part-NNNNN file for each partition and _SUCCESS to a new folder, which appears whole or not at all.

        "lines" writes a line for each record: bytes as they are, anything else as ``str(x)`` in UTF-8. "raw" takes
        records that are bytes, and writes them end to end.
        """

@final
class Context:
    """A running application. Every method is safe from any thread; after `stop` they raise the kind "stopped"."""

    def __init__(self, settings: dict[str, str], /) -> None:
        """`settings` are the spark.* and vonk.* keys. Workers take this process's folder, environment (with
        spark.executorEnv.*), ``sys.path`` and standard streams as they are now."""

    def stop(self) -> None:
        """Cancels all jobs and ends the workers. A second call does nothing."""

    def setting(self, key: str, /) -> str | None:
        """The value given, else the default. "spark.app.id" is the application's id."""

    def default_parallelism(self) -> int: ...
    def set_log_level(self, level: str, /) -> None:
        """One of Spark's names, such as "WARN"."""

    def set_checkpoint_dir(self, path: str, /) -> None: ...
    def set_s3_setting(self, key: str, value: str, /) -> None:
        """Changes a spark.hadoop.fs.s3a.* setting, for paths that are listed or saved to from now on."""

    # Sources. Those that take a path list it now, so make them when the RDD is first needed.
    def parallelize(self, site: Site, slices: Iterable[Iterable[Any]], size_hint: int = 0, /) -> Node:
        """A partition for each slice, of which there may be none. Records are copied now.

        For a range or a source written in Python, give each slice one description and chain a FLAT_MAP on it.
        `size_hint` is then roughly how many bytes will come of it; it only tunes shuffles.
        """

    def text_file(
        self,
        site: Site,
        path: str,
        min_partitions: int,
        encoding: str | None,
        errors: str,
        delimiter: bytes = b"",
        with_offsets: bool = False,
        /,
    ) -> Node:
        """A str for each line, or bytes if `encoding` is None. Bad text fails the task by file, offset and cure.

        `with_offsets` gives (the offset of its first byte in the file, line).
        """

    def whole_files(self, site: Site, path: str, min_partitions: int, encoding: str | None, errors: str, /) -> Node:
        """("file:" + path, contents) for each file; contents are bytes if `encoding` is None."""

    def fixed_records(self, site: Site, path: str, record_bytes: int, /) -> Node: ...
    def read_objects(self, path: str, recursive: bool, /) -> list[tuple[str, bytes]]:
        """The path and bytes of an object in S3 or, if `recursive`, of all in a folder."""

    def list_files(self, path: str, /) -> list[tuple[str, int]]:
        """The absolute paths and sizes of the files that an input path means."""

    # What tasks share.
    def publish(self, name: str, data: bytes | None, /) -> None:
        """Keeps bytes for `Task.fetch`, such as a broadcast or an added file. None removes them. Names that start
        with "vonk." are the extension's."""

    def set_task_state(self, state: bytes, /) -> None:
        """What ``_hooks.begin_task`` gets in later jobs, such as the added files and the broadcasts to forget."""

    def take_updates(self) -> list[bytes]:
        """Returns and forgets the results of ``_hooks.take_updates`` that count, from tasks that have ended. Those of
        retries, lost blocks and the engine's own passes are left out. Call it before reading an accumulator."""

    # Jobs.
    def cancel_group(self, group: str, /) -> None: ...
    def cancel_tag(self, tag: str, /) -> None: ...
    def cancel_all(self) -> None: ...
    def jobs(self) -> list[tuple[int, str | None, Literal["RUNNING", "SUCCEEDED", "FAILED"], list[int]]]:
        """The running jobs and the last 1,000 others: (id, group, status, stage ids)."""

    def stages(self) -> list[tuple[int, int, str, int, int, int, int, bool]]:
        """Their stages: (id, attempt, name, tasks, active tasks, completed tasks, failed tasks, is running)."""
