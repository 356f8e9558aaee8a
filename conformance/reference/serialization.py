"""`paddle.save` and `paddle.load`. A file is a pickle in which tensors are arrays, so Paddle's own can be read."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from conformance.reference.contract import require
from conformance.reference.modules import publish
from conformance.reference.ops.creation.from_data import to_tensor
from conformance.reference.tensor import Tensor

_NAME_TABLE = "StructuredToParameterName@@"  # Paddle adds this key to a state_dict, and drops it again.


def save(obj: Any, path: str | BinaryIO, protocol: int = 4) -> None:
    require(type(protocol) is int and 2 <= protocol <= 4, "protocol other than 2, 3 or 4")
    data = pickle.dumps(
        _mapped(obj, lambda value: value.numpy() if isinstance(value, Tensor) else value), protocol
    )
    if isinstance(path, str):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(data)
    else:
        path.write(data)


def load(path: str | BinaryIO, *, return_numpy: bool = False) -> Any:
    require(not isinstance(path, str) or Path(path).is_file(), "file that does not exist")
    stored = pickle.loads(Path(path).read_bytes()) if isinstance(path, str) else pickle.load(path)
    if isinstance(stored, dict):
        stored.pop(_NAME_TABLE, None)

    def revived(value: Any) -> Any:
        value = value[1] if _is_named_array(value) else value
        return to_tensor(value) if isinstance(value, np.ndarray) and not return_numpy else value

    return _mapped(stored, revived)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return type(value)((key, _mapped(item, change)) for key, item in value.items())
    if type(value) in (list, tuple) and not _is_named_array(value):
        return type(value)(_mapped(item, change) for item in value)
    return change(value)


def _is_named_array(value: Any) -> bool:
    """Outside a state_dict, Paddle stores a tensor with its name."""
    return type(value) is tuple and [type(item) for item in value] == [str, np.ndarray]


publish("paddle.save", save)
publish("paddle.load", load)
