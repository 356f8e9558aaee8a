"""How the API differs between two releases, for code that was written for the first."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Literal, NamedTuple

from conformance.api.release import Definition, Missing, ReleaseApi
from conformance.api.signature import Signature
from conformance.record.common_apis import is_common
from conformance.report.tables import first_few

LABEL = "name"  # This parameter only labels an op in a static program.
_COMPILED = re.compile(r"paddle\.(fluid|base)\.(core|libpaddle)")
_FOR_GPUS = re.compile(r"cuda|gpu|nccl|cudnn|cublas|nvprof|stream|uva|device_prop", re.IGNORECASE)


class Difference(Enum):
    """What became of an API or of one of its parameters, with the most harmful first."""

    DEFAULT = auto()
    MOVED = auto()
    REMOVED = auto()
    RENAMED = auto()
    DROPPED = auto()
    REQUIRED = auto()
    NOT_IN_CPU_BUILD = auto()  # The old release is a GPU build, and the new one is not.
    DEFAULT_NONE = auto()  # to or from None, which mostly stands for the other value


class ApiChange(NamedTuple):
    """One difference in one API."""

    api: str
    difference: Difference
    detail: str
    parameter: str = ""  # under its old name, if it had one; of those that moved, the first

    @property
    def change(self) -> Literal["removed", "signature", "default"]:
        if self.difference in (Difference.REMOVED, Difference.NOT_IN_CPU_BUILD):
            return "removed"
        return "default" if self.difference in (Difference.DEFAULT, Difference.DEFAULT_NONE) else "signature"

    @property
    def rank(self) -> tuple[bool, bool, bool, int, int, str, str]:
        """The likeliest to be met comes first."""
        is_module = self.difference is Difference.REMOVED and self.detail.startswith("the module")
        depth = self.api.replace(".functional.", ".").count(".")
        is_silent = self.difference is Difference.DEFAULT
        is_prominent = depth == 1 if is_module or is_silent else depth <= 2 and is_common(self.api)
        return (
            self.parameter in (LABEL, "out"),
            self.difference in (Difference.DEFAULT_NONE, Difference.NOT_IN_CPU_BUILD),
            not is_prominent,
            depth,
            self.difference.value,
            self.api,
            self.detail,
        )


class Apis(NamedTuple):
    """The two sides of an upgrade."""

    old: ReleaseApi
    new: ReleaseApi


def api_changes(old: ReleaseApi, new: ReleaseApi) -> list[ApiChange]:
    """The changes in all the public names of `old`. What goes with its module or its class is not listed again."""
    changes = {change for name in old.public_names for change in changes_of(name, old, new)}
    return sorted(changes, key=lambda change: change.rank)


def changes_of(name: str, old: ReleaseApi, new: ReleaseApi) -> list[ApiChange]:
    """The changes in any name that `old` has, public or not."""
    if isinstance(old.find(name), Missing):
        return []
    if isinstance(missing := new.find(name), Missing):
        return list(_removal(missing.name, old, new))
    if old.callable(name) == new.callable(name):
        return []
    before, after = Signature.of(old.callable(name)), Signature.of(new.callable(name))
    return list(_signature_changes(name, before, after)) if before and after else []


def _removal(name: str, old: ReleaseApi, new: ReleaseApi) -> Iterator[ApiChange]:
    owner_name, _, attribute = name.rpartition(".")
    gone, owner = old.find(name), old.find(owner_name)
    if not (isinstance(gone, Definition) and isinstance(owner, Definition)):
        return
    noun = {"value": "name", "function": "method" if owner.kind == "class" else "function"}.get(
        gone.kind, gone.kind
    )
    is_for_gpus = _COMPILED.match(owner.home) and _FOR_GPUS.search(f"{owner.home}.{attribute}")
    if is_for_gpus and old.is_gpu_build and not new.is_gpu_build:
        detail = f"the {noun} is not in the CPU build, but a GPU build may still have it"
        yield ApiChange(name, Difference.NOT_IN_CPU_BUILD, detail)
    else:
        yield ApiChange(name, Difference.REMOVED, f"the {noun} is gone")


def _successors(old: Signature, new: Signature) -> dict[str, str]:
    """By the name of each old parameter that is still there, its new name."""
    found = {name: successor for name in old.defaults if (successor := new.parameter_for(name))}
    for before, after in zip(old.positional, new.positional, strict=False):
        if (
            before not in found
            and after not in found.values()
            and _is_alike(old.defaults[before], new.defaults[after])
        ):
            found[before] = after
    return found


def _is_alike(old_default: str | None, new_default: str | None) -> bool:
    """Whether a parameter that took another's place can be the same under a new name."""
    return old_default is None or new_default is None or _is_same(old_default, new_default)


def _signature_changes(api: str, old: Signature, new: Signature) -> Iterator[ApiChange]:
    names = _successors(old, new)
    if moved := _moved(old, new, names):
        yield ApiChange(api, Difference.MOVED, _moves(moved, old, new), moved[0])
    for name, before in old.defaults.items():
        if not (new.parameter_for(name) or new.has_var_keywords):
            if name in names:
                yield ApiChange(api, Difference.RENAMED, f"the keyword {name} is now {names[name]}", name)
            else:
                yield ApiChange(api, Difference.DROPPED, f"the parameter {name} is gone", name)
        if name not in names or before is None:
            continue
        after = new.defaults[names[name]]
        if after is None:
            yield ApiChange(api, Difference.REQUIRED, f"{name} must now be given; it was {before}", name)
        elif not _is_same(before, after) and name != LABEL and _are_comparable(before, after):
            detail = f"the default of {name} goes from {before} to {after}"
            if "None" in (before, after):
                yield ApiChange(api, Difference.DEFAULT_NONE, f"{detail}, which may mean the same", name)
            else:
                yield ApiChange(api, Difference.DEFAULT, detail, name)
    if not (old.has_var_args or old.has_var_keywords):
        for name, default in new.defaults.items():
            if default is None and name not in names.values():
                yield ApiChange(api, Difference.REQUIRED, f"the new parameter {name} must be given", name)


def _moved(old: Signature, new: Signature, names: dict[str, str]) -> list[str]:
    """The old parameters whose place now leads elsewhere. Nothing is known of a place that `*args` takes."""
    known = old.positional[: len(new.positional)] if new.has_var_args else old.positional
    return [
        name for place, name in enumerate(known) if new.positional[place : place + 1] != [names.get(name)]
    ]


def _moves(moved: list[str], old: Signature, new: Signature) -> str:
    first, *others = moved
    place = old.positional.index(first)
    now = f"is now {new.positional[place]}" if place < len(new.positional) else "is refused now"
    detail = f"by position, argument {place + 1} was {first} and {now}"
    if others := [name for name in others if name != LABEL]:
        detail += f" (likewise {first_few(others, 4)})"
    return detail


@dataclass(frozen=True)
class _Named:
    """A default that is no literal."""

    text: str


def _are_comparable(*defaults: str) -> bool:
    """An object is recorded only by its name, which may change while it means the same."""
    return "None" in defaults or not any(isinstance(default_value(default), _Named) for default in defaults)


def _is_same(old_default: str, new_default: str) -> bool:
    return default_value(old_default) == default_value(new_default)


@cache
def default_value(default: str) -> object:
    """A list means what its tuple means."""
    try:
        value = ast.literal_eval(default)
    except (ValueError, SyntaxError):
        return _Named(default)
    return tuple(value) if isinstance(value, list) else value
