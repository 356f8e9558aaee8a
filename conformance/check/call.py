"""Checks one call on each release."""

from contextlib import closing
from typing import NamedTuple

from conformance.check.mistyped import mistyped_api_message
from conformance.check.plan import CheckPlan
from conformance.check.prepare import Skipped, Uncovered, prepare
from conformance.check.results import CallResult, CheckedCalls, TraceLine
from conformance.errors import ConformanceError
from conformance.generate import notation
from conformance.generate.case import Case
from conformance.judge.compare import TOO_SLOW, count_elements
from conformance.judge.elements import described
from conformance.judge.expected import Expected
from conformance.judge.refusals import normalize_message
from conformance.judge.verdicts import Facet, Judgement, Verdict
from conformance.record.store import OpResults
from conformance.reference.backend import NumPy
from conformance.run.op_run import right_answer, run_op
from conformance.run.pool import imap_unordered
from conformance.run.runner import OpRunner
from conformance.worker.protocol import Report

_MAX_WRITTEN_ELEMENTS = 60  # A larger case is not written out.


class _Task(NamedTuple):
    case: Case
    release: str


class _TaskResult(NamedTuple):
    result: CallResult
    release: str
    op_results: OpResults | None = None


def check_call(text: str, plan: CheckPlan) -> CheckedCalls:
    try:
        expected = prepare(text, NumPy(), plan.settings.device)
    except Skipped as skipped:
        if isinstance(skipped, Uncovered):
            _refuse_if_mistyped(skipped.api, plan)
        names = [release.name for release in plan.releases]
        results = dict.fromkeys(names, CallResult(Verdict.SKIPPED, str(skipped)))
        return CheckedCalls(names, iter([TraceLine(1, text, results)]))
    with plan.acquire() as (pythons, problems):
        names = [python.name for python in pythons]
        tasks = [_Task(expected.case, name) for name in names]
        unordered = imap_unordered(_run_task, tasks, plan.runner_factory(pythons), plan.jobs, "releases")
        finished = sorted(unordered, key=lambda task: names.index(task.release))
    line = TraceLine(1, text, {task.release: task.result for task in finished})
    findings = plan.triage([task.op_results for task in finished if task.op_results], names).findings
    return CheckedCalls(names, iter([line]), findings, facts=_facts(expected), problems=problems)


def call_result(judgement: Judgement) -> CallResult:
    """Words a judgement for the user, whose calls may be far larger than those of the catalogue."""
    if judgement.reason == TOO_SLOW:
        return CallResult(Verdict.SKIPPED, "it takes too long, at a size where that need not be a hang")
    observed = "; ".join(failure.observed for failure in judgement.failures)
    return CallResult(judgement.verdict, observed or judgement.note)


def _refuse_if_mistyped(api: str, plan: CheckPlan) -> None:
    with plan.acquire() as (pythons, _), closing(plan.runner_factory(pythons)()) as runner:
        if message := mistyped_api_message(api, runner):
            raise ConformanceError(message)


def _run_task(runner: OpRunner, task: _Task) -> _TaskResult:
    """This runs in a job process. It closes the worker, so that a job holds one release at a time."""
    case, release = task
    expected = Expected(case, runner.backend)
    try:
        session = runner.session(release)
        with session.worker:
            [judgement] = session.run_batch([expected])
            result = call_result(judgement)
            if not result.note:
                observed = _describe(session.worker.run_isolated(case.job))
                result = result._replace(note="; ".join(filter(None, [observed, judgement.reason])))
            op_results = run_op(case.op, [expected], {release: session}, runner.backend)
    except ConformanceError as error:
        return _TaskResult(CallResult(Verdict.ERROR, str(error)), release)
    return _TaskResult(result, release, op_results)


def _describe(report: Report) -> str:
    if report.outputs is None:
        return normalize_message(report.error)
    return "; ".join(map(described, report.outputs))


def _facts(expected: Expected) -> dict[str, str]:
    facts = {}
    if count_elements(expected) <= _MAX_WRITTEN_ELEMENTS:
        facts["case"] = notation.write(expected.case)
    if not expected.reference_error:
        facts["expected"] = right_answer(expected, Facet.RESULT)
    if any(expected.grads) and expected.is_specified:
        facts["gradients"] = right_answer(expected, Facet.GRAD)
    return facts
