"""The answer of `diff --used-by`: what will break, what silently changes, new bugs, and what could not be told."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from conformance.api.changes import ApiChange
from conformance.compare.diff import Diff
from conformance.record.schema import Change, Section
from conformance.report import api_changes, changes, usages
from conformance.report.console import Console
from conformance.report.extent import NOTHING_COMPARED
from conformance.report.screen import Block, shared_screen
from conformance.report.tables import as_json, counted, first_few, markdown_code, markdown_text, table
from conformance.usage.fit import IN_A_LAYER, Level
from conformance.usage.impact import Impact, Reached
from conformance.usage.scan import TRACER_OMITS, UNLINKED, Use


class Group(StrEnum):
    BREAKS = "Will break"
    SILENT = "Silently changes"
    NEW_BUGS = "New bugs that this code can meet"
    UNTOLD = "Could not be told"


_STYLES = dict(zip(Group, ("red", "yellow", "red", "cyan"), strict=True))
_GROUPS = {
    Section.STOPS_WORKING: Group.BREAKS,
    Section.BEHAVES_DIFFERENTLY: Group.SILENT,
    Section.NEW_BUGS: Group.NEW_BUGS,
}
_REACH = {Level.YES: "affected", Level.MAYBE: "possible", Level.RARE: "rare"}
_UNTOLD_AT_FIRST = 5  # The rest of the screen is better left empty than filled with guesses.
_LINES_FOR_THE_UNTOLD = 5
_PLACES_ON_A_SCREEN = 3
_PLACES_IN_ALL = 20
_APIS_ON_A_SCREEN = 3
_MORE = (
    "{count} more. Give --all for every entry, or run `conformance check SCRIPT.py` to see your real calls."
)


class _Entry(NamedTuple):
    title: str
    remarks: list[str]
    uses: Sequence[Use]
    depends_on: str = ""
    details: Sequence[str] = ()  # for the whole answer


def impact(diff: Diff, found: Impact, output_format: str, whole: bool = False, filtered_out: int = 0) -> str:
    """`diff` tells what was compared. Only the format `table` is cut to one screen, unless it is to be `whole`."""
    if output_format == "json":
        return _json(diff, found)
    if output_format == "csv":
        return _csv(found)
    groups = _groups(found)
    summary = _headline(diff, found, groups, filtered_out)
    if output_format == "markdown":
        closing = "".join(f"\n\n{markdown_text(text)}" for text in _closing(found, whole=True))
        uncovered = usages.closing_paragraphs(found.used, output_format)
        return "\n".join([markdown_text(summary), *_markdown(groups)]) + closing + uncovered
    console = Console.of_stdout()
    opening = console.wrap(summary)
    ending = [line for text in _closing(found, whole) for line in console.wrap(text)]
    ending = ["", *ending] if ending else []
    if whole:
        lines = [line for group in groups for line in _whole_group(group, groups[group], console)]
        return "\n".join(opening + lines + ending) + usages.closing_paragraphs(found.used, output_format)
    return "\n".join(opening + _screen(groups, console, console.height - len(opening) - len(ending)) + ending)


def _groups(found: Impact) -> dict[Group, list[_Entry]]:
    groups: dict[Group, list[_Entry]] = {group: [] for group in Group}
    for reached in found.api_changes:
        group = Group.BREAKS if reached.raises else Group.SILENT
        entry = _Entry(
            api_changes.title(reached.change), [], reached.uses, reached.fit.depends_on, _less_sure(reached)
        )
        groups[group if reached.fit.level is Level.YES else Group.UNTOLD].append(entry)
    for use in found.in_neither:
        groups[Group.UNTOLD].append(_Entry(f"{use.api}: neither release has it", [], [use]))
    # What only a name or the inside of a layer suggests comes last.
    for result in sorted(
        found.changes, key=lambda result: result.fit == IN_A_LAYER or not result.uses[0].certain
    ):
        if result.change.section in _GROUPS and result.fit.level is not Level.RARE:
            group = _GROUPS[result.change.section] if result.fit.level is Level.YES else Group.UNTOLD
            groups[group].append(_entry(result))
    return {group: entries for group, entries in groups.items() if entries}


def _entry(reached: Reached[Change]) -> _Entry:
    change = reached.change
    title = change.title
    if not change.finding:  # A refusal's message does not always say what is refused.
        title = f"{changes.named_ops(change, _APIS_ON_A_SCREEN)}: {title}"
    kind = change.symptom or changes.HEADINGS[change.section or Section.NEW_BUGS].lower()
    details = [
        text for text in (*_less_sure(reached), change.before_and_after, change.note, change.example) if text
    ]
    return _Entry(title, [change.finding or kind], reached.uses, reached.fit.depends_on, details)


def _less_sure(reached: Reached[Change] | Reached[ApiChange]) -> list[str]:
    return [f"perhaps also at {usages.named_places(reached.less_sure)}"] if reached.less_sure else []


def _headline(diff: Diff, found: Impact, groups: dict[Group, list[_Entry]], filtered_out: int) -> str:
    move = f"From {diff.old} to {diff.new}"
    if diff.shared_cases:
        sentences = [f"{move}, over {changes.compared(diff)} that this code uses."]
    elif found.api_changes:
        sentences = [f"{move}, by names and signatures alone."]
    else:
        return f"{move}. {NOTHING_COMPARED}."
    if groups:
        counts = ", ".join(f"{group.lower()}: {len(groups.get(group, ()))}" for group in Group)
        sentences.append(f"{counts.capitalize()}.")
    elif filtered_out:
        sentences.append("No change of that kind.")
    elif found.used.uncovered:
        left_out = counted(len(found.used.uncovered), "API")
        sentences.append(f"Nothing known fits these calls, but the comparison leaves out {left_out} in use.")
    else:
        sentences.append(
            "Nothing known fits these calls." if found.changes else "No difference in these calls."
        )
    if filtered_out:
        sentences.append(f"The filters leave out {counted(filtered_out, 'change')}.")
    return " ".join(sentences)


def _closing(found: Impact, whole: bool) -> Iterator[str]:
    """What the answer leaves out. The whole answer gives the limits of the scan in paragraphs of their own."""
    used = found.used
    rare = sum(
        result.fit.level is Level.RARE and result.change.section in _GROUPS for result in found.changes
    )
    others = [result.change.section for result in found.changes if result.fit.level is not Level.RARE]
    left_out = {
        "for rare input, such as empty or complex tensors (--input edge, --input invalid)": rare,
        "fixed": others.count(Section.FIXED),
        "of the environment": others.count(Section.ENVIRONMENT),
        "that may be chance": len(found.uncertain),
    }
    if listed := [f"{count} {words}" for words, count in left_out.items() if count]:
        yield f"Changes not listed: {'; '.join(listed)}."
    if whole:
        return
    if used.uncovered:
        counts = Counter(use.api for uses in used.scan.uses.values() for use in uses)
        most_used = sorted(used.uncovered, key=lambda use: -counts[use.api])
        named = first_few([f"{use.api} at {use.place}" for use in most_used], _APIS_ON_A_SCREEN)
        yield f"Results were not compared for {counted(len(used.uncovered), 'API')} in use: {named}."
    if unread := sum(len(places) for reason, places in used.scan.unread.items() if reason != UNLINKED):
        yield f"Not read: {counted(unread, 'place')}, which stderr names."
    if used.scan.from_tracer:
        yield TRACER_OMITS


def _screen(groups: dict[Group, list[_Entry]], console: Console, room: int) -> list[str]:
    """What is sure gets the room first."""
    total = sum(map(len, groups.values()))
    room -= 1 + len(console.wrap(_MORE.format(count=total)))

    def block(group: Group, most: int | None = None) -> Block:
        entries = (_lines(entry, console, whole=False) for entry in groups[group][:most])
        return Block(_heading(group, groups[group], console), entries)

    sure = [block(group) for group in groups if group is not Group.UNTOLD]
    lines, shown = shared_screen(sure, room - _LINES_FOR_THE_UNTOLD if Group.UNTOLD in groups else room)
    if Group.UNTOLD in groups:
        more_lines, more = shared_screen(
            [block(Group.UNTOLD, _UNTOLD_AT_FIRST)], room - len(lines), at_least_one=not sure
        )
        lines, shown = lines + more_lines, shown + more
    return [*lines, "", *console.wrap(_MORE.format(count=total - shown))] if shown < total else lines


def _whole_group(group: Group, entries: Sequence[_Entry], console: Console) -> Iterator[str]:
    yield from ["", _heading(group, entries, console)]
    for entry in entries:
        yield from _lines(entry, console, whole=True)


def _heading(group: Group, entries: Sequence[_Entry], console: Console) -> str:
    return console.paint(f"{group} ({len(entries)})", _STYLES[group])


def _lines(entry: _Entry, console: Console, whole: bool) -> list[str]:
    """On the screen, the places and the remarks share a line if they can."""
    lines = console.indented(entry.title, 2, "bold")
    remarks = "; ".join(_remarks(entry))
    if whole:
        lines += console.indented(f"used at {usages.named_places(entry.uses, _PLACES_IN_ALL)}", 4, "cyan")
        return lines + [
            line for text in (remarks, *entry.details) for line in console.indented(text, 4, "dim")
        ]
    for most in range(_PLACES_ON_A_SCREEN, 0, -1):
        places = f"used at {usages.named_places(entry.uses, most)}"
        together = console.indented(f"{places} ({remarks})" if remarks else places, 4, "cyan")
        if len(together) == 1:
            return lines + together
    return lines + console.indented(places, 4, "cyan") + console.indented(remarks, 4, "dim")


def _remarks(entry: _Entry) -> list[str]:
    return [*entry.remarks, f"depends on {entry.depends_on}"] if entry.depends_on else entry.remarks


def _markdown(groups: dict[Group, list[_Entry]]) -> Iterator[str]:
    for group, entries in groups.items():
        yield from ["", f"## {group} ({len(entries)})", ""]
        for entry in entries:
            yield f"- **{markdown_text(entry.title)}**"
            yield f"  - used at {markdown_text(usages.named_places(entry.uses, _PLACES_IN_ALL))}"
            yield from (f"  - {markdown_text(remark)}" for remark in _remarks(entry))
            yield from (f"  - {markdown_code(text)}" for text in entry.details)


def _json(diff: Diff, found: Impact) -> str:
    def listed(results: Sequence[Reached[Change]]) -> list[dict[str, object]]:
        return [result.change.model_dump(mode="json") | _reach_json(result) for result in results]

    likely = [result for result in found.changes if result.fit.level is not Level.RARE]
    fields = diff.model_dump(mode="json")
    for section in Section:
        fields[section] = listed([result for result in likely if result.change.section is section])
    fields["uncertain"] = listed(found.uncertain)
    fields["on_rare_input"] = listed([result for result in found.changes if result.fit.level is Level.RARE])
    fields["api_changes"] = [
        api_changes.as_json(reached.change) | _reach_json(reached) | {"raises": reached.raises}
        for reached in found.api_changes
    ]
    fields["in_neither_release"] = [use.as_json() for use in found.in_neither]
    return as_json(fields | usages.not_covered_json(found.used))


def _reach_json(reached: Reached[Change] | Reached[ApiChange]) -> dict[str, object]:
    return {
        "used_at": usages.places_json(reached.uses),
        "reach": _REACH[reached.fit.level],
        "depends_on": reached.fit.depends_on,
        "perhaps_at": usages.places_json(reached.less_sure),
    }


def _csv(found: Impact) -> str:
    rows = [
        [
            *changes.csv_row(result.change),
            usages.named_places(result.uses),
            result.change.input,
            _REACH[result.fit.level],
        ]
        for result in found.changes
    ]
    rows += [
        [
            *api_changes.csv_row(reached.change),
            usages.named_places(reached.uses),
            "",
            _REACH[reached.fit.level],
        ]
        for reached in found.api_changes
    ]
    return table([*changes.CSV_HEADERS, "used at", "input", "reach"], rows, "csv")
