"""What `--used-by` adds to an answer: where the user's code calls an op, and which of its APIs are not covered."""

from collections import Counter
from collections.abc import Iterable

from conformance.report.console import Console
from conformance.report.tables import counted, first_few, markdown_code
from conformance.usage.scan import TRACER_OMITS, Use
from conformance.usage.used_ops import UsedOps

_PLACES_NAMED = 4
_PLACES_IN_JSON = 200
_UNCOVERED_ON_A_SCREEN = 8
_UNCERTAIN = "A use is uncertain where only the name of a method or an operator matches."


def places(used: UsedOps, ops: Iterable[str]) -> str:
    """The first few files and lines that use these ops."""
    return named_places(used.of(ops))


def named_places(uses: Iterable[Use], most: int = _PLACES_NAMED) -> str:
    named: dict[str, str] = {}
    for use in uses:
        named.setdefault(use.place, use.place if use.certain else f"{use.place} (uncertain)")
    return first_few(list(named.values()), most)


def places_json(uses: Iterable[Use]) -> list[dict[str, object]]:
    """The first places of each API."""
    counts: Counter[str] = Counter()
    listed = []
    for use in uses:
        counts[use.api] += 1
        if counts[use.api] <= _PLACES_IN_JSON:
            listed.append(use.as_json())
    return listed


def used_at_json(used: UsedOps | None, ops: Iterable[str]) -> dict[str, object]:
    return {"used_at": places_json(used.of(ops))} if used else {}


def not_covered_json(used: UsedOps | None) -> dict[str, object]:
    return {"not_covered": [use.as_json() for use in used.uncovered]} if used else {}


def closing_paragraphs(used: UsedOps | None, output_format: str, whole: bool = True) -> str:
    """What a table or a Markdown answer ends with: the limits of the scan, and the APIs that are not covered."""
    if not used:
        return ""
    paragraphs = []
    if any(not use.certain for use in used.of(used.uses)):
        paragraphs.append(_UNCERTAIN)
    if used.scan.from_tracer:
        paragraphs.append(TRACER_OMITS)
    if used.uncovered:
        paragraphs.append(
            f"Not covered, so nothing is known about the results of {counted(len(used.uncovered), 'API')} in use:"
        )
    if output_format == "markdown":
        if used.uncovered:
            items = [f"- {markdown_code(use.api)} at {markdown_code(use.place)}" for use in used.uncovered]
            paragraphs.append("\n".join(items))
        return "".join(f"\n\n{paragraph}" for paragraph in paragraphs)
    console = Console.of_stdout()
    lines = []
    for paragraph in paragraphs:
        lines += ["", *console.wrap(paragraph)]
    named = used.uncovered if whole else used.uncovered[:_UNCOVERED_ON_A_SCREEN]
    for use in named:
        lines += console.indented(f"{use.api} at {use.place}", 2)
    if left_out := len(used.uncovered) - len(named):
        lines.append(f"  and {left_out} more, which --all lists")
    return "".join(f"\n{line}" for line in lines)


def remarks(used: UsedOps | None, output_format: str) -> list[str]:
    """What was left out, for stderr. CSV has no place of its own for the APIs that are not covered."""
    if not used:
        return []
    notes = list(used.notes)
    if used.scan.from_tracer and output_format in ("json", "csv"):
        notes.append(TRACER_OMITS)
    if used.uncovered and output_format == "csv":
        notes.append(f"Not covered: {', '.join(use.api for use in used.uncovered)}")
    return notes
