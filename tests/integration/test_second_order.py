"""Real releases, differentiated twice."""

import pytest

from conformance.generate import notation
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet
from conformance.record.schema import Environment
from conformance.releases.select import select
from conformance.repro.script import repros
from conformance.run.client import Worker
from conformance.run.session import ReleaseSession

X = "paddle.to_tensor([[0.5, -1.5], [2.0, 0.25]], stop_gradient=False)"
EXP = f"second_order(paddle.exp({X}))"


@pytest.mark.parametrize(
    ("call", "verdict"),
    [
        (EXP, "pass"),
        (f"backward({EXP})", "pass"),
        (f"second_order(paddle.matmul({X}, second_only({X})))", "pass"),
        (f"second_order(paddle.erf({X}))", "unsupported"),
    ],
)
def test_verdicts(worker, call, verdict):
    [judgement] = ReleaseSession(worker).run_batch([Expected(notation.parse(call))])
    assert judgement.verdict == verdict


def test_a_dropped_derivative_has_a_repro(cli, tmp_path):
    expected = Expected(notation.parse(EXP))
    with Worker(select(["2.4.2"])[0].interpreter()) as old:
        judgement = ReleaseSession(old).run_once(expected)
        environment = Environment(**old.fingerprint._asdict())
    assert judgement.failures[0].observed == "d(grads)/d(x) is None (second order)"
    script = tmp_path / "repro.py"
    script.write_text(repros(expected, Facet.GRAD, {"2.4.2": judgement}, {"2.4.2": environment})["2.4.2"])
    assert "got None" in cli("releases", "exec", "2.4.2", "--", str(script)).stderr
    assert cli("releases", "exec", "3.3.1", "--", str(script)).returncode == 0
