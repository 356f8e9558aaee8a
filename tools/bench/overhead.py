"""What a further release costs, against a bare loop that makes the same calls."""

import pickle
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.record.schema import Settings
from conformance.releases.select import select
from conformance.run.op_run import CaseLayout, run_op
from conformance.run.runner import OpRunner
from conformance.triage import known_issues
from conformance.worker.modes import Mode, script_job
from conformance.worker.protocol import unpack
from tools.bench.meter import Row, family_cpu

# The worker's limit on processor time is meant for one case, so the loop switches it off.
BARE_LOOP = (
    "import signal; signal.setitimer(signal.ITIMER_PROF, 0)\n"
    + Path(__file__).with_name("bare.py").read_text()
)


class Measurement:
    """Adds up the processor time of some ops on `release`, when `first_release` has run them already.

    Both `seconds` and `cases` are by group of cases: "all", "safe" (those that a bare loop can run) and
    "dynamic" (the safe ones that build no program).
    """

    def __init__(self, runner, first_release, release):
        self.runner = runner
        self.release = release
        self.seconds = Counter()
        self.bare_seconds = Counter()
        self.cases = Counter()
        self.first_session = runner.session(first_release)
        with self._timed("import"):
            self.session = runner.session(release)

    def add(self, op):
        with self._timed("reference"):
            cases = [Expected(case) for case in self.runner.cases(op).cases]
        outcomes = self._run("all", op, cases).coverage.of(self.release)
        safe = [
            expected for expected, outcome in zip(cases, outcomes, strict=True) if _is_safe(expected, outcome)
        ]
        dynamic = [expected for expected in safe if expected.case.mode is Mode.DYNAMIC]
        for group, chosen in {"safe": safe, "dynamic": dynamic}.items():
            self._run(group, op, chosen)
            self.bare_seconds[group] += _bare_seconds(self.session.worker, chosen)

    def rows(self):
        failures = (self.seconds["all"] - self.seconds["safe"]) / self.cases["all"]
        reference = self.seconds["reference"] / self.cases["all"]
        return [
            Row("a further release, against the bare loop", self._against_bare("safe"), "2"),
            Row("the same without static cases", self._against_bare("dynamic")),
            Row("apart: importing the release", f"{self.seconds['import']:.1f} s"),
            Row("apart: failures, crashes and shrinking", f"{failures * 1e6:.0f} µs a case"),
            Row("apart, and once for five releases: cases and reference", f"{reference * 1e6:.0f} µs a case"),
        ]

    def _run(self, group, op, cases):
        # As in a real run, the first release pays for the error bounds and is the last to have been judged.
        self.first_session.run_batch(cases)
        self.cases[group] += len(cases)
        with self._timed(group):
            return run_op(op, cases, {self.release: self.session}, layout=CaseLayout(plain=len(cases)))

    def _against_bare(self, group):
        count = self.cases[group]
        ours = self.seconds[group] / count * 1e6
        bare = self.bare_seconds[group] / count * 1e6
        return f"{ours / bare:.2f} ({ours:.0f} against {bare:.0f} µs, {count:,} cases)"

    @contextmanager
    def _timed(self, name):
        started = family_cpu()
        yield
        self.seconds[name] += family_cpu() - started


def overhead(ops, first_release, release):
    """Measures `ops` on `release`, and returns the rows of the table."""
    pythons = [selected.interpreter() for selected in select([first_release, release])]
    witnesses = known_issues.witnesses(known_issues.load(), ops)
    with closing(OpRunner(pythons, Settings(modes=["dynamic", "static"]), witnesses)) as runner:
        measurement = Measurement(runner, first_release, release)
        for op in ops:
            measurement.add(op)
    return measurement.rows()


def _is_safe(expected, outcome):
    """A bare loop has no guard, and invalid input can corrupt its heap."""
    if outcome.verdict.is_symptom or outcome.verdict is Verdict.ERROR:
        return False
    return expected.is_specified or not outcome.returned


def _bare_seconds(worker, cases):
    jobs = pickle.dumps([expected.case.job for expected in cases], protocol=4)
    code = f"{BARE_LOOP}\nimport pickle\nout = [seconds(pickle.loads({jobs!r}))]"
    report = worker.run_isolated(script_job(code))
    assert report.outputs is not None, report
    return float(unpack(report.outputs[0]))
