"""The cases of the functions in `reference/nn/utils.py`."""

from dataclasses import replace
from typing import Any

from conformance.generate import values
from conformance.generate.draw import Draw, class_domain
from conformance.generate.inputs import Input
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import New, ObjectCase, Source, new
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import DType

_SHAPES = {"w": (2, 3), "b": (3,)}


@class_domain("nn.utils.weight_norm")
def weight_norm(d: Draw) -> ObjectCase:
    base, shape = _base(d)
    x = d.plain("x", shape, layer_dtype(d))
    name = d.pick("name", "weight", "bias", invalid=["missing"])
    rank = 1 if name == "bias" else len(shape)
    dim = d.pick("dim", 0, None, *range(1, rank), invalid=[rank])
    case = _on_loaded(d, base, x, new(d.op.name, layer=Source("base"), name=name, dim=dim))
    parts = [f"{name}_g", f"{name}_v"]
    if d.pick("parts", "as they are made", "loaded") == "as they are made":
        return replace(case, result=f"[layer(x), {', '.join(f'layer.{part}' for part in parts)}]")
    whole = case.tensors.get(name, x).shape
    shapes = [whole[dim : dim + 1] if dim is not None else (), whole]
    loaded = {
        part: replace(d.plain(part, own, x.dtype), grad=True) for part, own in zip(parts, shapes, strict=True)
    }
    return replace(case, tensors={**case.tensors, **loaded}, state={part: part for part in parts})


@class_domain("nn.utils.remove_weight_norm")
def remove_weight_norm(d: Draw) -> ObjectCase:
    base, shape = _base(d)
    x = d.plain("x", shape, layer_dtype(d))
    name = d.pick("name", "weight", invalid=["bias"])
    case = _on_loaded(d, base, x, new(d.op.name, layer=Source("base"), name=name))
    # The weight that remains has to be made of the latest parts, though no call has seen them.
    setup = (
        f"paddle.nn.utils.weight_norm(base, dim={d.pick('dim', 0, 1, None)})",
        "base.weight_g.set_value(base.weight_g * 2)",
    )
    return replace(
        case, setup=(*case.setup, *setup), result="[layer(x), layer.weight, len(layer.parameters())]"
    )


@class_domain("nn.utils.spectral_norm")
def spectral_norm(d: Draw) -> ObjectCase:
    base, shape = _base(d)
    arguments = {
        "layer": base,
        "n_power_iterations": d.pick("iterations", 1, 3, invalid=[0]),
        "eps": d.pick("eps", 1e-12, 10.0),
        "dim": d.pick("dim", None, 0, 1),
    }
    modes = d.pick("modes", ["eval"], ["train", "eval"], pair_with=[["train"]])
    # With positive values, the estimate of the singular value is far from zero.
    spans = dict.fromkeys(["weight_orig", "weight_u", "weight_v"], (0.25, 1.0))
    case = layer_case(d, arguments, {"x": d.plain("x", shape, layer_dtype(d))}, modes=modes, spans=spans)
    if "train" not in modes or "weight_orig" not in case.tensors:
        return case
    # The vectors of a step of training pass no gradient back, so that of the weight is not the slope.
    return replace(
        case, tensors={**case.tensors, "weight_orig": replace(case.tensors["weight_orig"], grad=False)}
    )


@class_domain("nn.utils.clip_grad_norm_")
def clip_by_norm(d: Draw) -> ObjectCase:
    options = {
        "max_norm": d.pick("max_norm", 1.0, 2, 0.0, 1e4),
        "norm_type": d.pick("norm_type", 2.0, 1, 3.0, float("inf")),
        "error_if_nonfinite": d.pick("error_if_nonfinite", False, True),
    }
    case = _clipping(d, "total", options)
    return replace(case, result=f"[total.numpy(), {case.result[1:]}")


@class_domain("nn.utils.clip_grad_value_")
def clip_by_value(d: Draw) -> ObjectCase:
    return _clipping(d, "returned", {"clip_value": d.pick("clip_value", 1.5, 2, 0.0, 1e4)})


