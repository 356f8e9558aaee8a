"""What ops are built from. Most are a function of each element (`elementwise`) or a move of elements (`move`)."""

import inspect
from collections.abc import Callable, Collection, Sequence
from functools import partial, wraps
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import broadcast_shape, promotable, promote, promote_scalars
from conformance.reference.backend import Array, xp
from conformance.reference.contract import omits_gradient, unspecified
from conformance.reference.dtypes import COMPLEX, INEXACT, DType, Scalar, floating
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

Derivative = Callable[..., Array]  # (g, out, *arguments), as for real numbers


def elementwise(
    dtypes: Collection[DType],
    grad: Derivative | Sequence[Derivative] = (),
    returns: Callable[[DType], DType] = lambda dtype: dtype,
    **registration: Any,
) -> Callable[[Callable[..., Array]], Callable[..., Tensor]]:
    """Registers an op from a function of the arrays `x` and perhaps `y`, with one `grad` for each.

    `returns` maps the operands' dtype to the result's. Other keywords are those of `op`.
    """

    def register(function: Callable[..., Array]) -> Callable[..., Tensor]:
        signature = inspect.signature(function)
        arity = 2 if "y" in signature.parameters else 1

        @wraps(function)
        def on_tensors(*args: Any, **kwargs: Any) -> Tensor:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            arguments = list(bound.arguments.values())
            if not all(isinstance(x, Tensor) for x in arguments[:arity]):
                unspecified("number where a tensor is documented")
            tensors = operands(*arguments[:arity])
            if tensors[0].dtype not in dtypes:
                unspecified("undocumented dtype")
            options = dict(list(bound.arguments.items())[arity:])
            return apply(function, tensors, returns(tensors[0].dtype), grad, **options)

        return op(dtypes, **registration)(on_tensors)

    return register


def operands(*values: Any) -> list[Tensor]:
    """Promotes tensors and Python scalars to tensors of one dtype."""
    tensors = promote_scalars(*values)
    if not promotable(tensors):
        unspecified("dtypes that Paddle does not promote")
    return promote(tensors)


def apply(
    function: Callable[..., Array],
    tensors: Sequence[Tensor],
    dtype: DType,
    grad: Derivative | Sequence[Derivative] = (),
    **options: Any,
) -> Tensor:
    """Applies `function` to the broadcast arrays. A complex gradient is the conjugate derivative, as in Paddle."""
    shape = broadcast_shape(*(x.shape for x in tensors))
    arrays = [x.array if tuple(x.shape) == shape else xp.broadcast_to(x.array, shape) for x in tensors]
    if dtype in INEXACT and tensors[0].dtype not in INEXACT:
        arrays = [xp.astype(array, xp.float64) for array in arrays]
    out = function(*arrays, **options)

    def rule(derivative: Derivative, g: Array) -> Array:
        if dtype in COMPLEX:
            return xp.conj(derivative(xp.conj(g), out, *arrays, **options))
        return derivative(g, out, *arrays, **options)

    derivatives = [grad] if callable(grad) else grad
    rules = [(x, partial(rule, derivative)) for x, derivative in zip(tensors, derivatives, strict=False)]
    return result(out, dtype, *rules)


def move(arrange: Callable[..., NDArray[Any]], *sources: Tensor) -> Tensor:
    """Moves elements as `arrange` moves their positions, which it gets as one NumPy array for each source.

    The gradient follows from the positions, so such an op needs no rule.
    """
    starts = np.cumsum([0, *(x.size for x in sources)]).tolist()
    numbered = [
        np.arange(start, start + x.size).reshape(x.shape) for start, x in zip(starts, sources, strict=False)
    ]
    positions = np.asarray(arrange(*numbered))
    flat = xp.from_host(positions.reshape(-1))
    pool = xp.concat([xp.reshape(x.array, (-1,)) for x in sources])

    def rule(start: int, x: Tensor, g: Array) -> Array:
        total = xp.scatter_add(starts[-1], flat, xp.reshape(g, (-1,)))
        return xp.reshape(total[start : start + x.size], tuple(x.shape))

    rules = [(x, partial(rule, start, x)) for start, x in zip(starts, sources, strict=False)]
    return result(xp.reshape(pool[flat], positions.shape), sources[0].dtype, *rules)


def analytic(
    dtypes: Collection[DType], grad: Derivative | Sequence[Derivative], **registration: Any
) -> Callable[[Callable[..., Array]], Callable[..., Tensor]]:
    """Registers an elementwise op that turns integers into floats."""
    return elementwise(dtypes, grad, floating, **registration)


def zero_gradient(g: Array, *_: Array, **options: Any) -> Array:
    return xp.zeros_like(g)


def reshaped(x: Tensor, shape: Sequence[int]) -> Tensor:
    before = tuple(x.shape)
    return result(xp.reshape(x.array, tuple(shape)), x.dtype, (x, lambda g: xp.reshape(g, before)))


def squeezed(kept: Tensor, axes: Sequence[int], keepdim: bool) -> Tensor:
    """Gives the result of a reduction, from one that has kept its `axes`."""
    return reshaped(kept, [length for axis, length in enumerate(kept.shape) if keepdim or axis not in axes])


def scalar_tensor(value: Scalar, dtype: DType) -> Tensor:
    """Makes a 0-dim tensor. As a source for `move`, it fills the places that no element goes to."""
    return Tensor(xp.from_host(np.array(value, dtype.wide)), dtype)


def detached(x: Tensor) -> Tensor:
    """Stops the gradient of a label or a statistic, for which none is promised."""
    return Tensor(x.array, x.dtype)


def optional_gradient(x: Tensor, reason: str) -> Tensor:
    """Returns `x`, for which a release may give no gradient. One that it does give must be right."""
    return detached(x) if omits_gradient(reason) else x
