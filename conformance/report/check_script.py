"""Prints what `conformance check` found in a script: the calls to blame, how much was seen, and the output."""

import json
import linecache
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from textwrap import indent

from conformance.check.recorded.results import Coverage, Difference
from conformance.check.results import CallResult, TraceLine
from conformance.check.script.checker import CheckedScript
from conformance.record.schema import Finding
from conformance.report.check import DATA_FORMATS, line_json
from conformance.report.console import Console
from conformance.report.matrix import ranges
from conformance.report.tables import counted, markdown_block, markdown_text, printable, table

_MAX_OUTPUT_LINES = 30
_MAX_OUTPUT_LINES_BESIDE_CALLS = 4  # The calls then say more than the output does.
_MAX_OUTPUT_LINE = 500  # characters
_MAX_FURTHER = 5  # differences, after the first
_MAX_UNSEEN = 4
_MAX_REPRO_LINES = 24
_MAX_FACT = 300  # characters


def print_script(checked: CheckedScript, output_format: str) -> int:
    """Returns the exit status."""
    if checked.missing_modules:
        print(
            f"Name the package that has {' or '.join(checked.missing_modules)} with --with.", file=sys.stderr
        )
    group_of = {release: group for group in checked.groups for release in group.releases}
    status, reason = checked.conclusion
    if output_format == "json":
        results = {release: CallResult(group.verdict, group.outcome) for release, group in group_of.items()}
        document = {
            "calls": [line_json(TraceLine(1, str(checked.path), results), checked.releases)],
            "differences": [asdict(difference) for difference in checked.calls.differences],
            "coverage": {release: asdict(coverage) for release, coverage in checked.calls.coverage.items()},
            "findings": [finding.model_dump(mode="json") for finding in checked.calls.findings],
            "groups": [asdict(group) for group in checked.groups],
            "reference": asdict(checked.reference),
            "status": status,
            "reason": reason,
            "notes": checked.notes,
        }
        print(json.dumps(document, indent=1))
    elif output_format == "csv":
        rows = []
        for release in checked.releases:
            group, coverage = group_of[release], checked.calls.coverage[release]
            counts = [coverage.calls, coverage.judged, coverage.compared, coverage.unseen]
            blamed = [
                f"{own.api} at {_place(own)}" for own in checked.calls.differences if release in own.releases
            ]
            rows.append([release, group.verdict, group.outcome, group.output, *counts, "; ".join(blamed)])
        headers = [
            "release",
            "verdict",
            "outcome",
            "output",
            "calls",
            "judged",
            "compared",
            "unseen",
            "differences",
        ]
        print(table(headers, rows, output_format))
    else:
        sections = [*_difference_sections(checked, output_format), *_output_sections(checked, output_format)]
        print(*sections, *_coverage_sections(checked, output_format), sep="\n\n", end="\n\n")
    for note in [*checked.notes, f"Exit status {status}: {reason}."]:
        text = markdown_text(note) + "\n" if output_format == "markdown" else printable(note)
        print(text, file=sys.stderr if output_format in DATA_FORMATS else sys.stdout)
    return status


def _difference_sections(checked: CheckedScript, output_format: str) -> Iterator[str]:
    if not checked.calls.differences:
        return
    first, *further = checked.calls.differences
    findings = {finding.id: finding for finding in checked.calls.findings}
    heading = f"{_place(first)}: {first.api}: {first.symptom} on {ranges(first.releases, checked.releases)}"
    facts = [(name, _clipped(text)) for name, text in _facts(first, checked, findings) if text]
    if output_format == "markdown":
        items = [f"- {name}: {markdown_text(text)}" for name, text in facts]
        yield "\n".join([f"**{markdown_text(heading)}**", "", *items])
    else:
        console, margin = Console.of_stdout(), max(len(name) for name, _ in facts) + 4
        lines = console.wrap(heading, style="bold")
        for name, text in facts:
            lines.append(f"  {name}".ljust(margin) + "\n".join(console.indented(text, margin)).lstrip())
        yield "\n".join(lines)
    if first.repro:
        yield _repro_block(first.repro, output_format)
    if further:
        rows = [
            [_place(own), own.api, f"{own.symptom} on {ranges(own.releases, checked.releases)}", own.finding]
            for own in further[:_MAX_FURTHER]
        ]
        text = table(["then", "call", "difference", "finding"], rows, output_format)
        yield text + _more(len(further) - _MAX_FURTHER)


