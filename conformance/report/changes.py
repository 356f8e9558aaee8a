"""The changes between two releases as text."""

import json
from collections.abc import Iterator, Mapping

from conformance.compare.diff import Diff
from conformance.record.schema import Change, Section
from conformance.report import usages
from conformance.report.console import Console
from conformance.report.extent import NOTHING_COMPARED
from conformance.report.tables import counted, first_few, markdown_code, markdown_text, table
from conformance.usage.used_ops import UsedOps

HEADINGS = {
    Section.STOPS_WORKING: "Stops working",
    Section.NEW_BUGS: "New bugs",
    Section.BEHAVES_DIFFERENTLY: "Behaves differently",
    Section.FIXED: "Fixed",
    Section.ENVIRONMENT: "Goes with the environment",
}

_STYLES = dict(zip(Section, ("red", "red", "yellow", "green", "cyan"), strict=True))
_OPS_NAMED = 8


def changes(diff: Diff, output_format: str, used: UsedOps | None = None) -> str:
    if output_format == "json":
        return _json(diff, used)
    if output_format == "csv":
        return _csv(diff, used)
    lines = _markdown(diff, used) if output_format == "markdown" else _lines(diff, used, Console.of_stdout())
    return "\n".join(lines) + usages.closing_paragraphs(used, output_format)


def headline(diff: Diff, used: UsedOps | None = None) -> str:
    move = f"From {diff.old} to {diff.new}"
    if not diff.shared_cases:
        return f"{move}. {NOTHING_COMPARED}."
    sentences = [
        f"{move}, over {counted(diff.shared_cases, 'shared case')} of {counted(len(diff.ops), 'op')}."
    ]
    if listed := diff.listed():
        sentences.append(section_counts(diff.counts()))
        if confirmed := sum(change.status == "confirmed" for change in listed):
            sentences.append(confirmed_count(confirmed))
    elif used and used.uncovered:
        left_out = counted(len(used.uncovered), "API")
        sentences.append(f"These are alike, but the comparison leaves out {left_out} in use.")
    else:
        sentences.append("No difference.")
    if diff.uncertain:
        sentences.append(f"Not counted: {counted(len(diff.uncertain), 'change')} that may be chance.")
    return " ".join(sentences)


def section_counts(counts: Mapping[Section, int]) -> str:
    """The sentence that `diff`, the gate and the page all lead with."""
    return ", ".join(f"{HEADINGS[section]}: {count}" for section, count in counts.items()).capitalize() + "."


def confirmed_count(regressions: int) -> str:
    return f"Confirmed regressions among them: {regressions}."


def extent(change: Change) -> str:
    """The line under a title: the symptom, how many cases of which ops, and the note."""
    text = f"{counted(change.cases, 'case')} of {named_ops(change)}."
    if change.symptom:
        text = f"{change.symptom}, {text}"
    if change.status == "confirmed":
        text += " A confirmed regression."
    return f"{text} {change.note}".strip()


def named_ops(change: Change) -> str:
    return first_few([op.removeprefix("paddle.") for op in change.ops], _OPS_NAMED)


def _json(diff: Diff, used: UsedOps | None) -> str:
    fields = diff.model_dump(mode="json")
    for key in (*Section, "uncertain"):
        for change in fields[key]:
            change |= usages.used_at_json(used, change["ops"])
    return json.dumps(fields | usages.not_covered_json(used), indent=1)


def _csv(diff: Diff, used: UsedOps | None) -> str:
    headers = ["change", "finding", "symptom", "title", "note", "ops", "cases", "example"]
    if used:
        headers.append("used at")
    rows = []
    for change in diff.listed():
        row = [change.section, change.finding, change.symptom or "", change.title, change.note]
        row += [" ".join(change.ops), str(change.cases), change.example]
        if used:
            row.append(usages.places(used, change.ops))
        rows.append(row)
    return table(headers, rows, "csv")


def _lines(diff: Diff, used: UsedOps | None, console: Console) -> Iterator[str]:
    yield from console.wrap(headline(diff, used))
    for section, listed in diff.sections().items():
        if listed:
            yield from ["", console.paint(f"{HEADINGS[section]} ({len(listed)})", _STYLES[section])]
        for change in listed:
            yield ""
            yield from console.indented(change.title, 2, "bold")
            yield from console.indented(extent(change), 4)
            yield from console.indented(change.example, 4, "dim")
            if used:
                yield from console.indented(f"used at {usages.places(used, change.ops)}", 4, "cyan")
            if change.finding:
                yield from console.indented(f"finding {change.finding}", 4, "dim")


def _markdown(diff: Diff, used: UsedOps | None) -> Iterator[str]:
    yield markdown_text(headline(diff, used))
    for section, listed in diff.sections().items():
        if listed:
            yield from ["", f"## {HEADINGS[section]} ({len(listed)})", ""]
        for change in listed:
            title = f"- **{markdown_text(change.title)}**"
            yield f"{title} ({markdown_code(change.finding)})" if change.finding else title
            yield f"  - {markdown_text(extent(change))}"
            if change.example:
                yield f"  - {markdown_code(change.example)}"
            if used:
                yield f"  - used at {markdown_text(usages.places(used, change.ops))}"
