"""Made-up records, for what needs no real release: sizes, odd text, the layout of files."""

import random

from conformance.judge.verdicts import Facet, Verdict
from conformance.record.results import Outcome, ResultMatrix
from conformance.record.schema import Environment, Finding, Observation, ReleaseRecord, Run, Settings
from conformance.releases.table import RECIPES

HOSTILE = "</script><img src=x onerror=alert(1)> $style ]]> \x1b[31m =1+1 | 报告"
OUTCOMES = {
    ".": Outcome(verdict=Verdict.PASS, returned=True),
    "X": Outcome(verdict=Verdict.WRONG_VALUE, returned=True),
    "r": Outcome(verdict=Verdict.UNSPECIFIED, said="TypeError: no promotion of these dtypes"),
    "-": Outcome(verdict=Verdict.ABSENT),
    "u": Outcome(verdict=Verdict.UNSUPPORTED),
}


def finding(name, marks, releases, observed="[1.0, 4.0, 9.0]", **fields):
    """`marks` has an X, a dot, a dash or a question mark for each release."""
    lists = {"affected": "X", "unaffected": ".", "absent": "-", "masked": "?"}
    where = {
        key: [it for it, own in zip(releases, marks, strict=True) if own == mark]
        for key, mark in lists.items()
    }
    ops = fields.get("ops", ["paddle.pow"])
    seen = Observation(symptom=Verdict.WRONG_VALUE, observed=observed, ops=ops, cases=1)
    usual = {
        "title": name.replace("-", " "),
        "kind": "bug",
        "symptom": Verdict.WRONG_VALUE,
        "ops": ops,
        "witness": "paddle.pow(x, y)",
        "expected": "[2.0, 4.0, 8.0] (float32, shape [3])",
        "repro": "import paddle\nassert 1 < 2\n",
    }
    observations = dict.fromkeys(where["affected"], seen)
    return Finding(
        id=name,
        cause=name,
        facet=Facet.RESULT,
        trigger=[],
        observations=observations,
        **where,
        **usual | fields,
    )


def run(findings, releases, cases):
    """`cases` are by op: for each release, a key of OUTCOMES for each case, or nothing if it was not run."""
    coverage = {}
    for op, rows in cases.items():
        it = coverage[op] = ResultMatrix(keys="0" * 8 * len(rows[0]), fixed=0, examples={0: f"{op}(x)"})
        it.results = {
            name: it.marks([OUTCOMES[mark] for mark in row])
            for name, row in zip(releases, rows, strict=True)
            if row
        }
    built = Environment(
        paddle="0.0.0", commit="", python="3.11", numpy="2.4", device="cpu", dtypes=[], respelled=[]
    )
    verdicts = dict.fromkeys(Verdict, 0) | {Verdict.PASS: sum(it.size for it in coverage.values())}
    return Run(
        tool="0",
        date="2027-01-01T00:00:00+00:00",
        contract="3.3.1",
        settings=Settings(seed=7),
        releases=[ReleaseRecord(name=name, verdicts=verdicts, environment=built) for name in releases],
        ops=list(cases),
        findings=findings,
        coverage=coverage,
    )


def small():
    releases = ["2.4.2", "2.6.2", "3.3.1"]
    findings = [
        finding("pow-swaps", "X..", releases),
        finding("sum-breaks", "-.X", releases, ops=["paddle.sum"], symptom=Verdict.CRASH),
        finding("round-moved", "XX.", releases, kind="change"),
        finding(
            "odd-text",
            "XXX",
            releases,
            HOSTILE,
            link="javascript:alert(1)",
            **dict.fromkeys(["title", "witness", "evidence", "repro"], HOSTILE),
        ),
    ]
    cases = {"paddle.pow": ["..X", "...", "r.."], "paddle.sum": ["---", "uuu", ""]}
    return run(findings, releases, cases)


def large():
    """31 releases and 2,000 findings, with text as long as real ones have and harder to compress."""
    rng, releases = random.Random(0), list(RECIPES)
    ops = [f"paddle.op{at}" for at in range(420)]

    def numbers(count):
        return str([round(rng.uniform(-3, 3), 4) for _ in range(count)])

    def marks(among):
        first, last = sorted(rng.sample(range(32), 2))
        return among[0] * first + among[1] * (last - first) + among[2] * (31 - last)

    findings = [
        finding(
            f"op{at}-mixed-dtypes-float64-static",
            marks("-X."),
            releases,
            numbers(24),
            ops=rng.sample(ops, 3),
            title=f"op{at} returns wrong values when the operands differ in dtype and an input has rank 3",
            witness=numbers(24),
            expected=numbers(24),
            repro="import paddle\n" * 80 + numbers(60),
        )
        for at in range(2000)
    ]
    cases = {op: ["".join(row) for row in zip(*(marks("-X.") for _ in range(60)), strict=True)] for op in ops}
    return run(findings, releases, cases)
