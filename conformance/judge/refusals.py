"""Reads a release's exception: does it lack the API or the kernel, or did it refuse the input?"""

import re

from conformance.judge.verdicts import Verdict

# Repros carry these patterns.
_NO_API = (
    r"(module '.*'|(Tensor|VarBase|Variable|Value)' object) has no attribute"
    r"|unexpected keyword|unsupported operand type|bad operand type|positional arguments? but"
    r"|(module|VarBase)' object is not callable|ComplexVariable' object is not"
)
# A form of call that came later: a tensor for an axis, a list for an index, a name of a dtype, static mode.
_NO_SUCH_FORM = (
    r"argument.*must be.*but got|The type of.*must be|Cannot get attribute|required positional argument"
    r"|__getitem__\(\) only allows|Valid index accept|When index contains a|index should be same"
    r"|only support .* in (dynamic graph|imperative) mode|must be 1-D Tensors or integers|integers or slices, not .*Value"
    r"|data type '\w+' not understood|dtype must be any of|'(int|float)' object has no attribute"
    r"|only support step is 1|Cannot interpret 'VarType\.\w+' as a data type"
    r"|output tensor's rank should be less than 6|min of Input\([af]weights\) is var "
    r"|'detach' (should|only can) be called by|expected type is 'ndarray'"
)
_NO_KERNEL = (
    r"kernel.*(not|n't) (regist|found)|not have.*kernel|no kernel|kernel output args|only be used on GPU|incompatible function arg"
    r"|not in enum container|data ?type of.*must be|check data type error|(not |un)support.*type|type.*not support"
    r"|stride of last dimension .* to be 1"
    r"|only support float|have the backward kernel|only be used when CUDNN|only supports GPU"
)
# paddle.grad cannot go through the write, or the clone that is written to was never made.
_NOT_IN_PLACE = (
    r"modified by an inplace operation|please use elu instead|Reference count must be 0"
    r"|Cannot set target var|Target var \S+ should not be nullptr|_clone_\d+\) is not initialized"
    r"|inplace \w+ is not yet supported"
)
_OUR_ENVIRONMENT = re.compile(r"^(ModuleNotFoundError|ImportError)|module 'numpy' has no|dynamic library")
_USERS_STACK = re.compile(r'In user code:|^ *File ".*", line \d+.*(\n {6,}.*)?', re.MULTILINE)
_NOISE = re.compile(r"\s*\(at [^)]*\)|\s*\[Hint.*|\s*\[operator <.*| at \[?\(?/\S+|0x[0-9a-f]+", re.DOTALL)
_SERIAL_NAME = re.compile(r"(generated_tensor|tmp|auto)_\d\w*")  # differs with what ran before


def patterns(valid_input: bool, in_place: bool = False) -> dict[str, Verdict]:
    """To invalid input, a complaint about an argument's type is simply the right answer."""
    found = {_NO_API: Verdict.ABSENT, _NO_KERNEL: Verdict.UNSUPPORTED}
    found |= {_NOT_IN_PLACE: Verdict.UNSUPPORTED} if in_place else {}
    return found | {_NO_SUCH_FORM: Verdict.ABSENT} if valid_input else found


def lacking(
    message: str,
    valid_input: bool = True,
    in_place: bool = False,
    unknown_dims: bool = False,
    code: str | None = None,
) -> Verdict | None:
    """None for a refusal of the input itself."""
    if _OUR_ENVIRONMENT.search(message):
        return Verdict.ERROR
    matches = (
        verdict
        for it, verdict in patterns(valid_input, in_place).items()
        if re.search(it, message, re.IGNORECASE)
    )
    return next(matches, None)


def gist(message: str) -> str:
    """Without the stacks, the source paths, the addresses and the serial numbers of tensors."""
    kind, _, text = message.partition(": ")
    text = _USERS_STACK.sub("", text)
    text = re.split(r"Error Message Summary:\s*-+|\n {4,}(?=\w+Error: )", text)[-1]
    text = _SERIAL_NAME.sub(r"\1", text)
    return f"{kind}: {' '.join(_NOISE.sub('', text).split())}"[:300]
