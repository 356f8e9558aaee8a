"""Static cases that share a program must end as they do alone."""

import pytest

from conformance.generate.notation import parse
from conformance.judge.expected import Expected
from conformance.run.session import ReleaseSession

pytestmark = pytest.mark.xdist_group("worker")

X = "paddle.to_tensor([1.5, -2.0], stop_gradient=False)"
PASSING = [
    f"static(paddle.sin({X}))",
    f"static(paddle.multiply({X}, paddle.to_tensor([3.0], stop_gradient=False)))",
    f"static(paddle.argmax({X}))",
    f"static(paddle.split({X}, 2))",
]


def test_each_case_reports_what_it_does_alone(worker):
    jobs = [parse(text).job for text in PASSING]
    [together] = worker.run_together([jobs])
    assert together == worker.run(jobs)
    assert len(together[1].grads) == 2


@pytest.mark.parametrize(
    ("code", "verdict"), [("1 / 0", "rejects-valid"), ("import os; os.abort()", "crash")]
)
def test_a_failure_is_not_blamed_on_its_neighbours(worker, code, verdict):
    cases = [Expected(parse(text)) for text in PASSING]
    guilty = cases[1]
    assert guilty.is_specified
    vars(guilty.case)["job"] = guilty.case.job._replace(code=code)
    judgements = ReleaseSession(worker).run_batch(cases)
    assert [judgement.verdict for judgement in judgements] == ["pass", verdict, "pass", "pass"]


def test_a_value_that_nothing_computes_is_not_taken_from_an_earlier_run(worker):
    statistics = "paddle.to_tensor([7.0, -3.0]), paddle.to_tensor([6.0, 2.0])"
    x = "paddle.to_tensor([[1.0, 5.0]], stop_gradient=False)"
    case = parse(f"static(paddle.nn.functional.batch_norm({x}, {statistics}, weight={X}))")
    [judgement] = ReleaseSession(worker).run_batch([Expected(case)])
    assert [failure.observed for failure in judgement.failures] == ["dweight is fetched as None"]
