"""The recipe of each numbered release."""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from conformance.errors import ConformanceError, suggestion


@dataclass(frozen=True)
class Bundle:
    """Packages from conda-forge that several releases share, such as a Python."""

    name: str
    mb: int
    packages: Sequence[str]
    keep: Sequence[str] = ()  # If any libraries are named, only they are kept.


@dataclass(frozen=True)
class Recipe:
    """How to install one release. Each series in table.toml gives one for each of its versions."""

    name: str
    requirement: str
    wheel_mb: int
    disk_mb: int
    python: str
    pins: Sequence[str] = ()
    bundles: Sequence[str] = ()
    libraries: Sequence[str] = ()
    old_glibc: bool = False  # the core library calls _dl_sym, which glibc 2.34 removed

    @property
    def python_version(self) -> str:
        return self.python.removeprefix("python-")

    @property
    def all_bundles(self) -> list[str]:
        return [self.python, *self.bundles]

    @property
    def requirements(self) -> list[str]:
        """What its exact pins are resolved from."""
        return [self.requirement, *self.pins, "setuptools"]


def _load() -> tuple[dict[str, Bundle], dict[str, Recipe]]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    recipes = {}
    for series in table["series"]:
        package = series.pop("package")
        for version, mb in series.pop("wheel_mb").items():
            recipes[version] = Recipe(version, f"{package}=={version}", mb, **series)
    return {name: Bundle(name, **fields) for name, fields in table["bundles"].items()}, recipes


BUNDLES, RECIPES = _load()
POSITIONS = {name: position for position, name in enumerate(RECIPES)}  # in the order of publication
NEWEST = max(RECIPES, key=Version)


def is_numbered(name: str) -> bool:
    """Whether this names a published release. The name of a user's own build starts with a letter."""
    return name[0].isdigit()


def order(name: str) -> tuple[bool, Version]:
    """Sorts numbered releases by version, and after them the user's own as they were given."""
    return (False, Version(name)) if is_numbered(name) else (True, Version("0"))


def matching(specifier: str, names: Iterable[str]) -> list[str]:
    """Returns those of `names` that a name, a version range, `latest` or `all` stands for."""
    names = sorted(names, key=order)
    numbered = [name for name in names if is_numbered(name)]
    if specifier == "all":
        return names
    if specifier == "latest":
        return numbered[-1:]
    if specifier in numbered:
        return [specifier]
    # Most queries name a release, and start sooner without this.
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        return list(SpecifierSet(_as_range(specifier)).filter(numbered))
    except InvalidSpecifier:
        return [name for name in names if name == specifier]


def may_match_newer(specifier: str) -> bool:
    """Whether this can stand for a release that came out after those of the table."""
    if specifier in ("all", "latest"):
        return True
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        return not SpecifierSet(f"{_as_range(specifier)},>{NEWEST}").is_unsatisfiable()
    except InvalidSpecifier:
        return False


def _as_range(specifier: str) -> str:
    return specifier if specifier.startswith(tuple("<>=!~")) else f"=={specifier}"


def recipe_for(version: str) -> Recipe:
    """A release newer than the table is installed like the newest in it, with its packages where they suit."""
    if version in RECIPES:
        return RECIPES[version]
    if Version(version) < Version(NEWEST):
        raise ConformanceError(
            f"There is no installable release {version}.{suggestion(version, RECIPES)}"
            " `conformance releases` lists them."
        )
    return replace(RECIPES[NEWEST], name=version, requirement=f"paddlepaddle=={version}", pins=())
