"""The changes between two releases as text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from conformance.api.changes import ApiChange
from conformance.compare.diff import Diff
from conformance.record.input_class import InputClass
from conformance.record.schema import Change, Section
from conformance.report import api_changes
from conformance.report.console import Console
from conformance.report.extent import NOTHING_COMPARED
from conformance.report.screen import Block, shared_screen
from conformance.report.tables import as_json, counted, first_few, markdown_code, markdown_text, table

HEADINGS = {
    Section.STOPS_WORKING: "Stops working",
    Section.NEW_BUGS: "New bugs",
    Section.BEHAVES_DIFFERENTLY: "Behaves differently",
    Section.FIXED: "Fixed",
    Section.ENVIRONMENT: "Goes with the environment",
}

CSV_HEADERS = ["change", "finding", "symptom", "title", "note", "ops", "cases", "example"]

_STYLES = dict(zip(Section, ("red", "red", "yellow", "green", "cyan"), strict=True))
_OPS_NAMED = 8
_OPS_NAMED_BRIEFLY = 3
_MORE = "{count} more. Give --all for each with an example, or --used-by, --op, --input."


def changes(
    diff: Diff,
    output_format: str,
    in_api: Sequence[ApiChange] = (),
    whole: bool = False,
    filtered_out: int = 0,
) -> str:
    """Only the format `table` is cut to one screen, unless it is to be `whole`."""
    if output_format == "json":
        return as_json(diff.model_dump(mode="json") | {"api_changes": list(map(api_changes.as_json, in_api))})
    if output_format == "csv":
        rows = [[*csv_row(change), change.input] for change in diff.listed()]
        rows += [[*api_changes.csv_row(change), ""] for change in in_api]
        return table([*CSV_HEADERS, "input"], rows, "csv")
    summary = headline(diff, in_api, filtered_out)
    if output_format == "markdown":
        return "\n".join([markdown_text(summary), *_markdown(diff, in_api)])
    console = Console.of_stdout()
    opening = console.wrap(summary)
    room = console.height - len(opening)
    lines = list(islice(_lines(diff, in_api, console), None if whole else max(room, 0) + 1))
    if not whole and len(lines) > max(room, 0):
        lines = _screen(diff, in_api, console, room)
    return "\n".join(opening + lines)


def headline(diff: Diff, in_api: Sequence[ApiChange] = (), filtered_out: int = 0) -> str:
    move = f"From {diff.old} to {diff.new}"
    if not diff.shared_cases:
        return f"{move}. {NOTHING_COMPARED}."
    sentences = [f"{move}, over {compared(diff)}."]
    if listed := diff.listed():
        sentences.append(section_counts(diff.counts()))
        if confirmed := sum(change.status == "confirmed" for change in listed):
            sentences.append(confirmed_count(confirmed))
    elif filtered_out:
        sentences.append("No change of that kind.")
    else:
        sentences.append("No difference in results." if in_api else "No difference.")
    if in_api:
        sentences.append(f"{api_changes.HEADING}: {len(in_api)}.")
    if filtered_out:
        sentences.append(f"The filters leave out {counted(filtered_out, 'change')}.")
    if diff.uncertain:
        sentences.append(f"Not counted: {counted(len(diff.uncertain), 'change')} that may be chance.")
    return " ".join(sentences)


def compared(diff: Diff) -> str:
    return f"{counted(diff.shared_cases, 'shared case')} of {counted(len(diff.ops), 'op')}"


def section_counts(counts: Mapping[Section, int]) -> str:
    """The sentence that `diff`, the gate and the page all lead with."""
    return ", ".join(f"{HEADINGS[section]}: {count}" for section, count in counts.items()).capitalize() + "."


def confirmed_count(regressions: int) -> str:
    return f"Confirmed regressions among them: {regressions}."


def extent(change: Change) -> str:
    """The line under a title: the symptom, how many cases of which ops, and the note."""
    text = f"{counted(change.cases, 'case')} of {named_ops(change)}."
    if change.input is not InputClass.ORDINARY:
        text = f"{change.input} input, {text}"
    if change.symptom:
        text = f"{change.symptom}, {text}"
    if change.status == "confirmed":
        text += " A confirmed regression."
    return f"{text} {change.note}".strip()


def named_ops(change: Change, most: int = _OPS_NAMED) -> str:
    return first_few([op.removeprefix("paddle.") for op in change.ops], most)


def csv_row(change: Change) -> list[object]:
    row = [change.section, change.finding, change.symptom or "", change.title, change.note]
    return [*row, " ".join(change.ops), change.cases, change.example]


def _lines(diff: Diff, in_api: Sequence[ApiChange], console: Console) -> Iterator[str]:
    for section, listed in diff.sections().items():
        if listed:
            yield from ["", _heading(section, listed, console)]
        for change in listed:
            yield ""
            yield from console.indented(change.title, 2, "bold")
            yield from console.indented(change.before_and_after, 4)
            yield from console.indented(extent(change), 4)
            yield from console.indented(change.example, 4, "dim")
            if change.finding:
                yield from console.indented(f"finding {change.finding}", 4, "dim")
    if in_api:
        yield from ["", _api_heading(in_api, console), ""]
    for api_change in in_api:
        yield from console.indented(api_changes.title(api_change), 2)


def _screen(diff: Diff, in_api: Sequence[ApiChange], console: Console, room: int) -> list[str]:
    """The first changes of each section, briefly."""
    blocks = [
        Block(_heading(section, listed, console), (list(_brief_entry(change, console)) for change in listed))
        for section, listed in diff.sections().items()
        if listed
    ]
    if in_api:
        entries = (console.indented(api_changes.title(change), 2) for change in in_api)
        blocks.append(Block(_api_heading(in_api, console), entries))
    total = len(diff.listed()) + len(in_api)
    lines, shown = shared_screen(blocks, room - 1 - len(console.wrap(_MORE.format(count=total))))
    ending = _MORE.format(count=total - shown) if shown < total else "--all adds an example to each."
    return [*lines, "", *console.wrap(ending)]


def _api_heading(in_api: Sequence[ApiChange], console: Console) -> str:
    return (
        f"{console.paint(f'{api_changes.HEADING} ({len(in_api)})', 'yellow')}  {api_changes.by_kind(in_api)}"
    )


def _heading(section: Section, listed: Sequence[Change], console: Console) -> str:
    counts = Counter(change.input for change in listed)
    classes = ", ".join(f"{counts[name]} {name}" for name in InputClass if counts[name])
    return f"{console.paint(f'{HEADINGS[section]} ({len(listed)})', _STYLES[section])}  by input: {classes}"


def _brief_entry(change: Change, console: Console) -> Iterator[str]:
    yield from console.indented(change.title, 2, "bold")
    facts = [
        change.symptom,
        f"in {named_ops(change, _OPS_NAMED_BRIEFLY)}",
        change.finding and f"({change.finding})",
    ]
    yield from console.indented(" ".join(filter(None, facts)), 4, "dim")


def _markdown(diff: Diff, in_api: Sequence[ApiChange]) -> Iterator[str]:
    for section, listed in diff.sections().items():
        if listed:
            yield from ["", f"## {HEADINGS[section]} ({len(listed)})", ""]
        for change in listed:
            title = f"- **{markdown_text(change.title)}**"
            yield f"{title} ({markdown_code(change.finding)})" if change.finding else title
            yield f"  - {markdown_text(extent(change))}"
            if change.before_and_after:
                yield f"  - {markdown_text(change.before_and_after)}"
            if change.example:
                yield f"  - {markdown_code(change.example)}"
    if in_api:
        yield from ["", f"## {api_changes.HEADING} ({len(in_api)})", ""]
    yield from (f"- {markdown_code(change.api)}: {markdown_text(change.detail)}" for change in in_api)
