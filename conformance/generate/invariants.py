"""What a case does after a call whose result is partly free: it keeps what every valid result shares.

The lines run on the reference and on Paddle alike, so shapes, dtypes and gradients are judged through them.
"""

from collections.abc import Mapping
from typing import Any

from conformance.reference.dtypes import COMPLEX

_NOTE = "# Only what does not depend on signs, order or other free choices is compared."


def invariant_lines(op: str, arguments: Mapping[str, Any]) -> list[str]:
    """They turn the `out` of the call into a new one."""
    if op == "paddle.nn.functional.batch_norm":  # it also writes to these
        return ["out = out, running_mean.detach(), running_var.detach()"]
    lines = _of_parts(op, arguments) or _of_factors(op, arguments)
    return [_NOTE, *lines] if lines else []


def _of_parts(op: str, arguments: Mapping[str, Any]) -> list[str]:
    """Drops the results that are not asked for."""
    if op == "paddle.linalg.lstsq":
        # LAPACK's gelsy leaves no residuals, whatever the docstring says.
        kept = {"gels": ":2", "gelsy": "::2"}.get(arguments.get("driver", "gelsy"))
        return [f"out = out[{kept}]"] if kept else []
    if op == "paddle.linalg.lu_unpack" and not arguments.get("unpack_ludata", True):
        return ["out = out[:1]"]
    if op == "paddle.linalg.lu_unpack" and not arguments.get("unpack_pivots", True):
        return ["out = out[1:]"]
    return []


def _of_factors(op: str, arguments: Mapping[str, Any]) -> list[str]:
    x: Any = arguments.get("x")
    shape = getattr(x, "shape", ())
    if not op.startswith("paddle.linalg.") or len(shape) < 2 or 0 in shape:
        return []
    is_complex, k = x.dtype in COMPLEX or op == "paddle.linalg.eig", min(shape[-2:])

    def conj(name: str) -> str:
        return f"paddle.conj({name})" if is_complex else name

    def gram(name: str) -> str:
        return f"paddle.matmul({conj(name)}, {name}, transpose_x=True)"

    def times_adjoint(left: str, right: str) -> str:
        return f"paddle.matmul({left}, {conj(right)}, transpose_y=True)"

    def weighted(vectors: str, weights: str) -> str:
        return f"{vectors} * {weights}.unsqueeze(-2)" + f'.astype("{x.dtype}")' * (x.dtype in COMPLEX)

    # `* 1`, because old static graphs lose the gradient of a result that another result depends on.
    match op.removeprefix("paddle.linalg."):
        case "qr" if arguments.get("mode") == "r":
            return [f"out = {gram('out')}, paddle.tril(out, -1)"]
        case "qr":
            return ["q, r = out", f"out = paddle.matmul(q, r), {gram('q')}, paddle.tril(r, -1)"]
        case "svd":
            # No ellipsis, which 2.2 refuses where it stands for no axis.
            batch = ":, " * (len(shape) - 2)
            thin = f"u[{batch}:, :{k}]", f"vh[{batch}:{k}]"
            u, vh = thin if arguments.get("full_matrices") else ("u", "vh")
            product = f"paddle.matmul({weighted(u, 's')}, {vh})"
            return ["u, s, vh = out", f"out = {product}, s * 1, {gram('u')}, {times_adjoint('vh', 'vh')}"]
        case "eigh":
            return ["w, v = out", f"out = w * 1, {times_adjoint(weighted('v', 'w'), 'v')}, {gram('v')}"]
        case "eig":
            return [
                "w, v = out",
                f"out = {times_adjoint('v * w.unsqueeze(-2)', 'v')}, {times_adjoint('v', 'v')}",
            ]
        case "eigvals":
            return ["out = paddle.sort(paddle.real(out)), paddle.sort(paddle.real(out) + paddle.imag(out))"]
    return []
