"""The findings of a run as text."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from conformance.judge.verdicts import SYMPTOMS, Verdict
from conformance.record.input_class import InputClass
from conformance.record.intended import before_and_after, dated_title
from conformance.record.ranges import Range, range_in
from conformance.record.schema import Finding, Observation, Run
from conformance.releases.table import is_numbered
from conformance.report import usages
from conformance.report.console import Console, printable
from conformance.report.matrix import LEGEND, MARKS, range_text
from conformance.report.tables import as_json, counted, table
from conformance.usage.used_ops import UsedOps

_STYLES = {"affected": "red", "unaffected": "green", "absent": "dim", "masked": "yellow"}
_MIN_TEXT_WIDTH = 44  # what the matrix must leave for the words beside it
_LINES_BESIDE_A_WIDE_MATRIX = 4
_MORE = "{count} more. Give --all, or narrow with --op, --input or --search."


def by_class(findings: Iterable[Finding]) -> str:
    """Such as "12 findings: 3 on ordinary input, 9 on edge input, 0 on invalid input"."""
    counts = Counter(finding.input for finding in findings)
    parts = ", ".join(f"{counts[input_class]:,} on {input_class} input" for input_class in InputClass)
    return f"{counted(counts.total(), 'finding')}: {parts}"


def totals(run: Run, output_format: str) -> str:
    others = [Verdict.PASS, Verdict.ABSENT, Verdict.UNSUPPORTED, Verdict.UNSPECIFIED, Verdict.ERROR]
    rows = []
    for release in run.releases:
        if release.environment:
            classes = Counter(finding.input for finding in run.findings if release.name in finding.affected)
            findings = [classes.total(), *(classes[input_class] for input_class in InputClass)]
            failing = sum(release.verdicts[symptom] for symptom in SYMPTOMS)
            cases = [sum(release.verdicts.values()), failing, *(release.verdicts[name] for name in others)]
            rows.append([release.name, *findings, *cases])
    return table(["release", "findings", *InputClass, "cases", "fail", *others], rows, output_format)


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

    def marks(self, span: Range) -> str:
        cells = []
        for column in self.columns:
            name = span.statuses[column.release]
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
class Listing:
    """Lists findings of a run as they show on some of its `releases`, each of which gets a column.

    If `ops` are given, marks and histories speak of those alone.
    """

    run: Run
    releases: Sequence[str]
    ops: Collection[str] = ()
    used: UsedOps | None = None

    def text(
        self,
        findings: Sequence[Finding],
        output_format: str,
        if_empty: str = "",
        whole: bool = False,
        more: str = _MORE,
    ) -> str:
        """Only the format `table` is cut to one screen, unless it is to be `whole`. It then ends with `more`."""
        if output_format == "csv":
            return self._table(findings, output_format)
        if output_format == "json":
            listed = [
                finding.model_dump(mode="json") | usages.used_at_json(self.used, self._ops_of(finding))
                for finding in findings
            ]
            return as_json({"findings": listed} | usages.not_covered_json(self.used))
        closing = usages.closing_paragraphs(self.used, output_format, whole)
        if not findings:
            return if_empty + closing
        if output_format == "markdown":
            return (
                f"{self._summary(findings)}\n\n{self._table(findings, output_format)}\n\n`{LEGEND}`{closing}"
            )
        console = Console.of_stdout()
        room = None if whole else console.height - closing.count("\n")
        return "\n".join(self._lines(findings, console, room, more)) + closing

    def _observations(self, finding: Finding) -> list[Observation]:
        return [seen for name, seen in finding.observations.items() if name in self.releases]

    def _ops_of(self, finding: Finding) -> set[str]:
        return {op for seen in self._observations(finding) for op in seen.ops}

    def _symptom(self, finding: Finding) -> Verdict:
        symptoms = [seen.symptom for seen in self._observations(finding)]
        return min(symptoms, key=lambda symptom: symptom.rank, default=finding.symptom)

    def _summary(self, findings: Sequence[Finding]) -> str:
        newest = self.releases[-1]
        if len(self.releases) == 1:
            return f"{newest} has {by_class(findings)}."
        on_newest = [finding.observations[newest] for finding in findings if newest in finding.observations]
        still_open = sum(not self.ops or any(op in self.ops for op in seen.ops) for seen in on_newest)
        return (
            f"{len(self.releases)} releases have {by_class(findings)}. {newest} has {still_open:,} of them."
        )

    def _table(self, findings: Sequence[Finding], output_format: str) -> str:
        headers = ["id", "kind", "symptom", *self.releases, "title", "releases"]
        if self.used:
            headers.append("used at")
        rows = []
        for finding in findings:
            span = range_in(finding, self.run, self.ops)
            statuses = [span.statuses[name] for name in self.releases]
            row = [finding.id, finding.kind, self._symptom(finding)]
            row += statuses if output_format == "csv" else [MARKS[name] for name in statuses]
            row += [finding.title, range_text(span)]
            if self.used:
                row.append(usages.places(self.used, self._ops_of(finding)))
            rows.append([*row, finding.input, " ".join(finding.modes)])
        return table([*headers, "input", "modes"], rows, output_format)

    def _lines(self, findings: Sequence[Finding], console: Console, room: int | None, more: str) -> list[str]:
        """Lists as many findings as fit in the `room`, and always one."""
        matrix = _Matrix(self.releases if len(self.releases) > 1 else [], console)
        is_crowded = room is not None and len(findings) * _LINES_BESIDE_A_WIDE_MATRIX > room
        if is_crowded and matrix.width * 3 > console.width:  # The histories say the same in half the lines.
            matrix = _Matrix([], console)
        heading = matrix.heading()
        lines = console.wrap(self._summary(findings), style="bold")
        ending = []
        if heading:
            ending = [
                "",
                *console.wrap(f"{LEGEND}   Releases read downwards." if len(heading) > 1 else LEGEND),
            ]
        reserved = len(ending) + 1 + len(console.wrap(more.format(count=len(findings))))
        group = ""
        for listed, finding in enumerate(findings):
            entry = list(self._entry(finding, matrix, console))
            if group != (group := _group_of(finding)):
                entry = ["", console.paint(group, "cyan"), *heading, *entry]
            if listed and room is not None and len(lines) + len(entry) + reserved > room:
                return [*lines, *ending, "", *console.wrap(more.format(count=len(findings) - listed))]
            lines += entry
        return lines + ending

    def _entry(self, finding: Finding, matrix: _Matrix, console: Console) -> Iterator[str]:
        span = range_in(finding, self.run, self.ops)
        marks, margin = matrix.marks(span), matrix.width + 2
        facts = self._facts(span)
        name = console.paint(finding.id, "bold")
        if matrix.width + len(finding.id) + 2 + len(facts) <= console.width:
            yield f"{marks}{name}  {console.paint(printable(facts), 'dim')}"
            facts = ""
        elif matrix.width + len(finding.id) <= console.width:
            yield marks + name
        else:  # An id is never broken, so that it can be copied.
            yield marks.rstrip()
            yield console.paint(finding.id.rjust(console.width), "bold")
        yield from console.indented(dated_title(finding, self.run.release_names), margin)
        yield from console.indented(facts, margin, "dim")
        yield from console.indented(before_and_after(finding, self.run.release_names), margin, "dim")
        if self.used:
            places = usages.places(self.used, self._ops_of(finding))
            yield from console.indented(f"used at {places}", margin, "cyan")

    def _facts(self, span: Range) -> str:
        finding = span.finding
        facts = [self._symptom(finding).value]
        if finding.kind != "bug":
            facts.append(finding.kind)
        if "dynamic" not in finding.modes:
            facts.append(f"only in {' and '.join(finding.modes)}")
        return f"{', '.join(facts)}: {range_text(span)}"


def _group_of(finding: Finding) -> str:
    return "Where torch does the same" if finding.same_in_torch else f"On {finding.input} input"
