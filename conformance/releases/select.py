"""Turns what the user writes after --paddle into releases."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from packaging.version import InvalidVersion, Version

from conformance.errors import ConformanceError, suggestion
from conformance.releases import home, launch
from conformance.releases.table import RECIPES, Recipe, matching, may_match_newer, order, recipe_for

_NAME_AND_PATH = re.compile(r"([A-Za-z][\w.+-]*)=(.+)")
_DEFAULT_RELEASES = ("2.4.2", "2.6.2", "latest")


@dataclass(frozen=True)
class Managed:
    """A release that conformance installs, in an environment of its own."""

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
        """Keeps the release from being removed. With `discard` it goes afterwards, unless it was there before."""
        discard = discard and not self.is_installed
        try:
            with home.in_use(self.folder):
                yield self.interpreter()
        finally:
            if discard:
                with suppress(ConformanceError):  # Another run has come to use it.
                    home.remove(self.folder)

    def interpreter(self) -> launch.Interpreter:
        """Installs the release first if need be."""
        if not self.is_installed:
            from conformance.releases.install import install  # slow to import

            install(self.recipe, self.folder)
        return launch.managed(self.recipe, self.folder)


@dataclass(frozen=True)
class Own:
    """A release in a Python that the user provides."""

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
    """Yields the releases that can be installed, each `in_use`, and records in `lost` why the others cannot."""
    with ExitStack() as stack:
        pythons = []
        for release in releases:
            try:
                pythons.append(stack.enter_context(release.in_use(discard)))
            except ConformanceError as error:
                lost[release.name] = str(error)
        yield pythons


def select(specifiers: Sequence[str], ask_index: bool = True) -> list[Release]:
    """With no specifier, selects the installed releases and the current environment's, or else a default few."""
    if not specifiers:
        current = [f"current={sys.executable}"] if find_spec("paddle") else []
        specifiers = [*home.installed_versions(), *current] or _DEFAULT_RELEASES
    specifiers = [specifier.strip() for specifier in specifiers]
    known = known_versions(specifiers if ask_index else ())
    chosen: dict[str, Release] = {}
    for specifier in specifiers:
        for release in _resolve(specifier, known):
            if chosen.setdefault(release.name, release) != release:
                raise ConformanceError(f"Two different releases are named {release.name}.")
    return [chosen[name] for name in sorted(chosen, key=order)]


def known_versions(specifiers: Sequence[str]) -> set[str]:
    """Returns the releases of the table and the installed ones, and the newer ones if a specifier may mean them."""
    known = {*RECIPES, *home.installed_versions()}
    if any(specifier not in known and may_match_newer(specifier) for specifier in specifiers):
        from conformance.releases.published import newer_versions  # slow to import

        known.update(newer_versions())
    return known


def _resolve(specifier: str, known: set[str]) -> list[Release]:
    if named := _NAME_AND_PATH.fullmatch(specifier):
        return [_from_path(named[1], Path(named[2]).expanduser().absolute())]
    try:
        versions = matching(specifier, known) or [str(Version(specifier))]
    except InvalidVersion:
        raise ConformanceError(
            f"No release matches {specifier!r}.{suggestion(specifier, [*known, 'latest', 'all'])}"
            " Give a version, a range such as '>=3.0', latest, all, or NAME=PATH"
            " with a name that starts with a letter."
        ) from None
    return [Managed(recipe_for(version), home.release_folder(version)) for version in versions]


def _from_path(name: str, path: Path) -> Release:
    if not path.is_file():
        raise ConformanceError(f"{name}={path}: there is no such file. Name a Python interpreter or a wheel.")
    if path.suffix != ".whl":
        return Own(name, path)
    from conformance.releases.wheels import recipe_for_wheel  # slow to import

    recipe = recipe_for_wheel(name, path)
    with path.open("rb") as wheel:  # keyed by content, so that a rebuilt wheel is installed afresh
        digest = hashlib.file_digest(wheel, "sha256").hexdigest()[:16]
    return Managed(recipe, home.release_folder(f"wheel-{digest}"))
