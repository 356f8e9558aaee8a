"""A synthetic run of a candidate against a release, with a change of every kind and the gate's replays."""

from conformance.compare import gate
from conformance.compare.diff import Comparison
from conformance.compare.sides import RunSide, positions_of
from conformance.record.schema import Replay
from tests import factories
from tests.factories import RIGHT, failing, finding, refused

PAIR = ["3.3.1", "rc"]


def gated(run, result="regression", results_by_op=None):
    """Adds the gate. Every replay has this result, unless its op has another."""
    old, new = (RunSide(run, release) for release in PAIR)
    replays = [
        Replay(
            op=group.op,
            positions=positions_of(group, old, new),
            result=(results_by_op or {}).get(group.op, result),
        )
        for group in gate.suspects(Comparison(old, new), can_run_old=True)
    ]
    run.gates = [gate.build(old, new, replays, can_run_old=True)]
    return run


def gated_run():
    garbage, luck = failing("garbage"), failing("luck")
    absent = refused("AttributeError: module 'paddle' has no attribute 'tile'", "absent")
    cases = {
        "paddle.abs": [(RIGHT, failing("fresh"))],
        "paddle.tile": [(RIGHT, absent)],
        "paddle.flip": [(absent, failing("in-new-api"))],
        "paddle.pow": [(failing("mended"), RIGHT)],
        "paddle.prod": [(failing("slight"), failing("gross"))],
        # The record alone takes each of these for chance.
        "paddle.scatter": [(garbage, garbage), (RIGHT, garbage)],
        "paddle.gather": [(luck, luck), (RIGHT, luck)],
    }
    marks = {
        "fresh": ".X",
        "in-new-api": "-X",
        "mended": "X.",
        "slight": "X?",
        "gross": "?X",
        "garbage": "XX",
        "luck": "XX",
    }
    findings = [finding(name, finding_marks, PAIR) for name, finding_marks in marks.items()]
    return gated(factories.run(PAIR, cases, findings), results_by_op={"paddle.gather": "chance"})
