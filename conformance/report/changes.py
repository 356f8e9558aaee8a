"""The changes between two releases as text."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from conformance.compare.diff import Diff
from conformance.record.input_class import InputClass
from conformance.record.schema import Change, Section
from conformance.report import usages
from conformance.report.console import Console
from conformance.report.extent import NOTHING_COMPARED
from conformance.report.tables import as_json, counted, first_few, markdown_code, markdown_text, table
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
_OPS_NAMED_BRIEFLY = 3
_MORE = "{count} more. Give --all for each with an example, or --used-by, --op, --input."


def changes(
    diff: Diff, output_format: str, used: UsedOps | None = None, whole: bool = False, filtered_out: int = 0
) -> str:
    """Only the format `table` is cut to one screen, unless it is to be `whole`."""
    if output_format == "json":
        return _json(diff, used)
    if output_format == "csv":
        return _csv(diff, used)
    summary = headline(diff, used, filtered_out)
    closing = usages.closing_paragraphs(used, output_format, whole)
    if output_format == "markdown":
        return "\n".join([markdown_text(summary), *_markdown(diff, used)]) + closing
    console = Console.of_stdout()
    opening = console.wrap(summary)
    room = console.height - len(opening) - closing.count("\n")
    lines = list(islice(_lines(diff, used, console), None if whole else max(room, 0) + 1))
    if not whole and diff.listed() and len(lines) > room:
        lines = list(_screen(diff, used, console, room))
    return "\n".join(opening + lines) + closing


def headline(diff: Diff, used: UsedOps | None = None, filtered_out: int = 0) -> str:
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
    elif filtered_out:
        sentences.append("No change of that kind.")
    elif used and used.uncovered:
        left_out = counted(len(used.uncovered), "API")
        sentences.append(f"These are alike, but the comparison leaves out {left_out} in use.")
    else:
        sentences.append("No difference.")
    if filtered_out:
        sentences.append(f"The filters leave out {counted(filtered_out, 'change')}.")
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
    if change.input is not InputClass.ORDINARY:
        text = f"{change.input} input, {text}"
    if change.symptom:
        text = f"{change.symptom}, {text}"
    if change.status == "confirmed":
        text += " A confirmed regression."
    return f"{text} {change.note}".strip()


def named_ops(change: Change, most: int = _OPS_NAMED) -> str:
    return first_few([op.removeprefix("paddle.") for op in change.ops], most)


def _json(diff: Diff, used: UsedOps | None) -> str:
    fields = diff.model_dump(mode="json")
    for key in (*Section, "uncertain"):
        for change in fields[key]:
            change |= usages.used_at_json(used, change["ops"])
    return as_json(fields | usages.not_covered_json(used))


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
        rows.append([*row, change.input])
    return table([*headers, "input"], rows, "csv")


def _lines(diff: Diff, used: UsedOps | None, console: Console) -> Iterator[str]:
    for section, listed in diff.sections().items():
        if listed:
            yield from ["", _heading(section, listed, console)]
        for change in listed:
            yield ""
            yield from console.indented(change.title, 2, "bold")
            yield from console.indented(change.before_and_after, 4)
            yield from console.indented(extent(change), 4)
            yield from console.indented(change.example, 4, "dim")
            yield from _places(change, used, console)
            if change.finding:
                yield from console.indented(f"finding {change.finding}", 4, "dim")


def _screen(diff: Diff, used: UsedOps | None, console: Console, room: int) -> Iterator[str]:
    """The first changes of each section, briefly. The sections take turns at the `room`, the most urgent first."""
    sections = {section: listed for section, listed in diff.sections().items() if listed}
    total = len(diff.listed())
    room -= 2 * len(sections) + 1 + len(console.wrap(_MORE.format(count=total)))
    shown: dict[Section, list[list[str]]] = {section: [] for section in sections}
    waiting = deque(sections)
    while waiting:
        section = waiting.popleft()
        entry = list(_brief_entry(sections[section][len(shown[section])], used, console))
        if len(entry) <= room or not any(shown.values()):
            room -= len(entry)
            shown[section].append(entry)
            if len(shown[section]) < len(sections[section]):
                waiting.append(section)
    for section, entries in shown.items():
        yield from ["", _heading(section, sections[section], console), *chain.from_iterable(entries)]
    left_out = total - sum(map(len, shown.values()))
    yield from [
        "",
        *console.wrap(_MORE.format(count=left_out) if left_out else "--all adds an example to each."),
    ]


def _heading(section: Section, listed: Sequence[Change], console: Console) -> str:
    counts = Counter(change.input for change in listed)
    classes = ", ".join(f"{counts[name]} {name}" for name in InputClass if counts[name])
    return f"{console.paint(f'{HEADINGS[section]} ({len(listed)})', _STYLES[section])}  by input: {classes}"


def _brief_entry(change: Change, used: UsedOps | None, console: Console) -> Iterator[str]:
    yield from console.indented(change.title, 2, "bold")
    facts = [
        change.symptom,
        f"in {named_ops(change, _OPS_NAMED_BRIEFLY)}",
        change.finding and f"({change.finding})",
    ]
    yield from console.indented(" ".join(filter(None, facts)), 4, "dim")
    yield from _places(change, used, console)


def _places(change: Change, used: UsedOps | None, console: Console) -> list[str]:
    return console.indented(f"used at {usages.places(used, change.ops)}", 4, "cyan") if used else []


def _markdown(diff: Diff, used: UsedOps | None) -> Iterator[str]:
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
            if used:
                yield f"  - used at {markdown_text(usages.places(used, change.ops))}"
