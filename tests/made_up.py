"""Made-up runs, case by case, to try what is said about them."""

import records

from conformance.judge.verdicts import Facet, Verdict
from conformance.record import schema
from conformance.record.results import Blame, Outcome, ResultMatrix

FORWARD = (Facet.RESULT, Facet.SHAPE, Facet.DTYPE)
RIGHT = Outcome(verdict="pass", returned=True, judged=tuple(Facet))
ERROR = Outcome(verdict="error")


def refused(said="ValueError: no", verdict="pass"):
    return Outcome(
        verdict=verdict, said=said, judged=() if verdict in ("absent", "unsupported") else tuple(Facet)
    )


def unspecified(said):
    return Outcome(verdict="unspecified", returned=True, said=said, judged=tuple(Facet))


def failing(cause, symptom="wrong-value", facet=Facet.RESULT):
    returned = facet is Facet.GRAD or symptom not in ("crash", "hang", "rejects-valid")
    judged = {facet, *FORWARD} if returned and symptom != "accepts-invalid" else {facet}
    blame = Blame(facet, Verdict(symptom), cause)
    return Outcome(verdict=symptom, returned=returned, judged=tuple(sorted(judged)), blames=(blame,))


def finding(name, marks, releases, op="paddle.pow", symptom="wrong-value", intermittent=False, **fields):
    it = records.finding(name, marks, releases, ops=[op], symptom=symptom, **fields)
    for seen in it.observations.values():
        seen.symptom, seen.intermittent = it.symptom, intermittent
    return it


def run(releases, cases=None, findings=(), keys=None, folder=None):
    """`cases` has, for each op, a row of outcomes for each case. A case's example is `OP #KEY`."""
    coverage = {}
    for op, rows in (cases or {"paddle.pow": [[RIGHT] * len(releases)]}).items():
        numbers = keys or range(len(rows))
        name = op.rpartition(".")[2]
        coverage[op] = it = ResultMatrix(
            keys="".join(f"{number:08x}" for number in numbers),
            fixed=len(rows),
            examples={at: f"{name} #{number}" for at, number in enumerate(numbers)},
            exercised=dict.fromkeys([op, f"paddle.Tensor.{name}", f"paddle.Tensor.__{name}__"], releases),
        )
        it.results = {release: it.marks([row[at] for row in rows]) for at, release in enumerate(releases)}
    versions = {"python": "3.11", "numpy": "2", "device": "cpu", "dtypes": [], "respelled": []}
    made = schema.Run(
        tool="0",
        date="2027-01-01T00:00:00+00:00",
        contract="3.3.1",
        settings=schema.Settings(),
        releases=[
            {"name": name, "verdicts": {}, "environment": {"paddle": name, "commit": "abc", **versions}}
            for name in releases
        ],
        ops=list(coverage),
        findings=list(findings),
        coverage=coverage,
    )
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / schema.FILE).write_text(schema.as_json(made), "utf-8")
    return made
