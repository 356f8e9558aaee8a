"""Reads a release's exception: does it lack the API or the kernel, or did it refuse the input?

Only a message in the tables below excuses a release. tests/data/refusals.toml has a real example of each.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from conformance.judge.verdicts import Verdict
from conformance.worker.executors.base import ModeAbsent

_MAX_MESSAGE_LENGTH = 2000  # Only a message that prints a program or a tensor is longer.


class Excuse(NamedTuple):
    """A message by which Paddle says that it lacks something."""

    name: str
    # A regular expression. ATTRIBUTE, KEYWORD and OPERATOR stand for those that the call's code uses.
    message: str
    # A regular expression that the call's code must match, for a message that only some calls can earn.
    code: str = ""


_USES = {
    "ATTRIBUTE": re.compile(r"\.([A-Za-z_]\w*)"),
    "KEYWORD": re.compile(r"(\w+)=(?!=)"),
    "OPERATOR": re.compile(r"(\*\*|//|<<|>>|[-+*/%@&|^~]|(?<![.\w])abs\b)"),
}
_TENSOR = r"(Tensor|VarBase|Variable|Value)'"
_SUBSCRIPT = r"[\w)]\["
_OBJECT = r"= paddle\.(nn|optimizer)[\w.]*\.[A-Z]"
_NUMBER = r"[ (=]-?(\d|True|False|inf|nan)"

_NO_API = (
    Excuse(
        "attribute", rf"^AttributeError: (module 'paddle\S*|\S*{_TENSOR} object) has no attribute 'ATTRIBUTE'"
    ),
    Excuse(
        "attribute under SOT", r"^HasNoAttributeError: (Module|Tensor)Variable .* has no attribute ATTRIBUTE$"
    ),
    Excuse(
        "member of an object", r"^AttributeError: 'ATTRIBUTE' object has no attribute 'ATTRIBUTE'", _OBJECT
    ),
    Excuse(
        "method of a context",
        r"^AttributeError: '\w+_backward' object has no attribute 'ATTRIBUTE'",
        "PyLayer",
    ),
    Excuse(
        "operator of a container",
        r"^TypeError: unsupported operand type\S* for OPERATOR=?: 'ATTRIBUTE'",
        _OBJECT,
    ),
    Excuse("attribute by name", r"^AttributeError: module 'paddle' has no attribute", r"getattr\(paddle,"),
    Excuse("keyword", r"^TypeError: (\S+ )?got an unexpected keyword argument 'KEYWORD'"),
    Excuse(
        "operator",
        rf"^TypeError: \w+ operand type\S* for (unary )?OPERATOR(=|\(\)| or pow\(\))?: .*{_TENSOR}",
    ),
    Excuse(
        "operator under SOT",
        r"^AttributeError: 'Variable' object has no attribute '__(abs|pos|r?[lr]shift|r(and|x?or|floordiv))__'",
        r" (&|\||\^|<<|>>|//) |(?<![.\w])abs\(|= \+\w",
    ),
    Excuse("module for a function", r"^TypeError: 'module' object is not callable", r"paddle\.complex\("),
    Excuse("property for a method", r"^TypeError: \S*VarBase' object is not callable", r"\.(real|imag)\(\)"),
    Excuse(
        "assignment",
        r"^TypeError: \S*VarBase' object does not support item assignment"
        r"|^AssertionError: only one element variable can be converted to python index",
        rf"{_SUBSCRIPT}.*\] = ",
    ),
    Excuse("complex subscript", r"^TypeError: 'ComplexVariable' object is not subscriptable", _SUBSCRIPT),
)
# Forms of call that came later. To invalid input, such a complaint is simply the right answer.
_NO_SUCH_FORM = (
    Excuse(
        "object other than a state_dict",
        r"^NotImplementedError: Now only supports save state_dict|^TypeError: cannot pickle 'Tensor'",
        r"paddle\.save\((x|\{.*\[)",
    ),
    Excuse("option of load", r"^ValueError: The additional config \(KEYWORD\) of `paddle.load` is not"),
    Excuse(
        "keys that were not loaded",
        r"^TypeError: cannot unpack non-iterable NoneType",
        r", \w+ = \S+\.set_state_dict",
    ),
    Excuse("buffer for a path", r"^TypeError: expected str, bytes or os.PathLike object, not _io", "BytesIO"),
    Excuse(
        "parameter groups",
        r"^AttributeError: 'dict' object has no attribute 'dtype'",
        r'\{"params": ',
    ),
    # Later releases take groups, and say much the same in `minimize` alone.
    Excuse(
        "parameter groups in a step",
        r"^AttributeError: 'dict' object has no attribute '(trainable|shape|regularizer)'",
        r'(?s)\{"params": (?!.*\.minimize\()',
    ),
    Excuse(
        "integer as weight decay", r"^TypeError: 'int' object is not callable", r"paddle\.optimizer\.[A-Z]"
    ),
    Excuse(
        "integer as decoupled decay",
        r"^TypeError: (coeff|weight_decay) should be float or Tensor",
        r"\.AdamW\(",
    ),
    Excuse(
        "later position",
        r"^TypeError: (\S+\.)?(__init__|ATTRIBUTE)\(\) takes .* positional arguments? but",
        _OBJECT,
    ),
    Excuse(
        "optional argument",
        r"^TypeError: ATTRIBUTE\(\) missing \d required positional",
        r"\.(batch_norm|one_hot|where)\(",
    ),
    Excuse(
        "keyword for a required argument", r"^TypeError: missing a required argument", r"\.(view|unfold)\(.*="
    ),
    Excuse(
        "dynamic mode only",
        r"^AssertionError: (We [oO]nly support|'detach' \w+).* in (dynamic graph|imperative) mode",
    ),
    Excuse(
        "tensor for axes in a program",
        r"^TypeError: (bool\(Tensor\) is not supported in static|list indices must be integers .*Value)"
        r"|^TypeError: The 'axes' with type 'Tensor' in tensordot is not available in static",
        r"tensordot\(.*=\[?axes",
    ),
    Excuse(
        "type of argument",
        r"^TypeError: The type of '\w+' in ATTRIBUTE must be .* <class '(int|float|list|tuple)'>\.",
    ),
    Excuse(
        "number for a tensor",
        r"\(position \d\) must be (Tensor|Value), but got (int|float|bool)\b"
        r"|must be \(?<class \S*Variable'>(, <class \S*(VarBase|Tensor)'>\)?)*, but received <class '(int|float|bool)'",
        _NUMBER,
    ),
    Excuse(
        "number without a shape",
        r"^AttributeError: '(int|float)' object has no attribute 'shape'",
        r"\.(where|floor_divide_)\(",
    ),
    Excuse(
        "tensor for an axis",
        rf"^TypeError: The type of '?axis.* but received <class \S*{_TENSOR}"
        r"|\(position \d\) must be (list or tuple, but got Tensor|Attribute type .* but got list)",
        r"axis=[\[(]?.*\baxis\d?\b",
    ),
    Excuse(
        "tensor for a length",
        r"^AssertionError: Elements in shape must be 1-D Tensors or integers",
        r"\bshape\d",
    ),
    Excuse(
        "tensor for a list",
        r"Cannot get attribute \((shape|repeat_times|starts)\) by type std::vector<int",
        r"\.(expand|broadcast_to|tile|strided_slice)\(",
    ),
    Excuse(
        "tensors for bins", r"^ValueError: The type of \d+-?th element in bins list must be int", r"\bbins\d"
    ),
    Excuse(
        "number for axes",
        r"Cannot get attribute \(axis\) by type std::vector<int|'axis' in flip must be \(<class 'list'>",
        r"\.(flip|reverse)\(",
    ),
    Excuse(
        "list for a length", r"^TypeError: The type of 'pool_size' in \w+ must be <class 'int'>", r"_pool1d\("
    ),
    Excuse(
        "float for a bound",
        r"Cannot get attribute \(min\) by type int|histogram\(\): argument .* must be int, but got float",
        r"\.histogram\w*\(",
    ),
    Excuse("complex number", r"Cannot get attribute \(?value\)? by type float", r"(?<!\.)complex\("),
    Excuse(
        "complex mean",
        r"^TypeError: (can't convert complex to float|float\(\) argument must be .* not 'complex')",
        r"\.normal_?\(.*(?<!\.)complex\(",
    ),
    Excuse(
        "list of variables",
        r"^TypeError: Unsupport paddle.to_tensor\(\[Variable, Variable...\]\) with non-scalar",
        r"\.to_tensor\([\[(]",
    ),
    Excuse(
        "name of an option",
        r"Cannot get attribute \(approximate\) by type|gelu\(\): argument .* must be bool, but got str"
        r"|^TypeError: _set_(bool_)?attr\(\): incompatible function arguments",
        'approximate="',
    ),
    Excuse(
        "name of a dtype",
        r"^TypeError: (data type 'bfloat16' not understood|dtype must be any of .* bfloat16)",
        "bfloat16",
    ),
    Excuse(
        "data that is no array",
        r"^TypeError: The type of input value is invalid, expected type is 'ndarray'",
        r"\.(to_tensor|sums)\(",
    ),
    Excuse(
        "kind of index",
        r"VarBase.__getitem__\(\) only allows|^IndexError: Valid index accept int or slice"
        r"|When index contains a [\w ]+, its length|Data type of Tensor/List index should be same",
        _SUBSCRIPT,
    ),
    Excuse(
        "step in an assignment",
        r"^ValueError: When assign a value to a paddle.Tensor, only support step is 1",
        _SUBSCRIPT,
    ),
)
_NO_KERNEL = (
    # Release 2.1 sets no upper bound on gast, and cannot build a function or an assignment with the one that is installed now.
    Excuse(
        "control flow with a newer gast",
        r"^AttributeError: '(FunctionDef|Assign)' object has no attribute 'type_(params|comment)'",
        r"\b(if|for|while) ",
    ),
    # Paddle's guide to the limits of to_static names this: a loop stays Python's or a tensor's throughout.
    Excuse(
        "loop that becomes a tensor's",
        r"python while pred change from bool to variable",
        r"\b(break|return)\b",
    ),
    Excuse("kernel", r"The kernel (with key \(.*\) of kernel )?`\w+` is not registered"),
    Excuse(
        "kernel of an operator",
        r"\w\)? does not have kernel for \{?data_type\[|no kernels which are registered in the \w+ op",
    ),
    Excuse(
        "kernel with lr_ratio", r"^NotImplementedError: 'lr_ratio' is unimplemented in CPU", "lr_ratio|AdamW"
    ),
    # A static program of 3.x goes on with an empty kernel where it finds none.
    Excuse("kernel in a program", r"op \[pd_op\.\w+\] kernel output args \(0\)"),
    Excuse("float16 kernel", r"float16 can only be used (on GPU|when CUDNN)"),
    # The operators of 3.1.0 swallow the exception. For these ops, 3.1.1 shows that it was a missing kernel.
    Excuse(
        "kernel behind an operator",
        r"^TypeError: unsupported operand type\(s\) for [+*]: 'Tensor' and 'Tensor'",
        r"(median|quantile|poisson_nll_loss|\.soft_margin_loss)\(",
    ),
    Excuse(
        "backward kernel",
        r"QR doesn't have the backward kernel|derivative of qr is not implemented",
        r"\.qr\(",
    ),
    Excuse(
        "second backward kernel", r"The Op \w+ doesn't have any grad ?op\. If you don't intend calculating"
    ),
    Excuse(
        "option of a second backward kernel",
        r"\w_double_grad only support .* yet, but received|Pool op grad grad only supports avgpool",
    ),
    Excuse("gradient of multiply_", r"since inplace multiply_grad is not yet supported", r"multiply_\("),
    Excuse("op of GPU builds", r'Operator "sync_batch_norm" has not been registered', "SyncBatchNorm"),
    Excuse("GPU kernel", r"Softmax mask fuse op only supports GPU", "attention"),
)
# Lists of dtypes that Paddle checks before it looks for a kernel. To invalid input, they are the right answer.
_NO_SUCH_DTYPE = (
    Excuse("dtype of initial values", r"^ValueError: \('Unsupported dtype", r"\.Assign\("),
    Excuse(
        "dtype of several parameters at once", r"^ValueError: Now multi_tensor_momentum only support fp32"
    ),
    Excuse("dtype of a scale", r"Scale input should be of float type", r"layer_norm\("),
    Excuse("dtype of an op", r"Check data type error for op: \w+, .*dtype: \w+, and expected_dtype"),
    Excuse(
        "dtype of an input",
        r"^\w+: The data type of ('.*' in .+|input( Variable)?) must be .*'(bool|\S*(float|int|complex)\d+)'",
    ),
    Excuse("dtype of a variable", r"^TypeError: dtype must be any of .* received VarType.BF16"),
    Excuse(
        "complex power",
        r"^ValueError: Not supported numpy dtype complex|^TypeError: elementwise_pow\(\): incompatible[\s\S]*Invoked with: REAL:",
        r"paddle\.pow\(",
    ),
    Excuse("complex dtype", r"^ValueError: Not supported numpy dtype complex", r"complex(64|128)"),
    Excuse("dtype of a Predictor's result", r"Unsupported data type. Now only supports INT32", r"\bint8"),
    Excuse("dtype of a cast", r"Data type \(\S+\) is not supported when casting"),
    Excuse(
        "dtype of an array",
        r"in assign is numpy.ndarray, the data type of 'input' must be",
        rf"assign\(|{_SUBSCRIPT}",
    ),
    Excuse(
        "dtype of an assignment",
        r"the data type of the paddle.Tensor must be bool|Value \d+ is not in enum container"
        r"|Only support float and double tensor for bool index",
        rf"{_SUBSCRIPT}.*\] = ",
    ),
    Excuse(
        "dtype of searched values",
        r"values data type \w+ can not meet input requirements",
        r"searchsorted|bucketize",
    ),
    Excuse(
        "dtype of a matrix",
        r"Unknown \w+ value data type \(\S+\), now only support|unsupported data type: \d+!",
        r"\.eig",
    ),
)
# paddle.grad cannot go through the write, or the op has no such form in place.
_NOT_IN_PLACE = (
    Excuse(
        "gradient through a write",
        r"modified by an inplace operation|Reference count must be 0 when ready var"
        r"|Cannot set target var \S+ twice|Target var \S+ should not be nullptr",
    ),
    Excuse("alpha of elu_", r"elu_ only support alpha >= 0", r"elu_\("),
)
_NEEDS_LENGTHS = (
    Excuse(
        "known channels",
        r"^ValueError: The channel dimension of the input\(.*\) should be defined",
        "[cC]onv",
    ),
    Excuse(
        "known number of parts",
        r"^ValueError: unknown unstack number|Outputs\(Out\) of UnbindOp is not found",
        "unstack|unbind",
    ),
)
_NOT_EXPORTED = (
    Excuse(
        "input that a saved model does not use",
        r"^ValueError: The feed_var create by: .* is not involved in the target_vars"
        r"|^ValueError: The feeded_var_names\[\d+\]: '\w+' doesn't exist in pruned inference program",
    ),
)
_OUR_ENVIRONMENT = re.compile(r"^(ModuleNotFoundError|ImportError)|module 'numpy' has no|dynamic library")
_USERS_STACK = re.compile(r'In user code:|^ *File ".*", line \d+.*(\n {6,}.*)?', re.MULTILINE)
_NOISE = re.compile(r"\s*\(at [^)]*\)|\s*\[Hint.*|\s*\[operator <.*| at \[?\(?/\S+|0x[0-9a-f]+", re.DOTALL)
INSTALL_FOLDER = re.compile(r"""/[^\s'"]*/(site|dist)-packages/""")
_SERIAL_NAME = re.compile(r"(generated_tensor|tmp|auto)_\d\w*")  # It differs with what ran before.


def excuses(valid_input: bool, in_place: bool, unknown_dims: bool) -> Iterator[tuple[Excuse, Verdict]]:
    """Yields the excuses that are open to a case of this sort, each with the verdict that it gives."""
    tables: list[tuple[Sequence[Excuse], Verdict]] = [
        (_NO_API, Verdict.ABSENT),
        (_NO_KERNEL, Verdict.UNSUPPORTED),
        (_NOT_EXPORTED, Verdict.UNSUPPORTED),
    ]
    if valid_input:
        tables += [(_NO_SUCH_DTYPE, Verdict.UNSUPPORTED), (_NO_SUCH_FORM, Verdict.ABSENT)]
    if in_place:
        tables.append((_NOT_IN_PLACE, Verdict.UNSUPPORTED))
    if unknown_dims:
        tables.append((_NEEDS_LENGTHS, Verdict.UNSUPPORTED))
    for table, verdict in tables:
        for excuse in table:
            yield excuse, verdict


def pattern_of(excuse: Excuse, code: str | None) -> str | None:
    """The excuse's message as this code can earn it, or None if it cannot. Unknown code may use anything."""
    if code is not None and not re.search(excuse.code, code):
        return None
    pattern = excuse.message
    for placeholder, use in _USES.items():
        if placeholder not in pattern:
            continue
        options = [r"\S+?"] if code is None else sorted(set(map(re.escape, use.findall(code))))
        if not options:
            return None
        pattern = pattern.replace(placeholder, f"({'|'.join(options)})")
    return pattern


@lru_cache(maxsize=1024)
def patterns(
    valid_input: bool, in_place: bool = False, unknown_dims: bool = False, code: str | None = None
) -> Mapping[str, Verdict]:
    """The regular expressions that excuse this call."""
    return {
        pattern: verdict
        for excuse, verdict in excuses(valid_input, in_place, unknown_dims)
        if (pattern := pattern_of(excuse, code))
    }


def classify_exception(
    message: str,
    valid_input: bool = True,
    in_place: bool = False,
    unknown_dims: bool = False,
    code: str | None = None,
) -> Verdict | None:
    """Says what the release lacks, or returns None for a refusal of the input itself.

    `code` is the source of the call, where it is known.
    """
    if _OUR_ENVIRONMENT.search(message):
        return Verdict.ERROR
    if message.startswith(f"{ModeAbsent.__name__}:"):
        return Verdict.ABSENT
    for pattern, verdict in patterns(valid_input, in_place, unknown_dims, code).items():
        if re.search(pattern, message):
            return verdict
    return None


@lru_cache(maxsize=4096)
def normalize_message(message: str) -> str:
    """The message without the stacks, the source paths, the addresses and the serial numbers of tensors."""
    kind, _, text = message.partition(": ")
    text = _USERS_STACK.sub("", text)
    text = re.split(r"Error Message Summary:\s*-+|\n {4,}(?=\w+Error: )", text)[-1]
    text = _SERIAL_NAME.sub(r"\1", text)
    text = INSTALL_FOLDER.sub("", _NOISE.sub("", text))
    return f"{kind}: {' '.join(text.split())}"[:_MAX_MESSAGE_LENGTH]
