"""Tells a mistyped API from a real one that the reference does not cover."""

from collections.abc import Collection

from conformance.errors import ConformanceError, api_suggestion
from conformance.reference.registry import OP_OF_API
from conformance.run import uncovered
from conformance.run.runner import OpRunner
from conformance.worker.modes import script_job
from conformance.worker.protocol import unpack

# This lists the names in the usual modules, and in each module on the way to the API. It imports nothing.
_LISTING = """
names = set()
for path in {paths!r}:
    owner = paddle
    for part in path.split(".")[1:]:
        owner = getattr(owner, part, None)
    if owner is not None:
        names.update([path], [path + "." + name for name in dir(owner)])
out = " ".join(names)
"""


def mistyped_api_message(api: str, runner: OpRunner) -> str:
    """Returns a message if neither the reference nor a release of the runner has the API. It is empty otherwise."""
    names = set(OP_OF_API)
    for release in reversed(list(runner.pythons)):  # The newest is the likeliest to have it.
        exported = _names_near(api, release, runner)
        if exported is None or api in exported:
            return ""
        names |= exported
    if _came_later(api, names):
        return ""
    return (
        f"Neither Paddle {', '.join(runner.pythons)} nor the reference has {api}.{api_suggestion(api, names)}"
    )


def _names_near(api: str, release: str, runner: OpRunner) -> set[str] | None:
    """Returns the names that a release has around the API, or None if it cannot be asked."""
    parts = api.split(".")
    prefixes = [".".join(parts[:end]) for end in range(2, len(parts) + 1)] if parts[0] == "paddle" else []
    job = script_job(_LISTING.format(paths=[*uncovered.MODULES, "paddle.Tensor", *prefixes]))
    try:
        report = runner.session(release).worker.run_isolated(job)
    except ConformanceError:
        return None
    return set(str(unpack(report.outputs[0])).split()) if report.outputs is not None else None


def _came_later(api: str, names: Collection[str]) -> bool:
    """Whether the contract's release has a name like this, which these releases have in no module."""
    module, _, last = api.rpartition(".")
    is_listed = module in uncovered.MODULES and uncovered.reasons([api], [])[api] != uncovered.UNLISTED
    return is_listed and not any(name.endswith(f".{last}") for name in names)
