"""The methods of SparkContext that make RDDs.

A path is a file, a folder, a glob, or a `file:` or S3 URI, or several joined by commas. It is listed when the RDD
is first needed. Files that end in .gz, .bz2, .xz or .zst are decompressed.
"""

from __future__ import annotations

import builtins
import codecs
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from vonk import _engine, hadoop
from vonk.application import call
from vonk.errors import JobError, PySparkValueError
from vonk.paths import PathLike, engine_path, is_local
from vonk.rdd import RDD
from vonk.rdd.partitioner import positive
from vonk.rdd.plan import Plan
from vonk.tracebacks import call_site

if TYPE_CHECKING:
    from vonk.context import SparkContext

T = TypeVar("T")

_MOST_BATCH_RECORDS = 1024
_MOST_SPLIT_BYTES = 32 << 20


def _source(sc: SparkContext, build: Callable[[_engine.Context, _engine.Site], _engine.Node]) -> RDD[Any]:
    engine = sc._application.engine
    return RDD(sc, Plan(call_site(), (), lambda site: build(engine, site)))


def _from_slices(sc: SparkContext, slices: Iterable[Iterable[T]], size_hint: int = 0) -> RDD[T]:
    """The records are copied now."""
    rdd = _source(sc, lambda engine, site: engine.parallelize(("parallelize", *site[1:]), slices, size_hint))
    rdd._node()
    return rdd


