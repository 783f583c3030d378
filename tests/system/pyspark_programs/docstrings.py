"""Runs the examples in the docstrings of one of PySpark's source files, on whatever `pyspark` is here.

docstrings.py FILE MASTER. Prints JSON: for each docstring with examples, a [source, report] of each that failed.
"""

import ast
import doctest
import importlib
import json
import re
import sys
import tempfile
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession


class Checker(doctest.OutputChecker):
    """vonk's classes print their own module, and Py4JJavaError is another name of JobError."""

    def check_output(self, want, got, optionflags):
        want, got = (re.sub(r"\b(pyspark|py4j|vonk)(\.[a-z_]+)+\.(?=[A-Z])", "", text) for text in (want, got))
        return super().check_output(want.replace("Py4JJavaError", "JobError"), got, optionflags)


class Runner(doctest.DocTestRunner):
    def report_failure(self, out, test, example, got):
        out([example.source.strip(), f"wanted {example.want!r}, got {got!r}"])

    def report_unexpected_exception(self, out, test, example, exc_info):
        out([example.source.strip(), repr(exc_info[1])])


def docstrings(node, name):
    yield name, ast.get_docstring(node) or ""
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef):
            yield from docstrings(child, child.name if isinstance(node, ast.Module) else f"{name}.{child.name}")


def module_globals(tree, path):
    """The examples use what their module imports and defines."""
    names = {name: getattr(pyspark, name) for name in pyspark.__all__}
    for node in tree.body:
        standard = isinstance(node, ast.ImportFrom) and node.module.split(".")[0] in sys.stdlib_module_names
        if standard or isinstance(node, ast.Import):
            exec(ast.unparse(node), names)
    return {**vars(importlib.import_module(f"pyspark.{path.stem}")), **names, "__name__": "__main__"}


path, master = Path(sys.argv[1]), sys.argv[2]
tree = ast.parse(path.read_text())
names, failures = module_globals(tree, path), {}
for name, text in docstrings(tree, path.stem):
    test = doctest.DocTestParser().get_doctest(text, names, name, str(path), 0)
    if not test.examples:
        continue
    with tempfile.TemporaryDirectory() as checkpoints:
        if master and name != "SparkContext":  # whose example starts its own
            sc = pyspark.SparkContext(master, "docstrings")
            sc.setCheckpointDir(checkpoints)
            test.globs.update(sc=sc, spark=SparkSession(sc))
        runner = Runner(Checker(), verbose=False, optionflags=doctest.ELLIPSIS)
        runner.run(test, out=failures.setdefault(name, []).append)
        pyspark.SparkContext.getOrCreate().stop()
print(json.dumps(failures))
