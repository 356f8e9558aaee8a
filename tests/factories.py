"""Synthetic outcomes, findings and runs, for tests that need no real release."""

from conformance.api.release import Definition, ReleaseApi
from conformance.judge.model_verdicts import ModelResult, ModelVerdict
from conformance.judge.verdicts import Facet, Verdict
from conformance.record import schema
from conformance.record.results import Blame, Outcome, ResultMatrix
from conformance.record.saved_models import Loader
from conformance.record.schema import Environment, Finding, Observation, ReleaseRecord, Run, Settings
from conformance.reference.backend import NumPy

FORWARD = (Facet.RESULT, Facet.SHAPE, Facet.DTYPE)
RIGHT = Outcome(verdict="pass", returned=True, judged=tuple(Facet))
ERROR = Outcome(verdict="error")


class PretendGPU(NumPy):
    """A backend on which the reference gives CUDA places."""

    device = "cuda"


def refused(signature="ValueError: no", verdict="pass"):
    return Outcome(
        verdict=verdict, said=signature, judged=() if verdict in ("absent", "unsupported") else tuple(Facet)
    )


def unspecified(signature):
    return Outcome(verdict="unspecified", returned=True, said=signature, judged=tuple(Facet))


def failing(cause, symptom="wrong-value", facet=Facet.RESULT):
    returned = facet is Facet.GRAD or symptom not in ("crash", "hang", "rejects-valid")
    judged = {facet, *FORWARD} if returned and symptom != "accepts-invalid" else {facet}
    blame = Blame(facet, Verdict(symptom), cause)
    return Outcome(verdict=symptom, returned=returned, judged=tuple(sorted(judged)), blames=(blame,))


def finding(
    name,
    marks,
    releases,
    op="paddle.pow",
    symptom="wrong-value",
    intermittent=False,
    observed="[1.0, 4.0, 9.0]",
    **fields,
):
    """A finding in one op. `marks` has an X, a dot, a dash or a question mark for each release."""
    statuses = {"affected": "X", "unaffected": ".", "absent": "-", "masked": "?"}
    releases_by_status = {
        status: [release for release, mark in zip(releases, marks, strict=True) if mark == wanted]
        for status, wanted in statuses.items()
    }
    defaults = {
        "cause": name,
        "title": name.replace("-", " "),
        "kind": "bug",
        "trigger": [],
        "ops": [op],
        "witness": "paddle.pow(x, y)",
        "expected": "[2.0, 4.0, 8.0] (float32, shape [3])",
        "repro": "import paddle\nassert 1 < 2\n",
    }
    fields = defaults | fields
    observation = Observation(
        symptom=symptom, observed=observed, ops=fields["ops"], cases=1, intermittent=intermittent
    )
    return Finding(
        id=name,
        symptom=symptom,
        facet=Facet.RESULT,
        intermittent=intermittent,
        observations=dict.fromkeys(releases_by_status["affected"], observation),
        **releases_by_status,
        **fields,
    )


