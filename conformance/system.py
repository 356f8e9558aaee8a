"""What depends on the operating system. Stored runs can be read anywhere, and Paddle is run only on Linux."""

import sys

from conformance.errors import ConformanceError


def can_run_paddle() -> bool:
    """The workers need Linux's forks and its limits on a process."""
    try:
        import resource  # noqa: F401
    except ImportError:
        return False
    return sys.platform == "linux"


def require_linux(what: str) -> None:
    if not can_run_paddle():
        raise ConformanceError(
            f"{what} needs Linux (on Windows, use WSL). bugs, show, diff, report and triage work here."
        )
