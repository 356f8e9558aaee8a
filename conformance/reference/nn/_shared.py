"""The base of the layers that only keep the options of a functional op."""

from collections.abc import Callable
from typing import Any, ClassVar

from conformance.reference.nn.layer import Layer

Name = str | None


class OpLayer(Layer):
    """Calls `op` on its inputs, with the options that it was made with. Each option is an attribute."""

    op: ClassVar[Callable[..., Any]]

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self._option_names = list(options)
        for option, value in options.items():
            setattr(self, option, value)

    def forward(self, *inputs: Any, **keywords: Any) -> Any:
        options = {option: getattr(self, option) for option in self._option_names}
        return type(self).op(*inputs, **options | keywords)


class OpLayerWithoutOptions(OpLayer):
    def __init__(self, name: Name = None) -> None:
        super().__init__()
