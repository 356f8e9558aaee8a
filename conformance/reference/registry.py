"""`@op` gives a function its place in Paddle's API: as a function, a method, an operator and in place."""

import inspect
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, wraps
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from conformance.reference import contract, forms, in_place
from conformance.reference.arguments import promote_scalars
from conformance.reference.backend import xp
from conformance.reference.dtypes import ALL, COMPLEX, DType, rounded
from conformance.reference.tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])

# Python reflects a comparison into its opposite, so only these need a reflected method.
_REFLECTED = {"add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"}
_REFLECTED |= {"and", "or", "xor", "lshift", "rshift"}


@dataclass(frozen=True)
class Op:
    function: Callable[..., Any]
    apis: Sequence[str]  # every spelling, of which the first names the op
    dtypes: Collection[DType]

    @property
    def name(self) -> str:
        return self.apis[0]

    @property
    def signature(self) -> inspect.Signature:
        return cast(inspect.Signature, self.function.__signature__)  # type: ignore[attr-defined]


OPS: dict[str, Op] = {}
OP_OF_API: dict[str, Op] = {}
_running: list[Callable[..., Any]] = []
recorders: list[Callable[..., Any]] = []  # static mode has one here, which takes each call and its arguments


def op(
    dtypes: Collection[DType] = ALL,
    *,
    module: str | None = "paddle",
    method: bool = True,
    also: Sequence[str] = (),
    operator: str | None = None,
    signed_zeros: bool = False,
    complex_specials: bool = False,
) -> Callable[[F], F]:
    """Registers an op.

    `dtypes` are those of its first tensor for which the result is specified. `module` is None for an op that
    is only a method, `also` holds its other names (in full, if in another module), and `operator` is the `add`
    of `__add__`. With `signed_zeros` the sign of a zero result is specified; with `complex_specials`, the
    result for a complex infinity or NaN.
    """

    def register(definition: F) -> F:
        signature = inspect.signature(definition)

        @_recordable
        @wraps(definition)
        def function(*args: Any, name: str | None = None, out: Any = None, **kwargs: Any) -> Any:
            if _running:  # an op inside another stays in full precision
                return definition(*args, **kwargs)
            args, kwargs = forms.in_own_form(definition.__name__, signature.parameters, args, kwargs)
            place = forms.take_place(signature.parameters, kwargs)
            _note_freedom(list(tensors_in([*args, *kwargs.values()])), dtypes, complex_specials)
            if not signed_zeros:
                contract.zero_sign_is_free()
            results = _run(definition, args, kwargs)
            if place:
                results.place = place
            if out is None:
                return results
            forms.store(definition.__name__, list(tensors_in(results)), list(tensors_in(out)))
            return out

        function.__signature__ = signature  # type: ignore[attr-defined]
        owners = [owner for owner in (module, "paddle.Tensor" if method else None) if owner]
        names = (definition.__name__, *also)
        apis = [f"{owner}.{name}" for name in names if "." not in name for owner in owners]
        apis += [name for name in names if "." in name]
        for api in apis:
            publish(api, function)
        for api in in_place.variants(apis):
            publish(api, _writing(apis[0], function, signature))
            apis.append(api)
        if operator:
            apis.append(_publish_operator(operator, function))
        OPS[apis[0]] = Op(function, apis, dtypes)
        OP_OF_API.update(dict.fromkeys(apis, OPS[apis[0]]))
        return cast(F, function)

    return register


functional = partial(op, module="paddle.nn.functional", method=False)


def publish(api: str, value: object) -> None:
    """Makes `paddle.a.b` of Paddle `conformance.reference.a.b` here."""
    _, *path, name = api.split(".")
    owner: Any = sys.modules[__package__]
    for part in path:
        owner = Tensor if part == "Tensor" else vars(owner).setdefault(part, SimpleNamespace())
    setattr(owner, name, value)


def tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from tensors_in(item)


def _recordable(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return recorders[-1](function, args, kwargs) if recorders else function(*args, **kwargs)

    return call


def _writing(name: str, function: Callable[..., Any], signature: inspect.Signature) -> Callable[..., Any]:
    """The op in place. In static mode Paddle makes it the plain op."""

    def call(*args: Any, **kwargs: Any) -> Any:
        if recorders:
            return function(*args, **kwargs)
        args, kwargs = forms.in_own_form(function.__name__, signature.parameters, args, kwargs)
        given = dict(zip(signature.parameters, args, strict=False)) | kwargs
        target = given.get(in_place.written_parameter(name, signature.parameters))
        if "y" in given and not isinstance(given["y"], Tensor):  # most variants are declared for tensors only
            contract.may_refuse("number as the second operand of an in-place op")
        return in_place.write(target, function, args, kwargs, keeps_dtype=given.get("dtype") is None)

    return call


def _note_freedom(tensors: list[Tensor], dtypes: Collection[DType], complex_specials: bool) -> None:
    if tensors and tensors[0].dtype not in dtypes:
        contract.unspecified("undocumented dtype")
    if not complex_specials and any(x.dtype in COMPLEX and not xp.all(xp.isfinite(x.array)) for x in tensors):
        contract.unspecified("complex infinity or NaN")


def _run(definition: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    _running.append(definition)
    try:
        with xp.settings():
            out = definition(*args, **kwargs)
            for tensor in tensors_in(out):
                tensor.array = rounded(tensor.array, tensor.dtype)
            contract.note_outputs(list(tensors_in(out)))
            return out
    finally:
        _running.pop()


def _publish_operator(name: str, function: Callable[..., Any]) -> str:
    api = f"paddle.Tensor.__{name}__"
    publish(api, _recordable(lambda *operands: function(*promote_scalars(*operands))))
    if name in _REFLECTED:
        publish(f"paddle.Tensor.__r{name}__", _recordable(lambda y, x: function(*promote_scalars(x, y))))
    return api
