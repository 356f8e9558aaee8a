"""Prints what `conformance check` found in a call or a trace."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from conformance.check.results import CallResult, CheckedCalls, TraceLine
from conformance.check.tally import MAX_LISTED, Tally
from conformance.judge.verdicts import SYMPTOMS, Verdict
from conformance.report.extent import NOTHING_COMPARED
from conformance.report.matrix import ranges
from conformance.report.tables import counted, markdown_text, printable, table
from conformance.usage.scan import TRACER_OMITS

_MAX_ERRORS = 100  # that are printed one by one
_MAX_CALL_IN_TABLE = 100  # characters
_MAX_CALL_IN_DATA = 40_000  # characters, in JSON and CSV
DATA_FORMATS = ("json", "csv")


def print_calls(checked: CheckedCalls, output_format: str, trace_name: str = "") -> int:
    """Prints the results of a trace, or of one call if there is no `trace_name`. Returns the exit status."""
    tally = Tally()
    lines = tally.count(checked.lines)
    if trace_name:
        lines = _printing_errors(lines, trace_name)
    if output_format == "json":
        _print_json(checked, lines, tally)
    elif output_format == "csv":
        _print_csv(checked.releases, lines)
    elif trace_name:
        line_count = sum(1 for _ in lines)  # This fills the tally.
        print(*_trace_sections(checked, tally, line_count, output_format), sep="\n\n")
    else:
        [line] = lines
        print(*_call_sections(checked, line, output_format), sep="\n\n")
    if trace_name and tally.from_tracer and output_format in DATA_FORMATS:
        print(TRACER_OMITS, file=sys.stderr)
    for problem in checked.problems:
        print(printable(problem), file=sys.stderr)
    status, reason = tally.conclusion()
    if reason:
        print(f"conformance: {reason}.", file=sys.stderr)
    return 2 if checked.problems else status


def _printing_errors(lines: Iterable[TraceLine], trace_name: str) -> Iterator[TraceLine]:
    """Passes the lines on, and prints their errors as they go by."""
    count = 0
    for line in lines:
        errors = (result.note for result in line.results.values() if result.verdict is Verdict.ERROR)
        for error in dict.fromkeys(errors):
            count += 1
            if count <= _MAX_ERRORS:
                print(printable(f"{trace_name}:{line.number}: error: {error}"), file=sys.stderr)
        yield line
    if count > _MAX_ERRORS:
        print(f"{count - _MAX_ERRORS:,} more errors; --format csv lists them all.", file=sys.stderr)


def line_json(line: TraceLine, releases: Sequence[str]) -> dict[str, object]:
    results = {release: line.results[release] for release in releases}
    return {
        "call": line.text[:_MAX_CALL_IN_DATA],
        "line": line.number,
        "verdicts": {release: result.verdict for release, result in results.items()},
        "notes": {release: result.note for release, result in results.items() if result.note},
    }


def _print_json(checked: CheckedCalls, lines: Iterable[TraceLine], tally: Tally) -> None:
    """Writes a line at a time, so that memory does not grow with the trace."""
    separator = '{"calls": [\n'
    for line in lines:
        sys.stdout.write(separator + json.dumps(line_json(line, checked.releases) | checked.facts))
        separator = ",\n"
    findings = [
        finding.model_dump(mode="json") | {"lines": checked.lines_by_finding.get(finding.id, [])}
        for finding in checked.findings
    ]
    print(
        f'\n],\n"skipped": {json.dumps(tally.skip_reasons)},\n"findings": {json.dumps(findings, indent=1)}}}'
    )


def _print_csv(releases: Sequence[str], lines: Iterable[TraceLine]) -> None:
    print(table(["line", "call", *releases, "notes"], [], "csv"))
    for line in lines:
        notes = "; ".join(dict.fromkeys(result.note for result in line.results.values() if result.note))
        verdicts = [line.results[release].verdict for release in releases]
        row = [str(line.number), printable(line.text[:_MAX_CALL_IN_DATA]), *verdicts, printable(notes)]
        print(table(row, [], "csv"))  # A table of nothing but headers is one row.


def _call_sections(checked: CheckedCalls, line: TraceLine, output_format: str) -> Iterator[str]:
    facts = checked.facts.items()
    if output_format == "markdown":
        yield "\n".join(f"- {name}: {markdown_text(printable(fact))}" for name, fact in facts)
    elif facts:
        yield "\n".join(printable(f"{name:<11}{fact}") for name, fact in facts)
    releases_by_result: dict[CallResult, list[str]] = defaultdict(list)
    for release, result in line.results.items():
        # Releases that pass share a row, though their last digits may differ.
        key = CallResult(Verdict.PASS) if result.verdict is Verdict.PASS else result
        releases_by_result[key].append(release)
    rows = [
        [ranges(releases, checked.releases), result.verdict, line.results[releases[-1]].note]
        for result, releases in releases_by_result.items()
    ]
    yield table(["releases", "verdict", "observed"], rows, output_format)
    if checked.findings:
        yield _findings_table(checked, output_format)


def _trace_sections(
    checked: CheckedCalls, tally: Tally, line_count: int, output_format: str
) -> Iterator[str]:
    yield _findings_table(checked, output_format) if checked.findings else _headline(tally)
    for heading, listed in {"fails": tally.failing, "lacking": tally.disputed}.items():
        if listed:
            rows = [
                [line.number, _describe_results(line.results, checked.releases), _shorten(line.text)]
                for line in listed.values()
            ]
            yield table(["line", heading, "call"], rows, output_format)
        if len(listed) == MAX_LISTED:
            yield f"These are the first {MAX_LISTED} such calls; --format csv lists every line."
    yield _counts_table(checked.releases, tally, line_count, output_format)
    if tally.skip_reasons:
        rows = [[count, reason] for reason, count in tally.skip_reasons.most_common()]
        yield table(["skipped", "because"], rows, output_format)
    if tally.from_tracer:
        yield TRACER_OMITS


def _headline(tally: Tally) -> str:
    """Stands in for an empty table of findings."""
    if not tally.judged_lines:
        return f"{NOTHING_COMPARED}."
    calls = counted(tally.judged_lines, "call")
    ops = counted(len(tally.judged_ops), "op")
    releases = counted(len(tally.judged_releases), "release")
    outcome = "Compared" if tally.failing or tally.disputed else "No findings in"
    return f"{outcome} {calls} of {ops} on {releases}."


def _counts_table(releases: Sequence[str], tally: Tally, line_count: int, output_format: str) -> str:
    columns = [Verdict.PASS, *(verdict for verdict in Verdict if verdict not in (*SYMPTOMS, Verdict.PASS))]
    rows = []
    for release in releases:
        counts = tally.verdicts[release]
        failures = sum(counts[symptom] for symptom in SYMPTOMS)
        rows.append([release, line_count, failures, *(counts[verdict] for verdict in columns)])
    return table(["release", "calls", "fail", *columns], rows, output_format)


def _findings_table(checked: CheckedCalls, output_format: str) -> str:
    headers = ["finding", "kind", "symptom", "affected"]
    if checked.lines_by_finding:
        headers.append("seen on line")
    rows = []
    for finding in checked.findings:
        row = [finding.id, finding.kind, finding.symptom, ranges(finding.affected, checked.releases)]
        if checked.lines_by_finding:
            row.append(", ".join(map(str, checked.lines_by_finding[finding.id][:3])))
        rows.append([*row, finding.title])
    return table([*headers, "title"], rows, output_format)


def _describe_results(results: Mapping[str, CallResult], releases: Sequence[str]) -> str:
    descriptions = []
    for verdict in (*SYMPTOMS, Verdict.ABSENT, Verdict.UNSUPPORTED):
        if affected := [release for release in releases if results[release].verdict is verdict]:
            descriptions.append(f"{verdict} on {ranges(affected, releases)}")
    return "; ".join(descriptions)


def _shorten(text: str) -> str:
    return text if len(text) <= _MAX_CALL_IN_TABLE else text[: _MAX_CALL_IN_TABLE - 3] + "..."
