"""What `--device cuda` asks of the releases and of the card."""

import importlib
from collections.abc import Sequence
from typing import NamedTuple

from conformance.errors import ConformanceError
from conformance.reference.backend import cuda_lack
from conformance.releases.select import Release
from conformance.releases.table import is_numbered
from conformance.worker.devices import OWN_INTERPRETER

_GB_PER_CONTEXT = 2  # This is an estimate for a context, its libraries' kernels, and the tensors of a case.
_RELEASES_IN_A_REPLAY = 2  # The gate loads the old and the new one.


class Capacity(NamedTuple):
    """How many job processes there are, and how many releases each keeps loaded."""

    jobs: int
    at_once: int


def capacity_for(releases: Sequence[Release], wanted: Capacity) -> Capacity:
    """Refuses what cannot run on the GPU, and lowers `wanted` until it fits in the card's free memory.

    A job has a context for the reference, and one for the child of each release that it has loaded.
    """
    if numbered := [release.name for release in releases if is_numbered(release.name)]:
        raise ConformanceError(
            f"--device cuda: conformance installs {', '.join(numbered)} for the CPU only. {OWN_INTERPRETER}"
        )
    if lack := cuda_lack():
        raise ConformanceError(f"--device cuda: {lack}")
    free_bytes, _ = importlib.import_module("torch").cuda.mem_get_info()
    contexts = free_bytes // (_GB_PER_CONTEXT * 10**9)
    fewest = 1 + _RELEASES_IN_A_REPLAY
    if contexts < fewest:
        raise ConformanceError(
            f"--device cuda: the GPU has {free_bytes / 10**9:.1f} GB free, and one job needs {fewest * _GB_PER_CONTEXT}."
        )
    at_once = min(wanted.at_once, len(releases), contexts - 1)
    return Capacity(min(wanted.jobs, contexts // max(1 + at_once, fewest)), at_once)


def jobs_for_check(releases: Sequence[Release], wanted: int) -> int:
    """A job of `check` may keep every release loaded."""
    jobs, at_once = capacity_for(releases, Capacity(wanted, len(releases)))
    if at_once < len(releases):
        raise ConformanceError(
            f"--device cuda: the GPU has room for {at_once} releases. Check fewer at a time."
        )
    return jobs