def _facts(
    difference: Difference, checked: CheckedScript, findings: Mapping[str, Finding]
) -> Iterator[tuple[str, str]]:
    yield "code", linecache.getline(difference.file, difference.line).strip()
    if difference.file != str(checked.path) and difference.script_line:
        yield "from", f"{checked.path}:{difference.script_line}"
    yield "call", difference.call
    yield "reference", difference.expected
    by_result = defaultdict(list)
    for release in checked.releases:
        if release in difference.results:
            by_result[difference.results[release]].append(release)
    for result, releases in by_result.items():
        yield ranges(releases, checked.releases), result
    yield "note", difference.note
    if finding := findings.get(difference.finding):
        yield "finding", f"{finding.id}: {finding.title}"


def _repro_block(repro: str, output_format: str) -> str:
    if output_format == "markdown":
        return markdown_block(repro, "python")
    lines = [line for line in repro.splitlines() if line]
    if len(lines) > _MAX_REPRO_LINES:
        return f"  --format json has a repro of {len(lines)} lines."
    return printable(indent("\n".join(lines), "    "))


def _coverage_sections(checked: CheckedScript, output_format: str) -> Iterator[str]:
    coverages = checked.calls.coverage
    if not any(coverage.calls for coverage in coverages.values()):
        yield "No call of Paddle was recorded."
        return
    by_counts = defaultdict(list)
    for release, own in coverages.items():
        by_counts[own.calls, own.judged, own.compared, own.unseen, own.sampled].append(release)
    rows = [
        [ranges(releases, checked.releases), *(f"{count:,}" for count in counts)]
        for counts, releases in by_counts.items()
    ]
    yield table(["releases", "calls", "judged", "only compared", "not seen", "samples"], rows, output_format)
    if unseen := _unseen_rows(coverages):
        text = table(["not seen", "first at", "calls", "because"], unseen[:_MAX_UNSEEN], output_format)
        yield text + _more(len(unseen) - _MAX_UNSEEN)


def _unseen_rows(coverages: Mapping[str, Coverage]) -> list[Sequence[str]]:
    """Each API has the count of the release that misses most of it."""
    unseen = [own for coverage in coverages.values() for own in coverage.unseen_calls]
    rows: dict[object, Sequence[str]] = {}
    for own in sorted(unseen, key=lambda own: -own.calls):
        row = [own.api, f"{own.file}:{own.line}", f"{own.calls:,}", _clipped(own.reason)]
        rows.setdefault((own.api, own.reason), row)
    return list(rows.values())


def _output_sections(checked: CheckedScript, output_format: str) -> Iterator[str]:
    calls = checked.calls
    calls_decide = calls.differences or (calls.proven and not checked.conclusion.status)
    most = _MAX_OUTPUT_LINES_BESIDE_CALLS if calls_decide else _MAX_OUTPUT_LINES
    blocks = [(f"reference: {checked.reference.outcome}", checked.reference.output)]
    for group in checked.groups:
        blocks.append(
            (f"{ranges(group.releases, checked.releases)}: {group.verdict}; {group.outcome}", group.output)
        )
    separator = "\n" if calls_decide and output_format != "markdown" else "\n\n"
    yield separator.join(_output_block(heading, output, most, output_format) for heading, output in blocks)


def _output_block(heading: str, output: str, most: int, output_format: str) -> str:
    lines = [line[:_MAX_OUTPUT_LINE] for line in output.rstrip().splitlines()]
    if len(lines) > most:
        lines[most // 2 : -(most // 2)] = [
            f"... {counted(len(lines) - most, 'more line')}, which --format json has"
        ]
    if output_format == "markdown":
        heading = f"**{markdown_text(heading)}**\n"
    return printable("\n".join([heading, indent("\n".join(lines), "    ")])).rstrip()


def _place(difference: Difference) -> str:
    return f"{difference.file}:{difference.line}"


def _more(count: int) -> str:
    return f"\n\n{count:,} more are in --format json." if count > 0 else ""


def _clipped(text: str) -> str:
    return text if len(text) <= _MAX_FACT else text[: _MAX_FACT - 3] + "..."
