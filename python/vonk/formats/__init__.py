"""Hadoop's and Spark's own file formats, as pure conversions between bytes and objects."""
