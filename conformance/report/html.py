"""The HTML report: one file that needs no network. The scripts in `page/` only draw the data that is put here."""

import gzip
import hashlib
import json
from base64 import b64encode
from collections import defaultdict
from importlib.resources import files
from itertools import combinations, pairwise, permutations
from string import Template
from typing import Any

from conformance.compare.diff import diffs
from conformance.judge.verdicts import SYMPTOMS, Verdict
from conformance.record.results import Outcome, ResultMatrix
from conformance.record.schema import Change, Finding, Run
from conformance.releases.table import is_numbered
from conformance.report import changes, gates
from conformance.report.matrix import MARKS, history, series_of, status

FILE = "index.html"
SIGNATURE = 'content="conformance"'

_SCRIPTS = ("common", "matrix", "finding", "coverage", "compare", "about", "main")
_MAX_RELEASES_FOR_ALL_PAIRS = 8  # The pairs grow with the square of their number.
_CHANGE_FIELDS = ("finding", "title", "symptom", "note", "ops", "cases", "example", "status")
_TALLIES = ("fail", "pass", "refused", "absent", "unsupported", "unspecified", "not run")  # as in coverage.js


def page(run: Run) -> str:
    assets = files(__package__) / "page"
    style = (assets / "style.css").read_text("utf-8")
    script = "".join((assets / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    packed = gzip.compress(_json(_details(run)).encode(), 6, mtime=0)
    return Template((assets / "page.html").read_text("utf-8")).substitute(
        style=style,
        script=script,
        style_digest=_digest(style),
        script_digest=_digest(script),
        index=_json(_index(run)).replace("<", "\\u003c"),
        details=b64encode(packed).decode(),
    )


def _index(run: Run) -> dict[str, Any]:
    """What the first screen needs. It stays plain text, so that the file can be searched."""
    names = run.release_names
    ops = dict.fromkeys([*run.ops, *(op for finding in run.findings for op in finding.ops)])
    op_numbers = {op: number for number, op in enumerate(ops)}
    return {
        **run.model_dump(mode="json", include={"tool", "date", "contract", "settings", "releases"}),
        "names": names,
        "ops": list(op_numbers),
        "symptoms": SYMPTOMS,
        "gates": [
            {**gate.model_dump(mode="json", include={"regressions"}), "headline": gates.headline(gate)}
            for gate in run.gates
        ],
        "findings": [
            {
                **finding.model_dump(mode="json", include={"id", "title", "kind", "symptom", "environment"}),
                "ops": [op_numbers[op] for op in finding.ops],
                "marks": "".join(MARKS[status(finding, name)] for name in names),
            }
            for finding in run.findings
        ],
    }


def _details(run: Run) -> dict[str, Any]:
    """What the other views need. It is stored compressed."""
    names = run.release_names
    return {
        "findings": [_finding(finding, names) for finding in run.findings],
        "coverage": {op: [_tally(matrix, name) for name in names] for op, matrix in run.coverage.items()},
        "comparisons": _comparisons(run),
    }


def _comparisons(run: Run) -> dict[str, Any]:
    """The diff of each pair of releases that the page can show.

    Changes recur from pair to pair, and their texts from change to change. So a pair lists the numbers of its
    changes, and a change those of the values of its `fields`.
    """
    value_numbers: dict[object, int] = {}
    change_numbers: dict[tuple[int, ...], int] = {}

    def number(change: Change) -> int:
        values = vars(change) | {"ops": changes.named_ops(change)}
        row = tuple(value_numbers.setdefault(values[field], len(value_numbers)) for field in _CHANGE_FIELDS)
        return change_numbers.setdefault(row, len(change_numbers))

    pairs = {}
    for diff in diffs(run, _compared_pairs(run)):
        pairs[f"{diff.old} {diff.new}"] = {
            "headline": changes.headline(diff),
            "sections": [[number(change) for change in listed] for listed in diff.sections().values()],
            "uncertain": [number(change) for change in diff.uncertain],
        }
    return {
        "headings": list(changes.HEADINGS.values()),
        "pairs": pairs,
        "fields": _CHANGE_FIELDS,
        "changes": list(change_numbers),
        "values": list(value_numbers),
    }


def _compared_pairs(run: Run) -> list[tuple[str, str]]:
    """Every pair of a small run. Of a large one, the upgrades that people make and those that a gate checked."""
    names = run.release_names
    if len(names) <= _MAX_RELEASES_FOR_ALL_PAIRS:
        return list(permutations(names, 2))
    last_of_series = {series_of(name) if is_numbered(name) else name: name for name in names}
    pairs = [
        *pairwise(names),
        *combinations(last_of_series.values(), 2),
        *((name, names[-1]) for name in names[:-1]),
        *((gate.baseline, gate.release) for gate in run.gates if gate.baseline_in_run),
    ]
    return [pair for pair in dict.fromkeys(pairs) if set(pair) <= set(names)]


def _finding(finding: Finding, names: list[str]) -> dict[str, Any]:
    releases_by_observation = defaultdict(list)
    for name, observation in finding.observations.items():
        releases_by_observation[observation.symptom, observation.observed, observation.intermittent].append(
            name
        )
    return {
        **finding.model_dump(include={"witness", "expected", "evidence", "link", "repro"}),
        "history": history(finding, names),
        "observed": [
            {"releases": releases, "symptom": symptom, "text": text, "intermittent": intermittent}
            for (symptom, text, intermittent), releases in releases_by_observation.items()
        ],
    }


def _tally(matrix: ResultMatrix, release: str) -> list[int]:
    """How many cases of an op count under each of the `_TALLIES`."""
    counts = dict.fromkeys(_TALLIES, 0)
    for outcome, count in matrix.tally(release):
        counts[_tally_of(outcome)] += count
    return list(counts.values())


def _tally_of(outcome: Outcome) -> str:
    if outcome.verdict.is_symptom:
        return "fail"
    if outcome.verdict is Verdict.PASS:
        return "pass" if outcome.returned else "refused"
    if outcome.verdict in (Verdict.ABSENT, Verdict.UNSUPPORTED, Verdict.UNSPECIFIED):
        return outcome.verdict.value
    return "not run"


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _digest(text: str) -> str:
    return b64encode(hashlib.sha256(text.encode()).digest()).decode()
