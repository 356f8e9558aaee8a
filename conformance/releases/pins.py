"""The exact packages of each release and bundle: those that it is to get, and those that it has."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from conformance.releases.home import bundle_folder
from conformance.releases.table import Recipe

FILE = Path(__file__).with_suffix(".toml")
CONDA_RECORDS = "conda-meta"


@cache
def _pins() -> dict[str, Any]:
    return tomllib.loads(FILE.read_text("utf-8"))


def of_release(version: str) -> dict[str, str]:
    """Maps each Python package to its version. It is empty if the table lacks the release."""
    return dict(_pins()["releases"].get(version, {}))


def of_bundle(name: str) -> dict[str, str]:
    """Maps the path of each package within conda-forge to its SHA-256."""
    return dict(_pins()["bundles"].get(name, {}))


def of_recipe(recipe: Recipe) -> list[object]:
    return [of_release(recipe.name), *map(of_bundle, recipe.all_bundles)]


def installed(recipe: Recipe, folder: Path) -> dict[str, str]:
    """Maps each package in a release's environment to its version. Those from conda-forge begin with `conda:`."""
    found = installed_wheels(folder)
    for bundle in recipe.all_bundles:
        for record in sorted(bundle_folder(bundle).glob(f"{CONDA_RECORDS}/*.json")):
            name, version, build = record.stem.rsplit("-", 2)
            # A library's own bundle holds only that library, in a version other than Python's.
            label = name if bundle == recipe.python else bundle
            found[f"conda:{label}"] = f"{version}-{build}"
    return found


def installed_wheels(folder: Path) -> dict[str, str]:
    found = {}
    for path in folder.glob("lib/python*/site-packages/*.dist-info"):
        name, _, version = path.stem.partition("-")
        found[str(canonicalize_name(name))] = version
    return dict(sorted(found.items()))
