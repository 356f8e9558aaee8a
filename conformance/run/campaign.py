"""The course of a run: examine every op, replay the suspects on every release, confirm the witnesses."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice

from tqdm import tqdm

from conformance.errors import ConformanceError
from conformance.generate.case import Case
from conformance.judge.causes import Suspect
from conformance.judge.findings import Group, group
from conformance.judge.known import Known
from conformance.judge.verdicts import Facet
from conformance.releases.launch import Interpreter
from conformance.releases.select import Release
from conformance.run.bench import Bench, Replays, Yield
from conformance.run.pool import Job, Submit, benches
from conformance.run.record import Run, Settings
from conformance.run.summary import summarise

_AT_ONCE = 5  # releases that each job process keeps loaded


class Campaign:
    def __init__(
        self,
        releases: Sequence[Release],
        ops: Sequence[str],
        settings: Settings,
        known: Sequence[Known],
        jobs: int,
    ) -> None:
        self.releases = releases
        self.ops = ops
        self.settings = settings
        self.known = known
        self.jobs = min(jobs, len(ops))
        self.found = Yield()
        self._confirmed: set[tuple[str, str]] = set()
        self._stack = ExitStack()
        self._open: tuple[Sequence[Interpreter], Submit] | None = None

    def run(self) -> Run:
        pythons = iter(self._installed())
        parties = list(iter(lambda: list(islice(pythons, _AT_ONCE)), []))
        with self._stack:
            for party in parties:
                self._perform(party, [(Bench.examine, op) for op in self.ops], "op")
            for party in (parties := parties[::-1]):  # beginning with the one that is still loaded
                self._replay(
                    party, [(it.case, None, name) for name in self._usable() for it in self._all_suspects()]
                )
            while pending := self._unconfirmed():
                for party in (parties := parties[::-1]):
                    self._replay(party, pending)
        names = [release.name for release in self.releases]
        return summarise(names, self.ops, self.settings, self.found, self._groups())

    def _installed(self) -> list[Interpreter]:
        pythons = []
        for release in self.releases:
            try:
                pythons.append(release.interpreter())
            except ConformanceError as error:
                self.found.lost[release.name] = str(error)
        return pythons

    def _usable(self) -> list[str]:
        return [release.name for release in self.releases if release.name not in self.found.lost]

    def _all_suspects(self) -> list[Suspect]:
        return list({it.case.key: it for name in self._usable() for it in self.found.suspects[name]}.values())

    def _groups(self) -> list[Group]:
        return group(
            {name: self.found.suspects[name] for name in self._usable()},
            self.found.trials,
            () if self.settings.generated_only else self.ops,
        )

    def _unconfirmed(self) -> list[tuple[Case, Facet | None, str]]:
        """Each witness must fail alone on each release that it accuses."""
        pending: list[tuple[Case, Facet | None, str]] = [
            (it.case, it.facet, name)
            for it in self._groups()
            for name in it.suspects
            if (it.case.key, name) not in self._confirmed
        ]
        self._confirmed.update((case.key, name) for case, _, name in pending)
        return pending

    def _replay(self, party: Sequence[Interpreter], wanted: Sequence[tuple[Case, Facet | None, str]]) -> None:
        names = {python.name for python in party}
        by_op: dict[str, Replays] = defaultdict(lambda: defaultdict(list))
        for case, facet, name in wanted:
            if name in names:
                by_op[case.op][name].append((case, facet))
        if by_op:
            self._perform(party, [(Bench.replay, dict(replays)) for replays in by_op.values()], "replay")

    def _perform(self, party: Sequence[Interpreter], jobs: Sequence[Job], unit: str) -> None:
        if not self._open or self._open[0] is not party:
            self._stack.close()
            make = partial(Bench, party, self.settings, self.known)
            self._open = party, self._stack.enter_context(benches(self.jobs, make))
        label = ", ".join(python.name for python in party)
        seconds = 0.2 if sys.stderr.isatty() else 30  # a log needs only a sign of life
        for found in tqdm(
            self._open[1](jobs), label, len(jobs), False, unit=unit, mininterval=seconds, delay=seconds
        ):
            self._absorb(found)

    def _absorb(self, found: Yield) -> None:
        self.found.fingerprints |= found.fingerprints
        self.found.lost |= found.lost
        for key, judgement in found.trials.items():
            # Output that differs between two tries is garbage, which may also happen to be right.
            varies = self.found.trials.get(key, judgement).failures != judgement.failures
            self.found.trials[key] = replace(judgement, intermittent=judgement.intermittent or varies)
        for name, suspects in found.suspects.items():
            self.found.suspects.setdefault(name, []).extend(suspects)
            self.found.errors.setdefault(name, []).extend(found.errors[name])
        for op, coverage in found.coverage.items():
            if (kept := self.found.coverage.setdefault(op, coverage)) is not coverage:
                kept.verdicts |= coverage.verdicts
                for api, names in coverage.exercised.items():
                    kept.exercised[api] += names
