"""The actions of RDD that write files. Each makes a new folder, which appears whole or not at all."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from vonk import _engine, hadoop
from vonk.errors import JobError, refuse
from vonk.paths import PathLike, engine_path

if TYPE_CHECKING:
    from vonk.rdd import RDD

_COMPRESS = "mapreduce.output.fileoutputformat.compress"
_PRINTED_ALIKE = {str, int}  # by Java and by Python


def _save(rdd: RDD[Any], path: PathLike, form: str, compression: str | None = None, new_api: bool = False) -> None:
    overwrites = rdd.ctx._conf.get("spark.hadoop.validateOutputSpecs", "true").lower() == "false"
    rdd._run(_engine.Node.save, engine_path(path), form, compression, overwrites, new_api)


def _save_lines(rdd: RDD[Any], path: PathLike, codec: str | None, new_api: bool = False) -> None:
    compression = hadoop.compression_of(codec)
    if compression == "deflate":
        refuse(f"Writing text with the codec {codec}", "Hadoop and the JVM", "use GzipCodec or BZip2Codec")
    _save(rdd, path, "lines", compression, new_api)


def _configured_codec(settings: Mapping[str, str]) -> str | None:
    if hadoop.setting(settings, _COMPRESS, "false").lower() != "true":
        return None
    return hadoop.setting(settings, _COMPRESS + ".codec", hadoop.DEFAULT_CODEC)


def saveAsTextFile(self: RDD[Any], path: PathLike, compressionCodecClass: str | None = None) -> None:
    """Writes a line for each record: bytes as they are, anything else as `str(x)` in UTF-8.

    The codec is the class name of Hadoop's GzipCodec or BZip2Codec.
    """
    _save_lines(self, path, compressionCodecClass or _configured_codec(hadoop.settings(self.ctx._conf, None)))


def saveAsPickleFile(self: RDD[Any], path: PathLike, batchSize: int = 10) -> None:
    """Writes pickled records in Spark's format, for `SparkContext.pickleFile`. vonk sizes the batches itself."""
    from vonk.formats import pickle_file

    _save(self.mapPartitions(pickle_file.write), path, "raw")


def _save_sequence(rdd: RDD[Any], path: PathLike, key: str, value: str, codec: str | None, new_api: bool) -> None:
    from vonk.formats import sequence_file

    hadoop.check_writables(key, value)
    hadoop.compression_of(codec)
    _save(rdd.mapPartitions(functools.partial(sequence_file.write, key, value, codec)), path, "raw", None, new_api)


def saveAsSequenceFile(self: RDD[tuple[Any, Any]], path: PathLike, compressionCodecClass: str | None = None) -> None:
    """Writes pairs as Hadoop sequence files. The Writable types follow from the first pairs of each partition."""
    _save_sequence(self, path, "", "", compressionCodecClass, False)


def _hadoop_line(separator: str, pair: Any) -> list[str]:
    """A side that is None is left out, and so is the line if both are."""
    key, value = pair
    if type(key) in _PRINTED_ALIKE and type(value) in _PRINTED_ALIKE:
        return [f"{key}{separator}{value}"]
    fields = [hadoop.java_text(side) for side in (key, value) if side is not None]
    return [separator.join(fields)] if fields else []


def _save_hadoop(rdd: RDD[Any], given: Mapping[str, Any], *converters: str | None) -> None:
    hadoop.refuse_converters(*converters)
    settings = hadoop.settings(rdd.ctx._conf, given)
    kind = hadoop.setting(settings, "mapreduce.job.outputformat.class", "org.apache.hadoop.mapred.TextOutputFormat")
    is_text = hadoop.is_text_format(kind, "Output")
    path = hadoop.setting(settings, "mapreduce.output.fileoutputformat.outputdir", "")
    if not path:
        raise JobError("Output directory not set: give mapreduce.output.fileoutputformat.outputdir")
    key, value = (hadoop.setting(settings, f"mapreduce.job.output.{side}.class", "") for side in ("key", "value"))
    codec, new_api = _configured_codec(settings), ".mapreduce." in kind
    if is_text:
        hadoop.check_writables(key, value)
        separator = hadoop.setting(settings, "mapreduce.output.textoutputformat.separator", "\t")
        _save_lines(rdd.flatMap(functools.partial(_hadoop_line, separator)), path, codec, new_api)
    else:
        _save_sequence(rdd, path, key, value, codec, new_api)


def saveAsHadoopDataset(
    self: RDD[tuple[Any, Any]],
    conf: Mapping[str, str],
    keyConverter: str | None = None,
    valueConverter: str | None = None,
) -> None:
    """Writes pairs as Hadoop's settings in `conf` say, with TextOutputFormat or SequenceFileOutputFormat."""
    _save_hadoop(self, conf, keyConverter, valueConverter)


def saveAsHadoopFile(
    self: RDD[tuple[Any, Any]],
    path: PathLike,
    outputFormatClass: str,
    keyClass: str | None = None,
    valueClass: str | None = None,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: Mapping[str, str] | None = None,
    compressionCodecClass: str | None = None,
) -> None:
    """Writes pairs with Hadoop's TextOutputFormat or SequenceFileOutputFormat, given by class name."""
    if not outputFormatClass:
        raise ValueError("the class name of an output format is needed")
    named = {
        "mapreduce.output.fileoutputformat.outputdir": os.fspath(path),
        "mapreduce.job.outputformat.class": outputFormatClass,
        "mapreduce.job.output.key.class": keyClass,
        "mapreduce.job.output.value.class": valueClass,
        _COMPRESS: compressionCodecClass and "true",
        _COMPRESS + ".codec": compressionCodecClass,
    }
    given = {**(conf or {}), **{key: value for key, value in named.items() if value}}
    _save_hadoop(self, given, keyConverter, valueConverter)


def saveAsNewAPIHadoopFile(
    self: RDD[tuple[Any, Any]],
    path: PathLike,
    outputFormatClass: str,
    keyClass: str | None = None,
    valueClass: str | None = None,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: Mapping[str, str] | None = None,
) -> None:
    """The same as `saveAsHadoopFile`."""
    self.saveAsHadoopFile(path, outputFormatClass, keyClass, valueClass, keyConverter, valueConverter, conf)
