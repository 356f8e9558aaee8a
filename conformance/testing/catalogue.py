"""Every op on every release as a pytest item: `pytest --pyargs conformance.testing.catalogue`."""

from collections.abc import Sequence

import pytest

from conformance.system import can_run_paddle

if not can_run_paddle():  # What follows could not even be imported.
    raise pytest.Collector.CollectError("The catalogue needs Linux.")

from conformance.compare import baseline
from conformance.generate import catalogue
from conformance.globs import select_ops
from conformance.pipeline.new_runs import run_plan
from conformance.record.schema import Finding, Gate, Run
from conformance.report.gates import gates
from conformance.run.scheduler import RunPlan
from conformance.testing.release import PaddleRelease
from conformance.testing.session import Session, as_collection_error, as_failure


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    with as_collection_error():
        metafunc.parametrize("op", select_ops(metafunc.config.option.paddle_op, catalogue.spellings()))


@pytest.fixture(scope="session")
def accepted(pytestconfig: pytest.Config) -> baseline.Baseline | None:
    with as_failure():
        return baseline.read(path) if (path := pytestconfig.option.paddle_baseline) else None


def test_op(
    accepted: baseline.Baseline | None, paddle_release: PaddleRelease, op: str, pytestconfig: pytest.Config
) -> None:
    """It passes if nothing is found, and is an expected failure if all that is found is known."""
    with as_failure():
        run = _run(op, paddle_release, accepted)
        if accepted:
            news = _news(run.gates)
        else:
            measured = {finding.cause for finding in Session.of(pytestconfig).measured(paddle_release)}
            unknown = [
                finding
                for finding in run.findings
                if finding.kind == "untriaged" and finding.cause not in measured
            ]
            news = _described(unknown)
    if news := "\n".join([*run.releases[0].problems, news]).strip():
        pytest.fail(news, pytrace=False)
    if run.findings:
        session = Session.of(pytestconfig)
        with as_failure():
            reason = "; ".join(session.described(finding.id, finding.title, op) for finding in run.findings)
        pytest.xfail(reason)
    if not any(run.coverage[op].exercised.values()):
        pytest.skip(f"Paddle {paddle_release.name} returns no result that can be judged.")


def _run(op: str, release: PaddleRelease, accepted: baseline.Baseline | None) -> Run:
    runner = release.runner
    plan = RunPlan([release.release], [op], runner.settings, runner.witnesses)
    return run_plan(plan, release.known, runner, accepted).run


def _news(found: Sequence[Gate]) -> str:
    """Returns nothing unless something is worse than on the baseline."""
    return gates(found, "table") if any(gate.regressions or gate.discovered for gate in found) else ""


def _described(findings: Sequence[Finding]) -> str:
    return "\n".join(
        f"{finding.id}: {finding.title}\n  {finding.witness}\n  expected: {finding.expected}\n  observed: {seen.observed}"
        for finding in findings
        for seen in finding.observations.values()
    )
