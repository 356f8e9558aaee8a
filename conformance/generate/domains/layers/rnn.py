"""The cases of the layers in `reference/nn/rnn.py`. They are tiny, since each step runs a dozen ops."""

import re
from dataclasses import replace
from typing import Any

from conformance.generate.draw import Arguments, Draw, class_domain
from conformance.generate.layer_cases import layer_case, layer_dtype
from conformance.generate.objects import New, ObjectCase, Source, new
from conformance.reference.dtypes import DType

_BATCH, _FEATURES, _HIDDEN = 2, 4, 3
_FROZEN = Source("paddle.ParamAttr(trainable=False)")
_CELLS = ("nn.SimpleRNNCell", "nn.GRUCell", "nn.LSTMCell")


@class_domain("nn.RNNCellBase")
def initial_states(d: Draw) -> ObjectCase:
    shape, count = d.pick("shape", ([4], 1), ([-1, 4], 1), ((4, 2), 1), (([4], [1, 2]), 2))
    options = d.pick("options", "", ", init_value=0.5", ", batch_dim_idx=1", ', dtype="float64"')
    call = f"layer.get_initial_states(x, {shape}{options})"
    tensors = {"x": d.plain("x", (2, 3), DType.float32)}
    return ObjectCase("layer", new(d.op.name), (), call if count == 1 else f"list({call})", tensors)


@class_domain(*_CELLS)
def cell(d: Draw) -> ObjectCase:
    dtype, batch = layer_dtype(d), d.pick("batch", d.vary(_BATCH, 1, 5), 1)
    arguments = _cell_arguments(d)
    inputs = {"x": d.plain("x", (batch, arguments["input_size"]), dtype)}
    if d.flag("initial states"):
        inputs["state"] = _states(d, "state", d.op.name, arguments, (batch,), dtype)
    case = layer_case(d, arguments, inputs)
    # The output and the state are one tensor, which `paddle.grad` does not take twice.
    return replace(case, result=case.result.replace("y0", "y0.clone()"))


@class_domain("nn.RNN")
def loop(d: Draw) -> ObjectCase:
    dtype, looped = layer_dtype(d), _some_cell(d, "cell")
    time_major, is_reverse = d.pick("time_major", False, True), d.pick("is_reverse", False, True)
    inputs, options, batch = _sequences(d, _FEATURES, time_major, dtype)
    if _has_initial_states(d, options):
        options["initial_states"] = _states(d, "state", looped.api, dict(looped.arguments), (batch,), dtype)
    return layer_case(
        d, {"cell": looped, "is_reverse": is_reverse, "time_major": time_major}, inputs, options
    )


@class_domain("nn.BiRNN")
def both_ways(d: Draw) -> ObjectCase:
    dtype, forward = layer_dtype(d), _some_cell(d, "cell")
    unlike = [new(forward.api, input_size=_FEATURES, hidden_size=2), _cell_of_size(_CELLS[2], 2)]
    unfit = new(forward.api, input_size=1, hidden_size=_HIDDEN)
    backward = d.pick("backward cell", forward, *unlike, invalid=[unfit])
    time_major = d.pick("time_major", False, True)
    inputs, options, batch = _sequences(d, _FEATURES, time_major, dtype)
    if _has_initial_states(d, options):
        options["initial_states"] = tuple(
            _states(d, name, looped.api, dict(looped.arguments), (batch,), dtype)
            for name, looped in {"forward": forward, "backward": backward}.items()
        )
    return layer_case(d, {"cell_fw": forward, "cell_bw": backward, "time_major": time_major}, inputs, options)


@class_domain("nn.SimpleRNN", "nn.GRU", "nn.LSTM")
def stack(d: Draw) -> ObjectCase:
    dtype, arguments = layer_dtype(d), _cell_arguments(d)
    direction = d.pick("direction", "forward", "bidirect", "bidirectional", invalid=["backward"])
    # Dropout comes only between layers, and only in training.
    num_layers, dropout, mode = d.pick(
        "layers", (1, 0.0, "train"), (2, 0.0, "train"), (2, 0.5, "eval"), (1, 0.5, "train"), (1, 0.0, "eval")
    )
    time_major = d.pick("time_major", False, True)
    inputs, options, batch = _sequences(d, arguments["input_size"], time_major, dtype)
    if _has_initial_states(d, options):
        cells = num_layers if direction == "forward" else 2 * num_layers
        options["initial_states"] = _states(d, "state", d.op.name, arguments, (cells, batch), dtype)
    arguments |= {
        "num_layers": num_layers,
        "direction": direction,
        "time_major": time_major,
        "dropout": dropout,
    }
    case = layer_case(d, arguments, inputs, options, modes=[mode])
    if d.pick("names in the cells", False, True):
        case = replace(case, state={_key_in_cell(key, direction): name for key, name in case.state.items()})
    # Most models use only the outputs, so that the final states send no gradient back.
    return replace(case, result="y0") if case.steps and d.pick("final states", True, False) is False else case


