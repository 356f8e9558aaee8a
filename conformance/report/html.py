"""The HTML report: one file that needs no network. The scripts in `page/` draw it from the data put here."""

import gzip
import hashlib
import json
from base64 import b64encode
from collections import Counter
from importlib.resources import files
from string import Template
from typing import Any

from conformance.compare.diff import why_refused
from conformance.judge.verdicts import SYMPTOMS, Verdict
from conformance.record.results import Outcome, ResultMatrix
from conformance.record.schema import Finding, Run
from conformance.report.gates import headline
from conformance.report.matrix import MARKS, history, status

FILE = "index.html"
SIGNATURE = 'content="conformance"'

_SCRIPTS = ("common", "matrix", "finding", "coverage", "compare", "about", "main")
_NO_ANSWER = (Verdict.CRASH, Verdict.HANG, Verdict.ERROR, Verdict.SKIPPED)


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
    ops = {
        op: at
        for at, op in enumerate(dict.fromkeys([*run.ops, *(op for it in run.findings for op in it.ops)]))
    }
    return {
        **run.model_dump(mode="json", include={"tool", "date", "contract", "settings", "releases"}),
        "names": names,
        "ops": list(ops),
        "symptoms": SYMPTOMS,
        "gates": [{**gate.model_dump(), "headline": headline(gate)} for gate in run.gates],
        "findings": [
            {
                **it.model_dump(mode="json", include={"id", "title", "kind", "symptom", "environment"}),
                "ops": [ops[op] for op in it.ops],
                "marks": "".join(MARKS[status(it, name)] for name in names),
            }
            for it in run.findings
        ],
    }


def _details(run: Run) -> dict[str, Any]:
    names = run.release_names
    reasons: dict[tuple[str, str], int] = {}
    return {
        "findings": [_finding(it, names) for it in run.findings],
        "coverage": {op: [_tally(it, name) for name in names] for op, it in run.coverage.items()},
        "refusals": {op: _refusals(op, it, names, reasons) for op, it in run.coverage.items()},
        "reasons": list(reasons),
    }


def _finding(finding: Finding, names: list[str]) -> dict[str, Any]:
    alike: dict[tuple[str, str, bool], list[str]] = {}
    for name, it in finding.observations.items():
        alike.setdefault((it.symptom, it.observed, it.intermittent), []).append(name)
    return {
        **finding.model_dump(include={"witness", "expected", "evidence", "link", "repro"}),
        "history": history(finding, names),
        "observed": [[releases, *seen] for seen, releases in alike.items()],
    }


def _tally(coverage: ResultMatrix, release: str) -> list[int]:
    """Cases that fail, return the right result, are rightly refused, absent, unsupported, open and not run."""
    counts = [0] * 7
    places = {Verdict.ABSENT: 3, Verdict.UNSUPPORTED: 4, Verdict.UNSPECIFIED: 5}
    for it, count in coverage.tally(release):
        passes = {Verdict.PASS: 1 if it.returned else 2}
        counts[0 if it.verdict.is_symptom else (places | passes).get(it.verdict, 6)] += count
    return counts


def _refusals(
    op: str, coverage: ResultMatrix, names: list[str], reasons: dict[tuple[str, str], int]
) -> list[Any]:
    """Cases that some releases answer and others refuse: how each release ends, their number and an example."""

    def ending(outcome: Outcome) -> str | int:
        if outcome.returned:
            return "invalid" if outcome.verdict is Verdict.ACCEPTS_INVALID else "result"
        return (
            ""
            if outcome.verdict in _NO_ANSWER
            else reasons.setdefault(why_refused(op, outcome), len(reasons))
        )

    ran = [name for name in names if name in coverage.results]
    columns = list(zip(*(coverage.results[name] for name in ran), strict=True))
    examples = {columns[at]: text for at, text in sorted(coverage.examples.items(), reverse=True)}
    rows: dict[tuple[str | int, ...], list[Any]] = {}
    for marks, count in Counter(columns).items():
        outcomes = dict(zip(ran, map(coverage.outcome, marks), strict=True))
        if len({it.returned for it in outcomes.values() if it.verdict not in _NO_ANSWER}) == 2:
            endings = tuple(ending(outcomes[name]) if name in outcomes else "" for name in names)
            row = rows.setdefault(endings, [endings, 0, ""])
            row[1:] = row[1] + count, row[2] or examples.get(marks, "")
    return list(rows.values())


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _digest(text: str) -> str:
    return b64encode(hashlib.sha256(text.encode()).digest()).decode()
