"""`paddle.nn.Layer`: a tree of parameters, buffers and sublayers that can be called."""

import re
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from conformance.reference.autograd import Node, Storage
from conformance.reference.contract import require
from conformance.reference.dtypes import FLOATS, as_dtype, default_dtype, rounded
from conformance.reference.modules import publish
from conformance.reference.nn.initializer import Initializer
from conformance.reference.nn.parameter import Parameter, create_parameter, unique_name
from conformance.reference.places import as_place
from conformance.reference.tensor import Tensor

_STORES = ("_parameters", "_sub_layers", "_buffers")


@dataclass(eq=False)
class LayerHook:
    """A function that runs before or after `forward`."""

    function: Callable[..., Any]
    registered: list["LayerHook"]
    with_kwargs: bool = False

    def remove(self) -> None:
        if self in self.registered:
            self.registered.remove(self)


class Layer:
    """The base of all layers. An attribute that is a parameter, a layer or a tensor registers itself."""

    _parameters: dict[str, Any]
    _sub_layers: dict[str, Any]
    _buffers: dict[str, Any]

    def __init__(self, name_scope: str | None = None, dtype: Any = None) -> None:
        vars(self).update({store: OrderedDict() for store in _STORES})
        self.training = True
        self._dtype = dtype or default_dtype()
        self._full_name = unique_name(name_scope or _snake_case(type(self).__name__))
        self._transient_buffers: set[str] = set()
        self._pre_hooks: list[LayerHook] = []
        self._post_hooks: list[LayerHook] = []

    # Calling

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def __call__(self, *inputs: Any, **kwargs: Any) -> Any:
        for hook in list(self._pre_hooks):
            if hook.with_kwargs:
                inputs, kwargs = hook.function(self, inputs, kwargs) or (inputs, kwargs)
            elif (replaced := hook.function(self, inputs)) is not None:
                inputs = replaced if isinstance(replaced, tuple) else (replaced,)
        outputs = self.forward(*inputs, **kwargs)
        for hook in list(self._post_hooks):
            given = (inputs, kwargs) if hook.with_kwargs else (inputs,)
            if (replaced := hook.function(self, *given, outputs)) is not None:
                outputs = replaced
        return outputs

    def register_forward_pre_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> LayerHook:
        return _register(LayerHook(hook, self._pre_hooks, with_kwargs), prepend)

    def register_forward_post_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> LayerHook:
        return _register(LayerHook(hook, self._post_hooks, with_kwargs), prepend)

    register_forward_hook = register_forward_post_hook

    def train(self, mode: bool = True) -> Self:
        for layer in self.sublayers(include_self=True):
            layer.training = mode
        return self

    def eval(self) -> Self:
        return Layer.train(self, False)  # type: ignore[return-value]

    # Adding members

    def create_parameter(
        self,
        shape: Sequence[int],
        attr: Any = None,
        dtype: Any = None,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
    ) -> Any:
        """Returns a parameter that is not yet registered, or None if `attr` is False."""
        return create_parameter(
            shape, dtype or self._dtype, self._full_name, attr, is_bias, default_initializer
        )

    def add_parameter(self, name: str, parameter: Parameter | None) -> Any:
        require(isinstance(parameter, Parameter | None), "parameter of another type")
        self._require_free(name, self._parameters)
        self._parameters[name] = parameter
        return parameter

    def register_buffer(self, name: str, tensor: Tensor | None, persistable: bool = True) -> None:
        require(isinstance(tensor, Tensor | None), "buffer that is no tensor")
        self._require_free(name, self._buffers)
        self._buffers[name] = tensor
        if persistable:
            self._transient_buffers.discard(name)
        else:
            self._transient_buffers.add(name)

    def add_sublayer(self, name: str, sublayer: "Layer | None") -> Any:
        require(isinstance(sublayer, Layer | None), "sublayer that is no layer")
        self._sub_layers[name] = sublayer
        return sublayer

    def _require_free(self, name: str, store: Mapping[str, Any]) -> None:
        require(isinstance(name, str) and name and "." not in name, "name that is empty or has a dot")
        require(name in store or not hasattr(self, name), "name of another attribute")

    def __setattr__(self, name: str, value: Any) -> None:
        old_store, new_store = self._store_with(name), _store_for(value)
        if value is None:
            new_store = old_store
        if new_store is None or isinstance(getattr(type(self), name, None), property):
            require(old_store is None, "member replaced by a value of another kind")
            super().__setattr__(name, value)
            return
        require(new_store in vars(self), "member set before Layer.__init__")
        if old_store != new_store:
            require(not (old_store and new_store == "_buffers"), "member replaced by a value of another kind")
            (vars(self)[old_store] if old_store else vars(self)).pop(name, None)
            if new_store == "_buffers":
                self._transient_buffers.add(name)
        vars(self)[new_store][name] = value

    def __getattr__(self, name: str) -> Any:
        if store := self._store_with(name):
            return vars(self)[store][name]
        raise AttributeError(f"{type(self).__name__!r} has no attribute {name!r}", name=name, obj=self)

    def __delattr__(self, name: str) -> None:
        if store := self._store_with(name):
            del vars(self)[store][name]
        else:
            super().__delattr__(name)

    def _store_with(self, name: str) -> str | None:
        return next((store for store in _STORES if name in vars(self).get(store, ())), None)

    # Walking the tree

    def named_children(self) -> Iterator[tuple[str, "Layer"]]:
        return _once_each((name, layer) for name, layer in self._sub_layers.items() if layer is not None)

    def named_sublayers(
        self, prefix: str = "", include_self: bool = False, *, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, "Layer"]]:
        walk = self._walk(prefix)
        if not include_self:
            next(walk)
        return _once_each(walk) if remove_duplicate else walk

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._members("_parameters", prefix, include_sublayers, remove_duplicate)

    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._members("_buffers", prefix, include_sublayers, remove_duplicate)

    def children(self) -> Iterator["Layer"]:
        return (layer for _, layer in self.named_children())

    def sublayers(self, include_self: bool = False) -> list["Layer"]:
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        return [parameter for _, parameter in self.named_parameters("", include_sublayers)]

    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        return [buffer for _, buffer in self.named_buffers("", include_sublayers)]

    def apply(self, fn: Callable[["Layer"], None]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def _walk(self, prefix: str) -> Iterator[tuple[str, "Layer"]]:
        yield prefix, self
        for name, layer in self._sub_layers.items():
            if layer is not None:
                yield from layer._walk(_joined(prefix, name))

    def _members(self, store: str, prefix: str, deep: bool, once: bool) -> Iterator[tuple[str, Any]]:
        members = (
            (_joined(path, name), member)
            for path, layer in (self._walk(prefix) if deep else [(prefix, self)])
            for name, member in vars(layer)[store].items()
            if member is not None
        )
        return _once_each(members) if once else members

    # State

    def state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
    ) -> dict[str, Tensor]:
        state = OrderedDict() if destination is None else destination
        for path, layer in self._walk("") if include_sublayers else [("", self)]:
            for name, tensor in (layer._parameters | layer._buffers).items():
                if tensor is not None and name not in layer._transient_buffers:
                    state[structured_name_prefix + _joined(path, name)] = tensor
        return state

    def set_state_dict(
        self, state_dict: Mapping[str, Any], use_structured_name: bool = True
    ) -> tuple[list[str], list[str]]:
        """Returns the keys that it missed, and those that it had no use for."""
        own = {key if use_structured_name else x.name: x for key, x in self.state_dict().items()}
        missing = []
        for key, tensor in own.items():
            if key in state_dict and list(np.shape(state_dict[key])) == tensor.shape:
                tensor.set_value(state_dict[key])
            else:
                warnings.warn(f"{key} is not loaded: it is missing, or of another shape", stacklevel=2)
                missing.append(key)
        return missing, [key for key in state_dict if key not in own]

    set_dict = load_dict = set_state_dict

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        for parameter in self.parameters():
            parameter.clear_gradient(set_to_zero)

    def to(self, device: Any = None, dtype: Any = None, blocking: bool | None = None) -> Self:
        for tensor in [*self.parameters(), *self.buffers()]:
            if device is not None:
                tensor.place = as_place(device)
            if dtype is not None and tensor.dtype in FLOATS:
                _convert(tensor, dtype)
        for layer in self.sublayers(include_self=True):
            layer._dtype = dtype or layer._dtype
        return self

    def full_name(self) -> str:
        return self._full_name


def _store_for(value: object) -> str | None:
    if isinstance(value, Parameter):
        return "_parameters"
    if isinstance(value, Layer):
        return "_sub_layers"
    return "_buffers" if isinstance(value, Tensor) else None


def _register(hook: LayerHook, prepend: bool) -> LayerHook:
    hook.registered.insert(0 if prepend else len(hook.registered), hook)
    return hook


def _once_each(named: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    seen = set()
    for name, member in named:
        if id(member) not in seen:
            seen.add(id(member))
            yield name, member


def _convert(tensor: Tensor, dtype: Any) -> None:
    """The tensor stays the same object, so that an optimizer which holds it goes on working."""
    tensor.dtype, gradient = as_dtype(dtype), tensor.node.grad
    tensor.storage = Storage(rounded(tensor.array, tensor.dtype), is_drawn=tensor.storage.is_drawn)
    tensor.node = Node(tuple(tensor.shape), tensor.dtype)
    tensor.node.grad = None if gradient is None else rounded(gradient, tensor.dtype)


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()


publish("paddle.nn.Layer", Layer)
publish("paddle.nn.Module", Layer)
