"""Spark's RDDs without the JVM. The names are PySpark's: `from vonk import SparkContext`."""

from vonk.version import VONK_VERSION

__version__ = VONK_VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vonk.public import *  # noqa: F403
else:
    # The names load on first use, so that `vonk submit` can start the workers before it imports the rest.
    def __getattr__(name: str) -> object:
        if name[:1].isupper() or name in ("__all__", "inheritable_thread_target"):
            from vonk import public

            globals().update({key: getattr(public, key) for key in (*public.__all__, "__all__")})
        if name not in globals():
            raise AttributeError(f"module 'vonk' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*__getattr__("__all__"), *globals()})
