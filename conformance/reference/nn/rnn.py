"""Recurrent layers: the cells, the loops over a cell, and the stacks of such loops."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from conformance.nested import leaves, map_alike, map_instances
from conformance.reference.backend import xp
from conformance.reference.classes import layer
from conformance.reference.contract import either, require, require_specified
from conformance.reference.dtypes import WIDE_INTS, DType, default_dtype
from conformance.reference.nn.containers import LayerList
from conformance.reference.nn.initializer import Uniform
from conformance.reference.nn.layer import Layer
from conformance.reference.ops.compat import linear
from conformance.reference.ops.creation.filled import full, zeros_like
from conformance.reference.ops.manipulation.join import concat, stack
from conformance.reference.ops.nn.activation import relu, sigmoid
from conformance.reference.ops.nn.dropout import dropout as drop
from conformance.reference.ops.search.lookup import where
from conformance.reference.registry import tensors_in
from conformance.reference.tensor import Tensor

States = Any  # A tensor, or tensors in nested tuples and lists.
_GATE_PARAMETERS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


@layer()
class RNNCellBase(Layer):
    """The base of cells, whose `forward` maps an input and the states to an output and the next states."""

    @property
    def state_shape(self) -> Any:
        raise NotImplementedError("a cell without a state_shape needs its initial states")

    def get_initial_states(
        self,
        batch_ref: Tensor,
        shape: Any = None,
        dtype: Any = None,
        init_value: float = 0.0,
        batch_dim_idx: int = 0,
    ) -> States:
        batch = tensors_in(batch_ref)[0].shape[batch_dim_idx]

        def filled(shape: Any, dtype: Any) -> States:
            if all(isinstance(length, int) for length in shape):
                return full([batch, *(shape[1:] if shape[0] == -1 else shape)], init_value, dtype)
            dtypes = dtype if isinstance(dtype, list | tuple) else [dtype] * len(shape)
            return type(shape)(map(filled, shape, dtypes))

        return filled(shape or self.state_shape, dtype or getattr(self, "state_dtype", default_dtype()))


class _GatedCell(RNNCellBase):
    """A cell with two linear maps, of the input and of the last output, which have rows for each of its gates."""

    def __init__(
        self, gates: int, input_size: int, hidden_size: int, output_size: int, attrs: Sequence[Any]
    ) -> None:
        super().__init__()
        require(hidden_size > 0, "hidden size that is not positive")
        self.input_size, self.hidden_size = input_size, hidden_size
        rows = gates * hidden_size
        shapes = [rows, input_size], [rows, output_size], [rows], [rows]
        for name, shape, attr in zip(_GATE_PARAMETERS, shapes, attrs, strict=True):
            self._add(name, shape, attr)

    def _add(self, name: str, shape: Sequence[int], attr: Any) -> None:
        is_bias, bound = name.startswith("bias"), 1 / math.sqrt(self.hidden_size)
        require_specified(is_bias or attr is not False, "cell without a weight")
        self.add_parameter(name, self.create_parameter(shape, attr, None, is_bias, Uniform(-bound, bound)))

    @property
    def state_shape(self) -> Any:
        return (self.hidden_size,)

    def _checked_states(self, inputs: Tensor, states: States) -> States:
        require_specified(inputs.ndim == 2, "step whose input is not a matrix")
        if states is None:
            return self.get_initial_states(inputs)
        fitting = [[len(inputs), length] for length in leaves(self.state_shape)]
        require_specified([x.shape for x in tensors_in(states)] == fitting, "states that may be broadcast")
        return states

    def _mapped(self, inputs: Tensor, last_output: Tensor) -> tuple[Tensor, Tensor]:
        return linear(inputs, self.weight_ih, self.bias_ih), linear(last_output, self.weight_hh, self.bias_hh)


@layer()
class SimpleRNNCell(_GatedCell):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        activation: str = "tanh",
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(1, input_size, hidden_size, hidden_size, attrs)
        require(activation in ("tanh", "relu"), "unknown activation")
        self.activation = activation

    def forward(self, inputs: Tensor, states: Tensor | None = None) -> tuple[Tensor, Tensor]:
        of_input, of_state = self._mapped(inputs, self._checked_states(inputs, states))
        total = of_input + of_state
        hidden = relu(total) if self.activation == "relu" else total.tanh()
        return hidden, hidden


@layer()
class LSTMCell(_GatedCell):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        require(0 <= proj_size < hidden_size, "projection that is negative, or no smaller than the state")
        super().__init__(4, input_size, hidden_size, proj_size or hidden_size, attrs)
        self.proj_size = proj_size
        if proj_size:
            self._add("weight_ho", [hidden_size, proj_size], weight_hh_attr)

    @property
    def state_shape(self) -> Any:
        return (self.proj_size or self.hidden_size,), (self.hidden_size,)

    def forward(self, inputs: Tensor, states: Sequence[Tensor] | None = None) -> tuple[Tensor, States]:
        hidden, memory = self._checked_states(inputs, states)
        of_input, of_state = self._mapped(inputs, hidden)
        admit, forget, candidate, emit = (of_input + of_state).split(4, 1)
        memory = sigmoid(forget) * memory + sigmoid(admit) * candidate.tanh()
        hidden = sigmoid(emit) * memory.tanh()
        if self.proj_size:
            hidden = hidden.matmul(self.weight_ho)
        return hidden, (hidden, memory)


@layer()
class GRUCell(_GatedCell):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(3, input_size, hidden_size, hidden_size, attrs)

    def forward(self, inputs: Tensor, states: Tensor | None = None) -> tuple[Tensor, Tensor]:
        hidden = self._checked_states(inputs, states)
        of_input, of_state = (mapped.split(3, 1) for mapped in self._mapped(inputs, hidden))
        reset, update = (sigmoid(of_input[gate] + of_state[gate]) for gate in (0, 1))
        candidate = (of_input[2] + reset * of_state[2]).tanh()
        hidden = update * hidden + (1 - update) * candidate
        return hidden, hidden


@layer()
class RNN(Layer):
    """Runs a cell along the time axis. At a step of padding the cell runs too, but the states stay as they were."""

    def __init__(self, cell: Any, is_reverse: bool = False, time_major: bool = False) -> None:
        super().__init__()
        self.cell, self.is_reverse, self.time_major = cell, is_reverse, time_major

    def forward(
        self, inputs: Any, initial_states: States = None, sequence_length: Tensor | None = None, **kwargs: Any
    ) -> tuple[Any, States]:
        return _unroll(
            self.cell, inputs, initial_states, sequence_length, self.time_major, self.is_reverse, kwargs
        )


@layer()
class BiRNN(Layer):
    def __init__(self, cell_fw: Any, cell_bw: Any, time_major: bool = False) -> None:
        super().__init__()
        require(cell_fw.input_size == cell_bw.input_size, "cells for inputs of different sizes")
        self.cell_fw, self.cell_bw, self.time_major = cell_fw, cell_bw, time_major

    def forward(
        self, inputs: Any, initial_states: States = None, sequence_length: Tensor | None = None, **kwargs: Any
    ) -> tuple[Any, States]:
        initial = (None, None) if initial_states is None else initial_states
        require(len(initial) == 2, "not one initial state for each direction")
        runs = [
            _unroll(cell, inputs, states, sequence_length, self.time_major, is_reverse, kwargs)
            for cell, states, is_reverse in zip(
                (self.cell_fw, self.cell_bw), initial, (False, True), strict=True
            )
        ]
        outputs, final_states = zip(*runs, strict=True)
        return map_alike(lambda *both: concat(both, -1), *outputs), final_states


class _Stack(LayerList):
    """Layers of `RNN` or `BiRNN`, whose states are stacked by layer and then by direction.

    Each parameter of a cell has a second name here, such as `weight_ih_l0_reverse`.
    """

    proj_size = 0

    def __init__(
        self,
        make_cell: Any,
        input_size: int,
        num_layers: int,
        direction: str,
        time_major: bool,
        dropout: float,
    ) -> None:
        super().__init__()
        require(direction in ("forward", "bidirect", "bidirectional"), "unknown direction")
        require_specified(num_layers > 0, "no layers")
        self.input_size, self.num_layers = input_size, num_layers
        self.time_major, self.dropout = time_major, dropout
        self.num_directions = 1 if direction == "forward" else 2
        suffixes = ["", "_reverse"][: self.num_directions]
        for depth in range(num_layers):
            cells = [make_cell(input_size) for _ in suffixes]
            loop: Any = RNN if len(cells) == 1 else BiRNN
            self.append(loop(*cells, time_major=time_major))
            for cell, suffix in zip(cells, suffixes, strict=True):
                for name in _GATE_PARAMETERS:
                    self.add_parameter(f"{name}_l{depth}{suffix}", getattr(cell, name))
            input_size = self.num_directions * cells[0].weight_hh.shape[1]
        self.hidden_size = cells[0].hidden_size

    def flatten_parameters(self) -> None:
        """Does nothing, since the reference has no layout in memory."""

    def forward(
        self, inputs: Tensor, initial_states: States = None, sequence_length: Tensor | None = None
    ) -> tuple[Tensor, States]:
        require(inputs.ndim == 3, "input that is not of rank 3")
        initial, final = self._states_by_cell(initial_states), []
        for depth, loop in enumerate(self):
            if depth and self.dropout:
                inputs = drop(inputs, self.dropout, training=self.training)
            if self.num_directions == 1:
                inputs, states = loop(inputs, initial[depth], sequence_length)
                final.append(states)
            else:
                inputs, states = loop(inputs, initial[2 * depth : 2 * depth + 2], sequence_length)
                final += states
        if sequence_length is not None:
            inputs = self._without_padding(inputs, sequence_length)
        return inputs, map_alike(lambda *parts: stack(parts), *final)

    def _states_by_cell(self, stacked: States) -> list[States]:
        count = self.num_layers * self.num_directions
        if stacked is None:
            return [None] * count
        require(all(x.shape[:1] == [count] for x in tensors_in(stacked)), "not one state for each cell")
        return [map_instances(stacked, Tensor, partial(_at, index, 0)) for index in range(count)]

    def _without_padding(self, outputs: Tensor, sequence_length: Tensor) -> Any:
        """The outputs at steps of padding are zero, as in cuDNN, for the cells that it has."""
        valid = _valid_steps(sequence_length, outputs.shape[0 if self.time_major else 1])
        zeroed = chosen(valid if self.time_major else valid.T, outputs, zeros_like(outputs))
        if self.proj_size or self.bias_ih_l0 is None or self.bias_hh_l0 is None:
            return either(zeroed, outputs, reason="output at a step of padding, which no docstring gives")
        return zeroed


@layer()
class SimpleRNN(_Stack):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        activation: str = "tanh",
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        def make_cell(size: int) -> Layer:
            attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
            return SimpleRNNCell(size, hidden_size, activation, *attrs)

        super().__init__(make_cell, input_size, num_layers, direction, time_major, dropout)
        self.activation = activation


@layer()
class LSTM(_Stack):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        def make_cell(size: int) -> Layer:
            attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
            return LSTMCell(size, hidden_size, *attrs, proj_size)

        super().__init__(make_cell, input_size, num_layers, direction, time_major, dropout)
        self.proj_size = proj_size


@layer()
class GRU(_Stack):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: Any = None,
        weight_hh_attr: Any = None,
        bias_ih_attr: Any = None,
        bias_hh_attr: Any = None,
        name: str | None = None,
    ) -> None:
        def make_cell(size: int) -> Layer:
            return GRUCell(size, hidden_size, weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)

        super().__init__(make_cell, input_size, num_layers, direction, time_major, dropout)


def _unroll(
    cell: Any,
    inputs: Any,
    states: States,
    sequence_length: Tensor | None,
    time_major: bool,
    is_reverse: bool,
    cell_options: dict[str, Any],
) -> tuple[Any, States]:
    time_axis, batch_axis = (0, 1) if time_major else (1, 0)
    first = tensors_in(inputs)[0]
    require_specified(first.ndim >= 2 and first.size, "sequences without steps, samples or features")
    steps, valid = range(first.shape[time_axis]), None
    if sequence_length is not None:
        require_specified(
            sequence_length.shape == [first.shape[batch_axis]], "not one length for each sample"
        )
        valid = _valid_steps(sequence_length, len(steps))
    if states is None:
        states = cell.get_initial_states(inputs, batch_dim_idx=batch_axis)
    outputs = {}
    for step in reversed(steps) if is_reverse else steps:
        step_inputs = map_instances(inputs, Tensor, partial(_at, step, time_axis))
        outputs[step], updated = cell(step_inputs, states, **cell_options)
        states = updated if valid is None else map_alike(partial(chosen, valid[step]), updated, states)
    return map_alike(lambda *parts: stack(parts, time_axis), *(outputs[step] for step in steps)), states


def _valid_steps(sequence_length: Tensor, steps: int) -> Any:
    """Tells for each step and sample whether it is no padding."""
    require_specified(sequence_length.dtype in WIDE_INTS, "undocumented dtype")
    lengths = xp.to_host(sequence_length.array)
    require_specified(((lengths >= 0) & (lengths <= steps)).all(), "length outside the time axis")
    return np.arange(steps)[:, None] < lengths


def chosen(mask: Any, first: Tensor, second: Tensor) -> Any:
    """Takes `first` where the mask holds, which is over the leading axes."""
    padded = mask.reshape(*mask.shape, *[1] * (second.ndim - mask.ndim))
    return where(Tensor(xp.from_host(padded), DType.bool), first, second)


def _at(index: int, axis: int, x: Tensor) -> Tensor:
    return x[:, index] if axis else x[index]
