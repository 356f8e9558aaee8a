"""Asks the user's package index for the releases that came out after those of the table."""

import sys

from packaging.version import Version

from conformance.errors import ConformanceError
from conformance.releases.programs import NoSolution, from_index
from conformance.releases.table import NEWEST, RECIPES
from conformance.system import can_run_paddle

# The answer is small, and a command can go on without it.
_LIMITS = {"UV_HTTP_TIMEOUT": 10, "UV_HTTP_RETRIES": 2}


def newer_versions() -> list[str]:
    """Returns the stable ones that can be installed here, the newest first. It warns if the index gives no answer."""
    if not can_run_paddle():
        return []
    found: list[str] = []
    try:
        # uv lists no versions, so it is asked for the newest, then for the newest before that, and so on.
        version = _newest_of("paddlepaddle")
        while Version(version) > Version(NEWEST):
            found.append(version)
            version = _newest_of(f"paddlepaddle<{version}")
    except ConformanceError as error:
        if not (found and isinstance(error, NoSolution)):  # A private index may hold only new releases.
            print(
                f"The package index gave no answer, so a release after {NEWEST} may be missing.\n{error}",
                file=sys.stderr,
            )
    return found


def _newest_of(requirement: str) -> str:
    python = RECIPES[NEWEST].python_version
    options = ["--no-deps", "--no-header", "--no-annotate", "--no-cache", "--prerelease=disallow"]
    options += ["--only-binary=:all:", f"--python={sys.executable}", f"--python-version={python}"]
    pin = from_index("compile", "-", *options, stdin=requirement, limits=_LIMITS)
    return pin.strip().partition("==")[2]
