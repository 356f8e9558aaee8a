"""From what the user writes after --paddle to the releases meant."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from conformance.errors import ConformanceError, suggestion
from conformance.releases import home, launch
from conformance.releases.table import NEWEST, RECIPES, Recipe, is_numbered, recipe_for

_OWN = re.compile(r"([A-Za-z][\w.+-]*)=(.+)")
_FIRST_RUN = ("2.4.2", "2.6.2", "latest")


@dataclass(frozen=True)
class Managed:
    """A release in an environment of ours."""

    recipe: Recipe
    folder: Path

    @property
    def name(self) -> str:
        return self.recipe.name

    @property
    def disk_mb(self) -> int:
        return self.recipe.disk_mb

    @property
    def is_installed(self) -> bool:
        return home.is_complete(self.folder)

    @contextmanager
    def in_use(self, discard: bool = False) -> Iterator[launch.Interpreter]:
        """Nobody removes it meanwhile. With `discard` it goes afterwards, unless it was there before."""
        discard = discard and not self.is_installed
        try:
            with home.in_use(self.folder):
                yield self.interpreter()
        finally:
            if discard:
                with suppress(ConformanceError):  # another run has come to use it
                    home.remove(self.folder)

    def interpreter(self) -> launch.Interpreter:
        """Installs the release first if need be."""
        if not self.is_installed:
            from conformance.releases.install import install  # slow to import

            install(self.recipe, self.folder)
        return launch.managed(self.recipe, self.folder)


@dataclass(frozen=True)
class Own:
    """A release in a Python of the user's."""

    name: str
    python: Path

    disk_mb = 0
    is_installed = True

    def in_use(self, discard: bool = False) -> AbstractContextManager[launch.Interpreter]:
        return nullcontext(self.interpreter())

    def interpreter(self) -> launch.Interpreter:
        return launch.own(self.name, self.python)


Release = Managed | Own


@contextmanager
def acquire(
    releases: Iterable[Release], lost: dict[str, str], discard: bool = False
) -> Iterator[list[launch.Interpreter]]:
    """Those that can be installed, each `in_use`. `lost` is told why the others cannot."""
    with ExitStack() as stack:
        pythons = []
        for release in releases:
            try:
                pythons.append(stack.enter_context(release.in_use(discard)))
            except ConformanceError as error:
                lost[release.name] = str(error)
        yield pythons


def order(name: str) -> tuple[bool, Version]:
    """Numbered releases by version, then the user's own as they were given."""
    return (False, Version(name)) if is_numbered(name) else (True, Version("0"))


def matching(word: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that a name, a version range, `latest` or `all` stands for."""
    names = sorted(names, key=order)
    numbered = [name for name in names if is_numbered(name)]
    if word == "all":
        return names
    if word == "latest":
        return numbered[-1:]
    try:
        return list(SpecifierSet(word if word.startswith(tuple("<>=!~")) else f"=={word}").filter(numbered))
    except InvalidSpecifier:
        return [name for name in names if name == word]


def select(words: Sequence[str]) -> list[Release]:
    """With no words: what is installed, here or in the current environment, or else a first choice."""
    if not words:
        current = [f"current={sys.executable}"] if find_spec("paddle") else []
        words = [*home.installed_versions(), *current] or _FIRST_RUN
    chosen: dict[str, Release] = {}
    for word in words:
        for release in _meant_by(word.strip()):
            if chosen.setdefault(release.name, release) != release:
                raise ConformanceError(f"Two different releases are named {release.name}.")
    return [chosen[name] for name in sorted(chosen, key=order)]


def _meant_by(word: str) -> list[Release]:
    if own := _OWN.fullmatch(word):
        return [_own(own[1], Path(own[2]).expanduser().absolute())]
    known = {*RECIPES, *home.installed_versions()}
    if word == "latest":
        known.add(_newest())
    try:
        versions = matching(word, known) or [str(Version(word))]
    except InvalidVersion:
        raise ConformanceError(
            f"No release matches {word!r}.{suggestion(word, [*known, 'latest', 'all'])}"
            " Give a version, a range such as '>=3.0', latest, all, or NAME=PATH"
            " with a name that starts with a letter."
        ) from None
    return [Managed(recipe_for(version), home.release_folder(version)) for version in versions]


def _own(name: str, path: Path) -> Release:
    if not path.is_file():
        raise ConformanceError(f"{name}={path}: there is no such file. Name a Python interpreter or a wheel.")
    if path.suffix != ".whl":
        return Own(name, path)
    with path.open("rb") as wheel:  # keyed by content, so that a rebuilt wheel is installed afresh
        digest = hashlib.file_digest(wheel, "sha256").hexdigest()[:16]
    python = "python-3.8" if "-cp38-" in path.name else RECIPES[NEWEST].python
    recipe = replace(RECIPES[NEWEST], name=name, requirement=str(path), wheel_mb=0, python=python, pins=())
    return Managed(recipe, home.release_folder(f"wheel-{digest}"))


def _newest() -> str:
    from conformance.releases.install import newest_published  # slow to import

    try:
        return newest_published()
    except ConformanceError:
        print(
            "The package index gave no answer, so latest is the newest release known here.", file=sys.stderr
        )
        return NEWEST