@class_domain("nn.utils.parameters_to_vector")
def to_vector(d: Draw) -> ObjectCase:
    tensors, setup = _parameters(d)
    constructor = new(d.op.name, parameters=_collection(d))
    return ObjectCase("vector", constructor, (), "[vector.numpy(), w.numpy(), b.numpy()]", tensors, setup)


@class_domain("nn.utils.vector_to_parameters")
def from_vector(d: Draw) -> ObjectCase:
    tensors, setup = _parameters(d)
    size = sum(x.values.size for x in tensors.values())
    shape = d.pick("shape", (size,), (size + 2,), invalid=[(1,), (1, size)])
    tensors["vec"] = d.plain("vec", shape, tensors["start_w"].dtype)
    constructor = new(d.op.name, vec=Source("vec"), parameters=_collection(d))
    # The parameters get copies, so a later write to one does not reach the vector.
    steps = d.pick("then", (), ("w.set_value(start_w)",))
    return ObjectCase("returned", constructor, steps, "[w.numpy(), b.numpy(), vec]", tensors, setup)


def _base(d: Draw) -> tuple[New, Shape]:
    """Draws a layer with a weight, and the shape of its input, which has the weight's rank."""
    channels = {"in_channels": 3, "out_channels": 2, "kernel_size": 2}
    return d.pick(
        "layer",
        (new("nn.Linear", in_features=3, out_features=2), (2, 3)),
        (new("nn.Conv1DTranspose", **channels), (1, 3, 2)),
        pair_with=[(new("nn.Conv2D", **channels), (1, 3, 2, 3))],
    )


def _on_loaded(d: Draw, base: New, x: Input, constructor: New) -> ObjectCase:
    """The function reads the weight, so `base` gets its values first."""
    weight = (3, 2, 2)[: x.ndim] if x.ndim < 4 else (2, 3, 2, 2)
    tensors = {"x": replace(x, grad=True), "weight": d.plain("weight", weight, x.dtype)}
    tensors["bias"] = d.plain("bias", (2,), x.dtype)
    setup = f"base = {base!r}", 'base.set_state_dict({"weight": weight, "bias": bias})'
    return ObjectCase("layer", constructor, (), "layer(x)", tensors, setup, sets_default_dtype=True)


def _clipping(d: Draw, variable: str, options: dict[str, Any]) -> ObjectCase:
    """The gradients are the values of `w` and `b`. The tensor `idle` has none."""
    dtype, kind = layer_dtype(d), d.pick("values", "ordinary", "zeros", "large", invalid=["nan", "inf"])
    tensors = {
        name: Input(values.at_boundary(kind, d.plain(name, shape, dtype).values, dtype), grad=True)
        for name, shape in (_SHAPES | {"idle": (2,)}).items()
    }
    constructor = new(d.op.name, parameters=_collection(d, "w", "[w, idle, b]"), **options)
    setup = ("((w * w).sum() / 2 + (b * b).sum() / 2).backward()",)
    return ObjectCase(variable, constructor, (), "[w.grad.numpy(), b.grad.numpy()]", tensors, setup)


def _parameters(d: Draw) -> tuple[dict[str, Input], tuple[str, ...]]:
    """Returns the values of the parameters `w` and `b`, and the statements that make them."""
    dtype: DType = layer_dtype(d)
    shapes = d.pick("shapes", _SHAPES, {"w": (2, 1, 2), "b": (1,)}, {"w": (3,), "b": ()})
    tensors = {f"start_{name}": d.plain(name, shape, dtype) for name, shape in shapes.items()}
    return tensors, tuple(f"{name} = start_{name}.clone()" for name in shapes)


def _collection(d: Draw, *others: str) -> Source:
    """The docstrings take any iterable of tensors."""
    return Source(d.pick("parameters", "[w, b]", "(w, b)", "[w]", "iter([w, b])", *others))
