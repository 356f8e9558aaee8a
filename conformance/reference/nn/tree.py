"""The tree of parameters, buffers and sublayers that a layer is."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any, Self

from conformance.reference.contract import require
from conformance.reference.nn.parameter import Parameter
from conformance.reference.tensor import Tensor

_STORES = ("_parameters", "_sub_layers", "_buffers")


class Tree:
    """An attribute that is a parameter, a layer or a tensor registers itself as a member."""

    _parameters: dict[str, Any]
    _sub_layers: dict[str, Any]
    _buffers: dict[str, Any]

    def __init__(self) -> None:
        vars(self).update({store: OrderedDict() for store in _STORES})
        self._transient_buffers: set[str] = set()

    # Adding members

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

    def add_sublayer(self, name: str, sublayer: "Tree | None") -> Any:
        require(isinstance(sublayer, Tree | None), "sublayer that is no layer")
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

    def named_children(self) -> Iterator[tuple[str, Any]]:
        return _once_each((name, layer) for name, layer in self._sub_layers.items() if layer is not None)

    def named_sublayers(
        self, prefix: str = "", include_self: bool = False, *, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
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

    def children(self) -> Iterator[Any]:
        return (layer for _, layer in self.named_children())

    def sublayers(self, include_self: bool = False) -> list[Any]:
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        return [parameter for _, parameter in self.named_parameters("", include_sublayers)]

    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        return [buffer for _, buffer in self.named_buffers("", include_sublayers)]

    def named_modules(self) -> Iterator[tuple[str, Any]]:
        return self.named_sublayers(include_self=True)

    def modules(self) -> Iterator[Any]:
        return iter(self.sublayers(include_self=True))

    def get_sublayer(self, target: str) -> Any:
        return reduce(getattr, target.split("."), self) if target else self

    def set_sublayer(self, target: str, layer: Any) -> None:
        path, _, name = target.rpartition(".")
        setattr(self.get_sublayer(path), name, layer)

    get_submodule = get_parameter = get_buffer = get_sublayer
    set_submodule = set_sublayer
    add_module = register_module = add_sublayer
    register_parameter = add_parameter

    def apply(self, fn: Callable[[Any], None]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def _walk(self, prefix: str) -> Iterator[tuple[str, Any]]:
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

    def state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        include_sublayers: bool = True,
        structured_name_prefix: str = "",
    ) -> dict[str, Tensor]:
        state = OrderedDict() if destination is None else destination
        for path, layer in self._walk("") if include_sublayers else [("", self)]:
            for name, tensor in (layer._parameters | layer._buffers).items():
                is_transient = name in layer._buffers and name in layer._transient_buffers
                if tensor is not None and not is_transient:
                    state[structured_name_prefix + _joined(path, name)] = tensor
        return state


def _store_for(value: object) -> str | None:
    if isinstance(value, Parameter):
        return "_parameters"
    if isinstance(value, Tree):
        return "_sub_layers"
    return "_buffers" if isinstance(value, Tensor) else None


def _once_each(named: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    seen = set()
    for name, member in named:
        if id(member) not in seen:
            seen.add(id(member))
            yield name, member


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name
