"""Finds the places in a release through which a script calls it."""

from __future__ import annotations

import inspect
import sys
from typing import Any, Collection, Iterator, NamedTuple

_NAMESPACES = (
    *("paddle", "paddle.nn.functional", "paddle.linalg", "paddle.fft", "paddle.signal", "paddle.compat"),
    *("paddle.tensor", "paddle.vision.ops", "paddle.geometric", "paddle.metric", "paddle.incubate"),
    *("paddle.incubate.nn.functional", "paddle.fluid.layers"),
)
# The modules that define functions of tensors. The namespaces above also have some for files, devices and so on.
_COMPUTING = (
    *("paddle.tensor.", "paddle.nn.functional.", "paddle.fft", "paddle.signal", "paddle.vision.ops"),
    *("paddle.geometric.", "paddle.metric.", "paddle.incubate.tensor.", "paddle.incubate.operators."),
    *("paddle.incubate.nn.functional.", "paddle.fluid.layers."),
)
# These only ask about a tensor, bring data in, or give elements that mean nothing.
_NO_CALLS = frozenset(
    {
        *("to_tensor", "tensor", "as_tensor", "asarray", "from_numpy", "create_parameter", "create_tensor"),
        *(
            "is_tensor",
            "is_complex",
            "is_floating_point",
            "is_integer",
            "dim",
            "ndimension",
            "tolist",
            "item",
        ),
        *(
            "set_printoptions",
            "broadcast_shape",
            "check_shape",
            "empty",
            "empty_like",
            "monkey_patch_variable",
        ),
        *("create_array", "array_read", "array_write", "array_length", "create_global_var"),
    }
)
_OTHER_METHODS = (
    "clone",
    "to",
    "type_as",
    "contiguous",
    "copy_",
    "repeat",
    "float",
    "double",
    "half",
    "long",
)
_REFLECTED = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor")
_CONTAINERS = ("Layer", "Module", "Sequential", "LayerList", "LayerDict", "ParameterList", "ParameterDict")
_KERNEL_MODULES = ("paddle._C_ops", "paddle._legacy_C_ops")
# The modules of Paddle whose calls are part of a model. Those of any other are housekeeping, such as printing.
_MODEL_MODULES = (
    *(
        "paddle.nn.layer.",
        "paddle.nn.functional.",
        "paddle.nn.decode",
        "paddle.nn.utils.",
        "paddle.nn.quant.",
    ),
    *("paddle.vision.models.", "paddle.vision.ops", "paddle.distribution", "paddle.incubate.nn."),
    *("paddle.audio.", "paddle.text.", "paddle.sparse.", "paddle.metric.", "paddle.fluid.dygraph.nn"),
    *("paddle.fluid.layers.rnn", "paddle.hapi.model"),
)
_NOT_MODEL_MODULES = ("paddle.nn.layer.layers", "paddle.nn.utils.transform_parameters")

# Paddle runs these in its own way, and no call within them can be seen.
_PROGRAM = "it runs as a program"
OPAQUE = {
    "paddle.jit.dy2static.program_translator.StaticFunction.__call__": ("paddle.jit.to_static", _PROGRAM),
    "paddle.fluid.dygraph.dygraph_to_static.StaticFunction.__call__": ("paddle.jit.to_static", _PROGRAM),
    "paddle.jit.TranslatedLayer.__call__": ("paddle.jit.TranslatedLayer", _PROGRAM),
    "paddle.jit.save": ("paddle.jit.save", _PROGRAM),
    "paddle.static.Executor.run": ("paddle.static.Executor.run", _PROGRAM),
    "paddle.inference.Predictor.run": ("paddle.inference.Predictor.run", _PROGRAM),
    "paddle.inference.create_predictor": ("paddle.inference.create_predictor", _PROGRAM),
}
BACKWARD = ("paddle.Tensor.backward", "paddle.grad", "paddle.autograd.backward")
PROPERTIES = ("T", "mT")


class Slot(NamedTuple):
    """An attribute of a module or a class."""

    api: str
    owner: Any
    name: str

    @property
    def value(self) -> Any:
        return getattr(self.owner, self.name)


def slot(api: str) -> Slot | None:
    """Returns None if the release has no such API."""
    *path, name = api.split(".")
    owner: Any = sys.modules["paddle"]
    for part in path[1:]:
        owner = getattr(owner, part, None)
    return Slot(api, owner, name) if owner is not None and hasattr(owner, name) else None


def functions(known: Collection[str]) -> Iterator[Slot]:
    """Yields the public functions of tensors. `known` are the reference's, which count wherever they are defined."""
    paddle = sys.modules["paddle"]
    for namespace in _NAMESPACES:
        module = sys.modules.get(namespace)
        for name, value in list(vars(module).items()) if module else ():
            if not inspect.isroutine(value) or name.startswith("_") or name in _NO_CALLS:
                continue
            is_inner_name = namespace == "paddle.tensor" and name in vars(paddle)
            api = f"paddle.{name}" if is_inner_name else f"{namespace}.{name}"
            is_kernel = value is getattr(vars(paddle).get("_C_ops"), name, None)
            if api in known or is_kernel or (getattr(value, "__module__", None) or "").startswith(_COMPUTING):
                yield Slot(api, module, name)


def methods(known: Collection[str]) -> Iterator[Slot]:
    paddle = sys.modules["paddle"]
    names = {api.rpartition(".")[2] for api in known if api.startswith("paddle.Tensor.")}
    names.update(getattr(paddle.tensor, "tensor_method_func", ()), _OTHER_METHODS)
    names.update(f"__r{name}__" for name in _REFLECTED)
    for name in sorted(names - _NO_CALLS):
        # Some of these names are properties, as `shape` is.
        if any(name in vars(base) for base in paddle.Tensor.__mro__[:-1]) and callable(
            getattr(paddle.Tensor, name)
        ):
            yield Slot(f"paddle.Tensor.{name}", paddle.Tensor, name)


def kernels() -> Iterator[Slot]:
    for namespace in _KERNEL_MODULES:
        module = sys.modules.get(namespace)
        for name, value in list(vars(module).items()) if module else ():
            if inspect.isbuiltin(value):
                yield Slot(f"{namespace}.{name}", module, name)


def classes(namespace: str) -> Iterator[Slot]:
    """Yields each class once, under its own name where it has several."""
    module = sys.modules.get(namespace)
    found = {name: value for name, value in vars(module).items() if inspect.isclass(value)} if module else {}
    for name, value in found.items():
        is_alias = name != value.__name__ and found.get(value.__name__) is value
        # A namespace also has what it imports, such as `Tensor`.
        is_own = value.__module__.startswith("paddle.") and inspect.isfunction(value.__init__)
        if is_own and not (is_alias or name.startswith("_") or name in (*_CONTAINERS, "Parameter")):
            yield Slot(f"{namespace}.{name}", module, name)


def importers() -> list[Any]:
    """The modules that may have imported a function by name, and call it as part of a model."""
    return [
        module for name, module in list(sys.modules.items()) if module and name.startswith(_MODEL_MODULES)
    ]


def is_part_of_model(module: str) -> bool:
    """Whether calls from this module are recorded."""
    if module.partition(".")[0] != "paddle":
        return True
    return module.startswith(_MODEL_MODULES) and module not in _NOT_MODEL_MODULES
