"""`@op` gives a function its place in Paddle's API: as a function, a method, an operator and in place."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, TypeVar, cast

from conformance.nested import instances_in
from conformance.reference import contract
from conformance.reference.arguments import promote_scalars
from conformance.reference.backend import xp
from conformance.reference.call_forms import CallForms, CheckOut, Rewrite, fitting_out
from conformance.reference.dtypes import ALL, COMPLEX, DType, rounded
from conformance.reference.in_place import write_in_place
from conformance.reference.invariants import Invariants, whole_result
from conformance.reference.modules import publish
from conformance.reference.tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])

# Python reflects a comparison into its opposite, so only these need a reflected method.
_REFLECTED = {"add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"}
_REFLECTED |= {"and", "or", "xor", "lshift", "rshift"}
# Parameters of these names are operands, unless an op lists its own.
_USUAL_OPERANDS = frozenset({"x", "y", "input", "inputs", "other", "value"})


@dataclass(frozen=True)
class Api:
    """What the records of ops and of classes have in common."""

    signature: inspect.Signature
    apis: Sequence[str]  # Every spelling, of which the first is its name.
    dtypes: Collection[DType]
    source_module: str  # The module that declares it. An edit there makes its stored results stale.
    is_random: bool

    @property
    def name(self) -> str:
        return self.apis[0]


@dataclass(frozen=True)
class Op(Api):
    """The one record of an op. It is made by `@op`, whose docstring explains the fields.

    Generation, judging and the self-check read an op's peculiarities from here.
    """

    function: Callable[..., Any]
    operands: Collection[str]
    forms: CallForms
    keywords: Mapping[str, Collection[str]]  # The keywords that each spelling documents, if it has any.
    target: str
    mutates: bool
    invariants: Invariants
    hermitian: bool
    scales_gradient: str | None


OPS: dict[str, Op] = {}
OP_OF_API: dict[str, Op] = {}
called_ops: set[str] = set()  # The names of the ops that have run, until a caller clears it.
_running: list[Callable[..., Any]] = []
recorders: list[Callable[..., Any]] = []  # static mode has one here, which takes each call and its arguments
observers: list[Callable[..., None]] = []  # Each is told the name and the arguments of every outermost call.


def op(
    dtypes: Collection[DType] = ALL,
    *,
    module: str | None = "paddle",
    method: bool = True,
    also: Sequence[str] = (),
    operator: str | None = None,
    in_place: bool | Collection[str] = False,
    keywords: str | Mapping[str, str] = "",
    aliases: Mapping[str, str] | None = None,
    rewrite: Rewrite | None = None,
    check_out: CheckOut = fitting_out,
    operands: Collection[str] = _USUAL_OPERANDS,
    target: str | None = None,
    mutates: bool = False,
    signed_zeros: bool = False,
    complex_specials: bool = False,
    invariants: Invariants = whole_result,
    is_random: bool = False,
    hermitian: bool = False,
    scales_gradient: str | None = None,
) -> Callable[[F], F]:
    """Registers an op. Most need only `dtypes`.

    Args:
        dtypes: The dtypes of its first tensor for which the result is specified.
        module: The module that has it as a function, or None if it is only a method.
        method: Whether it is a method of `Tensor`.
        also: Its other names, in full if they are in another module.
        operator: The `add` of `__add__`.
        in_place: True if every spelling has a variant such as `abs_`, or else the variants without `paddle.`.
        keywords: The aliases, and keywords such as `out`, that its docstring or signature has. A mapping gives
            them for several spellings, again without `paddle.`.
        aliases: Maps keywords to parameters, where the common aliases of `call_forms` do not.
        rewrite: Turns a call that is written as in torch into one that the definition takes.
        check_out: Says which tensors `out=` has to take.
        operands: The parameters that it computes on. Others, such as `index` or `shape`, only steer it.
        target: The parameter that it writes to in place, if that is not the first.
        mutates: Whether it writes to its target though its name does not end in an underscore.
        signed_zeros: Whether the sign of a zero result is specified.
        complex_specials: Whether the result for a complex infinity or NaN is specified.
        invariants: Gives what a case compares, where that is not the result as it stands.
        is_random: Whether it may draw random numbers, which it tells by `note_draw`.
        hermitian: Whether its matrix can only change in a way that keeps it Hermitian.
        scales_gradient: The flag, if any, that asks for a gradient which is not the slope.
    """

    def register(definition: F) -> F:
        signature = inspect.signature(definition)
        parameters = signature.parameters
        plain_apis = _spellings([definition.__name__, *also], module, method)
        variants = _variants(plain_apis, in_place)
        documented = _by_spelling(keywords, plain_apis[0])
        forms = CallForms(parameters, aliases or {}, documented.get(plain_apis[0], ()), rewrite, check_out)
        function = _as_function(plain_apis[0], definition, forms, dtypes, signed_zeros, complex_specials)
        operators = [_publish_operator(operator, function)] if operator else []
        record = Op(
            function=function,
            signature=signature,
            apis=[*plain_apis, *variants, *operators],
            dtypes=dtypes,
            operands=frozenset(operands).intersection(parameters),
            forms=forms,
            keywords=documented,
            target=target or next(iter(parameters), ""),
            mutates=mutates,
            invariants=invariants,
            is_random=is_random,
            hermitian=hermitian,
            scales_gradient=scales_gradient,
            source_module=importing_module(),
        )
        for api in plain_apis:
            publish(api, function)
        for api in variants:
            publish(api, _as_variant(record))
        OPS[record.name] = record
        OP_OF_API.update(dict.fromkeys(record.apis, record))
        return cast(F, function)

    return register


functional = partial(op, module="paddle.nn.functional", method=False)
linalg = partial(op, module="paddle.linalg")
# Registers an op that leaves each element as it is, down to the sign of a zero.
moving = partial(op, signed_zeros=True, complex_specials=True)


def importing_module() -> str:
    """Returns the name of the module whose top level is running, also from within a helper that it calls."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return str(frame.f_globals["__name__"]) if frame else ""


