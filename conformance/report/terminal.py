"""A run and its findings as text."""

import json
from collections.abc import Sequence
from textwrap import indent

from conformance.judge.verdicts import SYMPTOMS, Verdict
from conformance.report.matrix import LEGEND, MARKS, ranges, status
from conformance.report.tables import printable, table
from conformance.run.record import Finding, Run


def bugs(findings: Sequence[Finding], releases: Sequence[str], form: str) -> str:
    if form == "json":
        return json.dumps({"findings": [it.model_dump(mode="json") for it in findings]}, indent=1)
    if not findings and form != "csv":
        return "No findings."
    cell = status if form == "csv" else lambda finding, release: MARKS[status(finding, release)]
    rows = [[it.id, it.kind, it.symptom, *(cell(it, name) for name in releases), it.title] for it in findings]
    text = table(["id", "kind", "symptom", *releases, "title"], rows, form)
    return text if form == "csv" else f"{text}\n\n{LEGEND}"


def totals(run: Run, form: str) -> str:
    others = [Verdict.PASS, Verdict.ABSENT, Verdict.UNSUPPORTED, Verdict.UNSPECIFIED, Verdict.ERROR]
    rows = [
        [
            release.name,
            sum(release.name in it.affected for it in run.findings),
            sum(release.verdicts.values()),
            sum(release.verdicts[it] for it in SYMPTOMS),
            *(release.verdicts[it] for it in others),
        ]
        for release in run.releases
        if release.environment
    ]
    return table(["release", "findings", "cases", "fail", *others], rows, form)


def finding(it: Finding, releases: Sequence[str]) -> str:
    facts = {
        "id": it.id,
        "kind": f"{it.kind}, {it.symptom}",
        "ops": ", ".join(it.ops),
        **{name: ranges(getattr(it, name), releases) for name in MARKS},
        "link": it.link,
        "evidence": it.evidence,
        "witness": it.witness,
        "expected": it.expected,
        **{
            name: seen.observed + " (not every time)" * seen.intermittent
            for name, seen in it.observations.items()
        },
    }
    width = max(map(len, facts)) + 2
    lines = [name.ljust(width) + indent(text, " " * width).strip() for name, text in facts.items() if text]
    return printable("\n".join([it.title, "", *lines]))
