"""The folder that holds the environments. Whatever has its final name in it is complete."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from packaging.version import Version
from platformdirs import user_cache_path

from conformance.errors import ConformanceError

MARKER = ".made-by-conformance"


def home() -> Path:
    return Path(os.environ.get("CONFORMANCE_HOME") or user_cache_path("conformance")).absolute()


def release_folder(name: str) -> Path:
    return home() / "releases" / name


def bundle_folder(name: str) -> Path:
    return home() / "bundles" / name


def is_complete(folder: Path) -> bool:
    return (folder / MARKER).exists()


def installed_versions() -> list[str]:
    return sorted((marker.parent.name for marker in home().glob(f"releases/[0-9]*/{MARKER}")), key=Version)


def installed_folders() -> list[Path]:
    """Returns every installed folder. The releases come first, since they depend on the bundles."""
    return [
        marker.parent
        for kind in ("releases", "bundles")
        for marker in sorted(home().glob(f"{kind}/*/{MARKER}"))
    ]


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Yields an empty folder beside `folder`, under its lock. What a killed process left there goes first."""
    from filelock import FileLock  # slow to import

    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = folder.with_name(f".{folder.name}.partial")
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def create(folder: Path, build: Callable[[Path], None]) -> None:
    """Has `build` fill a path, whose parent it may use as scratch space, and renames that to `folder`."""
    if is_complete(folder):
        return
    with _staging(folder) as staging:
        if not is_complete(folder):  # Another process may have held the lock for the same job.
            built = staging / "built"
            build(built)
            (built / MARKER).touch()
            built.rename(folder)


def remove(folder: Path) -> bool:
    """Removes a folder that `create` made, and says whether there was one."""
    if not is_complete(folder):
        return False
    with in_use(folder, exclusive=True), _staging(folder) as staging:
        folder.rename(staging / "removed")
    return True


@contextmanager
def in_use(folder: Path, exclusive: bool = False) -> Iterator[None]:
    """Runs share this lock, and removal takes it exclusively, so that no release is removed under a run."""
    from filelock import ReadWriteLock, Timeout  # slow to import

    folder.parent.mkdir(parents=True, exist_ok=True)
    with closing(ReadWriteLock(folder.with_name(f".{folder.name}.use"), is_singleton=False)) as lock:
        try:
            held = lock.acquire_write(blocking=False) if exclusive else lock.acquire_read()
        except Timeout:
            raise ConformanceError(f"{folder.name} is in use by a run, and was not removed.") from None
        with held:
            yield
