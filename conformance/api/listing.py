"""Lists the API of the Paddle that this Python has: `python listing.py FILE`.

It runs inside a release, so it needs only Python 3.8 and imports nothing of conformance. The file is JSON, with a
`conformance.api.release.Definition` for each name of each namespace.
"""

from __future__ import annotations

import ast
import dis
import importlib
import inspect
import json
import os
import pkgutil
import sys
import warnings
from contextlib import suppress
from types import FrameType, FunctionType, ModuleType
from typing import Any, Iterator

_SPECIAL_NAMES = ("__init__", "__call__", "__getattr__", "__path__", "__all__")
_DEEPEST_IMPORT = 2  # Deeper packages that Paddle does not load itself are internal, and slow to import.
_NOT_IMPORTED = ("include", "libs", "tests", "test", "proto")
_VALUE = {"kind": "value"}
_PARAMETER = inspect.Parameter


class _Lister:
    """Gives each module and class of Paddle a namespace, in which each name has a definition."""

    def __init__(self, layer: type) -> None:
        self.namespaces: dict[str, dict[str, Any]] = {}
        self._layer = layer
        self._homes: dict[type, str] = {}
        self._signatures: dict[tuple[int, bool], tuple[object, dict[str, Any]]] = {}

    def add_loaded_modules(self) -> None:
        for name, module in sorted(sys.modules.items()):
            if _is_paddles(name) and isinstance(module, ModuleType):
                self.namespaces.setdefault(name, self.namespaces[self._add_module(module)])

    def _add_module(self, module: ModuleType) -> str:
        """Returns the name of its namespace. Some modules have taken on the `__name__` of another."""
        home = module.__name__
        if sys.modules.get(home) is not module:
            home = next((name for name, loaded in sys.modules.items() if loaded is module), home)
        if home in self.namespaces:
            return home
        members = self.namespaces[home] = {}
        for name, value in sorted(vars(module).items()):
            if name == "__all__":
                members[name] = {"kind": "value", "exported": sorted({str(listed) for listed in value})}
            elif _is_listed(name) and not _is_foreign_import(value):
                members[name] = self._definition(name, value)
        if hasattr(type(module), "__getattr__"):  # A proxy may have names that it does not hold.
            members["__getattr__"] = _VALUE
        for child in pkgutil.iter_modules(vars(module).get("__path__", [])):
            members.setdefault(child.name, {"kind": "module", "home": f"{home}.{child.name}"})
        return home

    def _definition(self, name: str, value: Any, owner: type | None = None) -> dict[str, Any]:
        if isinstance(value, ModuleType):
            return {"kind": "module", "home": self._add_module(value)}
        if isinstance(value, type):
            if not _is_paddles(_home(value)):
                return _VALUE
            bases = [self._add_class(base) for base in value.__mro__[1:] if _is_paddles(_home(base))]
            return {"kind": "class", "home": self._add_class(value), "bases": bases}
        takes_self = owner is not None and not isinstance(value, staticmethod)
        function = value.__func__ if isinstance(value, (staticmethod, classmethod)) else value
        if not (inspect.isroutine(function) and callable(function)):
            return _VALUE
        definition: dict[str, Any] = {"kind": "function"}
        if _is_public(name):
            definition.update(self._signature(function, takes_self))
            if owner is None:
                definition["home"] = _home(function)
        if owner and issubclass(owner, self._layer) and owner is not self._layer:
            definition["calls"] = sorted(set(self._called_by(function)))
        return definition

    def _add_class(self, cls: type) -> str:
        """Returns the name of its namespace."""
        if cls not in self._homes:
            home = _home(cls)
            while home in self.namespaces or home in sys.modules:
                home += "'"
            self._homes[cls] = home
            members = self.namespaces[home] = {}
            for name, value in sorted(vars(cls).items()):
                if _is_listed(name):
                    members[name] = self._definition(name, value, cls)
            members.update(dict.fromkeys(_inherited_from_outside(cls), _VALUE))
        return self._homes[cls]

    def _signature(self, function: Any, takes_self: bool) -> dict[str, Any]:
        key = id(function), takes_self
        if key not in self._signatures:  # The function is kept too, so that its id stays its own.
            self._signatures[key] = function, _signature_of(function, takes_self)
        return self._signatures[key][1]

    def _called_by(self, method: Any) -> Iterator[str]:
        """The homes of the functions and layers that a method names."""
        for value in _globals_used(inspect.unwrap(method)):
            if isinstance(value, type):
                if issubclass(value, self._layer):
                    yield self._add_class(value)
            elif inspect.isroutine(value) and _is_public(value.__name__):
                yield _home(value)


