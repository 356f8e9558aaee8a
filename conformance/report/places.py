"""What `--used-by` adds to an answer. Without it, each of these is empty."""

from collections.abc import Iterable

from conformance.report.screen import Screen
from conformance.report.tables import counted, markdown_code
from conformance.usage.scan import TRACER_OMITS, Use
from conformance.usage.used_ops import UsedOps

_NAMED = 4
_UNCERTAIN = "A use is uncertain where only the name of a method or an operator matches."


def cell(reach: UsedOps | None, ops: Iterable[str]) -> list[str]:
    if not reach:
        return []
    places: dict[tuple[str, int], str] = {}
    for use in reach.of(ops):
        places.setdefault((use.file, use.line), _place(use) + " (uncertain)" * (not use.certain))
        if len(places) > _NAMED:
            return [", ".join(list(places.values())[:_NAMED]) + " and elsewhere"]
    return [", ".join(places.values())]


def of_entry(reach: UsedOps | None, ops: Iterable[str]) -> dict[str, object]:
    return {"used_at": [it._asdict() for it in reach.of(ops)]} if reach else {}


def of_the_whole(reach: UsedOps | None) -> dict[str, object]:
    return {"not_covered": [it._asdict() for it in reach.uncovered]} if reach else {}


def uncovered(reach: UsedOps | None, form: str) -> str:
    """Paragraphs to end an answer with."""
    if not reach:
        return ""
    screen = Screen.of_stdout()
    parts = [_UNCERTAIN] if any(not use.certain for use in reach.of(reach.uses)) else []
    if reach.from_tracer:
        parts.append(TRACER_OMITS)
    if reach.uncovered:
        parts.append(f"Not covered, so nothing is known about {counted(len(reach.uncovered), 'API')} in use:")
    if form == "markdown":
        listed = [f"- {markdown_code(it.api)} at {markdown_code(_place(it))}" for it in reach.uncovered]
        return "".join(f"\n\n{part}" for part in [*parts, "\n".join(listed)] if part)
    listed = [line for it in reach.uncovered for line in screen.indented(f"{it.api} at {_place(it)}", 2)]
    return "\n".join(["".join("\n\n" + "\n".join(screen.wrap(part)) for part in parts), *listed])


def remarks(reach: UsedOps | None, form: str) -> list[str]:
    """What was left out. CSV has no place of its own for the APIs that are not covered."""
    if not reach:
        return []
    notes = list(reach.notes)
    if reach.from_tracer and form in ("json", "csv"):
        notes.append(TRACER_OMITS)
    if reach.uncovered and form == "csv":
        notes.append(f"Not covered: {', '.join(use.api for use in reach.uncovered)}")
    return notes


def _place(use: Use) -> str:
    return f"{use.file}:{use.line}"
