"""The serializers that scripts pass to SparkContext. They work, but the engine encodes records by itself."""

from __future__ import annotations

import marshal
import pickle
from typing import Any


class Serializer:
    """Turns an object into bytes and back, with pickle."""

    def dumps(self, obj: Any) -> bytes:
        """The bytes for an object."""
        return pickle.dumps(obj, pickle.HIGHEST_PROTOCOL)

    def loads(self, obj: bytes) -> Any:
        """The object for some bytes."""
        return pickle.loads(obj)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class CloudPickleSerializer(Serializer):
    """Also handles lambdas and the classes of the script."""

    def dumps(self, obj: Any) -> bytes:
        from vonk.closures import dumps

        return dumps(obj)


class MarshalSerializer(Serializer):
    """Handles only Python's built-in types."""

    def dumps(self, obj: Any) -> bytes:
        return marshal.dumps(obj)

    def loads(self, obj: bytes) -> Any:
        return marshal.loads(obj)


class BatchedSerializer(Serializer):
    """Wraps another serializer."""

    def __init__(self, serializer: Serializer, batchSize: int = -1) -> None:
        self.serializer = serializer
        self.batchSize = batchSize

    def dumps(self, obj: Any) -> bytes:
        return self.serializer.dumps(obj)

    def loads(self, obj: bytes) -> Any:
        return self.serializer.loads(obj)


AutoBatchedSerializer = BatchedSerializer
CPickleSerializer = CloudPickleSerializer
PickleSerializer = Serializer