def _inherited_from_outside(cls: type) -> list[str]:
    """What a class has from a base that is not Paddle's, and that therefore has no namespace."""
    own = {name for base in cls.__mro__ if _is_paddles(_home(base)) for name in vars(base)}
    return sorted({name for base in cls.__mro__ for name in vars(base) if not name.startswith("_")} - own)


def _signature_of(function: Any, takes_self: bool) -> dict[str, Any]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (ValueError, TypeError):  # Most functions that are written in C++ do not tell.
        return {}
    skipped = int(takes_self and bool(parameters) and parameters[0].kind is not _PARAMETER.VAR_POSITIONAL)
    return {
        "parameters": list(_parameter_texts(parameters[skipped:])),
        "redirects": list(_redirects(function, parameters, skipped)),
    }


def _parameter_texts(parameters: list[inspect.Parameter]) -> Iterator[str]:
    has_star = False
    for parameter in parameters:
        if parameter.kind is _PARAMETER.KEYWORD_ONLY and not has_star:
            yield "*"
        has_star = has_star or parameter.kind in (_PARAMETER.KEYWORD_ONLY, _PARAMETER.VAR_POSITIONAL)
        if parameter.default is _PARAMETER.empty:
            yield str(parameter.replace(annotation=_PARAMETER.empty))
        else:
            yield f"{parameter.name}={_default_text(parameter.default)}"


def _default_text(value: object) -> str:
    """The text must be the same in every process, so an object is told only by its name or its type."""
    with suppress(ValueError, SyntaxError):
        ast.literal_eval(repr(value))
        return repr(sorted(value) if isinstance(value, set) else value)
    if isinstance(value, float) or hasattr(type(value), "__members__"):  # Infinity, or one of an enum.
        return str(value)
    return f"<{getattr(value, '__name__', type(value).__name__)}>"


def _redirects(function: Any, parameters: list[inspect.Parameter], skipped: int) -> Iterator[tuple[str, str]]:
    """Finds the arguments that a decorator passes on under another name, which the signature does not show.

    A keyword is told by its name. A positional argument is told by its place and its type, as in `4:bool`.
    """
    inner, words = inspect.unwrap(function), _words_of_wrappers(function)
    if not words or not isinstance(inner, FunctionType) or inspect.isgeneratorfunction(inner):
        return
    names = [parameter.name for parameter in parameters]
    positional = [parameter for parameter in parameters if parameter.kind is _PARAMETER.POSITIONAL_OR_KEYWORD]
    required = [parameter.name for parameter in positional if parameter.default is _PARAMETER.empty]
    for keyword in sorted(words - set(names)):
        for replaced in [None, *required[skipped:]]:
            others = {name: object() for name in required[skipped:] if name != replaced}
            marker = object()
            if name := _receiver(function, [object()][:skipped], {**others, keyword: marker}, marker):
                yield keyword, name
                break
    for place in range(skipped, len(positional) + 1):
        for value in (True, 7, 7.5, "text"):
            arguments = [*(object() for _ in range(place)), value]
            rest = {name: object() for name in required[place + 1 :]}
            name = _receiver(function, arguments, rest, value)
            if name and names[place : place + 1] != [name]:
                yield f"{place - skipped}:{type(value).__name__}", name


class _Reached(BaseException):
    """Ends a call as it enters the decorated function, and carries that function's arguments."""


