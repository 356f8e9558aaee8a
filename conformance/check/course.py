"""The course of a check of one call, or of a trace."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from conformance.check import ledger
from conformance.check.calls import Examined, Visit, result_of, visit
from conformance.check.ledger import Entry, Result
from conformance.check.mistyped import complaint
from conformance.check.prepare import Skipped, Uncovered, elements, op_of, prepare
from conformance.errors import ConformanceError
from conformance.generate import notation, trace
from conformance.generate.case import Case
from conformance.judge.elements import described
from conformance.judge.expected import Expected
from conformance.judge.refusals import normalize_message
from conformance.judge.verdicts import Facet, Verdict
from conformance.record.schema import Finding, Settings
from conformance.record.store import OpResults
from conformance.reference.backend import NumPy
from conformance.releases.launch import Interpreter
from conformance.releases.select import Release, acquire
from conformance.run.op_run import examine, right_answer
from conformance.run.pool import spread
from conformance.run.runner import OpRunner
from conformance.run.scheduler import release_batches
from conformance.triage.known_issues import KnownIssue
from conformance.triage.summary import findings
from conformance.worker.execute import Report

_CALLS_PER_VISIT = 1000  # a further job pays for its start only with about so many
_WRITTEN_ELEMENTS = 60


@dataclass
class Checked:
    releases: list[str]
    entries: Iterator[Entry]  # in the order of the lines
    findings: list[Finding] = field(default_factory=list)
    lines: Mapping[str, Sequence[int]] = field(default_factory=dict)  # some that show each finding
    facts: dict[str, str] = field(default_factory=dict)  # about a single call
    problems: list[str] = field(default_factory=list)


@dataclass
class Course:
    releases: Sequence[Release]
    settings: Settings
    known: Sequence[KnownIssue]
    jobs: int = 1

    def call(self, text: str) -> Checked:
        try:
            expected = prepare(text, NumPy(), self.settings.device)
        except Skipped as skipped:
            if isinstance(skipped, Uncovered):
                self._refuse_if_mistyped(skipped.api)
            names = [release.name for release in self.releases]
            results = dict.fromkeys(names, Result(Verdict.SKIPPED, str(skipped)))
            return Checked(names, iter([Entry(1, text, results)]))
        with self._pythons() as (pythons, problems):
            names = [python.name for python in pythons]
            orders = [(expected.case, name) for name in names]
            make = partial(OpRunner, pythons, self.settings, self.known)
            done = spread(_on_one_release, orders, make, self.jobs, "releases")
            seen = sorted(done, key=lambda outcome: names.index(outcome[0]))
        parts = [part for _, _, part in seen if part]
        entry = Entry(1, text, {name: result for name, result, _ in seen})
        return Checked(
            names, iter([entry]), _findings(parts, names), facts=_facts(expected), problems=problems
        )

    @contextmanager
    def trace(self, path: Path) -> Iterator[Checked]:
        """The entries can be read only within the context."""
        with TemporaryDirectory(prefix="conformance-") as folder:
            file = Path(folder, "ledger")
            with ledger.opened(file) as book:
                book.enter(trace.lines(path), op_of)
                if not (counts := book.counts()):
                    raise ConformanceError(f"{path} holds no calls.")
                with self._pythons() as (pythons, problems):
                    examined = self._visits(file, counts, pythons)
                names = [python.name for python in pythons]
                parts = [op.part for op in examined]
                problems += sorted(
                    {problem for part in parts for each in part.problems.values() for problem in each}
                )
                found = _findings(parts, names)
                yield Checked(names, book.lines(), found, _lines(examined, found), problems=problems)

    def _refuse_if_mistyped(self, api: str) -> None:
        with self._pythons() as (pythons, _), closing(OpRunner(pythons, self.settings, self.known)) as runner:
            if message := complaint(api, runner):
                raise ConformanceError(message)

    def _visits(
        self, file: Path, counts: Mapping[str, int], pythons: Sequence[Interpreter]
    ) -> list[Examined]:
        """The last party examines the failures at once, and the others come back for that."""

        def meet(party: Sequence[Interpreter], bundles: Sequence[list[str]], **what: bool) -> list[Examined]:
            orders = [Visit(file, ops, **what) for ops in bundles]
            make = partial(OpRunner, party, self.settings, self.known)
            label = ", ".join(python.name for python in party)
            return [op for found in spread(visit, orders, make, self.jobs, label) for op in found]

        python_of = {python.name: python for python in pythons}
        usable = [release for release in self.releases if release.name in python_of]
        *earlier, last = ([python_of[release.name] for release in batch] for batch in release_batches(usable))
        for party in earlier:
            meet(party, _bundles(counts), judges=True, examines=False)
        examined = meet(last, _bundles(counts), judges=True, examines=True)
        failing = {found.part.op: counts[found.part.op] for found in examined}
        for party in earlier if failing else ():
            examined += meet(party, _bundles(failing), judges=False, examines=True)
        return examined

    @contextmanager
    def _pythons(self) -> Iterator[tuple[list[Interpreter], list[str]]]:
        """With the reasons why the other releases cannot be installed."""
        lost: dict[str, str] = {}
        with acquire(self.releases, lost) as pythons:
            if not pythons:
                raise ConformanceError("\n".join(lost.values()))
            yield pythons, list(lost.values())


def _bundles(counts: Mapping[str, int]) -> list[list[str]]:
    """Whole ops, the largest first. Rare ones travel together, since each batch costs a fork."""
    bundles: list[list[str]] = []
    calls = _CALLS_PER_VISIT
    for op in sorted(counts, key=counts.__getitem__, reverse=True):
        if calls >= _CALLS_PER_VISIT:
            bundles.append([])
            calls = 0
        bundles[-1].append(op)
        calls += counts[op]
    return bundles


def _findings(parts: Sequence[OpResults], releases: Sequence[str]) -> list[Finding]:
    ran = [name for name in releases if any(name in part.environments for part in parts)]
    return findings(parts, ran) if any(part.leads for part in parts) else []


def _lines(examined: Sequence[Examined], found: Sequence[Finding]) -> dict[str, list[int]]:
    by_cause: dict[str, set[int]] = defaultdict(set)
    for op in examined:
        for cause, lines in op.lines.items():
            by_cause[cause] |= lines
    return {finding.id: sorted(by_cause[finding.cause]) for finding in found}


def _on_one_release(runner: OpRunner, order: tuple[Case, str]) -> tuple[str, Result, OpResults | None]:
    case, release = order
    expected = Expected(case, runner.backend)
    try:
        session = runner.session(release)
        with session.worker:
            judgement = session.run_batch([expected])[0]
            result = result_of(expected, judgement)
            if not result.note:
                observed = _observed(session.worker.run_isolated(case.job))
                result = result._replace(note="; ".join(filter(None, [observed, judgement.reason])))
            part = examine(case.op, [expected], {release: session}, runner.known, backend=runner.backend)
    except ConformanceError as error:
        return release, Result(Verdict.ERROR, str(error)), None
    return release, result, part


def _observed(report: Report) -> str:
    if "outputs" not in report:
        return normalize_message(report.get("error", ""))
    return "; ".join(map(described, report["outputs"]))


def _facts(expected: Expected) -> dict[str, str]:
    facts = {"case": notation.write(expected.case)} if elements(expected) <= _WRITTEN_ELEMENTS else {}
    if not expected.reference_error:
        facts["expected"] = right_answer(expected, Facet.RESULT)
    if any(expected.grads) and expected.is_specified:
        facts["gradients"] = right_answer(expected, Facet.GRAD)
    return facts
