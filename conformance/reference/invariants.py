"""What a case does after a call whose result is partly free: it keeps what every valid result shares.

Each function takes the arguments of a case, and returns lines of Python that turn its `out` into a new one. The
lines run on the reference and on Paddle alike, so shapes, dtypes and gradients are judged through them. They
multiply a result by 1 where another depends on it, because old static graphs would lose its gradient.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from conformance.reference.dtypes import COMPLEX

Arguments = Mapping[str, Any]
Invariants = Callable[[Arguments], list[str]]

_NOTE = "# Only what does not depend on signs, order or other free choices is compared."


def whole_result(arguments: Arguments) -> list[str]:
    """Most ops have one right result, which is compared as it is."""
    return []


def of_batch_norm(arguments: Arguments) -> list[str]:
    """The op also writes to its running statistics. An exported model keeps those to itself."""
    if getattr(arguments.get("running_mean"), "is_parameter", False) and not arguments.get("training"):
        return []
    return ["out = out, running_mean.detach(), running_var.detach()"]


def of_lstsq(arguments: Arguments) -> list[str]:
    # LAPACK's gelsy leaves no residuals, whatever the docstring says.
    kept = {"gels": ":2", "gelsy": "::2"}.get(arguments.get("driver", "gelsy"))
    return [_NOTE, f"out = out[{kept}]"] if kept else []


def of_lu_unpack(arguments: Arguments) -> list[str]:
    """Drops the results that are not asked for."""
    if not arguments.get("unpack_ludata", True):
        return [_NOTE, "out = out[:1]"]
    if not arguments.get("unpack_pivots", True):
        return [_NOTE, "out = out[1:]"]
    return []


def _of_factors(invariants: Invariants) -> Invariants:
    """Where `x` is no matrix or is empty, its factors have no free choices and are compared as they are."""

    @wraps(invariants)
    def lines(arguments: Arguments) -> list[str]:
        shape = getattr(arguments.get("x"), "shape", ())
        return [] if len(shape) < 2 or 0 in shape else [_NOTE, *invariants(arguments)]

    return lines


@_of_factors
def of_qr(arguments: Arguments) -> list[str]:
    is_complex = arguments["x"].dtype in COMPLEX
    if arguments.get("mode") == "r":
        return [f"out = {_gram('out', is_complex)}, {_below_diagonal('out')}"]
    return ["q, r = out", f"out = paddle.matmul(q, r), {_gram('q', is_complex)}, {_below_diagonal('r')}"]


@_of_factors
def of_svd(arguments: Arguments) -> list[str]:
    x, u, vh = arguments["x"], "u", "vh"
    if arguments.get("full_matrices"):
        # No ellipsis, which 2.2 refuses where it stands for no axis.
        batch, k = ":, " * (len(x.shape) - 2), min(x.shape[-2:])
        u, vh = f"u[{batch}:, :{k}]", f"vh[{batch}:{k}]"
    is_complex = x.dtype in COMPLEX
    product = f"paddle.matmul({_weighted(u, 's', x.dtype)}, {vh})"
    identities = f"{_gram('u', is_complex)}, {_times_adjoint('vh', 'vh', is_complex)}"
    return ["u, s, vh = out", f"out = {product}, s * 1, {identities}"]


@_of_factors
def of_eigh(arguments: Arguments) -> list[str]:
    dtype = arguments["x"].dtype
    product = _times_adjoint(_weighted("v", "w", dtype), "v", dtype in COMPLEX)
    return ["w, v = out", f"out = w * 1, {product}, {_gram('v', dtype in COMPLEX)}"]


@_of_factors
def of_eig(arguments: Arguments) -> list[str]:
    product = _times_adjoint("v * w.unsqueeze(-2)", "v", is_complex=True)
    return ["w, v = out", f"out = {product}, {_times_adjoint('v', 'v', is_complex=True)}"]


@_of_factors
def of_eigvals(arguments: Arguments) -> list[str]:
    return ["out = paddle.sort(paddle.real(out)), paddle.sort(paddle.real(out) + paddle.imag(out))"]


def _below_diagonal(matrix: str) -> str:
    """The gradient does not go through `tril`, whose faults would be blamed on the factorisation."""
    return f"{matrix} * paddle.tril(paddle.ones_like({matrix}), -1)"


def _conjugate(matrix: str, is_complex: bool) -> str:
    return f"paddle.conj({matrix})" if is_complex else matrix


def _gram(matrix: str, is_complex: bool) -> str:
    return f"paddle.matmul({_conjugate(matrix, is_complex)}, {matrix}, transpose_x=True)"


def _times_adjoint(left: str, right: str, is_complex: bool) -> str:
    return f"paddle.matmul({left}, {_conjugate(right, is_complex)}, transpose_y=True)"


def _weighted(vectors: str, real_weights: str, dtype: str) -> str:
    cast = f'.astype("{dtype}")' if dtype in COMPLEX else ""
    return f"{vectors} * {real_weights}.unsqueeze(-2){cast}"
