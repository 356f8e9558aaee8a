"""The course of a run: a few releases at a time meet every op."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from conformance.record.schema import AT_ONCE, Settings
from conformance.record.store import OpResults, PartialRun, share
from conformance.releases.select import Release, acquire
from conformance.run.checkpoint import Checkpoint, code_digest
from conformance.run.pool import spread
from conformance.run.runner import OpRunner
from conformance.triage.known_issues import KnownIssue

_DISK_MB = 1600  # for each place in a party, if its releases are discarded


@dataclass
class RunPlan:
    releases: Sequence[Release]
    selected: Sequence[str]
    settings: Settings
    known: Sequence[KnownIssue]
    jobs: int
    shard: tuple[int, int] = (1, 1)
    discard: bool = False
    at_once: int = AT_ONCE

    @property
    def ops(self) -> Sequence[str]:
        return share(self.selected, self.shard)

    def run(self, scratch: Path) -> PartialRun:
        """Each finished op is kept in `scratch`, where the same campaign finds it again."""
        made = PartialRun(
            code=code_digest(),
            settings=self.settings,
            releases=[release.name for release in self.releases],
            shard=self.shard,
            selected=list(self.selected),
        )
        for party in release_batches(self.releases, self.at_once, self.discard):
            progress = Checkpoint(scratch, [made.code, self.settings, self.known, party])
            made.parts += self._of_party(party, progress, made.lost)
        return made

    def _of_party(
        self, party: Sequence[Release], progress: Checkpoint, lost: dict[str, str]
    ) -> list[OpResults]:
        with ExitStack() as stack:
            missing = [it for it in party if not it.is_installed]
            pythons = stack.enter_context(acquire([it for it in party if it not in missing], lost))
            if len(kept := progress.kept(self.ops, pythons)) < len(self.ops):
                # Only now, so that a resumed run installs nothing that it is done with.
                pythons += stack.enter_context(acquire(missing, lost, self.discard))
            if kept:
                print(f"Resuming: {len(kept)} ops are done on {_names(party)}.", file=sys.stderr)
            left = [op for op in self.ops if op not in kept] if pythons else []
            make = partial(OpRunner, pythons, self.settings, self.known)
            parts = stack.enter_context(
                closing(spread(OpRunner.examine, left, make, self.jobs, _names(party)))
            )
            for part in parts:
                kept[part.op] = part
                if len(part.coverage.results) == len(party):
                    progress.keep(part, pythons)
        return [kept[op] for op in self.ops if op in kept]


def release_batches(
    releases: Sequence[Release], at_once: int = AT_ONCE, discard: bool = False
) -> Iterator[list[Release]]:
    """Groups the releases so that a group fits in memory, and on the disk if they are discarded after use."""
    batch: list[Release] = []
    room = at_once * _DISK_MB
    for release in releases:
        too_large = discard and sum(member.disk_mb for member in [*batch, release]) > room
        if batch and (len(batch) == at_once or too_large):
            yield batch
            batch = []
        batch.append(release)
    yield batch


def _names(party: Sequence[Release]) -> str:
    return ", ".join(release.name for release in party)
