"""What a further release costs, against a bare loop that makes the same calls."""

import pickle
from pathlib import Path

from conformance.generate import catalogue
from conformance.generate.draw import DOMAINS
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Verdict
from conformance.record.schema import Settings
from conformance.releases.select import select
from conformance.run.op_run import CaseLayout, run_op
from conformance.run.runner import OpRunner
from conformance.triage import known_issues
from conformance.worker.modes import script_job
from conformance.worker.protocol import unpack
from tools.bench.meter import family_cpu

ONE_OP_IN = 20
BARE = (
    "import signal; signal.setitimer(signal.ITIMER_PROF, 0)\n"
    + Path(__file__).with_name("bare.py").read_text()
)


def overhead(first, release):
    """Rows for the table. The `first` release pays for the error bounds."""
    runner = OpRunner(
        [it.interpreter() for it in select([first, release])],
        Settings(),
        known_issues.witnesses(known_issues.load()),
    )
    earlier = runner.session(first)
    started = family_cpu()
    session = runner.session(release)
    importing = family_cpu() - started
    spent = dict.fromkeys(["once", "whole", "ours", "bare", "ours dynamic", "bare dynamic"], 0.0)
    counts = {"all": 0, "sound": 0, "dynamic": 0}

    after_the_first = {}

    def timed(name, work, *arguments):
        before = family_cpu()
        result = work(*arguments)
        spent[name] += family_cpu() - before
        return result

    def on_release(op, cases):
        for it in cases:
            it.last_judged = after_the_first[it]
        return run_op(op, cases, {release: session}, layout=CaseLayout(plain=len(cases)))

    def measure(op):
        cases = timed("once", lambda: [*map(Expected, runner.cases(op).cases)])
        earlier.run_batch(cases)
        after_the_first.update({it: it.last_judged for it in cases})
        outcomes = timed("whole", on_release, op, cases).coverage.of(release)
        sound = [it for it, seen in zip(cases, outcomes, strict=True) if _is_sound(it, seen)]
        dynamic = [it for it in sound if it.case.mode == "dynamic"]
        for suffix, chosen in {"": sound, " dynamic": dynamic}.items():
            timed(f"ours{suffix}", on_release, op, chosen)
            spent[f"bare{suffix}"] += _bare(session.worker, chosen)
        for name, chosen in zip(counts, (cases, sound, dynamic), strict=True):
            counts[name] += len(chosen)

    for op in [it for it in catalogue.covered() if it in DOMAINS][::ONE_OP_IN]:
        measure(op)
    runner.close()

    def against_bare(suffix, count):
        ours, bare = (spent[name + suffix] / count * 1e6 for name in ("ours", "bare"))
        return f"{ours / bare:.2f} ({ours:.0f} against {bare:.0f} µs, {count:,} cases)"

    return [
        ["a further release, against the bare loop", against_bare("", counts["sound"]), "2"],
        ["the same without static cases", against_bare(" dynamic", counts["dynamic"]), ""],
        ["apart: importing the release", f"{importing:.1f} s", ""],
        [
            "apart: failures, crashes and shrinking",
            f"{(spent['whole'] - spent['ours']) / counts['all'] * 1e6:.0f} µs a case",
            "",
        ],
        [
            "apart, and once for five releases: cases and reference",
            f"{spent['once'] / counts['all'] * 1e6:.0f} µs a case",
            "",
        ],
    ]


def _is_sound(expected, outcome):
    """A bare loop has no guard, and invalid input can corrupt its heap."""
    is_safe = expected.is_specified or not outcome.returned
    return is_safe and not outcome.verdict.is_symptom and outcome.verdict is not Verdict.ERROR


def _bare(worker, cases):
    jobs = [it.case.job for it in cases]
    code = f"{BARE}\nimport pickle\nout = [seconds(pickle.loads({pickle.dumps(jobs, 4)!r}))]"
    report = worker.run_isolated(script_job(code))
    assert report.outputs is not None, report
    return float(unpack(report.outputs[0]))
