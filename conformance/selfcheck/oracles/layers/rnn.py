"""The oracles of the classes in `reference/nn/rnn.py`. torch's stacks have the same parameters under the same names."""

from functools import partial
from typing import Any

import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from conformance.nested import map_alike
from conformance.selfcheck.adapters import Oracle, TorchLayer


def _stack(
    kind: Any,
    *sizes: int,
    num_layers: int = 1,
    direction: str = "forward",
    time_major: bool = False,
    activation: str = "tanh",
    proj_size: int = 0,
    **_: Any,
) -> TorchLayer:
    options = (
        {"proj_size": proj_size} if proj_size else {"nonlinearity": "relu"} if activation == "relu" else {}
    )
    module = kind(
        *sizes, num_layers, batch_first=not time_major, bidirectional=direction != "forward", **options
    )

    def forward(layer: TorchLayer, x: Any, initial_states: Any = None, sequence_length: Any = None) -> Any:
        parameters = {
            name: _parameter(layer.state, name, own, direction) for name, own in module.named_parameters()
        }
        if sequence_length is None:
            return torch.func.functional_call(module, parameters, (x, initial_states))
        packed = pack_padded_sequence(x, sequence_length, not time_major, enforce_sorted=False)
        outputs, final = torch.func.functional_call(module, parameters, (packed, initial_states))
        return pad_packed_sequence(outputs, not time_major, total_length=x.shape[0 if time_major else 1])[
            0
        ], final

    return TorchLayer(forward)


def _parameter(state: dict[str, Any], name: str, own: Any, direction: str) -> Any:
    """Finds a parameter under its flat name or in its cell. A bias that the layer lacks is zero."""
    member, _, place = name.rpartition("_l")
    cell = "cell" if direction == "forward" else "cell_bw" if place.endswith("_reverse") else "cell_fw"
    prefix = f"{place.removesuffix('_reverse')}.{cell}."
    if member == "weight_hr":
        return state[f"{prefix}weight_ho"].T
    return state.get(name, state.get(prefix + member, torch.zeros_like(own)))


def _cell(kind: Any, *sizes: int, **options: Any) -> TorchLayer:
    """A cell is a stack of one layer, on a sequence of one step."""
    stack = _stack(kind, *sizes, **options)

    def forward(layer: TorchLayer, x: Any, states: Any = None) -> Any:
        stack.state = {f"0.cell.{key}": value for key, value in layer.state.items()}
        outputs, final = stack(
            x[:, None], None if states is None else map_alike(lambda part: part[None], states)
        )
        return outputs[:, 0], map_alike(lambda part: part[0], final)

    return TorchLayer(forward)


def _run(cell: TorchLayer, x: Any, states: Any, lengths: Any, is_reverse: bool, time_axis: int) -> Any:
    steps, outputs = list(enumerate(x.unbind(time_axis))), {}
    for step, inputs in reversed(steps) if is_reverse else steps:
        outputs[step], updated = cell(inputs, states)
        kept = map_alike(torch.zeros_like, updated) if states is None else states
        is_valid = torch.tensor(True) if lengths is None else (step < lengths)[:, None]
        states = map_alike(partial(torch.where, is_valid), updated, kept)
    return torch.stack([outputs[step] for step, _ in steps], time_axis), states


def _loop(cell: TorchLayer, is_reverse: bool = False, time_major: bool = False) -> TorchLayer:
    def forward(layer: TorchLayer, x: Any, initial_states: Any = None, sequence_length: Any = None) -> Any:
        cell.state = layer.state_of("cell")
        return _run(cell, x, initial_states, sequence_length, is_reverse, 0 if time_major else 1)

    return TorchLayer(forward)


def _both_ways(cell_fw: TorchLayer, cell_bw: TorchLayer, time_major: bool = False) -> TorchLayer:
    def forward(
        layer: TorchLayer, x: Any, initial_states: Any = (None, None), sequence_length: Any = None
    ) -> Any:
        cell_fw.state, cell_bw.state = layer.state_of("cell_fw"), layer.state_of("cell_bw")
        time_axis = 0 if time_major else 1
        ahead, first = _run(cell_fw, x, initial_states[0], sequence_length, False, time_axis)
        back, second = _run(cell_bw, x, initial_states[1], sequence_length, True, time_axis)
        return torch.cat([ahead, back], -1), (first, second)

    return TorchLayer(forward)


ORACLES: dict[str, Oracle] = {
    "SimpleRNNCell": partial(_cell, torch.nn.RNN),
    "GRUCell": partial(_cell, torch.nn.GRU),
    "LSTMCell": partial(_cell, torch.nn.LSTM),
    "RNN": _loop,
    "BiRNN": _both_ways,
    "SimpleRNN": partial(_stack, torch.nn.RNN),
    "GRU": partial(_stack, torch.nn.GRU),
    "LSTM": partial(_stack, torch.nn.LSTM),
}