def short_name(op: str) -> str:
    """Returns the last part of an op's name, with its module if `paddle` itself has another op of that name."""
    *_, module, name = op.split(".")
    return f"{module}.{name}" if module != "paddle" and f"paddle.{name}" in OPS else name.strip("_")


def tensors_in(value: object) -> list[Tensor]:
    return instances_in(value, Tensor)


def _spellings(names: Sequence[str], module: str | None, method: bool) -> list[str]:
    owners = [owner for owner in (module, "paddle.Tensor" if method else None) if owner]
    short = [f"{owner}.{name}" for name in names if "." not in name for owner in owners]
    return short + [name for name in names if "." in name]


def _variants(apis: Sequence[str], in_place: bool | Collection[str]) -> list[str]:
    if isinstance(in_place, bool):
        return [f"{api}_" for api in apis] if in_place else []
    return [f"paddle.{variant}" for variant in in_place]


def _by_spelling(keywords: str | Mapping[str, str], first_api: str) -> dict[str, Collection[str]]:
    if isinstance(keywords, str):
        return {first_api: keywords.split()} if keywords else {}
    return {f"paddle.{name}": listed.split() for name, listed in keywords.items()}


def _as_function(
    op_name: str,
    definition: Callable[..., Any],
    forms: CallForms,
    dtypes: Collection[DType],
    signed_zeros: bool,
    complex_specials: bool,
) -> Callable[..., Any]:
    """Returns the op as its callers see it: it takes every form of call, and rounds its results."""

    @_recordable
    @wraps(definition)
    def function(*args: Any, name: str | None = None, out: Any = None, **kwargs: Any) -> Any:
        called_ops.add(op_name)
        if _running:  # An op inside another stays in full precision.
            return definition(*args, **kwargs)
        args, kwargs = forms.normalize(args, kwargs)
        place = forms.pop_place(kwargs)
        for observe in observers:
            observe(op_name, args, kwargs)
        _note_freedom(tensors_in([*args, *kwargs.values()]), dtypes, complex_specials)
        if not signed_zeros:
            contract.zero_sign_is_free()
        results = _run(definition, args, kwargs)
        if place:
            results.place = place
        if out is None:
            return results
        forms.store(tensors_in(results), tensors_in(out))
        return out

    function.__signature__ = inspect.signature(definition)  # type: ignore[attr-defined]
    return function


def _recordable(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return recorders[-1](function, args, kwargs) if recorders else function(*args, **kwargs)

    return call


def _as_variant(record: Op) -> Callable[..., Any]:
    """Returns the op in place. In static mode Paddle makes it the plain op."""

    def call(*args: Any, **kwargs: Any) -> Any:
        if recorders:
            return record.function(*args, **kwargs)
        args, kwargs = record.forms.normalize(args, kwargs)
        given = dict(zip(record.signature.parameters, args, strict=False)) | kwargs
        # Most variants are declared for tensors only.
        if "y" in given and not isinstance(given["y"], Tensor):
            contract.may_refuse("number as the second operand of an in-place op")
        keeps_dtype = given.get("dtype") is None
        return write_in_place(given.get(record.target), record.function, args, kwargs, keeps_dtype)

    return call


def _note_freedom(tensors: list[Tensor], dtypes: Collection[DType], complex_specials: bool) -> None:
    if tensors and tensors[0].dtype not in dtypes:
        contract.unspecified("undocumented dtype")
    if any(x.storage.is_drawn for x in tensors):
        contract.unspecified("weights that were drawn at random")
    if not complex_specials and any(x.dtype in COMPLEX and not xp.all(xp.isfinite(x.array)) for x in tensors):
        contract.unspecified("complex infinity or NaN")


def _run(definition: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    _running.append(definition)
    try:
        with xp.settings():
            out = definition(*args, **kwargs)
            for tensor in tensors_in(out):
                tensor.array = rounded(tensor.array, tensor.dtype)
            contract.note_outputs(tensors_in(out))
            return out
    finally:
        _running.pop()


def _publish_operator(name: str, function: Callable[..., Any]) -> str:
    api = f"paddle.Tensor.__{name}__"
    publish(api, _recordable(lambda *operands: function(*promote_scalars(*operands))))
    if name in _REFLECTED:
        publish(f"paddle.Tensor.__r{name}__", _recordable(lambda y, x: function(*promote_scalars(x, y))))
    return api
