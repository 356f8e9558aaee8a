"""`paddle.nn.Layer`: calling it, loading its state, and converting it."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partialmethod
from typing import Any, NamedTuple, Self

import numpy as np

from conformance.reference.autograd import Node, Storage
from conformance.reference.classes import api_class
from conformance.reference.contract import require, unspecified
from conformance.reference.dtypes import ALL, FLOATS, DType, as_dtype, default_dtype, rounded
from conformance.reference.nn.initializer import Initializer
from conformance.reference.nn.parameter import create_parameter, unique_name
from conformance.reference.nn.tree import Tree
from conformance.reference.places import as_place
from conformance.reference.tensor import Tensor


class Unmatched(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


@dataclass(eq=False)
class LayerHook:
    """A function that runs before or after `forward`."""

    function: Callable[..., Any]
    registered: list["LayerHook"]
    with_kwargs: bool = False

    def remove(self) -> None:
        if self in self.registered:
            self.registered.remove(self)


@api_class(module="paddle.nn", also=["Module"])
class Layer(Tree):
    """The base of all layers."""

    def __init__(self, name_scope: str | None = None, dtype: Any = None) -> None:
        super().__init__()
        self.training = True
        self._dtype = dtype or default_dtype()
        self._full_name = unique_name(name_scope or _snake_case(type(self).__name__))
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
        return Layer.train(self, False)

    def create_parameter(
        self,
        shape: Sequence[int],
        attr: Any = None,
        dtype: Any = None,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
    ) -> Any:
        """Returns a parameter that is not yet registered, or None if `attr` is False."""
        return create_parameter(shape, dtype, self._full_name, attr, is_bias, default_initializer)

    # State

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
                missing.append(key)
        return missing, [key for key in state_dict if key not in own]

    set_dict = load_dict = set_state_dict

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> Unmatched:
        unmatched = Unmatched(*self.set_state_dict(state_dict))
        require(not (strict and any(unmatched)), "keys that are not those of the layer")
        return unmatched

    def zero_grad(self, set_to_none: bool = True) -> None:
        self.clear_gradients(set_to_zero=not set_to_none)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.trainable = requires_grad
        return self

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        for parameter in self.parameters():
            parameter.clear_gradient(set_to_zero)

    def full_name(self) -> str:
        return self._full_name

    def extra_repr(self) -> str:
        return ""

    def __repr__(self) -> str:
        unspecified("text that describes a layer")
        return f"{type(self).__name__}({self.extra_repr()})"

    # Converting

    def to(
        self, device: Any = None, dtype: Any = None, blocking: Any = None, non_blocking: Any = None
    ) -> Self:
        for tensor in [*self.parameters(), *self.buffers()] if device is not None else []:
            tensor.place = as_place(device)
        return self if dtype is None else self.astype(dtype)

    def astype(self, dtype: Any) -> Self:
        return self._converted(ALL, dtype)

    def _converted(self, among: Collection[DType], dtype: Any) -> Self:
        for tensor in [*self.parameters(), *self.buffers()]:
            if tensor.dtype in among:
                _convert(tensor, dtype)
        for layer in self.sublayers(include_self=True):
            layer._dtype = dtype
        return self

    float = partialmethod(_converted, FLOATS, DType.float32)
    half = partialmethod(_converted, FLOATS, DType.float16)
    double = partialmethod(_converted, FLOATS, DType.float64)
    cpu = partialmethod(to, "cpu")
    cuda = partialmethod(to, "gpu")


def _register(hook: LayerHook, prepend: bool) -> LayerHook:
    hook.registered.insert(0 if prepend else len(hook.registered), hook)
    return hook


def _convert(tensor: Tensor, dtype: Any) -> None:
    """The tensor stays the same object, so that an optimizer which holds it goes on working."""
    tensor.dtype, gradient = as_dtype(dtype), tensor.node.grad
    tensor.storage = Storage(rounded(tensor.array, tensor.dtype), is_drawn=tensor.storage.is_drawn)
    tensor.node = Node(tuple(tensor.shape), tensor.dtype)
    tensor.node.grad = None if gradient is None else rounded(gradient, tensor.dtype)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower()
