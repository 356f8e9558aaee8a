"""The recipe for a wheel of the user's."""

import re
from contextlib import suppress
from dataclasses import replace
from email import message_from_bytes
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from packaging.tags import Tag, compatible_tags, cpython_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from conformance.errors import ConformanceError
from conformance.releases.table import BUNDLES, NEWEST, RECIPES, Recipe

_PYTHONS = [name for name in BUNDLES if name.startswith("python-")]


def recipe_for_wheel(name: str, path: Path) -> Recipe:
    """A wheel is installed like the newest release, on the Python that it was built for."""
    *_, tags = parse_wheel_filename(proper_name(path))
    platforms = [tag.platform for tag in tags if _is_for_linux(tag)]
    if not platforms:
        raise ConformanceError(f"{name}={path}: this wheel is not for x86-64 Linux.")
    newest = RECIPES[NEWEST]
    for python in [newest.python, *_PYTHONS]:
        recipe = replace(newest, name=name, requirement=str(path), wheel_mb=0, python=python, pins=())
        if not tags.isdisjoint(_supported_tags(recipe.python_version, platforms)):
            return recipe
    first, *_, last = (python.removeprefix("python-") for python in _PYTHONS)
    raise ConformanceError(
        f"{name}={path}: only wheels for CPython {first} to {last} are installed."
        f" Install this one yourself, and give {name}=PYTHON."
    )


def proper_name(path: Path) -> str:
    """Returns the file name by which uv knows a wheel. One that was renamed still has its parts inside."""
    with suppress(InvalidWheelFilename):
        parse_wheel_filename(path.name)
        if " " not in path.name:  # as in "... (1).whl"
            return path.name
    with suppress(BadZipFile, ValueError), ZipFile(path) as archive:
        [member] = [name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/WHEEL", name)]
        name = f"{member.partition('.dist-info')[0]}-{message_from_bytes(archive.read(member))['Tag']}.whl"
        parse_wheel_filename(name)
        return name
    raise ConformanceError(f"{path} is not a wheel.")


def preferred_release(path: Path) -> str:
    """Returns the release whose pins a wheel gets where it can, so that the two differ only in Paddle."""
    _, version, *_ = parse_wheel_filename(proper_name(path))
    return version.base_version if version.base_version in RECIPES else NEWEST


def _is_for_linux(tag: Tag) -> bool:
    return tag.platform == "any" or (
        tag.platform.startswith(("linux", "manylinux")) and tag.platform.endswith("x86_64")
    )


def _supported_tags(python_version: str, platforms: list[str]) -> list[Tag]:
    version = tuple(map(int, python_version.split(".")))
    name = f"cp{python_version.replace('.', '')}"
    return [*cpython_tags(version, [name], platforms), *compatible_tags(version, name, platforms)]
