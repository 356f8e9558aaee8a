"""Shape inference without a rule for each op: the op is run on stand-ins for its operands.

A length of a result is known if it stays the same while the stand-ins' open lengths and elements vary.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.nested import map_instances
from conformance.reference import contract
from conformance.reference.backend import xp
from conformance.reference.dtypes import INTS, rounded
from conformance.reference.registry import tensors_in
from conformance.reference.static.variable import UNKNOWN, RecordedCall, Variable
from conformance.reference.tensor import Tensor, result

Fill = Callable[[Sequence[int]], NDArray[Any]]
Lengths = tuple[int, ...]  # one for each open length of the operands, in order

_USUAL_LENGTH = 6
_MAX_TRIALS = 256


def _identity(shape: Sequence[int]) -> NDArray[Any]:
    return np.broadcast_to(np.eye(shape[-2], shape[-1]), shape) if len(shape) > 1 else np.ones(shape)


def _distinct(shape: Sequence[int]) -> NDArray[Any]:
    return np.arange(prod(shape)).reshape(shape)


# Among them are a valid divisor, index and matrix to invert, and both extremes for `nonzero` and `unique`.
_FILLS: Sequence[Fill] = (np.ones, np.zeros, _identity, _distinct)


def infer(call: RecordedCall) -> Any:
    """The call's result, with a variable for each tensor."""
    fed = [x for x in call.operands if x.constant is None]
    count = sum(x.shape.count(UNKNOWN) for x in fed)
    for lengths, fill in islice(product(_guesses(call, count), _FILLS), _MAX_TRIALS * len(_FILLS)):
        if found := _trial(call, lengths, fill):
            break
    else:
        # Open lengths, or a fed index or shape, may have valid values that no stand-in had.
        if count or any(x.dtype in INTS and x.constant is None for x in call.operands[1:]):
            contract.unspecified("no stand-in suits the op")
        found = [_attempt(call, lengths, fill)]  # the refusal, with the freedom that comes with it
    trials = [(varied, fill) for varied in _variations(lengths)]
    if fed:
        trials += [(lengths, other_fill) for other_fill in _FILLS]
    others = [tensors_in(out) for trial in trials for out in _trial(call, *trial)]
    variables = [
        _variable(
            example, [outputs[index] for outputs in others if index < len(outputs)], is_constant=not fed
        )
        for index, example in enumerate(tensors_in(found))
    ]
    return map_instances(found[0], Tensor, lambda _: variables.pop(0))


def _variable(example: Tensor, others: Sequence[Tensor], is_constant: bool) -> Variable:
    shapes = [x.shape for x in (example, *others) if x.ndim == example.ndim]
    shape = [lengths[0] if len(set(lengths)) == 1 else UNKNOWN for lengths in zip(*shapes, strict=True)]
    variable = Variable(shape, example.dtype, example.stop_gradient)
    variable.constant = example if is_constant else None
    return variable


def _guesses(call: RecordedCall, count: int) -> Iterator[Lengths]:
    """An open length may have to match a known one, as in `matmul`, or an argument, as in `reshape`."""
    lists = [
        argument for argument in (*call.args, *call.kwargs.values()) if isinstance(argument, list | tuple)
    ]
    named = [item for item in chain(*(x.shape for x in call.operands), *lists) if isinstance(item, int)]
    options = list(dict.fromkeys([_USUAL_LENGTH, *(length for length in named if length > 1), 1, 2, 4, 0]))
    uniform = ((length,) * count for length in options)
    return iter(dict.fromkeys(islice(chain(uniform, product(options, repeat=count)), _MAX_TRIALS)))


def _variations(lengths: Lengths) -> Iterator[Lengths]:
    """Each subset doubled, since some lengths can only change together, and each subset at 1."""
    yield from islice(product(*((2 * length, length) for length in lengths)), _MAX_TRIALS)
    yield from islice(product(*((1, length) for length in lengths)), _MAX_TRIALS)


def _trial(call: RecordedCall, lengths: Lengths, fill: Fill) -> list[Any]:
    """The result in a list, or an empty one. What the contract leaves open for stand-ins is dropped."""
    with contract.interpretation(), suppress(contract.InvalidArgument):
        return [_attempt(call, lengths, fill)]
    return []


def _attempt(call: RecordedCall, lengths: Lengths, fill: Fill) -> Any:
    left = iter(lengths)
    stand_ins = {}
    for x in call.operands:
        shape = [next(left) if length == UNKNOWN else length for length in x.shape]
        array = xp.from_host(fill(shape)) if x.constant is None else x.constant.array
        with contract.interpretation():
            leaf = Tensor(rounded(array, x.dtype), x.dtype)
        leaf.stop_gradient = x.stop_gradient
        stand_ins[id(x)] = result(leaf.array, x.dtype, (leaf, lambda g: g))  # a leaf may not be written to
    return call.on(stand_ins)
