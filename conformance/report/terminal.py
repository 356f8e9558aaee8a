"""The findings of a run as text."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, zip_longest

from conformance.judge.verdicts import SYMPTOMS, Verdict
from conformance.record.schema import Finding, Run
from conformance.releases.table import is_numbered
from conformance.report import places
from conformance.report.matrix import LEGEND, MARKS, history, status
from conformance.report.screen import Screen
from conformance.report.tables import counted, table
from conformance.usage.used_ops import UsedOps

_STYLES = {"affected": "red", "unaffected": "green", "absent": "dim", "masked": "yellow"}
_TEXT_WIDTH = 44  # the least that the matrix leaves for the words beside it


def bugs(
    findings: Sequence[Finding],
    releases: Sequence[str],
    form: str,
    everywhere: Sequence[str] = (),
    reach: UsedOps | None = None,
    if_empty: str = "",
) -> str:
    """`releases` get a column each, and the words speak of `everywhere`, all those of the run.

    `if_empty` is the text that stands in for an empty table.
    """
    listing = _Listing(releases, everywhere or releases, reach)
    if form == "csv":  # in the order of the record, since a spreadsheet sorts for itself
        return listing.rows(findings, form)
    findings = sorted(findings, key=listing.is_past)
    if form == "json":
        listed = [it.model_dump(mode="json") | places.of_entry(reach, listing.ops(it)) for it in findings]
        return json.dumps({"findings": listed} | places.of_the_whole(reach), indent=1)
    if form == "markdown":
        text = f"{listing.rows(findings, form)}\n\n`{LEGEND}`" if findings else if_empty
    else:
        text = "\n".join(listing.lines(findings, Screen.of_stdout())).rstrip() or if_empty
    return text + places.uncovered(reach, form)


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


class _Matrix:
    """The marks, in the most readable layout that leaves room for the words."""

    def __init__(self, releases: Sequence[str], screen: Screen) -> None:
        self.releases, self.screen = releases, screen
        downwards = [name.split(".") if is_numbered(name) else [name] for name in releases]
        neighbours = list(pairwise([*downwards, []]))
        layouts = [
            ([[name] for name in releases], [" "] * len(releases)),
            (downwards, [" " * (left[:2] != right[:2]) for left, right in neighbours]),
            (downwards, [" " * (min(len(left), len(right)) < 2) for left, right in neighbours]),
            ([], []),
        ]
        for self.headings, self.gaps in layouts:
            self.widths = [max(map(len, parts)) for parts in self.headings]
            self.width = sum(self.widths) + len("".join(self.gaps)) + 1
            if self.width + _TEXT_WIDTH <= screen.width:
                break

    def heading(self) -> list[str]:
        rows = list(zip_longest(*(parts[::-1] for parts in self.headings), fillvalue=""))[::-1]
        return [self._row(row, [""] * len(row)).rstrip() for row in rows]

    def marks(self, finding: Finding) -> str:
        statuses = [status(finding, name) for name in self.releases]
        return self._row([MARKS[it] for it in statuses], [_STYLES[it] for it in statuses])

    def _row(self, cells: Sequence[str], styles: Sequence[str]) -> str:
        columns = zip(cells, styles, self.widths, self.gaps, strict=False)
        return (
            "".join(self.screen.paint(it.center(width), style) + gap for it, style, width, gap in columns)
            + " "
        )


class _Listing:
    def __init__(self, releases: Sequence[str], everywhere: Sequence[str], reach: UsedOps | None) -> None:
        self.releases, self.everywhere, self.reach = releases, everywhere, reach

    def is_past(self, finding: Finding) -> bool:
        return self.releases[-1] not in finding.affected

    def ops(self, finding: Finding) -> set[str]:
        return {op for name, it in finding.observations.items() if name in self.releases for op in it.ops}

    def symptom(self, finding: Finding) -> Verdict:
        seen = (it.symptom for name, it in finding.observations.items() if name in self.releases)
        return min(seen, key=lambda it: it.rank, default=finding.symptom)

    def rows(self, findings: Sequence[Finding], form: str) -> str:
        words = {name: name for name in MARKS} if form == "csv" else MARKS
        rows = [
            [
                *(it.id, it.kind, self.symptom(it)),
                *(words[status(it, name)] for name in self.releases),
                *(it.title, history(it, self.everywhere)),
                *places.cell(self.reach, self.ops(it)),
            ]
            for it in findings
        ]
        headers = ["id", "kind", "symptom", *self.releases, "title", "releases"]
        return table(headers + ["used at"] * bool(self.reach), rows, form)

    def lines(self, findings: Sequence[Finding], screen: Screen) -> Iterator[str]:
        matrix = _Matrix(self.releases, screen)
        for is_past, group in groupby(findings, self.is_past):
            alike = list(group)
            where = "Not seen in" if is_past else "In"
            yield screen.paint(f"{where} {self.releases[-1]}: {counted(len(alike), 'finding')}", "bold")
            yield from ["", *matrix.heading()]
            for finding in alike:
                yield from self._entry(finding, matrix, screen)
            yield ""
        if findings and matrix.headings:
            yield from screen.wrap(LEGEND + "   Releases read downwards." * (len(matrix.heading()) > 1))

    def _entry(self, finding: Finding, matrix: _Matrix, screen: Screen) -> Iterator[str]:
        margin = matrix.width + 2
        if matrix.width + len(finding.id) <= screen.width:
            yield matrix.marks(finding) + screen.paint(finding.id, "bold")
        else:  # an id is never broken, so that it can be copied
            yield matrix.marks(finding).rstrip()
            yield screen.paint(finding.id.rjust(screen.width), "bold")
        yield from screen.indented(finding.title, margin)
        facts = f"{self.symptom(finding)}, {finding.kind}: {history(finding, self.everywhere)}"
        yield from screen.indented(facts, margin, "dim")
        for text in places.cell(self.reach, self.ops(finding)):
            yield from screen.indented(f"used at {text}", margin, "cyan")
