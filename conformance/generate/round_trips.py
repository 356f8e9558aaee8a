"""Generated scenarios for `paddle.save` and `paddle.load`: what goes in must come out."""

from collections.abc import Iterator

import numpy as np

from conformance.generate import values
from conformance.generate.case import Scenario
from conformance.generate.inputs import Input
from conformance.reference.dtypes import DType

API = "paddle.save"

# What is saved, and what is observed of the copy.
_OBJECTS = {
    "": ('{"w": x}', '[loaded["w"], *loaded]'),
    "a-lone-tensor": ("x", "[loaded]"),
    "a-nested-object": ('{"a": [x, 3], "b": {"c": (x, "text")}}', '[*loaded["a"], *loaded["b"]["c"]]'),
}
_THROUGH_A_FILE = """\
import tempfile
with tempfile.TemporaryDirectory() as folder:
    paddle.save({saved}, folder + "/{name}"{options})
    loaded = paddle.load(folder + "/{name}"{load_options})
out = {observed}"""
_THROUGH_MEMORY = """\
import io
buffer = io.BytesIO()
paddle.save({saved}, buffer)
buffer.seek(0)
loaded = paddle.load(buffer)
out = {observed}"""
_SHAPES = [(), (1,), (0, 3), (2, 1, 3)]


def round_trips() -> Iterator[Scenario]:
    plain = _tensor((2, 3), DType.float32)
    others = [_tensor((2, 3), dtype) for dtype in DType if dtype is not DType.float32]
    others += [*(_tensor(shape, DType.float32) for shape in _SHAPES), Input(plain.values, strided=True)]
    for kind in _OBJECTS:
        yield _scenario(kind, plain)
        yield _scenario(kind, plain, "saved-to-memory", template=_THROUGH_MEMORY)
        yield _scenario(kind, plain, "protocol-2", options=", protocol=2")
        yield _scenario(kind, plain, "loaded-as-arrays", load_options=", return_numpy=True")
    yield _scenario("", plain, "the-folder-is-new", name="new/model.pdparams")
    yield from (_scenario(kind, x) for kind in ("", "a-lone-tensor") for x in others)


def _scenario(
    kind: str, x: Input, label: str = "", template: str = _THROUGH_A_FILE, **fields: str
) -> Scenario:
    saved, observed = _OBJECTS[kind]
    fields = {"name": "model.pdparams", "options": "", "load_options": ""} | fields
    script = template.format(saved=saved, observed=observed, **fields)
    return Scenario((API, "paddle.load"), script, {"x": x}, frozenset({kind, label} - {""}))


def _tensor(shape: tuple[int, ...], dtype: DType) -> Input:
    return Input(values.ordinary(np.random.default_rng(0), shape, dtype))
