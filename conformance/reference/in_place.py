"""The variants such as `add_`, which store the plain op's result in one of its inputs."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

from conformance.reference.autograd import Storage, is_recording
from conformance.reference.contract import may_refuse, require, unspecified
from conformance.reference.tensor import Tensor

_FUNCTIONS_AND_METHODS = """
    abs acos acosh addmm asin asinh atan atanh baddbmm bitwise_and bitwise_invert bitwise_left_shift bitwise_not
    bitwise_or bitwise_right_shift bitwise_xor cast copysign cos cosh cumprod cumsum digamma div divide equal
    flatten floor_divide floor_mod frac gammainc gammaincc gammaln gcd greater_equal greater_than hypot i0
    index_add index_fill index_put lcm ldexp less less_equal less_than lgamma log log10 log1p log2 logical_and
    logical_not logical_or logical_xor logit masked_fill masked_scatter mod multigammaln multiply nan_to_num neg
    not_equal polygamma pow remainder renorm reshape scatter scatter_add sin sinc sinh square squeeze sub
    subtract t tan tanh transpose tril triu trunc unsqueeze where
"""
_NAMES = {
    "paddle": f"{_FUNCTIONS_AND_METHODS} erf expm1",
    "paddle.Tensor": f"""{_FUNCTIONS_AND_METHODS} add ceil clamp clip erfinv exp fill_diagonal_tensor floor lerp
        mul put_along_axis reciprocal round rsqrt scale sigmoid sqrt""",
    "paddle.nn.functional": "elu hardtanh leaky_relu relu softmax tanh thresholded_relu",
}
HAVE_A_VARIANT = {f"{owner}.{name}" for owner, names in _NAMES.items() for name in names.split()}


def variants(apis: Iterable[str]) -> list[str]:
    return [f"{api}_" for api in apis if api in HAVE_A_VARIANT]


def is_in_place(api: str) -> bool:
    return api.endswith("_") and not api.endswith("__")


def written_parameter(op: str, parameters: Iterable[str]) -> str:
    return "x" if op == "paddle.where" else next(iter(parameters), "")


def write(
    x: Any, function: Callable[..., Tensor], args: Iterable[Any], kwargs: dict[str, Any], keeps_dtype: bool
) -> Tensor:
    """Calls `function`, and leaves its result in `x`, which is among the arguments."""
    require(isinstance(x, Tensor), "write to what is no tensor")
    is_parameter = x.is_leaf and not x.stop_gradient
    require(not (is_parameter and is_recording()), "write to a leaf that needs a gradient")
    before = copy(x)  # gradient rules read their inputs later
    before.storage = Storage(x.array)

    def unwritten(value: Any) -> Any:
        return before if value is x else value

    out = function(*map(unwritten, args), **{name: unwritten(value) for name, value in kwargs.items()})
    # The docstrings say only that the output is stored in x, not what happens if it does not fit.
    if out.shape != x.shape:
        may_refuse("result of another shape than the tensor written to")
    if out.dtype is not x.dtype and keeps_dtype:
        may_refuse("result of another dtype than the tensor written to")
        if out.dtype.kind == x.dtype.kind:
            unspecified("result of another dtype than the tensor written to")
    if is_recording() or (out.shape, out.dtype) != (x.shape, x.dtype):
        x.become(out)
    else:
        x.array = out.array
    x.storage.version += 1
    return x  # type: ignore[no-any-return]