def run(releases, cases=None, findings=(), keys=None, folder=None):
    """`cases` has, for each op, a row of outcomes for each case. A case's example is `OP #KEY`."""
    coverage = {}
    for op, rows in (cases or {"paddle.pow": [[RIGHT] * len(releases)]}).items():
        numbers = keys or range(len(rows))
        name = op.rpartition(".")[2]
        coverage[op] = matrix = ResultMatrix(
            keys="".join(f"{number:08x}" for number in numbers),
            fixed=len(rows),
            examples={index: f"{name} #{number}" for index, number in enumerate(numbers)},
            exercised=dict.fromkeys([op, f"paddle.Tensor.{name}", f"paddle.Tensor.__{name}__"], releases),
        )
        matrix.results = {
            release: matrix.marks([row[index] for row in rows]) for index, release in enumerate(releases)
        }
    versions = {"python": "3.11", "numpy": "2", "device": "cpu", "dtypes": [], "respelled": []}
    result = Run(
        tool="0",
        date="2027-01-01T00:00:00+00:00",
        contract="3.3.1",
        settings=Settings(),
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
        (folder / schema.FILE).write_text(schema.as_json(result), "utf-8")
    return result


HOSTILE = "</script><img src=x onerror=alert(1)> $style ]]> \x1b[31m =1+1 | 报告"
OUTCOMES = {
    ".": Outcome(verdict=Verdict.PASS, returned=True),
    "X": Outcome(verdict=Verdict.WRONG_VALUE, returned=True),
    "r": Outcome(verdict=Verdict.UNSPECIFIED, said="TypeError: no promotion of these dtypes"),
    "-": Outcome(verdict=Verdict.ABSENT),
    "u": Outcome(verdict=Verdict.UNSUPPORTED),
}


def run_from_marks(findings, releases, cases):
    """`cases` are by op: for each release, a key of OUTCOMES for each case, or nothing if it was not run."""
    coverage = {}
    for op, rows in cases.items():
        matrix = coverage[op] = ResultMatrix(keys="0" * 8 * len(rows[0]), fixed=0, examples={0: f"{op}(x)"})
        matrix.results = {
            name: matrix.marks([OUTCOMES[mark] for mark in row])
            for name, row in zip(releases, rows, strict=True)
            if row
        }
    environment = Environment(
        paddle="0.0.0", commit="", python="3.11", numpy="2.4", device="cpu", dtypes=[], respelled=[]
    )
    verdicts = dict.fromkeys(Verdict, 0) | {Verdict.PASS: sum(matrix.size for matrix in coverage.values())}
    return Run(
        tool="0",
        date="2027-01-01T00:00:00+00:00",
        contract="3.3.1",
        settings=Settings(seed=7),
        releases=[ReleaseRecord(name=name, verdicts=verdicts, environment=environment) for name in releases],
        ops=list(cases),
        findings=findings,
        coverage=coverage,
    )


def small_run():
    releases = ["2.4.2", "2.6.2", "3.3.1"]
    findings = [
        finding("pow-swaps", "X..", releases),
        finding("sum-breaks", "-.X", releases, ops=["paddle.sum"], symptom=Verdict.CRASH),
        finding("round-moved", "XX.", releases, kind="change"),
        finding(
            "odd-text",
            "XXX",
            releases,
            observed=HOSTILE,
            link="javascript:alert(1)",
            **dict.fromkeys(["title", "witness", "evidence", "repro"], HOSTILE),
        ),
    ]
    cases = {"paddle.pow": ["..X", "...", "r.."], "paddle.sum": ["---", "uuu", ""]}
    return run_from_marks(findings, releases, cases)


def run_with_saved_models():
    """The models of 2.6.2 end on 3.3.1 in each way that is a change, and in one that is none."""

    def loads(jit, predictor, onednn):
        by_loader = {Loader.JIT: jit, Loader.PREDICTOR: predictor, Loader.ONEDNN: onednn}
        return {
            loader: {
                model: ModelResult(ModelVerdict(verdict), "running: no")
                for model, verdict in zip(["CNN", "LSTM"], verdicts.split(), strict=True)
            }
            for loader, verdicts in by_loader.items()
        }

    result = run(["2.6.0", "2.6.2", "3.3.1"], {"paddle.save": [[RIGHT] * 3]})
    result.saved_models = {
        "2.6.2": {"2.6.2": loads("agrees agrees", "agrees agrees", "crash crash")},
        "3.3.1": {"2.6.2": loads("refused refused", "differs agrees", "agrees refused")},
    }
    return result


def release_api(**functions):
    """A release with these functions in `paddle`, each given by the text of its parameters."""
    members = {
        name: Definition("function", f"paddle.{name}", tuple(parameters.split(", ")))
        for name, parameters in functions.items()
    }
    return ReleaseApi({"paddle": {"__path__": Definition("value"), **members}})
