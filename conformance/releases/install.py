"""Builds the environment of a release: Python and system libraries from conda-forge, wheels through uv."""

import asyncio
import os
import platform
import shutil
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event

import rattler
from tqdm import tqdm

from conformance.errors import ConformanceError
from conformance.releases import home, pins
from conformance.releases.conda_settings import conda_forge
from conformance.releases.download import Downloader
from conformance.releases.launch import Interpreter, managed
from conformance.releases.programs import from_index, resolve, run, run_uv
from conformance.releases.table import BUNDLES, NEWEST, Bundle, Recipe, is_numbered
from conformance.releases.wheels import preferred_release, proper_name


def install(recipe: Recipe, folder: Path) -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise ConformanceError(
            f"Paddle {recipe.name} has no wheel that can be installed here ({platform.system()} on"
            f" {platform.machine()}): managed releases need x86-64 Linux."
            " Name a Python that has Paddle with --paddle NAME=PATH."
        )
    bundles = [BUNDLES[name] for name in recipe.all_bundles]
    missing = [bundle for bundle in bundles if not home.is_complete(home.bundle_folder(bundle.name))]
    download_mb = recipe.wheel_mb + sum(bundle.mb for bundle in missing)
    print(
        f"Installing Paddle {recipe.name}: about {download_mb} MB to download,"
        f" {recipe.disk_mb / 1000:.1f} GB in {folder}",
        file=sys.stderr,
    )
    try:
        for bundle in missing:
            install_bundle(bundle)
        home.create(folder, partial(_build_environment, recipe))
    except (ConformanceError, OSError) as error:
        raise ConformanceError(f"Could not install Paddle {recipe.name}: {error}") from error


def install_bundle(bundle: Bundle) -> Path:
    folder = home.bundle_folder(bundle.name)
    home.create(folder, partial(_build_bundle, bundle))
    return folder


def install_beside(python: Interpreter, requirements: Sequence[str], target: Path) -> None:
    """Installs packages into `target`, in versions that suit the NumPy and the Paddle that `python` has."""
    target.mkdir(parents=True)
    for_python = ["--python", python.command[-1]]
    numpy_pins = [
        line for line in run_uv("pip", "freeze", *for_python).splitlines() if line.startswith("numpy==")
    ]
    (target / "pins.txt").write_text("\n".join(numpy_pins))
    (target / "present.txt").write_text("paddlepaddle\npaddlepaddle-gpu")
    limits = ["--constraints", "pins.txt", "--excludes", "present.txt"]
    wanted = map(_absolute_if_path, requirements)
    try:
        from_index("install", "--directory", target, *for_python, "--target", target, *limits, "--", *wanted)
    except ConformanceError as error:
        raise ConformanceError(f"--with could not install {', '.join(requirements)}: {error}") from None


def _absolute_if_path(requirement: str) -> str:
    """uv runs in another folder, where a relative path would mean something else."""
    is_path = os.sep in requirement and os.path.exists(requirement)
    return os.path.abspath(requirement) if is_path else requirement


def _build_bundle(bundle: Bundle, target: Path) -> None:
    scratch = target.parent
    prefix = scratch / "whole" if bundle.keep else target

    async def unpack(archives: Sequence[Path]) -> None:
        await rattler.install(
            [await rattler.RepoDataRecord.from_package_archive(archive) for archive in archives],
            prefix,
            cache_dir=scratch / "packages",
            show_progress=False,
            alternative_target_prefix=home.bundle_folder(bundle.name),
        )

    with _progress(bundle.name, scratch, None):
        archives = _download_bundle(bundle, scratch)
        try:
            asyncio.run(unpack(archives))
        except Exception as error:  # rattler's errors share no base class
            raise ConformanceError(f"{bundle.name} could not be unpacked: {error}") from error
    if bundle.keep:
        (target / "lib").mkdir(parents=True)
        for library in bundle.keep:
            shutil.copy(prefix / "lib" / library, target / "lib")
        (prefix / pins.CONDA_RECORDS).rename(target / pins.CONDA_RECORDS)


def _download_bundle(bundle: Bundle, scratch: Path) -> list[Path]:
    """rattler would store the address with its credentials, and limits only the whole time of a download."""
    address, connection = conda_forge()
    downloader = Downloader(connection)
    archives = []
    for path, sha256 in pins.of_bundle(bundle.name).items():
        archives.append(scratch / Path(path).name)
        try:
            downloader.fetch(f"{address}/{path}", sha256, archives[-1])
        except ConformanceError as error:
            raise ConformanceError(
                f"{error}\nTo take conda-forge from another mirror, name it in ~/.condarc or CONDA_CHANNEL_ALIAS."
            ) from None
    return archives


def _build_environment(recipe: Recipe, target: Path) -> None:
    # The cache goes with the scratch space, so that removing a release frees its disk.
    scratch = target.parent
    cache = scratch / "cache"
    runtime = home.bundle_folder(recipe.python)
    with _progress(recipe.name, cache, recipe.disk_mb):
        run_uv("venv", target, "--relocatable", "--python", runtime / "bin/python", "--cache-dir", cache)
        wanted = "\n".join(_exact_requirements(recipe, target, scratch))
        from_index("install", "--python", target, "--cache-dir", cache, "--no-deps", "-r", "-", stdin=wanted)
    _link_libraries(recipe.libraries, [*map(home.bundle_folder, recipe.bundles), runtime, target], target)
    python = managed(recipe, target)
    run([*python.command, "-c", "import paddle"], env=python.environment, cwd=target)


def _exact_requirements(recipe: Recipe, python: Path, scratch: Path) -> list[str]:
    if pinned := pins.of_release(recipe.name):
        return [f"{name}=={version}" for name, version in pinned.items()]
    # A wheel or a new release borrows a release's pins, so that a gate compares two Paddles and nothing else.
    lender = NEWEST
    if not is_numbered(recipe.name):
        wheel = Path(recipe.requirement)
        lender = preferred_release(wheel)
        link = scratch / proper_name(wheel)
        link.symlink_to(wheel)
        recipe = replace(recipe, requirement=link.as_uri())
    borrowed = {
        name: version
        for name, version in pins.of_release(lender).items()
        if not name.startswith("paddlepaddle")
    }
    return resolve(recipe.requirements, python, scratch, borrowed)


def _link_libraries(names: Sequence[str], sources: Sequence[Path], target: Path) -> None:
    """Only the named libraries go on the library path: their neighbours would shadow the system's."""
    native = target / "native"
    native.mkdir()
    for name in names:
        found = next((path for source in sources for path in source.glob(f"**/lib/{name}")), None)
        if found is None:
            raise ConformanceError(f"none of its packages holds {name}")
        inside = found.is_relative_to(target)  # such a link must survive the rename of `target`
        (native / name).symlink_to(os.path.relpath(found, native) if inside else found)


@contextmanager
def _progress(label: str, folder: Path, total_mb: int | None) -> Iterator[None]:
    """Shows how much has been unpacked into `folder`."""
    finished = Event()

    def watch() -> None:
        with tqdm(desc=label, total=total_mb, unit="MB", leave=False, disable=None) as bar:
            while not bar.disable and not finished.wait(0.5):
                with suppress(OSError):  # files move while they are counted
                    bar.update(sum(path.lstat().st_size for path in folder.rglob("*")) // 10**6 - bar.n)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(watch)
        try:
            yield
        finally:
            finished.set()
