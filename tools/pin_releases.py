"""Writes conformance/releases/pins.toml. It pins what the table has gained, and keeps the other pins.

python -m tools.pin_releases [NAME]...    # a release or bundle that is named is pinned afresh
"""

import asyncio
import sys
import tempfile
import tomllib
from pathlib import Path

import rattler
import tomli_w

from conformance.releases import pins
from conformance.releases.addresses import redacted
from conformance.releases.conda_settings import conda_forge
from conformance.releases.install import install_bundle
from conformance.releases.programs import resolve
from conformance.releases.table import BUNDLES, RECIPES, Bundle, Recipe

_HEADING = "# Written by `python -m tools.pin_releases`, from table.toml.\n\n"
# The oldest on which a bundle must work.
_SYSTEM = [
    rattler.GenericVirtualPackage(
        rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
    )
    for name, version in [("__glibc", "2.28"), ("__linux", "4.18"), ("__unix", "0")]
]


def solve_bundle(bundle: Bundle, gateway: rattler.Gateway) -> dict[str, str]:
    address, _ = conda_forge()
    solving = rattler.solve(
        [address], bundle.packages, gateway, ["linux-64", "noarch"], virtual_packages=_SYSTEM
    )
    try:
        records = asyncio.run(solving)
    except Exception as error:  # rattler's errors share no base class
        sys.exit(redacted(f"{bundle.name}: {error}"))
    if bundle.keep:  # What the libraries depend on would be thrown away.
        named = {package.partition("=")[0] for package in bundle.packages}
        records = [record for record in records if record.name.normalized in named]
    return dict(sorted((f"{record.subdir}/{record.file_name}", record.sha256.hex()) for record in records))


def solve_release(recipe: Recipe, scratch: Path) -> dict[str, str]:
    python = install_bundle(BUNDLES[recipe.python]) / "bin/python"
    return dict(pin.split("==") for pin in resolve(recipe.requirements, python, scratch))


def write(bundles: dict[str, dict[str, str]], releases: dict[str, dict[str, str]]) -> None:
    pins.FILE.write_text(_HEADING + tomli_w.dumps({"bundles": bundles, "releases": releases}), "utf-8")


def main(afresh: list[str]) -> None:
    before = tomllib.loads(pins.FILE.read_text("utf-8"))
    kept = {name: pinned for table in before.values() for name, pinned in table.items() if name not in afresh}
    with tempfile.TemporaryDirectory() as scratch:
        gateway = rattler.Gateway(Path(scratch, "index"))
        bundles = {name: kept.get(name) or solve_bundle(bundle, gateway) for name, bundle in BUNDLES.items()}
        write(bundles, before["releases"])  # A release is resolved for a Python, which may be a new one.
        releases = {
            name: kept.get(name) or solve_release(recipe, Path(scratch)) for name, recipe in RECIPES.items()
        }
    write(bundles, releases)


if __name__ == "__main__":
    main(sys.argv[1:])
