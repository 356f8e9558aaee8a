"""The inputs of the ops in `reference/ops/nn/dropout.py`."""

from typing import Any

from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.samples import sample_dtype, spread
from conformance.generate.shapes import Shape
from conformance.generate.values import at_boundary, boundaries


@domain("nn.functional.dropout")
def dropout(d: Draw) -> Arguments:
    x = _operand(d, (120, 130), [(2, 3), (), (7,), (2, 1, 3), (0, 3)])
    return {
        "x": x,
        "p": _rate(d),
        "axis": d.pick("axis", None, 0, 1, [0, 1], (1,), -1, invalid=[5, []]),
        "training": d.flag("training", True),
        "mode": d.pick(
            "mode of dropout", "upscale_in_train", pair_with=["downscale_in_infer"], invalid=["x"]
        ),
    }


@domain("nn.functional.dropout1d")
def dropout1d(d: Draw) -> Arguments:
    x = _operand(d, (80, 90, 2), [(2, 3, 4), (3, 4), (4000, 2), (0, 3, 2)], invalid=[(3,), (2, 2, 2, 2)])
    return {"input": x, "p": _rate(d), "training": d.flag("training", True)}


@domain("nn.functional.dropout2d", "nn.functional.dropout3d")
def of_channels(d: Draw) -> Arguments:
    image = "HW" if d.op.name.endswith("2d") else "DHW"
    layout = d.pick("layout", f"NC{image}", pair_with=[f"N{image}C"], invalid=["NC"])

    def laid_out(batch: int, channels: int) -> Shape:
        return tuple({"N": batch, "C": channels, "D": 1}.get(axis, 2) for axis in layout)

    x = _operand(d, laid_out(60, 70), [laid_out(2, 3), laid_out(1, 1), laid_out(0, 3)], invalid=[(2, 3, 4)])
    return {"x": x, "p": _rate(d), "training": d.flag("training", True), "data_format": layout}


@domain("nn.functional.alpha_dropout", "nn.functional.feature_alpha_dropout")
def self_normalizing(d: Draw) -> Arguments:
    x = _operand(d, (80, 90, 2), [(2, 3), (7,), (), (2, 3, 2, 2), (0, 3)])
    return {"x": x, "p": _rate(d), "training": d.flag("training", True)}


@domain("nn.functional.rrelu")
def rrelu(d: Draw) -> Arguments:
    x = _operand(d, (120, 130), [(2, 3), (), (7,), (0, 3)], span=(-3.0, 0.7))
    lower, upper = d.pick(
        "slopes", (1 / 8, 1 / 3), (0.0, 1.0), (0.5, 0.625), (0.25, 0.25), invalid=[(0.5, 0.25)]
    )
    return {"x": x, "lower": lower, "upper": upper, "training": d.flag("training", True)}


@domain("nn.functional.gumbel_softmax")
def gumbel_softmax(d: Draw) -> Arguments:
    """The logits rise along the last axis, so that the categories differ."""
    shape = d.pick("shape", (8000, 3), (2, 3), (5,), (2, 3, 4), (3, 1), (), (0, 3))
    x = spread(shape, sample_dtype(d), (0.6, 3.1), form="sorted")
    return {
        "x": x,
        "temperature": d.pick("temperature", 1.0, 0.5, 4.0, 0.01, invalid=[0.0, -1.0]),
        "hard": d.flag("hard"),
        "axis": d.pick("axis", -1, 0, 1, invalid=[3]) if x.values.size < 100 else -1,
    }


def _operand(
    d: Draw, large: Shape, small: list[Shape], invalid: Any = (), span: tuple[float, float] = (0.6, 3.1)
) -> Input:
    """A large one shows the rate of a mask, and a small one takes the boundary values."""
    shape, dtype = d.pick("shape", large, *small, invalid=invalid), sample_dtype(d)
    kind = d.pick("values", "ordinary", "zeros", "nan", "both infinities", "extremes")
    if kind == "ordinary" and 0 not in shape and max(shape, default=0) > 50:
        return spread(shape, dtype, span)
    shape = tuple(min(length, 7) for length in shape)
    x = d.plain("x", shape, dtype)
    return Input(at_boundary(kind, x.values, dtype)) if kind in boundaries(dtype) else x


def _rate(d: Draw) -> float:
    return d.pick("p", 0.5, 0.1, 0.875, 0, 1.0, invalid=[-0.1, 1.5])
