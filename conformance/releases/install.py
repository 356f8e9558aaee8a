"""Builds the environment of a release: Python and system libraries from conda-forge, wheels through uv."""

import asyncio
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Event

import rattler
import uv
from tqdm import tqdm

from conformance.errors import ConformanceError
from conformance.releases import home
from conformance.releases.launch import Interpreter, managed
from conformance.releases.table import BUNDLES, Bundle, Recipe
from conformance.worker.process import die_with_parent


def install(recipe: Recipe, folder: Path) -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise ConformanceError(
            f"Paddle {recipe.name} has no wheel that can be installed here ({platform.system()} on"
            f" {platform.machine()}): managed releases need x86-64 Linux."
            " Name a Python that has Paddle with --paddle NAME=PATH."
        )
    bundles = [BUNDLES[name] for name in (recipe.python, *recipe.bundles)]
    missing = [bundle for bundle in bundles if not home.is_complete(home.bundle_folder(bundle.name))]
    download_mb = recipe.wheel_mb + sum(bundle.mb for bundle in missing)
    print(
        f"Installing Paddle {recipe.name}: about {download_mb} MB to download,"
        f" {recipe.disk_mb / 1000:.1f} GB in {folder}",
        file=sys.stderr,
    )
    try:
        for bundle in missing:
            home.create(home.bundle_folder(bundle.name), partial(_build_bundle, bundle))
        home.create(folder, partial(_build_environment, recipe))
    except (ConformanceError, OSError) as error:
        raise ConformanceError(f"Could not install Paddle {recipe.name}: {error}") from error


def install_beside(python: Interpreter, requirements: Sequence[str], target: Path) -> None:
    """Installs packages into `target`, in versions that suit the NumPy and the Paddle that `python` has."""
    target.mkdir(parents=True)
    for_python = ["--python", python.command[-1]]
    numpy_pins = [
        line for line in _uv("pip", "freeze", *for_python).splitlines() if line.startswith("numpy==")
    ]
    (target / "pins.txt").write_text("\n".join(numpy_pins))
    (target / "present.txt").write_text("paddlepaddle\npaddlepaddle-gpu")
    limits = ["--constraints", "pins.txt", "--excludes", "present.txt"]
    wanted = map(_absolute_if_path, requirements)
    try:
        _uv("--directory", target, "pip", "install", *for_python, "--target", target, *limits, "--", *wanted)
    except ConformanceError as error:
        raise ConformanceError(f"--with could not install {', '.join(requirements)}: {error}") from None


def newest_published() -> str:
    """Returns the newest stable version on the user's package index."""
    options = ["--no-deps", "--no-header", "--no-annotate", "--no-cache", "--python", sys.executable]
    return _uv("pip", "compile", "-", *options, stdin="paddlepaddle").strip().partition("==")[2]


def _absolute_if_path(requirement: str) -> str:
    """uv runs in another folder, where a relative path would mean something else."""
    is_path = os.sep in requirement and os.path.exists(requirement)
    return os.path.abspath(requirement) if is_path else requirement


def _build_bundle(bundle: Bundle, target: Path) -> None:
    scratch = target.parent
    prefix = scratch / "whole" if bundle.keep else target

    async def fetch() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            bundle.packages,
            gateway=rattler.Gateway(cache_dir=scratch / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            prefix,
            cache_dir=scratch / "packages",
            show_progress=False,
            alternative_target_prefix=home.bundle_folder(bundle.name),
        )

    with _progress(bundle.name, scratch, None):
        try:
            asyncio.run(fetch())
        except Exception as error:  # rattler's errors share no base class
            raise ConformanceError(f"{bundle.name} from conda-forge: {error}") from error
    for library in bundle.keep:
        (target / "lib").mkdir(parents=True, exist_ok=True)
        shutil.copy(prefix / "lib" / library, target / "lib")


def _build_environment(recipe: Recipe, target: Path) -> None:
    # The cache goes with the scratch space, so that removing a release frees its disk.
    cache = target.parent / "cache"
    runtime = home.bundle_folder(recipe.python)
    with _progress(recipe.name, cache, recipe.disk_mb):
        _uv("venv", target, "--relocatable", "--python", runtime / "bin/python", "--cache-dir", cache)
        requirements = [recipe.requirement, *recipe.pins, "setuptools"]
        _uv("pip", "install", "--python", target, "--cache-dir", cache, *requirements)
    _link_libraries(recipe.libraries, [*map(home.bundle_folder, recipe.bundles), runtime, target], target)
    python = managed(recipe, target)
    _run([*python.command, "-c", "import paddle"], env=dict(python.environment), cwd=target)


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


def _uv(*arguments: str | Path, stdin: str = "") -> str:
    # It starts away from the user's project, whose uv settings could override the pins.
    return _run([uv.find_uv_bin(), "--quiet", *arguments], stdin=stdin, cwd=Path(os.sep))


def _run(
    command: Sequence[str | Path], *, cwd: Path, env: dict[str, str] | None = None, stdin: str = ""
) -> str:
    done = subprocess.run(
        command,
        input=stdin,
        capture_output=True,
        errors="replace",
        env=env,
        cwd=cwd,
        preexec_fn=die_with_parent,
    )
    if done.returncode:
        cause = "\n".join(done.stderr.strip().splitlines()[-8:])
        raise ConformanceError(cause or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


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
