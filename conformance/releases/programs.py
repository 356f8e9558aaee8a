"""Runs uv, and the other programs that an install needs."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import uv

from conformance.errors import ConformanceError
from conformance.releases import pip_settings
from conformance.releases.addresses import redacted

_HINT = "The index is UV_DEFAULT_INDEX if that is set, and otherwise what `pip config list` names."


class NoSolution(ConformanceError):
    """The index answered, and has no packages that meet the requirements."""


def run(
    command: Sequence[str | Path], *, cwd: Path, env: Mapping[str, str] | None = None, stdin: str = ""
) -> str:
    """Returns what the program prints, or raises an error with its last words."""
    from conformance.worker.process import die_with_parent  # Linux only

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
        cause = "\n".join(redacted(done.stderr).strip().splitlines()[-8:])
        raise ConformanceError(cause or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


def run_uv(*arguments: str | Path, stdin: str = "", env: Mapping[str, str] = os.environ) -> str:
    # It starts away from the user's project, whose uv settings could override the pins.
    # An address that was wrapped over two lines would not be redacted.
    return run(
        [uv.find_uv_bin(), "--quiet", *arguments],
        stdin=stdin,
        cwd=Path(os.sep),
        env={**env, "UV_NO_WRAP": "1"},
    )


def from_index(action: str, *arguments: str | Path, stdin: str = "", limits: Mapping[str, int] = {}) -> str:
    """Runs `uv pip ACTION` on the user's package index. `limits` has the most that some of uv's variables may be."""
    options, environment = pip_settings.for_uv()
    for name, limit in limits.items():
        given = environment.get(name, "")
        environment[name] = str(min(int(given), limit) if given.isdecimal() else limit)
    try:
        return run_uv("pip", action, *options, *arguments, stdin=stdin, env=environment)
    except ConformanceError as error:
        if "No solution found" in str(error):
            raise NoSolution(f"{error}\n{_HINT}") from None
        if "://" in str(error) and "fetch" in str(error):
            raise ConformanceError(f"{error}\n{_HINT}") from None
        raise


def resolve(
    requirements: Sequence[str], python: Path, scratch: Path, preferred: Mapping[str, str] = {}
) -> list[str]:
    """Returns a pin for each package that the requirements need.

    A package gets its `preferred` version, or an older one if this Python has no wheel of that. Only if the
    requirements then cannot be met does it get a newer one.
    """
    wanted = "\n".join(requirements)
    ceilings, listing = scratch / "ceilings.txt", scratch / "resolved.txt"
    options = ["--no-header", "--no-annotate", f"--python={python}", f"--cache-dir={scratch / 'cache'}"]
    options += [f"--output-file={listing}", *(f"--only-binary={name}" for name in preferred)]
    listing.unlink(missing_ok=True)
    try:
        ceilings.write_text("".join(f"{name}<={version}\n" for name, version in preferred.items()), "utf-8")
        # uv would split a plain path at its spaces.
        from_index("compile", "-", *options, f"--constraints={ceilings.as_uri()}", stdin=wanted)
    except NoSolution:
        # uv keeps as many as it can of the versions that its output file already has.
        listing.write_text("".join(f"{name}=={version}\n" for name, version in preferred.items()), "utf-8")
        from_index("compile", "-", *options, stdin=wanted)
    return listing.read_text("utf-8").splitlines()
