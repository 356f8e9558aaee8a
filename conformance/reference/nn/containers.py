"""Layers that only hold other layers or parameters."""

from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from itertools import count
from typing import Any, Self

from conformance.reference.classes import api_class
from conformance.reference.nn.layer import Layer
from conformance.reference.nn.parameter import Parameter


class _Ordered(Layer):
    """Sublayers in a row, each named by its position unless it was given a name."""

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[Layer]:
        return iter(self._sub_layers.values())

    def append(self, sublayer: Layer) -> Self:
        # After a deletion, a sublayer of a `Sequential` may still have the next number.
        name = next(name for name in map(str, count(len(self))) if name not in self._sub_layers)
        self.add_sublayer(name, sublayer)
        return self

    def extend(self, sublayers: Iterable[Layer]) -> Self:
        for sublayer in list(sublayers):
            self.append(sublayer)
        return self

    def insert(self, index: int, sublayer: Layer) -> Self:
        if not -len(self) <= index <= len(self):
            raise IndexError("index out of range")
        sublayers = list(self)
        sublayers.insert(index, sublayer)
        return self._renumber(sublayers)

    def _renumber(self, sublayers: list[Layer]) -> Self:
        self._sub_layers.clear()
        return self.extend(sublayers)


@api_class(module="paddle.nn")
class Sequential(_Ordered):
    """Calls its sublayers in turn."""

    def __init__(self, *layers: Any) -> None:
        super().__init__()
        if len(layers) == 1 and isinstance(layers[0], Mapping):
            layers = tuple(layers[0].items())
        for position, layer in enumerate(layers):
            self.add_sublayer(*(layer if isinstance(layer, list | tuple) else (str(position), layer)))

    def __getitem__(self, name: int | str | slice) -> Any:
        if isinstance(name, slice):
            return Sequential(*list(self)[name])
        return self._sub_layers[self._key(name)]

    def __setitem__(self, name: int | str, layer: Layer) -> None:
        self.add_sublayer(self._key(name), layer)

    def __delitem__(self, name: int | str) -> None:
        del self._sub_layers[self._key(name)]

    def forward(self, input: Any) -> Any:
        for layer in self:
            input = layer(input)
        return input

    def _key(self, name: int | str) -> str:
        return name if isinstance(name, str) else list(self._sub_layers)[name]


@api_class(module="paddle.nn", also=["ModuleList"])
class LayerList(_Ordered):
    """A list of sublayers."""

    def __init__(self, sublayers: Iterable[Layer] | None = None) -> None:
        super().__init__()
        self.extend(sublayers or [])

    def __getitem__(self, index: int | slice) -> Any:
        return LayerList(list(self)[index]) if isinstance(index, slice) else list(self)[index]

    def __setitem__(self, index: int, sublayer: Layer) -> None:
        self.add_sublayer(list(self._sub_layers)[index], sublayer)

    def __delitem__(self, index: int | slice) -> None:
        sublayers = list(self)
        del sublayers[index]
        self._renumber(sublayers)

    def __iadd__(self, sublayers: Iterable[Layer]) -> Self:
        return self.extend(sublayers)

    def __add__(self, other: Iterable[Layer]) -> "LayerList":
        return LayerList([*self, *other])

    def pop(self, key: int | slice) -> Any:
        removed = self[key]
        del self[key]
        return removed


@api_class(module="paddle.nn", also=["ModuleDict"])
class LayerDict(Layer):
    """A dictionary of sublayers."""

    def __init__(self, sublayers: Any = None) -> None:
        super().__init__()
        self.update(sublayers or {})

    def __getitem__(self, key: str) -> Any:
        return self._sub_layers[key]

    def __setitem__(self, key: str, sublayer: Layer) -> None:
        self.add_sublayer(key, sublayer)

    def __delitem__(self, key: str) -> None:
        del self._sub_layers[key]

    def __len__(self) -> int:
        return len(self._sub_layers)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sub_layers)

    def clear(self) -> None:
        self._sub_layers.clear()

    def pop(self, key: str) -> Any:
        return self._sub_layers.pop(key)

    def keys(self) -> KeysView[str]:
        return self._sub_layers.keys()

    def items(self) -> ItemsView[str, Layer]:
        return self._sub_layers.items()

    def values(self) -> ValuesView[Layer]:
        return self._sub_layers.values()

    def update(self, sublayers: Any) -> None:
        for key, sublayer in dict(sublayers).items():
            self[key] = sublayer


@api_class(module="paddle.nn")
class ParameterList(Layer):
    """A list of parameters."""

    def __init__(self, parameters: Iterable[Parameter] | None = None) -> None:
        super().__init__()
        for parameter in parameters or []:
            self.append(parameter)

    def __getitem__(self, index: int) -> Parameter:
        return list(self)[index]

    def __setitem__(self, index: int, parameter: Parameter) -> None:
        self.add_parameter(list(self._parameters)[index], parameter)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[Parameter]:
        return iter(self._parameters.values())

    def append(self, parameter: Parameter) -> Self:
        self.add_parameter(str(len(self)), parameter)
        return self


@api_class(module="paddle.nn")
class ParameterDict(Layer):
    """A dictionary of parameters."""

    def __init__(self, parameters: Any = None) -> None:
        super().__init__()
        self.update(parameters or {})

    def __getitem__(self, key: str) -> Any:
        return self._parameters[key]

    def __setitem__(self, key: str, parameter: Parameter) -> None:
        self.add_parameter(key, parameter)

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters)

    def update(self, parameters: Any) -> None:
        pairs = parameters._parameters if isinstance(parameters, ParameterDict) else parameters
        for key, parameter in dict(pairs).items():
            self[key] = parameter