def _cuts(size: int, count: int, batch: int) -> Iterable[slice]:
    batches = -(-size // batch)
    edges = (index * batches // count * batch for index in builtins.range(count + 1))
    return itertools.starmap(slice, itertools.pairwise(edges))


def parallelize(self: SparkContext, c: Iterable[T], numSlices: int | None = None) -> RDD[T]:
    """An RDD of copies of these items. As in Spark, a range is cut evenly and anything else in whole batches."""
    count = self.defaultParallelism if numSlices is None else positive(int(numSlices))
    if isinstance(c, builtins.range):
        ranges = _from_slices(self, ([c[cut]] for cut in _cuts(len(c), count, 1)), min(8 * len(c), 1 << 60))
        return ranges._then(_engine.FLAT_MAP, None)
    items = c if type(c) is list else list(c)
    batch = max(1, min(len(items) // count, self._batch_size or _MOST_BATCH_RECORDS))
    return _from_slices(self, (items[cut] for cut in _cuts(len(items), count, batch)))


def range(
    self: SparkContext, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None
) -> RDD[int]:
    """The numbers of Python's `range`, made inside the tasks."""
    bounds = (0, start) if end is None else (start, end)
    return self.parallelize(builtins.range(*bounds, step), numSlices)


def emptyRDD(self: SparkContext) -> RDD[Any]:
    """An RDD without partitions."""
    return _source(self, lambda engine, site: engine.parallelize(site, ()))


def union(self: SparkContext, rdds: Sequence[RDD[T]]) -> RDD[T]:
    """The records of all these RDDs. If all have the same partitioner, matching partitions are joined."""
    first, *others = rdds or [self.emptyRDD()]
    united = first._derive(lambda site, node, *nodes: node.union(site, nodes), *others)
    if first.partitioner and all(other.partitioner == first.partitioner for other in others):
        united.partitioner = first.partitioner if united._node().is_partitioned else None
    return united


def _decoding(sc: SparkContext, use_unicode: bool) -> tuple[str | None, str]:
    encoding, errors = sc._conf.get("vonk.text.encoding", "utf-8"), sc._conf.get("vonk.text.errors", "strict")
    try:
        codecs.lookup_error(errors)
        return codecs.lookup(encoding).name if use_unicode else None, errors
    except LookupError as error:
        raise PySparkValueError(f"vonk.text.encoding or vonk.text.errors is wrong: {error}") from None


def _least(sc: SparkContext, asked: int | None) -> int:
    return positive(asked or sc.defaultMinPartitions)


def _lines(
    sc: SparkContext, path: PathLike, asked: int | None, use_unicode: bool, conf: Mapping[str, str], offsets: bool
) -> RDD[Any]:
    delimiter = conf.get("textinputformat.record.delimiter", "").encode()
    arguments = engine_path(path), _least(sc, asked), *_decoding(sc, use_unicode), delimiter, offsets
    return _source(sc, lambda engine, site: engine.text_file(site, *arguments))


def textFile(
    self: SparkContext, name: PathLike, minPartitions: int | None = None, use_unicode: bool = True
) -> RDD[str]:
    """A str for each line, or bytes without `use_unicode`. Text that is not in `vonk.text.encoding` fails the job."""
    lines = _lines(self, name, minPartitions, use_unicode, hadoop.settings(self._conf, None), offsets=False)
    return lines.setName(engine_path(name))


def wholeTextFiles(
    self: SparkContext, path: PathLike, minPartitions: int | None = None, use_unicode: bool = True
) -> RDD[tuple[str, str]]:
    """(URI, text) for each file."""
    arguments = engine_path(path), _least(self, minPartitions), *_decoding(self, use_unicode)
    return _source(self, lambda engine, site: engine.whole_files(site, *arguments))


def binaryFiles(self: SparkContext, path: PathLike, minPartitions: int | None = None) -> RDD[tuple[str, bytes]]:
    """(URI, bytes) for each file."""
    return self.wholeTextFiles(path, minPartitions, use_unicode=False)  # type: ignore[return-value]


def binaryRecords(self: SparkContext, path: PathLike, recordLength: int) -> RDD[bytes]:
    """The files cut into pieces of this many bytes. A file with bytes left over fails the job."""
    checked = engine_path(path)
    return _source(self, lambda engine, site: engine.fixed_records(site, checked, recordLength))


def _splits(sc: SparkContext, path: PathLike, asked: int | None) -> RDD[Any]:
    """A partition for each part of a sequence file, cut by Hadoop's rule."""
    from vonk.formats.sequence_file import Split

    checked, least = engine_path(path), _least(sc, asked)
    if not all(map(is_local, checked.split(","))):  # only the engine can read S3, and it hands over whole files
        return sc.binaryFiles(checked, least).map(lambda file: Split(file[0], 0, len(file[1]), file[1]))

    def build(engine: _engine.Context, site: _engine.Site) -> _engine.Node:
        files = call(engine.list_files, checked)
        total = sum(size for _, size in files)
        step = max(1, min(total // least, _MOST_SPLIT_BYTES))
        splits = []
        for name, size in files:
            starts = builtins.range(0, max(1, size - step // 10), step)  # the last may be a tenth larger
            splits += [[Split(name, start, end)] for start, end in itertools.pairwise([*starts, size])]
        return engine.parallelize(site, splits, total)

    return _source(sc, build)


def pickleFile(self: SparkContext, name: PathLike, minPartitions: int | None = None) -> RDD[Any]:
    """The records that `RDD.saveAsPickleFile` wrote, here or in Spark. Loading a pickle can run any code."""
    from vonk.formats import pickle_file

    return _splits(self, name, minPartitions).flatMap(pickle_file.read)


def sequenceFile(
    self: SparkContext,
    path: PathLike,
    keyClass: str | None = None,
    valueClass: str | None = None,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    minSplits: int | None = None,
    batchSize: int = 0,
) -> RDD[tuple[Any, Any]]:
    """The pairs in Hadoop sequence files of the basic Writable types. Each file says which types it has."""
    from vonk.formats import sequence_file

    hadoop.refuse_converters(keyConverter, valueConverter)
    hadoop.check_writables(keyClass, valueClass)
    return _splits(self, path, minSplits).flatMap(sequence_file.read)


def hadoopFile(
    self: SparkContext,
    path: PathLike,
    inputFormatClass: str,
    keyClass: str,
    valueClass: str,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: Mapping[str, str] | None = None,
    batchSize: int = 0,
) -> RDD[tuple[Any, Any]]:
    """Reads with SequenceFileInputFormat, or with TextInputFormat, whose pairs are (byte offset, line)."""
    if not hadoop.is_text_format(inputFormatClass, "Input"):
        return self.sequenceFile(path, keyClass, valueClass, keyConverter, valueConverter, 1)
    hadoop.refuse_converters(keyConverter, valueConverter)
    hadoop.check_writables(keyClass, valueClass)
    return _lines(self, path, 1, True, hadoop.settings(self._conf, conf), offsets=True)


def hadoopRDD(
    self: SparkContext,
    inputFormatClass: str,
    keyClass: str,
    valueClass: str,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: Mapping[str, str] | None = None,
    batchSize: int = 0,
) -> RDD[tuple[Any, Any]]:
    """`hadoopFile`, with the path in the setting `mapreduce.input.fileinputformat.inputdir`."""
    hadoop.is_text_format(inputFormatClass, "Input")
    path = hadoop.setting(hadoop.settings(self._conf, conf), "mapreduce.input.fileinputformat.inputdir", "")
    if not path:
        raise JobError("No input paths specified: give mapreduce.input.fileinputformat.inputdir")
    return self.hadoopFile(path, inputFormatClass, keyClass, valueClass, keyConverter, valueConverter, conf)
