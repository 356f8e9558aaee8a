"""What one job process does. It keeps a worker for each release, and takes one op at a time to them all."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from conformance.errors import ConformanceError
from conformance.generate import catalogue
from conformance.generate.case import Case, Scenario
from conformance.judge.causes import Sorter, Suspect
from conformance.judge.expected import Expected
from conformance.judge.known import Known
from conformance.judge.trial import Trial
from conformance.judge.verdicts import Facet, Judgement, Verdict
from conformance.reference.backend import NumPy, Torch
from conformance.releases.launch import Interpreter
from conformance.run.client import Worker
from conformance.run.record import LETTERS, Coverage, Settings

Replays = dict[str, list[tuple[Case, Facet | None]]]  # by release; with a facet, the case is tried alone


@dataclass
class Yield:
    """What a job learned, by release."""

    fingerprints: dict[str, dict[str, Any]] = field(default_factory=dict)
    lost: dict[str, str] = field(default_factory=dict)  # why the release could not be run
    errors: dict[str, list[str]] = field(default_factory=dict)
    suspects: dict[str, list[Suspect]] = field(default_factory=dict)
    trials: dict[tuple[str, str], Judgement] = field(default_factory=dict)
    coverage: dict[str, Coverage] = field(default_factory=dict)  # by op


class Bench:
    def __init__(self, pythons: Sequence[Interpreter], settings: Settings, known: Sequence[Known]) -> None:
        self.pythons = {python.name: python for python in pythons}
        self.settings = settings
        self.known = known
        self.backend = Torch("cuda") if settings.device == "cuda" else NumPy()
        self._trials: dict[str, Trial] = {}
        self._lost: dict[str, str] = {}
        self._expected: dict[str, Expected] = {}

    def examine(self, op: str) -> Yield:
        self._expected.clear()
        settled = catalogue.fixed_cases(op)
        if not self.settings.generated_only:
            settled += [it.call for it in self.known if it.call and it.call.op == op]
            settled += catalogue.written_cases(op)
        explored = catalogue.explored_cases(op, self.settings.seed, self.settings.examples)
        cases = list(dict.fromkeys(map(self._expect, [*settled, *explored])))
        digest = hashlib.blake2b("".join(it.case.key for it in cases).encode(), digest_size=8).hexdigest()
        coverage = Coverage(
            digest=digest, verdicts={}, exercised={api: [] for it in cases for api in _apis(it.case)}
        )
        found = Yield(coverage={op: coverage})
        for release in self.pythons:
            with self._guard(release, found):
                trial = self._trial(release)
                judgements = dict(zip(cases, trial.together(cases), strict=True))
                sorter = Sorter(trial, self.known, {case.key for case in settled}, self._expect)
                errors = [it.note for it in judgements.values() if it.verdict is Verdict.ERROR]
                found.suspects[release] = sorter.sort(judgements, errors.append)
                found.fingerprints[release] = trial.worker.fingerprint
                found.errors[release] = [f"{op}: {error}" for error in errors]
                coverage.verdicts[release] = "".join(LETTERS[it.verdict] for it in judgements.values())
                answered = [
                    it.case for it in cases if Facet.DTYPE in judgements[it].judged and it.is_specified
                ]
                for api in {api for case in answered for api in _apis(case)}:
                    coverage.exercised[api].append(release)
        return found

    def replay(self, replays: Replays) -> Yield:
        self._expected.clear()
        found = Yield()
        for release, cases in replays.items():
            with self._guard(release, found):
                trial = self._trial(release)
                batch = [self._expect(case) for case, facet in cases if not facet]
                for expected, judgement in zip(batch, trial.together(batch), strict=True):
                    found.trials[expected.case.key, release] = judgement
                for case, facet in cases:
                    if facet:
                        found.trials[case.key, release] = trial.alone(self._expect(case), facet)
        return found

    def close(self) -> None:
        for trial in self._trials.values():
            trial.worker.close()

    def _expect(self, case: Case) -> Expected:
        if case.key not in self._expected:
            self._expected[case.key] = Expected(case, self.backend)
        return self._expected[case.key]

    def _trial(self, release: str) -> Trial:
        if release in self._lost:
            raise ConformanceError(self._lost[release])
        if release not in self._trials:
            self._trials[release] = Trial(
                Worker(self.pythons[release], self.settings.device, self.settings.env)
            )
        return self._trials[release]

    @contextmanager
    def _guard(self, release: str, found: Yield) -> Iterator[None]:
        """A broken release must not cost the results of the others."""
        try:
            yield
        except ConformanceError as error:
            found.lost[release] = self._lost[release] = str(error)


def _apis(case: Case) -> Sequence[str]:
    return (case.op, *case.covers) if isinstance(case, Scenario) else [case.api]
