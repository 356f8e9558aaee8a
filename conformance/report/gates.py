"""What changed against a baseline, as text."""

from collections.abc import Iterator, Sequence

from conformance.record.schema import Gate, Shift
from conformance.report.tables import counted, markdown_text, printable, table


def gates(found: Sequence[Gate], form: str) -> str:
    rows = [
        [gate.release, heading, it.finding, it.cases, it.title, it.example]
        for gate in found
        for heading, shifts in _sections(gate).items()
        for it in shifts
    ]
    if form == "table":
        return printable("\n".join(line for gate in found for line in _lines(gate)))
    listed = table(["release", "change", "finding", "cases", "title", "example"], rows, form)
    return (
        listed
        if form == "csv"
        else "\n\n".join([*map(markdown_text, map(headline, found)), *[listed] * bool(rows)])
    )


def headline(gate: Gate) -> str:
    counts = [f"{len(shifts)} {heading}" for heading, shifts in _sections(gate).items() if shifts]
    extent = f", over {counted(gate.cases, 'case')}" if gate.cases else ""
    outcome = ", ".join(counts) or ("no case is in both" if gate.cases == 0 else "nothing changed")
    text = f"{gate.release} against the baseline's {gate.baseline}{extent}: {outcome}."
    if gate.platform_differences:
        text += f" They also differ in {' and '.join(gate.platform_differences)}."
    return text


def _sections(gate: Gate) -> dict[str, Sequence[Shift]]:
    return {
        "regressed": gate.regressions,
        "newly discovered": gate.discovered,
        "fixed": gate.fixed,
        "changed with the environment": gate.environment,
    }


def _lines(gate: Gate) -> Iterator[str]:
    yield headline(gate)
    for heading, shifts in _sections(gate).items():
        yield from ["", f"{heading.capitalize()}:"] * bool(shifts)
        for it in shifts:
            yield f"  {it.title} ({it.cases} {'case' if it.cases == 1 else 'cases'})"
            yield from [f"    conformance show {it.finding}"] * (
                bool(it.finding) and shifts is not gate.fixed
            )
            yield from [f"    {it.example.splitlines()[0][:200]}"] if it.example else []
