"""Replays a program on real tensors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from conformance.reference.contract import may_refuse, require, unspecified
from conformance.reference.ops.creation.from_data import to_tensor
from conformance.reference.places import Place, as_place
from conformance.reference.registry import tensors_in
from conformance.reference.static.lod import DenseTensor, Sequences
from conformance.reference.static.program import Program, computing, default_main_program
from conformance.reference.static.variable import RecordedCall, Variable
from conformance.reference.tensor import Tensor


class Executor:
    """Runs a program by making its recorded calls in order, on the tensors that are fed."""

    def __init__(self, place: Place | str | None = None) -> None:
        self.place = as_place(place)

    def run(
        self,
        program: Program | None = None,
        feed: Mapping[str, Any] | None = None,
        fetch_list: Variable | str | Sequence[Variable | str] | None = None,
        *,
        return_numpy: bool = True,
    ) -> list[Any]:
        """Runs every step, fetched or not, and keeps no value for the next run."""
        program, feed = program or default_main_program(), feed or {}
        if feed.keys() != program.feeds.keys():
            may_refuse("feed that is missing or not declared")
        with computing():
            values = {id(x): _fed(x, feed[name]) for name, x in program.feeds.items() if name in feed}
            for call, outputs in program.steps:
                _step(call, outputs, values)
        wanted = [fetch_list] if isinstance(fetch_list, Variable | str) else fetch_list or []
        keys = [id(program.variables.get(x) if isinstance(x, str) else x) for x in wanted]
        require(all(key in values for key in keys), "fetch of what the program does not compute")
        if return_numpy and any(isinstance(values[key], Sequences) for key in keys):
            may_refuse("fetch of a LoD as an array, which cannot hold it")
        return [values[key].numpy() if return_numpy else DenseTensor.of(values[key]) for key in keys]


def _fed(x: Variable, value: Any) -> Tensor:
    tensor = to_tensor(np.asarray(value))
    if tensor.dtype is not x.dtype:
        unspecified("feed of another dtype")
        tensor = to_tensor(tensor, x.dtype)
    require(x.fits(tensor), "feed of another shape")
    tensor.stop_gradient = x.stop_gradient
    return Sequences(tensor, value.lod()) if isinstance(value, DenseTensor) and value.lod() else tensor


def _step(call: RecordedCall, outputs: Sequence[Variable], values: dict[int, Tensor]) -> None:
    require(all(id(x) in values for x in call.operands), "variable that is neither fed nor computed")
    results = tensors_in(call.on(values))
    if len(results) != len(outputs) or not all(map(Variable.fits, outputs, results)):
        unspecified("shape that no inference can tell from the declared ones")
    had_lod = any(isinstance(values[id(x)], Sequences) for x in call.operands)
    for x, value in zip(outputs, results, strict=False):
        if value.stop_gradient != x.stop_gradient:  # the script set it, so the graph starts or ends here
            leaf = Tensor(value.array, value.dtype)
            leaf.stop_gradient = x.stop_gradient
            value = Sequences(leaf, value.offsets) if isinstance(value, Sequences) else leaf
        values[id(x)] = Sequences(value, None) if had_lod and not isinstance(value, Sequences) else value
