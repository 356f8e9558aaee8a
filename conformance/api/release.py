"""The API of one release, and what a dotted name stands for in it."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec


class Definition(msgspec.Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """What one name of a module or of a class stands for."""

    kind: Literal["module", "class", "function", "value"]
    home: str = ""  # where it is defined; for a module or a class, this is the name of its namespace
    parameters: tuple[str, ...] | None = None  # as in a `def`, without `self`; None if they are not known
    # What a decorator passes on to another parameter: a keyword, or a place and a type such as `4:bool`.
    redirects: tuple[tuple[str, str], ...] = ()
    bases: tuple[str, ...] = ()  # of a class, in the order of method resolution
    calls: tuple[str, ...] = ()  # of a layer's method: the homes of the functions and layers that it names
    exported: tuple[str, ...] = ()  # of `__all__`


class Missing(NamedTuple):
    """A name that a release does not have. `name` is its shortest part that is not there."""

    name: str


Namespaces = Mapping[str, Mapping[str, Definition]]

# These have `__all__`, but no documentation. What users need of them is exported elsewhere.
_INTERNAL = ("paddle.base", "paddle.jit.sot", "paddle.pir", "paddle.tensor")
_ROOT = Definition("module", "paddle")


class ReleaseApi:
    """The modules and classes of one release, each with its names."""

    def __init__(self, namespaces: Namespaces) -> None:
        self.namespaces = namespaces
        self._found: dict[str, Definition | Missing | None] = {"paddle": _ROOT}

    def find(self, name: str) -> Definition | Missing | None:
        """Returns None if the record cannot tell, as for the attribute of a value."""
        if name not in self._found:
            owner_name, _, attribute = name.rpartition(".")
            owner = self.find(owner_name) if owner_name else None
            self._found[name] = (
                self._attribute(owner, attribute, name) if isinstance(owner, Definition) else owner
            )
        return self._found[name]

    def callable(self, name: str) -> Definition | None:
        """The function that a call of this name runs. For a class, that is its constructor."""
        found = self.find(name)
        if isinstance(found, Definition) and found.kind == "class":
            found = self.find(f"{name}.__init__")
        return found if isinstance(found, Definition) and found.kind == "function" else None

    def called_by(self, layer: Definition) -> set[str]:
        """The homes of what a layer calls, itself or through the layers that it makes."""
        found: set[str] = set()
        pending = [layer.home, *layer.bases]
        while pending:
            for method in self.namespaces.get(pending.pop(), {}).values():
                for home in set(method.calls) - found:
                    found.add(home)
                    if home in self.namespaces:
                        inner = self.find(home)
                        pending += [home, *(inner.bases if isinstance(inner, Definition) else ())]
        return found

    @cached_property
    def is_gpu_build(self) -> bool:
        names = (f"paddle.{package}.core.get_cuda_device_count" for package in ("fluid", "base"))
        return any(isinstance(self.find(name), Definition) for name in names)

    @cached_property
    def public_names(self) -> list[str]:
        """What the modules export, and the methods of those classes. A name that a parent module has is left to it."""
        return sorted(self._public_in("paddle", frozenset()))

    def _attribute(self, owner: Definition, attribute: str, name: str) -> Definition | Missing | None:
        if owner.kind not in ("module", "class") or owner.home not in self.namespaces:
            return None
        scopes = [self.namespaces.get(home, {}) for home in (owner.home, *owner.bases)]
        found = next((members[attribute] for members in scopes if attribute in members), None)
        submodule = f"{owner.home}.{attribute}"
        if owner.kind == "module" and submodule in self.namespaces and (not found or found.kind == "value"):
            return Definition("module", submodule)  # An import reaches it, whatever hides it in its package.
        is_dynamic = owner.kind == "module" and "__getattr__" in scopes[0]
        return found or (None if is_dynamic or attribute.startswith("__") else Missing(name))

    def _public_in(self, path: str, in_parents: frozenset[tuple[str, str]]) -> Iterator[str]:
        members = self.namespaces.get(path, {})
        own = {name: members[name] for name in _exported(path, members) if members[name].kind != "module"}
        for name, definition in own.items():
            if (name, definition.home) not in in_parents:
                yield f"{path}.{name}"
                if definition.kind == "class":
                    methods = filter(_is_public, self.namespaces.get(definition.home, {}))
                    yield from (f"{path}.{name}.{method}" for method in methods)
        if path != "paddle":  # It has short names for some, which are not the documented ones.
            in_parents |= {(name, definition.home) for name, definition in own.items()}
        for name, definition in members.items():
            if definition.kind in ("module", "value") and _is_public(name):
                child = f"{path}.{name}"
                if child not in _INTERNAL and self.find(child) == Definition("module", child):
                    yield from self._public_in(child, in_parents)


def _exported(module: str, members: Mapping[str, Definition]) -> list[str]:
    """Early releases have packages without `__all__`, which export all that they import, as `paddle` itself does."""
    if "__all__" in members and module != "paddle":
        return [name for name in members["__all__"].exported if name in members and _is_public(name)]
    if "__path__" in members:
        return [
            name for name, definition in members.items() if _is_public(name) and definition.kind != "value"
        ]
    return []


def _is_public(name: str) -> bool:
    return not name.startswith("_")
