"""The oracles of the ops in `reference/ops/linalg`."""

from typing import Any

import torch
from torch import linalg

from conformance.selfcheck.adapters import Oracle, axes_of, cast_to, listed


def _matmul(x: Any, y: Any, transpose_x: bool = False, transpose_y: bool = False) -> Any:
    return (x.mT if transpose_x and x.ndim > 1 else x) @ (y.mT if transpose_y and y.ndim > 1 else y)


def _tensordot(x: Any, y: Any, axes: Any = 2) -> Any:
    if not isinstance(axes, int):
        first, second = axes[:2]
        axes = list(first), list(second)
    return torch.tensordot(x, y, axes)


def _norm(x: Any, p: Any = None, axis: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
    if p == "nuc" or (axis is not None and len(listed(axis)) == 2):
        return torch.linalg.matrix_norm(cast_to(x, dtype), "fro" if p is None else p, axis, keepdim)
    return torch.linalg.vector_norm(
        cast_to(x, dtype), 2 if p in (None, "fro") else p, axes_of(x, axis), keepdim
    )


def _renorm(x: Any, p: float, axis: int, max_norm: float) -> Any:
    """torch's own adds 1e-7 to the norm."""
    parts = [part * (max_norm / linalg.vector_norm(part, p)).clamp(max=1) for part in x.unbind(axis)]
    return torch.stack(parts, axis)


def _qr(x: Any, mode: str = "reduced") -> Any:
    q, r = linalg.qr(_not_empty(x), "complete" if mode == "complete" else "reduced")
    return (r.mH @ r, r.tril(-1)) if mode == "r" else (q @ r, q.mH @ q, r.tril(-1))


def _svd(x: Any, full_matrices: bool = False) -> Any:
    u, s, vh = linalg.svd(_not_empty(x), full_matrices)
    k = s.shape[-1]
    return u[..., :k] * s[..., None, :] @ vh[..., :k, :], s, u.mH @ u, vh @ vh.mH


def _eigh(x: Any, UPLO: str = "L") -> Any:
    w, v = linalg.eigh(_not_empty(x), UPLO)
    return w, v * w[..., None, :] @ v.mH, v.mH @ v


def _eig(x: Any) -> Any:
    w, v = linalg.eig(_not_empty(x))
    return v * w[..., None, :] @ v.mH, v @ v.mH


def _eigvals(x: Any) -> Any:
    w = linalg.eigvals(_not_empty(x))
    return w.real.sort().values, (w.real + w.imag).sort().values


def _lu_unpack(x: Any, y: Any, unpack_ludata: bool = True, unpack_pivots: bool = True) -> Any:
    return torch.lu_unpack(x, y.int())[0 if unpack_pivots else 1 : 3 if unpack_ludata else 1]


def _pinv(x: Any, rcond: Any = None, hermitian: bool = False) -> Any:
    """torch's gradient takes the singular values that are cut off for zeros."""
    out = linalg.pinv(x, rtol=float(rcond or 0), hermitian=hermitian)
    return out if rcond is None else out.detach()


def _triangular_solve(
    x: Any, y: Any, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> Any:
    a = x.mT if transpose else x
    return linalg.solve_triangular(a, y, upper=upper != transpose, unitriangular=unitriangular)


def _lu_solve(b: Any, lu: Any, pivots: Any, trans: str = "N") -> Any:
    return linalg.lu_solve(lu.conj() if trans == "T" else lu, pivots.int(), b, adjoint=trans != "N")


def _lstsq(x: Any, y: Any, rcond: float | None = None, driver: str | None = None) -> Any:
    found = linalg.lstsq(_not_empty(x), _not_empty(y), rcond, driver="gelsd")
    return found[::2] if driver in (None, "gelsy") else found[:2] if driver == "gels" else found


def _matrix_rank(x: Any, tol: Any = None, hermitian: bool = False, atol: Any = None, rtol: Any = None) -> Any:
    atol, rtol = (atol, rtol) if tol is None else (tol, 0.0)
    limits = {
        name: torch.as_tensor(limit).double()
        for name, limit in (("atol", atol), ("rtol", rtol))
        if limit is not None
    }
    return linalg.matrix_rank(x, hermitian=hermitian, **limits)


def _cov(x: Any, rowvar: bool = True, ddof: bool = True, **weights: Any) -> Any:
    return torch.cov(x if rowvar else x.t(), correction=int(ddof), **weights)


def _not_empty(x: Any) -> Any:
    if not x.numel():
        raise ValueError("a case compares the factors of an empty matrix as they are")
    return x


ORACLES: dict[str, Oracle] = {
    "matmul": _matmul,
    "mm": torch.matmul,
    "bmm": torch.bmm,
    "mv": torch.mv,
    "addmm": torch.ops.aten.addmm,
    "baddbmm": torch.baddbmm,
    "multi_dot": linalg.multi_dot,
    "dot": lambda x, y: (x * y).sum(-1),
    "vecdot": lambda x, y, axis=-1: linalg.vecdot(x, y, dim=axis),
    "inner": torch.inner,
    "outer": lambda x, y: torch.outer(x.reshape(-1), y.reshape(-1)),
    "cross": lambda x, y, axis=None: torch.linalg.cross(x, y, dim=x.shape.index(3) if axis is None else axis),
    "kron": torch.kron,
    "tensordot": _tensordot,
    "einsum": lambda equation, operands: torch.einsum(equation, *operands),
    "norm": _norm,
    "vector_norm": lambda x, p=2.0, axis=None, keepdim=False, dtype=None: linalg.vector_norm(
        cast_to(x, dtype), p, axes_of(x, axis), keepdim
    ),
    "matrix_norm": lambda x, p="fro", axis=(-2, -1), keepdim=False: linalg.matrix_norm(x, p, axis, keepdim),
    "renorm": _renorm,
    "dist": lambda x, y, p=2: torch.dist(x, y, p),
    "cdist": lambda x, y, p=2.0, compute_mode=None: torch.cdist(x, y, p, "donot_use_mm_for_euclid_dist"),
    "pdist": lambda x, p=2.0: torch.pdist(_not_empty(x), p),
    "cholesky": torch.linalg.cholesky,
    "qr": _qr,
    "svd": _svd,
    "svdvals": linalg.svdvals,
    "eigh": _eigh,
    "eigvalsh": linalg.eigvalsh,
    "eig": _eig,
    "eigvals": _eigvals,
    "lu": lambda x, pivot=True, get_infos=False: linalg.lu_factor_ex(x, pivot=pivot)[: 2 + get_infos],
    "lu_unpack": _lu_unpack,
    # torch's gradients of these two lose digits, so they are left to the finite differences.
    "householder_product": lambda x, tau: linalg.householder_product(x, tau).detach(),
    "ormqr": lambda *tensors, **flags: torch.ormqr(*tensors, **flags).detach(),
    "inverse": torch.inverse,
    "pinv": _pinv,
    "solve": linalg.solve,
    "triangular_solve": _triangular_solve,
    "cholesky_solve": torch.cholesky_solve,
    "cholesky_inverse": torch.cholesky_inverse,
    "lu_solve": _lu_solve,
    "lstsq": _lstsq,
    "matrix_rank": _matrix_rank,
    "cond": linalg.cond,
    "matrix_transpose": lambda x: x.mT,
    "trace": lambda x, offset=0, axis1=0, axis2=1: x.diagonal(offset, axis1, axis2).sum(-1),
    "det": linalg.det,
    "slogdet": lambda x: torch.stack(linalg.slogdet(x)),
    "matrix_power": linalg.matrix_power,
    "matrix_exp": linalg.matrix_exp,
    "cov": _cov,
    "corrcoef": lambda x, rowvar=True: torch.corrcoef(x if rowvar else x.t()),
}
