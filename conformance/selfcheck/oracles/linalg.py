"""Products, linear algebra and Fourier transforms. A factorisation gives what `generate/invariants` keeps."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import linalg

from conformance.selfcheck.adapters import Oracle, axes_of, cast_to


def _filled(x: Any) -> Any:
    if not x.numel():
        raise ValueError("a case compares the factors of an empty matrix as they are")
    return x


def _qr(x: Any, mode: str = "reduced") -> Any:
    q, r = linalg.qr(_filled(x), "complete" if mode == "complete" else "reduced")
    return (r.mH @ r, r.tril(-1)) if mode == "r" else (q @ r, q.mH @ q, r.tril(-1))


def _svd(x: Any, full_matrices: bool = False) -> Any:
    u, s, vh = linalg.svd(_filled(x), full_matrices)
    k = s.shape[-1]
    return u[..., :k] * s[..., None, :] @ vh[..., :k, :], s, u.mH @ u, vh @ vh.mH


def _eigh(x: Any, UPLO: str = "L") -> Any:
    w, v = linalg.eigh(_filled(x), UPLO)
    return w, v * w[..., None, :] @ v.mH, v.mH @ v


def _eig(x: Any) -> Any:
    w, v = linalg.eig(_filled(x))
    return v * w[..., None, :] @ v.mH, v @ v.mH


def _eigvals(x: Any) -> Any:
    w = linalg.eigvals(_filled(x))
    return w.real.sort().values, (w.real + w.imag).sort().values


def _lu_unpack(x: Any, y: Any, unpack_ludata: bool = True, unpack_pivots: bool = True) -> Any:
    return torch.lu_unpack(x, y.int())[0 if unpack_pivots else 1 : 3 if unpack_ludata else 1]


def _lu_solve(b: Any, lu: Any, pivots: Any, trans: str = "N") -> Any:
    return linalg.lu_solve(lu.conj() if trans == "T" else lu, pivots.int(), b, adjoint=trans != "N")


def _lstsq(x: Any, y: Any, rcond: float | None = None, driver: str | None = None) -> Any:
    found = linalg.lstsq(_filled(x), _filled(y), rcond, driver="gelsd")
    return found[::2] if driver in (None, "gelsy") else found[:2] if driver == "gels" else found


def _triangular_solve(
    x: Any, y: Any, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> Any:
    a = x.mT if transpose else x
    return linalg.solve_triangular(a, y, upper=upper != transpose, unitriangular=unitriangular)


def _cov(x: Any, rowvar: bool = True, ddof: bool = True, **weights: Any) -> Any:
    return torch.cov(x if rowvar else x.t(), correction=int(ddof), **weights)


def _tensordot(x: Any, y: Any, axes: Any = 2) -> Any:
    if not isinstance(axes, int):
        first, second = axes[:2]
        axes = list(first), list(second)
    return torch.tensordot(x, y, axes)


def _matrix_rank(x: Any, tol: Any = None, hermitian: bool = False, atol: Any = None, rtol: Any = None) -> Any:
    atol, rtol = (atol, rtol) if tol is None else (tol, 0.0)
    limits = {
        name: torch.as_tensor(it).double() for name, it in (("atol", atol), ("rtol", rtol)) if it is not None
    }
    return linalg.matrix_rank(x, hermitian=hermitian, **limits)


def _pinv(x: Any, rcond: Any = None, hermitian: bool = False) -> Any:
    """torch's gradient takes the singular values that are cut off for zeros."""
    out = linalg.pinv(x, rtol=float(rcond or 0), hermitian=hermitian)
    return out if rcond is None else out.detach()


def _renorm(x: Any, p: float, axis: int, max_norm: float) -> Any:
    """torch's own adds 1e-7 to the norm."""
    parts = [it * (max_norm / linalg.vector_norm(it, p)).clamp(max=1) for it in x.unbind(axis)]
    return torch.stack(parts, axis)


def _fourier(name: str, x: Any, **options: Any) -> Any:
    return getattr(torch.fft, name)(
        x, **{"dim" if key[:2] == "ax" else key: it for key, it in options.items()}
    )


_TRANSFORMS = [
    kind + rank for kind in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft") for rank in ("", "2", "n")
]
_AS_IN_LINALG = [
    "svdvals",
    "eigvalsh",
    "det",
    "matrix_power",
    "matrix_exp",
    "cond",
]

ORACLES: dict[str, Oracle] = {
    **{name: partial(_fourier, name) for name in [*_TRANSFORMS, "fftshift", "ifftshift"]},
    **{name: getattr(linalg, name) for name in [*_AS_IN_LINALG, "solve"]},
    **{
        name: getattr(torch, name)
        for name in ("mv", "inner", "baddbmm", "cholesky_solve", "cholesky_inverse")
    },
    "fftfreq": lambda n, d=1.0, dtype=None: np.fft.fftfreq(n, d),
    "rfftfreq": lambda n, d=1.0, dtype=None: np.fft.rfftfreq(n, d),
    "matrix_transpose": lambda x: x.mT,
    "outer": lambda x, y: torch.outer(x.reshape(-1), y.reshape(-1)),
    "vecdot": lambda x, y, axis=-1: linalg.vecdot(x, y, dim=axis),
    "tensordot": _tensordot,
    "einsum": lambda equation, operands: torch.einsum(equation, *operands),
    "cdist": lambda x, y, p=2.0, compute_mode=None: torch.cdist(x, y, p, "donot_use_mm_for_euclid_dist"),
    "pdist": lambda x, p=2.0: torch.pdist(_filled(x), p),
    "renorm": _renorm,
    "vector_norm": lambda x, p=2.0, axis=None, keepdim=False, dtype=None: linalg.vector_norm(
        cast_to(x, dtype), p, axes_of(x, axis), keepdim
    ),
    "matrix_norm": lambda x, p="fro", axis=(-2, -1), keepdim=False: linalg.matrix_norm(x, p, axis, keepdim),
    "qr": _qr,
    "svd": _svd,
    "eigh": _eigh,
    "eig": _eig,
    "eigvals": _eigvals,
    "lu": lambda x, pivot=True, get_infos=False: linalg.lu_factor_ex(x, pivot=pivot)[: 2 + get_infos],
    "lu_unpack": _lu_unpack,
    "lu_solve": _lu_solve,
    # torch's gradients of these two lose digits, so they are left to the finite differences.
    "householder_product": lambda x, tau: linalg.householder_product(x, tau).detach(),
    "ormqr": lambda *tensors, **flags: torch.ormqr(*tensors, **flags).detach(),
    "multi_dot": linalg.multi_dot,
    "triangular_solve": _triangular_solve,
    "lstsq": _lstsq,
    "pinv": _pinv,
    "matrix_rank": _matrix_rank,
    "slogdet": lambda x: torch.stack(linalg.slogdet(x)),
    "cov": _cov,
    "corrcoef": lambda x, rowvar=True: torch.corrcoef(x if rowvar else x.t()),
}
