"""Makes `import pyspark`, `py4j` and `findspark` mean vonk, in this process only.

Under `vonk run` every Python process loads this file, so it imports next to nothing until one of them is asked for.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_IN_CORE = ("context", "rdd", "broadcast", "files", "status")
_AT_TOP = ("conf", "accumulators", "storagelevel", "taskcontext", "statcounter", "resultiterable", "serializers")
_REAL = {
    "pyspark": "vonk.compat.top",
    "pyspark.cloudpickle": "cloudpickle",
    "pyspark.errors": "vonk.compat.exceptions",
    "pyspark.errors.exceptions.base": "vonk.compat.exceptions",
    "pyspark.errors.exceptions.captured": "vonk.compat.exceptions",
    "pyspark.sql.utils": "vonk.compat.exceptions",
    "py4j.protocol": "vonk.compat.exceptions",
    "pyspark.shell": "vonk.compat.shell",
    "pyspark.util": "vonk.util",
    "pyspark.version": "vonk.version",
    "findspark": "vonk.compat.findspark",
    **{f"pyspark.{name}": f"vonk.{name}" for name in _IN_CORE + _AT_TOP},
    **{f"pyspark.core.{name}": f"vonk.{name}" for name in _IN_CORE},
}
# These hold some real names; the rest are placeholders.
_PARTLY_REAL = {
    "pyspark.sql": "vonk.compat.session",
    "pyspark.sql.session": "vonk.compat.session",
    "pyspark.sql.context": "vonk.compat.session",
    "pyspark.sql.types": "vonk.row",
}
_FOLDERS = ("pyspark.core", "pyspark.errors.exceptions")
_ABSENT = (
    "sql",
    "ml",
    "mllib",
    "streaming",
    "pandas",
    "resource",
    "profiler",
    "testing",
    "java_gateway",
    "pipelines",
    "rddsampler",
    "shuffle",
    "join",
)


def _load(name: str) -> "ModuleType":
    __import__(name)
    return sys.modules[name]


def module_for(name: str) -> "ModuleType":
    """The module of ours that holds the real names of one of Spark's."""
    if name.startswith("pyspark.cloudpickle."):
        return _load(name.removeprefix("pyspark."))
    if name not in _REAL and name not in _PARTLY_REAL:
        from vonk.compat.placeholders import refuse_use

        refuse_use(name)
    return _load(_REAL.get(name) or _PARTLY_REAL[name])


def _is_absent(name: str) -> bool:
    """Placeholder packages have every submodule, except those named like classes."""
    top, *rest = name.split(".")
    return name not in _REAL and name.islower() and (top == "py4j" or (bool(rest) and rest[0] in _ABSENT))


class _VonkFinder:
    """Stands first on sys.meta_path, so it also wins over a real PySpark that a script puts first on sys.path."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name == "vonk":  # so that the package need not be on sys.path
            from importlib.machinery import PathFinder

            return PathFinder.find_spec(name, [os.path.dirname(_PACKAGE)])
        if name.partition(".")[0] not in ("pyspark", "py4j", "findspark"):
            return None
        if not (name in _REAL or name in _FOLDERS or name.startswith("pyspark.cloudpickle.") or _is_absent(name)):
            return None
        from importlib.machinery import ModuleSpec

        origin = os.path.join(_PACKAGE, "__init__.py")
        spec = ModuleSpec(name, self, origin=origin, is_package=True)  # type: ignore[arg-type]
        spec.has_location = True
        return spec

    def create_module(self, spec: "ModuleSpec") -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        name = module.__name__
        if _is_absent(name):
            from vonk.compat.placeholders import fill

            fill(module, module_for(name) if name in _PARTLY_REAL else None)
        elif name in _FOLDERS:
            return
        elif name in ("pyspark", "pyspark.errors"):
            # These stay modules of their own, because their submodules become their attributes.
            real = module_for(name)
            vars(module).update({key: getattr(real, key) for key in real.__all__}, __all__=real.__all__)
            vars(module)["__getattr__"] = lambda key: getattr(real, key)
        else:
            sys.modules[name] = module_for(name)


def install() -> None:
    """Can be called again."""
    if not is_installed():
        sys.meta_path.insert(0, _VonkFinder())


def is_installed() -> bool:
    """By name, since `vonk run` loads a copy of this module before the package."""
    return any(type(finder).__name__ == _VonkFinder.__name__ for finder in sys.meta_path)