def _receiver(function: Any, args: list[Any], kwargs: dict[str, Any], marker: object) -> str | None:
    """Returns the parameter that gets the marker. Only the decorators run, and not the function itself."""
    code = inspect.unwrap(function).__code__

    def stop_at_entry(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and frame.f_code is code:
            raise _Reached(dict(frame.f_locals))

    sys.setprofile(stop_at_entry)
    try:
        function(*args, **kwargs)
    except _Reached as reached:
        defaults = {
            name: parameter.default for name, parameter in inspect.signature(function).parameters.items()
        }
        received = reached.args[0].items()
        return next(
            (name for name, value in received if value is marker and defaults.get(name) is not marker), None
        )
    except Exception:  # The decorator refuses such a call.
        pass
    finally:
        sys.setprofile(None)
    return None


def _words_of_wrappers(function: Any) -> set[str]:
    """The identifiers that a function's decorators hold as text. Any keyword that they rename is among them."""
    words: set[str] = set()
    while hasattr(function, "__wrapped__"):
        if isinstance(function, FunctionType):
            words.update(_words_in(function.__code__.co_consts))
            for cell in function.__closure__ or ():
                with suppress(ValueError):  # The cell is empty.
                    words.update(_words_in(cell.cell_contents))
        function = function.__wrapped__
    return words


def _words_in(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        if value.isidentifier():
            yield value
    elif depth < 4:
        parts: Any = ()
        if isinstance(value, (list, tuple, set, frozenset)):
            parts = value
        elif isinstance(value, dict):
            parts = value.items()
        elif _is_paddles(_home(type(value))):  # A decorator may be an object.
            parts = getattr(value, "__dict__", {}).values()
        for part in parts:
            yield from _words_in(part, depth + 1)


def _globals_used(function: Any) -> Iterator[object]:
    """What each global name in a function stands for, with the attributes that follow a module."""
    if not isinstance(function, FunctionType):
        return
    value = None
    for instruction in dis.get_instructions(function):
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            value = vars(value).get(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            if value is not None:
                yield value
            value = (
                function.__globals__.get(instruction.argval) if instruction.opname == "LOAD_GLOBAL" else None
            )


def _import_packages(package: ModuleType, depth: int = 1) -> None:
    """Loads the packages that a user has to import by name, such as `paddle.utils.cpp_extension`."""
    for child in pkgutil.iter_modules(package.__path__):
        if child.ispkg and _is_public(child.name) and child.name not in _NOT_IMPORTED:
            with suppress(Exception, SystemExit):  # It needs something that is not installed.
                module = importlib.import_module(f"{package.__name__}.{child.name}")
                if depth < _DEEPEST_IMPORT:
                    _import_packages(module, depth + 1)


def _home(value: Any) -> str:
    return f"{getattr(value, '__module__', None) or ''}.{getattr(value, '__qualname__', '')}"


def _is_paddles(name: str) -> bool:
    return name.partition(".")[0] == "paddle"


def _is_foreign_import(value: object) -> bool:
    if isinstance(value, ModuleType):
        return not _is_paddles(value.__name__)
    return not isinstance(value, type) and _home(type(value)).startswith(("typing.", "__future__."))


def _is_listed(name: str) -> bool:
    return not name.startswith("__") or name in _SPECIAL_NAMES


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name in _SPECIAL_NAMES


def main(path: str) -> None:
    warnings.simplefilter("ignore")
    paddle = importlib.import_module("paddle")
    lister = _Lister(paddle.nn.Layer if hasattr(paddle, "nn") else paddle.fluid.dygraph.Layer)
    lister.add_loaded_modules()  # This goes first, since a further import may patch what is there.
    _import_packages(paddle)
    lister.add_loaded_modules()
    with open(path, "w", encoding="utf-8") as file:
        file.write(json.dumps(lister.namespaces))


if __name__ == "__main__":
    main(sys.argv[-1])
    os._exit(0)  # Some releases crash or hang as they shut down.
