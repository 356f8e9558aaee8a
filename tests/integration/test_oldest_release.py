"""The oldest release has only `paddle.fluid`, so it breaks where no other does."""

from conformance.generate.in_modes import in_mode
from conformance.generate.notation import parse
from conformance.judge.expected import Expected
from conformance.releases.select import select
from conformance.run.client import Worker
from conformance.run.session import ReleaseSession
from conformance.worker.modes import Mode

X = "paddle.to_tensor([1.5, 2.0], stop_gradient=False)"


def test_it_runs_a_call_and_is_accused_of_nothing_in_any_mode():
    call = parse(f"paddle.pow({X}, {X})")
    with Worker(select(["1.8.5"])[0].interpreter()) as worker:
        judgements = ReleaseSession(worker).run_batch([Expected(in_mode(call, mode)) for mode in Mode])
    verdicts = dict(zip(Mode, (judgement.verdict for judgement in judgements), strict=True))
    assert verdicts[Mode.DYNAMIC] == "pass"
    assert verdicts[Mode.STATIC] == "pass"
    assert set(verdicts.values()) <= {"pass", "absent", "unsupported"}