def _cell_arguments(d: Draw) -> Arguments:
    usual = d.vary(_FEATURES, 1, 6), d.vary(_HIDDEN, 3, 6)
    # From eight units on, a kernel may use vector instructions.
    input_size, hidden_size = d.pick("sizes", usual, (1, 1), (2, 9), invalid=[(2, 0)])
    options: list[Arguments] = [
        {"bias_ih_attr": False},
        {"bias_ih_attr": False, "bias_hh_attr": False},
        {"weight_ih_attr": _FROZEN},
        {"weight_hh_attr": _FROZEN, "bias_hh_attr": _FROZEN},
    ]
    arguments = {"input_size": input_size, "hidden_size": hidden_size} | d.pick("parameters", {}, *options)
    if "activation" in d.op.signature.parameters:
        arguments["activation"] = d.pick("activation", "tanh", "relu", invalid=["sigmoid"])
    if "proj_size" in d.op.signature.parameters and hidden_size > 2:
        arguments |= d.pick(
            "projection", {}, pair_with=[{"proj_size": 2}], invalid=[{"proj_size": hidden_size}]
        )
    return arguments


def _some_cell(d: Draw, name: str) -> New:
    return _cell_of_size(d.pick(name, *_CELLS), _HIDDEN)


def _cell_of_size(api: str, hidden_size: int) -> New:
    return new(api, input_size=_FEATURES, hidden_size=hidden_size)


def _has_initial_states(d: Draw, options: Arguments) -> bool:
    """Padding passes the states on, and one of zeros would hide a mistake in that."""
    is_padded = options["sequence_length"] is not None
    return d.pick("initial states", is_padded, not is_padded)


def _states(d: Draw, name: str, api: str, sizes: Arguments, leading: tuple[int, ...], dtype: DType) -> Any:
    hidden = d.plain(name, (*leading, sizes.get("proj_size") or sizes["hidden_size"]), dtype, (-1.0, 1.0))
    if "LSTM" not in api:
        return hidden
    return hidden, d.plain(f"memory of {name}", (*leading, sizes["hidden_size"]), dtype, (-1.0, 1.0))


def _sequences(d: Draw, features: int, time_major: bool, dtype: DType) -> tuple[Arguments, Arguments, int]:
    """Returns the input, the keyword for its lengths, and the size of the batch."""
    batch, steps = d.pick("batch and steps", (d.vary(_BATCH, 1, 4), d.vary(3, 2, 4)), (1, 2), (3, 1))
    padded = ([steps - 1, steps, 1] * batch)[:batch] if steps > 1 else [1] * batch
    others = [
        d.integers(padded, DType.int32),
        d.integers([max(steps - 1, 1)] * batch),
        d.integers([0, *padded[1:]]),
    ]
    invalid = [d.integers([steps + 1] * batch), d.integers([*padded, 1])]
    lengths = d.pick("lengths", None, *others, pair_with=[d.integers(padded)], invalid=invalid)
    shape = (steps, batch, features) if time_major else (batch, steps, features)
    return {"x": d.plain("x", shape, dtype, (-1.5, 1.5))}, {"sequence_length": lengths}, batch


def _key_in_cell(key: str, direction: str) -> str:
    """Turns `weight_ih_l1_reverse` into `1.cell_bw.weight_ih`, the other name of the same parameter."""
    if not (match := re.fullmatch(r"(\w+)_l(\d+)(_reverse)?", key)):
        return key
    name, depth, is_reverse = match.groups()
    owner = "cell" if direction == "forward" else "cell_bw" if is_reverse else "cell_fw"
    return f"{depth}.{owner}.{name}"
