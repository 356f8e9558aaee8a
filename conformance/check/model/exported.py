"""Reads what an exported model takes as input. No Paddle is needed, so a bad file is refused at once."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pure_protobuf.annotations import Field
from pure_protobuf.message import BaseMessage

from conformance.errors import ConformanceError
from conformance.files import read_text
from conformance.reference.dtypes import HALVES, DType
from conformance.worker.inference import SavedModel

UNKNOWN = -1  # as a length

_HOW_TO_EXPORT = "Name the .json or .pdmodel that paddle.jit.save or save_inference_model wrote."
_PIR_HALVES = {"0.t_f16": DType.float16, "0.t_bf16": DType.bfloat16}
# These are the numbers of `VarType.Type` in Paddle's framework.proto.
_DENSE_TENSOR = 7
_PROTO_DTYPES = {
    0: DType.bool,
    1: DType.int16,
    2: DType.int32,
    3: DType.int64,
    4: DType.float16,
    5: DType.float32,
    6: DType.float64,
    20: DType.uint8,
    21: DType.int8,
    22: DType.bfloat16,
    23: DType.complex64,
    24: DType.complex128,
}


class Input(NamedTuple):
    """An input as the model declares it."""

    name: str
    dtype: DType
    shape: tuple[int, ...]


class ExportedModel(NamedTuple):
    """A model on disk, and what its graph says."""

    path: Path
    files: SavedModel
    inputs: list[Input]
    precision: (
        DType  # the float dtype that rounds most, and float32 at best, since attributes are held in that
    )


class _Graph(NamedTuple):
    inputs: list[Input]
    halves: set[DType]  # the 16-bit floats among its tensors
    has_parameters: bool


def read_model(path: Path) -> ExportedModel:
    if not path.is_file():
        raise ConformanceError(f"{path} is no file. {_HOW_TO_EXPORT}")
    if path.suffix not in (".json", ".pdmodel"):
        raise ConformanceError(f"{path} holds only weights or their names. {_HOW_TO_EXPORT}")
    graph = _read_pir(path) if path.suffix == ".json" else _read_proto(path)
    params = path.with_suffix(".pdiparams")
    if graph.has_parameters and not params.is_file():
        raise ConformanceError(f"{path} has parameters, but there is no {params} with their values.")
    files = SavedModel(str(path.absolute()), str(params.absolute()) if graph.has_parameters else "")
    precision = max([DType.float32, *graph.halves], key=lambda dtype: float(dtype.limits.eps))
    return ExportedModel(path, files, graph.inputs, precision)


def _read_pir(path: Path) -> _Graph:
    """Reads the format of Paddle 3."""
    text = read_text(path)
    try:
        ops = json.loads(text)["program"]["regions"][0]["blocks"][0]["ops"]
        kinds = {op["#"] for op in ops}
        inputs = [_pir_input(op) for op in ops if op["#"] == "1.data"]
    except json.JSONDecodeError as error:
        raise ConformanceError(
            f"{path}:{error.lineno}: this is not valid JSON ({error.msg}), and so no model. {_HOW_TO_EXPORT}"
        ) from None
    except (LookupError, TypeError, ValueError, RecursionError):
        raise _no_model(path) from None
    if "1.fetch" not in kinds:
        raise _no_outputs(path)
    halves = {_PIR_HALVES[name] for name in re.findall(r"0\.t_b?f16", text)}
    return _Graph(inputs, halves, has_parameters="p" in kinds)


def _pir_input(op: Any) -> Input:
    attributes = {attribute["N"]: attribute["AT"].get("D") for attribute in op["A"]}
    return Input(str(attributes["name"]), DType(attributes["dtype"]), tuple(map(int, attributes["shape"])))


# These are the fields of framework.proto that matter here.
@dataclass
class _TensorDesc(BaseMessage):
    data_type: Annotated[int, Field(1)] = 0
    dims: Annotated[list[int], Field(2)] = field(default_factory=list)


@dataclass
class _DenseTensorDesc(BaseMessage):
    tensor: Annotated[_TensorDesc, Field(1)] = field(default_factory=_TensorDesc)


@dataclass
class _VarType(BaseMessage):
    kind: Annotated[int, Field(1)] = 0
    dense: Annotated[_DenseTensorDesc, Field(3)] = field(default_factory=_DenseTensorDesc)


@dataclass
class _VarDesc(BaseMessage):
    name: Annotated[str, Field(1)] = ""
    type: Annotated[_VarType, Field(2)] = field(default_factory=_VarType)
    persistable: Annotated[bool, Field(3)] = False


@dataclass
class _OpVar(BaseMessage):
    arguments: Annotated[list[str], Field(2)] = field(default_factory=list)


@dataclass
class _OpDesc(BaseMessage):
    outputs: Annotated[list[_OpVar], Field(2)] = field(default_factory=list)
    type: Annotated[str, Field(3)] = ""


@dataclass
class _BlockDesc(BaseMessage):
    variables: Annotated[list[_VarDesc], Field(3)] = field(default_factory=list)
    ops: Annotated[list[_OpDesc], Field(4)] = field(default_factory=list)


@dataclass
class _ProgramDesc(BaseMessage):
    blocks: Annotated[list[_BlockDesc], Field(1)] = field(default_factory=list)


def _read_proto(path: Path) -> _Graph:
    """Reads the format of Paddle 2."""
    try:
        blocks = _ProgramDesc.loads(path.read_bytes()).blocks
        ops = blocks[0].ops
        dense = [variable for variable in blocks[0].variables if variable.type.kind == _DENSE_TENSOR]
        tensors = {variable.name: variable.type.dense.tensor for variable in dense}
        names = [op.outputs[0].arguments[0] for op in ops if op.type == "feed"]
        inputs = [
            Input(name, _PROTO_DTYPES[tensors[name].data_type], tuple(tensors[name].dims)) for name in names
        ]
    except (EOFError, LookupError, ValueError, OverflowError):
        raise _no_model(path) from None
    if not any(op.type == "fetch" for op in ops):
        raise _no_outputs(path)
    used = {variable.type.dense.tensor.data_type for block in blocks for variable in block.variables}
    halves = {dtype for number, dtype in _PROTO_DTYPES.items() if number in used and dtype in HALVES}
    return _Graph(inputs, halves, has_parameters=any(variable.persistable for variable in dense))


def _no_model(path: Path) -> ConformanceError:
    return ConformanceError(f"{path} is no Paddle model, or it is damaged. {_HOW_TO_EXPORT}")


def _no_outputs(path: Path) -> ConformanceError:
    return ConformanceError(f"{path} is a program without outputs, as one for training is. {_HOW_TO_EXPORT}")
