"""An upgrade as text."""

import json
from collections.abc import Iterator

from conformance.compare.diff import SECTIONS, Entry, Upgrade
from conformance.report import places
from conformance.report.extent import NOTHING_COMPARED
from conformance.report.screen import Screen
from conformance.report.tables import counted, first_few, markdown_code, markdown_text, table
from conformance.usage.used_ops import UsedOps

_STYLES = dict(zip(SECTIONS.values(), ("red", "red", "yellow", "green", "cyan"), strict=True))
_OPS_NAMED = 8


def changes(upgrade: Upgrade, form: str, reach: UsedOps | None = None) -> str:
    by_name: dict[str, list[Entry]] = {name: getattr(upgrade, name) for name in SECTIONS}
    if form == "json":
        sections = {
            name: [it.model_dump(mode="json") | places.of_entry(reach, it.ops) for it in entries]
            for name, entries in by_name.items()
        }
        return json.dumps(upgrade.model_dump(mode="json") | sections | places.of_the_whole(reach), indent=1)
    if form == "csv":
        headers = ["change", "finding", "symptom", "title", "note", "ops", "cases", "example"]
        rows = [
            [
                *(name, it.finding, it.symptom or "", it.title, it.note),
                *(" ".join(it.ops), it.cases, it.example, *places.cell(reach, it.ops)),
            ]
            for name, entries in by_name.items()
            for it in entries
        ]
        return table(headers + ["used at"] * bool(reach), rows, form)
    lines = _markdown(upgrade, reach) if form == "markdown" else _lines(upgrade, reach, Screen.of_stdout())
    return "\n".join(lines) + places.uncovered(reach, form)


def _headline(upgrade: Upgrade, reach: UsedOps | None) -> str:
    move = f"From {upgrade.old} to {upgrade.new}"
    if not upgrade.shared_cases:
        return f"{move}. {NOTHING_COMPARED}."
    compared = f"{counted(upgrade.shared_cases, 'shared case')} of {counted(len(upgrade.ops), 'op')}"
    if any(upgrade.sections().values()):
        counts = [f"{heading.lower()}: {len(entries)}" for heading, entries in upgrade.sections().items()]
        outcome = ", ".join(counts).capitalize()
    elif reach and reach.uncovered:
        outcome = (
            f"These are alike, but the comparison leaves out {counted(len(reach.uncovered), 'API')} in use"
        )
    else:
        outcome = "No difference"
    return f"{move}, over {compared}. {outcome}."


def _extent(entry: Entry) -> str:
    ops = first_few([op.removeprefix("paddle.") for op in entry.ops], _OPS_NAMED)
    return (
        f"{entry.symptom}, " * bool(entry.symptom)
        + f"{counted(entry.cases, 'case')} of {ops}. {entry.note}".strip()
    )


def _lines(upgrade: Upgrade, reach: UsedOps | None, screen: Screen) -> Iterator[str]:
    yield from screen.wrap(_headline(upgrade, reach))
    for heading, entries in upgrade.sections().items():
        yield from ["", screen.paint(f"{heading} ({len(entries)})", _STYLES[heading])] * bool(entries)
        for it in entries:
            yield from ["", *screen.indented(it.title, 2, "bold"), *screen.indented(_extent(it), 4)]
            yield from screen.indented(it.example, 4, "dim")
            for text in places.cell(reach, it.ops):
                yield from screen.indented(f"used at {text}", 4, "cyan")
            yield from screen.indented(f"finding {it.finding}" * bool(it.finding), 4, "dim")


def _markdown(upgrade: Upgrade, reach: UsedOps | None) -> Iterator[str]:
    yield markdown_text(_headline(upgrade, reach))
    for heading, entries in upgrade.sections().items():
        yield from ["", f"## {heading} ({len(entries)})", ""] * bool(entries)
        for it in entries:
            yield f"- **{markdown_text(it.title)}**" + f" ({markdown_code(it.finding)})" * bool(it.finding)
            yield f"  - {markdown_text(_extent(it))}"
            yield from [f"  - {markdown_code(it.example)}"] * bool(it.example)
            yield from (f"  - used at {markdown_text(text)}" for text in places.cell(reach, it.ops))
