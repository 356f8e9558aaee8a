"""Cases that add up very many terms, where kernels switch to blocks, threads or another accumulator."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from conformance.generate.case import PERIOD, Call, Input
from conformance.generate.draw import Draw
from conformance.generate.notation import call_of
from conformance.generate.values import ordinary
from conformance.reference.dtypes import DType
from conformance.reference.registry import Op

TERMS = 200_003  # A prime leaves a tail after blocks of any size.

_SPAN = (-1.0, 3.0)  # The terms have both signs, and do not cancel.


class _Shape(tuple[int, ...]):
    """Stands for a tensor among the arguments."""


class _Form(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def _form(*args: Any, **kwargs: Any) -> _Form:
    return _Form(args, kwargs)


_VECTOR, _WIDE, _TALL = _Shape([TERMS]), _Shape([2, TERMS]), _Shape([TERMS, 2])
_REDUCTION = [_form(_VECTOR), _form(_WIDE, axis=1), _form(_TALL, axis=0)]
_FORMS = {
    **dict.fromkeys(["sum", "mean", "nansum", "nanmean", "var", "std", "logsumexp"], _REDUCTION),
    **dict.fromkeys(["norm", "linalg.vector_norm"], _REDUCTION),
    **dict.fromkeys(["cumsum", "trapezoid"], _REDUCTION[:1]),
    **dict.fromkeys(["dot", "inner", "vecdot", "dist"], (_form(_VECTOR, _VECTOR),)),
    **dict.fromkeys(["nn.functional.mse_loss", "nn.functional.l1_loss"], (_form(_VECTOR, _VECTOR),)),
    **dict.fromkeys(["matmul", "mm", "nn.functional.linear"], (_form(_WIDE, _TALL),)),
    **dict.fromkeys(["add", "multiply"], (_form(_TALL, _Shape([2])),)),  # The gradient of y is a long sum.
    "mv": [_form(_WIDE, _VECTOR)],
    "bmm": [_form(_Shape([1, 2, TERMS]), _Shape([1, TERMS, 2]))],
    "addmm": [_form(_Shape([2, 2]), _WIDE, _TALL)],
    "einsum": [_form("ij,jk->ik", _WIDE, _TALL)],
    "tensordot": [_form(_WIDE, _TALL, axes=1)],
    "nn.functional.softmax": [_form(_VECTOR)],
    "nn.functional.layer_norm": [_form(_Shape([1, TERMS]), [TERMS])],
    "nn.functional.cosine_similarity": [_form(_WIDE, _WIDE)],
    "nn.functional.adaptive_avg_pool1d": [_form(_Shape([1, 1, TERMS]), 1)],
}


def long_sums(op: Op) -> Iterator[Call]:
    """Each form in float32, and the first in float64 too."""
    forms = _FORMS.get(op.name.removeprefix("paddle."), ())
    for dtype, chosen in {DType.float32: forms, DType.float64: forms[:1]}.items():
        for form in chosen:
            rng = Draw(op).rng("long sums")
            args = [_tensor(rng, arg, dtype) if isinstance(arg, _Shape) else arg for arg in form.args]
            yield call_of(op.name, *args, **form.kwargs)


def _tensor(rng: np.random.Generator, shape: _Shape, dtype: DType) -> Input:
    """The values repeat, so that a witness can spell them out."""
    return Input(np.resize(ordinary(rng, (PERIOD,), dtype, _SPAN), tuple(shape)), grad=True)
