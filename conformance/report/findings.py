"""The findings of a run as text."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, zip_longest

from conformance.judge.verdicts import SYMPTOMS, Verdict
from conformance.record.schema import Finding, Run
from conformance.releases.table import is_numbered
from conformance.report import usages
from conformance.report.console import Console
from conformance.report.matrix import LEGEND, MARKS, history, status
from conformance.report.tables import counted, table
from conformance.usage.used_ops import UsedOps

_STYLES = {"affected": "red", "unaffected": "green", "absent": "dim", "masked": "yellow"}
_MIN_TEXT_WIDTH = 44  # what the matrix must leave for the words beside it


def bugs(
    findings: Sequence[Finding],
    releases: Sequence[str],
    output_format: str,
    all_releases: Sequence[str] = (),
    used: UsedOps | None = None,
    if_empty: str = "",
) -> str:
    """`releases` get a column each, and the histories speak of `all_releases`, those of the whole run.

    `if_empty` is the text that stands in for an empty table.
    """
    listing = _Listing(releases, all_releases or releases, used)
    if output_format == "csv":  # It keeps the order of the record, since a spreadsheet sorts for itself.
        return listing.table(findings, output_format)
    findings = sorted(findings, key=listing.is_past)
    if output_format == "json":
        listed = [
            finding.model_dump(mode="json") | usages.used_at_json(used, listing.ops(finding))
            for finding in findings
        ]
        return json.dumps({"findings": listed} | usages.not_covered_json(used), indent=1)
    if not findings:
        text = if_empty
    elif output_format == "markdown":
        text = f"{listing.table(findings, output_format)}\n\n`{LEGEND}`"
    else:
        text = "\n".join(listing.lines(findings, Console.of_stdout())).rstrip()
    return text + usages.closing_paragraphs(used, output_format)


def totals(run: Run, output_format: str) -> str:
    others = [Verdict.PASS, Verdict.ABSENT, Verdict.UNSUPPORTED, Verdict.UNSPECIFIED, Verdict.ERROR]
    rows = [
        [
            release.name,
            sum(release.name in finding.affected for finding in run.findings),
            sum(release.verdicts.values()),
            sum(release.verdicts[symptom] for symptom in SYMPTOMS),
            *(release.verdicts[verdict] for verdict in others),
        ]
        for release in run.releases
        if release.environment
    ]
    return table(["release", "findings", "cases", "fail", *others], rows, output_format)


@dataclass
class _Column:
    release: str
    heading: list[str]  # its lines, from the top
    gap: str  # what follows it

    @property
    def width(self) -> int:
        return max(map(len, self.heading))


class _Matrix:
    """A column of marks for each release, in the most readable layout that leaves room for the words."""

    def __init__(self, releases: Sequence[str], console: Console) -> None:
        self.console = console
        for columns in _layouts(releases):
            self.columns = columns
            self.width = sum(column.width + len(column.gap) for column in columns) + 1
            if self.width + _MIN_TEXT_WIDTH <= console.width:
                break

    def heading(self) -> list[str]:
        """The lines above the marks. A short heading stands at the bottom."""
        from_the_bottom = zip_longest(*(column.heading[::-1] for column in self.columns), fillvalue="")
        lines = []
        for parts in reversed(list(from_the_bottom)):
            cells = [
                part.center(column.width) + column.gap
                for part, column in zip(parts, self.columns, strict=True)
            ]
            lines.append("".join(cells).rstrip())
        return lines

    def marks(self, finding: Finding) -> str:
        cells = []
        for column in self.columns:
            name = status(finding, column.release)
            cells.append(self.console.paint(MARKS[name].center(column.width), _STYLES[name]) + column.gap)
        return "".join(cells) + " "


def _layouts(releases: Sequence[str]) -> Iterator[list[_Column]]:
    """From the widest to none at all. Versions read downwards in the narrower ones."""
    yield [_Column(name, [name], " ") for name in releases]
    headings = [name.split(".") if is_numbered(name) else [name] for name in releases]
    with_next = list(zip(releases, pairwise([*headings, []]), strict=True))
    # There is a gap after each series, and then only around the names that are no versions.
    yield [
        _Column(name, own, " " if own[:2] != following[:2] else "") for name, (own, following) in with_next
    ]
    yield [
        _Column(name, own, " " if min(len(own), len(following)) < 2 else "")
        for name, (own, following) in with_next
    ]
    yield []


@dataclass
class _Listing:
    """Lists findings as they show on the chosen `releases`."""

    releases: Sequence[str]
    all_releases: Sequence[str]
    used: UsedOps | None

    def is_past(self, finding: Finding) -> bool:
        return self.releases[-1] not in finding.affected

    def ops(self, finding: Finding) -> set[str]:
        observations = finding.observations.items()
        return {op for name, observation in observations if name in self.releases for op in observation.ops}

    def symptom(self, finding: Finding) -> Verdict:
        observations = finding.observations.items()
        symptoms = [observation.symptom for name, observation in observations if name in self.releases]
        return min(symptoms, key=lambda symptom: symptom.rank, default=finding.symptom)

    def table(self, findings: Sequence[Finding], output_format: str) -> str:
        headers = ["id", "kind", "symptom", *self.releases, "title", "releases"]
        if self.used:
            headers.append("used at")
        rows = []
        for finding in findings:
            statuses = [status(finding, name) for name in self.releases]
            row = [finding.id, finding.kind, self.symptom(finding)]
            row += statuses if output_format == "csv" else [MARKS[name] for name in statuses]
            row += [finding.title, history(finding, self.all_releases)]
            if self.used:
                row.append(usages.places(self.used, self.ops(finding)))
            rows.append(row)
        return table(headers, rows, output_format)

    def lines(self, findings: Sequence[Finding], console: Console) -> Iterator[str]:
        matrix = _Matrix(self.releases, console)
        heading = matrix.heading()
        for is_past, group in groupby(findings, self.is_past):
            alike = list(group)
            where = "Not seen in" if is_past else "In"
            yield console.paint(f"{where} {self.releases[-1]}: {counted(len(alike), 'finding')}", "bold")
            yield from ["", *heading]
            for finding in alike:
                yield from self._entry(finding, matrix, console)
            yield ""
        if heading:
            yield from console.wrap(f"{LEGEND}   Releases read downwards." if len(heading) > 1 else LEGEND)

    def _entry(self, finding: Finding, matrix: _Matrix, console: Console) -> Iterator[str]:
        margin = matrix.width + 2
        if matrix.width + len(finding.id) <= console.width:
            yield matrix.marks(finding) + console.paint(finding.id, "bold")
        else:  # An id is never broken, so that it can be copied.
            yield matrix.marks(finding).rstrip()
            yield console.paint(finding.id.rjust(console.width), "bold")
        yield from console.indented(finding.title, margin)
        facts = f"{self.symptom(finding)}, {finding.kind}: {history(finding, self.all_releases)}"
        yield from console.indented(facts, margin, "dim")
        if self.used:
            yield from console.indented(
                f"used at {usages.places(self.used, self.ops(finding))}", margin, "cyan"
            )
