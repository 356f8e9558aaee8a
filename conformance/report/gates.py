"""What changed against a baseline, as text."""

from collections.abc import Iterator, Sequence

from conformance.compare.classify import Note
from conformance.record.schema import Change, Gate
from conformance.report.changes import confirmed_count, extent, section_counts
from conformance.report.tables import counted, markdown_text, printable, table

_EXAMPLE_LENGTH = 200


def gates(results: Sequence[Gate], output_format: str) -> str:
    if output_format == "table":
        return printable("\n".join(line for gate in results for line in _lines(gate)))
    rows = [
        [
            gate.release,
            heading,
            change.finding,
            change.cases,
            change.title,
            change.example,
            " ".join(change.ops),
        ]
        for gate in results
        for heading, listed in _lists(gate).items()
        for change in listed
    ]
    listing = table(["release", "change", "finding", "cases", "title", "example", "ops"], rows, output_format)
    if output_format == "csv":
        return listing
    paragraphs = [markdown_text(headline(gate)) for gate in results]
    if rows:
        paragraphs.append(listing)
    return "\n\n".join(paragraphs)


def headline(gate: Gate) -> str:
    subject = f"{gate.release} against the baseline's {gate.baseline}"
    if gate.cases:
        subject += f", over {counted(gate.cases, 'case')}"
    outcome = ", ".join(f"{len(listed)} {heading}" for heading, listed in _lists(gate).items() if listed)
    has_changes = any(gate.counts.values())
    if not outcome and gate.cases == 0:
        outcome = "no case is in both"
    elif not outcome:
        outcome = "nothing regressed" if has_changes else "nothing changed"
    sentences = [f"{subject}: {outcome}."]
    if has_changes:
        sentences += [section_counts(gate.counts), confirmed_count(len(gate.regressions))]
    if gate.platform_differences:
        sentences.append(f"The two also differ in {' and '.join(gate.platform_differences)}.")
    return " ".join(sentences)


def _lists(gate: Gate) -> dict[str, Sequence[Change]]:
    return {
        "regressed": gate.regressions,
        "newly discovered": gate.discovered,
        "fixed": gate.fixed,
        "changed with the environment": gate.environment,
    }


def _lines(gate: Gate) -> Iterator[str]:
    yield headline(gate)
    for heading, listed in _lists(gate).items():
        if listed:
            yield from ["", f"{heading.capitalize()}:"]
        for change in listed:
            yield f"  {change.title}"
            yield f"    {extent(change)}"
            # A finding that is gone may not be in the run at all.
            if change.finding and listed is not gate.fixed and change.note != Note.GONE_WITH_ENVIRONMENT:
                yield f"    conformance show {change.finding}"
            if change.example:
                yield f"    {change.example.splitlines()[0][:_EXAMPLE_LENGTH]}"
    if gate.baseline_in_run and any(gate.counts.values()):
        yield from ["", f"`conformance diff {gate.baseline} {gate.release}` on this run lists every change."]
