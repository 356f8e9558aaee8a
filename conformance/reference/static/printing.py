"""`Print`, which writes to file descriptor 1 as Paddle's C++ does."""

import os
from collections import Counter

from conformance.reference.backend import Array, xp
from conformance.reference.contract import require, unspecified
from conformance.reference.dtypes import COMPLEX
from conformance.reference.static.lod import Sequences, lod_of
from conformance.reference.static.program import default_main_program
from conformance.reference.static.variable import RecordedCall, Variable
from conformance.reference.tensor import Tensor, result


def Print(
    input: Variable,
    first_n: int = -1,
    message: str | None = None,
    summarize: int = 20,
    print_tensor_name: bool = True,
    print_tensor_type: bool = True,
    print_tensor_shape: bool = True,
    print_tensor_layout: bool = True,
    print_tensor_lod: bool = True,
    print_phase: str = "both",
) -> Variable:
    """`first_n` counts over all runs of the program, and for each phase apart."""
    require(isinstance(input, Variable), "input that is not a variable")
    require(print_phase.lower() in ("forward", "backward", "both"), "unknown phase")
    if first_n == 0 or min(first_n, summarize) < -1:
        unspecified("undocumented count")
    if input.dtype in COMPLEX:
        unspecified("undocumented dtype")
    times: Counter[str] = Counter()

    def show(phase: str, name: str, x: Tensor) -> None:
        times[phase] += 1
        if print_phase.lower() not in (phase, "both") or 0 < first_n < times[phase]:
            return
        elements = xp.to_host(x.array).reshape(-1)[: None if summarize == -1 else summarize].tolist()
        fields = {
            "message": message,
            "lod": print_tensor_lod and "{" + str(lod_of(x))[1:-1].translate(_BRACES) + "}",
            "place": x.place,
            "shape": print_tensor_shape and str(x.shape),
            "layout": print_tensor_layout and "NCHW",
            "dtype": print_tensor_type and x.dtype,
            "data": f"[{' '.join(f'{element:g}' for element in elements)}]",
        }
        lines = [f"Variable: {name}\n"] if print_tensor_name else []
        lines += [f"  - {field}: {text}\n" for field, text in fields.items() if text]
        os.write(1, "".join(lines).encode())

    def backward(gradient: Array) -> Array:
        show("backward", f"{out.name}@GRAD", Tensor(gradient, input.dtype))
        return gradient

    def forward(x: Tensor) -> Tensor:
        show("forward", input.name, x)
        same = result(x.array, x.dtype, (x, backward))
        return Sequences(same, x.offsets) if isinstance(x, Sequences) else same

    out = Variable(input.shape, input.dtype, input.stop_gradient)
    default_main_program().append(RecordedCall(forward, (input,), {}), [out])
    out.constant = input.constant
    return out


_BRACES = str.maketrans("[]", "{}")
