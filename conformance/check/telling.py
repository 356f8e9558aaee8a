"""Prints what a check found."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import indent

from conformance.check.course import Checked
from conformance.check.ledger import Entry, Result
from conformance.check.prepare import op_of
from conformance.check.script import Assessment
from conformance.judge.verdicts import SYMPTOMS, Verdict
from conformance.report.extent import JUDGED, NOTHING_COMPARED
from conformance.report.matrix import ranges
from conformance.report.tables import counted, markdown_text, printable, table
from conformance.usage.scan import TRACER_OMITS, is_from_tracer

_LISTED = 20  # failing lines in a table
_ERRORS = 100  # that are told one by one
_CALL_WIDTH = 100
_MAX_CALL = 40_000  # characters of a line that are repeated in the output
_PRINTED_LINES = 30
_LACKS = (Verdict.ABSENT, Verdict.UNSUPPORTED)


@dataclass
class Tally:
    """Sees each entry go by."""

    source: str = ""  # the file, if there is one
    verdicts: dict[str, Counter[Verdict]] = field(default_factory=lambda: defaultdict(Counter))
    skipped: Counter[str] = field(default_factory=Counter)
    failing: dict[str, Entry] = field(default_factory=dict)  # the first few, by call
    disputed: dict[str, Entry] = field(default_factory=dict)  # the first few that only some releases can run
    errors: int = 0
    judged: int = 0  # lines that some release passed or failed
    apis: set[str] = field(default_factory=set)  # of those lines
    from_tracer: bool = False

    def over(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            for release, result in entry.results.items():
                self.verdicts[release][result.verdict] += 1
            results = entry.results.values()
            verdicts = {result.verdict for result in results}
            self.skipped.update(
                {note.partition(": ")[0] for verdict, note in results if verdict is Verdict.SKIPPED}
            )
            if not verdicts.isdisjoint(JUDGED):
                self.judged += 1
                self.apis.add(op_of(entry.text))
            if self.source and is_from_tracer(entry.text):
                self.from_tracer = True
            if entry.worst in SYMPTOMS:
                if len(self.failing) < _LISTED:
                    self.failing.setdefault(entry.text, entry)
            elif (
                Verdict.PASS in verdicts and not verdicts.isdisjoint(_LACKS) and len(self.disputed) < _LISTED
            ):
                self.disputed.setdefault(entry.text, entry)
            for note in dict.fromkeys(note for verdict, note in results if verdict is Verdict.ERROR):
                self.errors += 1
                if self.source and self.errors <= _ERRORS:
                    print(printable(f"{self.source}:{entry.line}: error: {note}"), file=sys.stderr)
            yield entry
        if self.errors > _ERRORS:
            print(f"{self.errors - _ERRORS:,} more errors; --format csv lists them all.", file=sys.stderr)

    def status(self) -> int:
        seen = {verdict for counts in self.verdicts.values() for verdict in counts}
        if seen <= {Verdict.SKIPPED}:
            print("conformance: no call could be run.", file=sys.stderr)
            return 2
        if self.errors:
            return 2
        if not self.judged:
            verdicts = " or ".join(sorted(seen))
            print(f"conformance: nothing was compared, since every verdict is {verdicts}.", file=sys.stderr)
            return 2
        if self.disputed and not self.failing:
            print("conformance: the releases disagree: one lacks what another runs.", file=sys.stderr)
        return 1 if self.failing or self.disputed else 0

    def headline(self) -> str:
        """Stands in for an empty table of findings."""
        if not self.judged:
            return f"{NOTHING_COMPARED}."
        releases = sum(any(counts[verdict] for verdict in JUDGED) for counts in self.verdicts.values())
        calls, ops = counted(self.judged, "call"), counted(len(self.apis), "op")
        outcome = "Compared" if self.failing or self.disputed else "No findings in"
        return f"{outcome} {calls} of {ops} on {counted(releases, 'release')}."


def calls(checked: Checked, form: str, source: str = "") -> int:
    """Of a trace if there is a `source`, or else of one call. The exit status."""
    tally = Tally(source)
    entries = tally.over(checked.entries)
    if form == "json":
        _json(checked, entries, tally)
    elif form == "csv":
        _csv(checked.releases, entries)
    elif source:
        total = sum(1 for _ in entries)
        print(*_of_trace(checked, tally, total, form), sep="\n\n")
    else:
        print(*_of_call(checked, list(entries)[0], form), sep="\n\n")  # noqa: RUF015
    if tally.from_tracer and form in ("json", "csv"):
        print(TRACER_OMITS, file=sys.stderr)
    for problem in checked.problems:
        print(printable(problem), file=sys.stderr)
    return max(tally.status(), 2 * bool(checked.problems))


def script(name: str, found: Assessment, releases: list[str], form: str) -> int:
    """The exit status."""
    group_of = {release: group for group in found.groups for release in group.releases}
    if form == "json":
        results = {release: Result(group.verdict, group.outcome) for release, group in group_of.items()}
        reference, *groups = (
            {
                "releases": group.releases,
                "verdict": group.verdict,
                "outcome": group.outcome,
                "output": group.output,
            }
            for group in [found.reference, *found.groups]
        )
        call = _as_json(Entry(1, name, results), releases)
        conclusion = {"status": found.status, "reason": found.reason, "notes": found.notes}
        print(json.dumps({"calls": [call], "groups": groups, "reference": reference} | conclusion, indent=1))
    elif form == "csv":
        rows = [
            [release, group_of[release].verdict, group_of[release].outcome, group_of[release].output]
            for release in releases
        ]
        print(table(["release", "verdict", "outcome", "output"], rows, form))
    else:
        blocks = [_block(f"reference: {found.reference.outcome}", found.reference.output, form)]
        for group in found.groups:
            heading = f"{ranges(group.releases, releases)}: {group.verdict}; {group.outcome}"
            blocks.append(_block(heading, group.output, form))
        print(*blocks, sep="\n\n", end="\n\n")
    for line in [*found.notes, f"Exit status {found.status}: {found.reason}."]:
        text = markdown_text(line) + "\n" if form == "markdown" else printable(line)
        print(text, file=sys.stderr if form in ("json", "csv") else sys.stdout)
    return found.status


def _block(heading: str, output: str, form: str) -> str:
    lines = [it[:500] for it in output.rstrip().splitlines()]
    if len(lines) > _PRINTED_LINES:
        left_out = f"... {len(lines) - _PRINTED_LINES:,} more lines, which --format json has"
        lines[_PRINTED_LINES // 2 : -_PRINTED_LINES // 2] = [left_out]
    if form == "markdown":
        heading = f"**{markdown_text(heading)}**\n"
    return printable("\n".join([heading, indent("\n".join(lines), "    ")])).rstrip()


def _as_json(entry: Entry, releases: Sequence[str]) -> dict[str, object]:
    results = {name: entry.results[name] for name in releases}
    return {
        "call": entry.text[:_MAX_CALL],
        "line": entry.line,
        "verdicts": {name: it.verdict for name, it in results.items()},
        "notes": {name: it.note for name, it in results.items() if it.note},
    }


def _json(checked: Checked, entries: Iterable[Entry], tally: Tally) -> None:
    separator = '{"calls": [\n'
    for entry in entries:
        sys.stdout.write(separator + json.dumps(_as_json(entry, checked.releases) | checked.facts))
        separator = ",\n"
    findings = [
        it.model_dump(mode="json") | {"lines": checked.lines.get(it.id, [])} for it in checked.findings
    ]
    print(f'\n],\n"skipped": {json.dumps(tally.skipped)},\n"findings": {json.dumps(findings, indent=1)}}}')


def _csv(releases: Sequence[str], entries: Iterable[Entry]) -> None:
    print(table(["line", "call", *releases, "notes"], [], "csv"))
    for it in entries:
        notes = "; ".join(dict.fromkeys(result.note for result in it.results.values() if result.note))
        verdicts = [it.results[name].verdict for name in releases]
        print(table([str(it.line), printable(it.text[:_MAX_CALL]), *verdicts, printable(notes)], [], "csv"))


def _of_call(checked: Checked, entry: Entry, form: str) -> Iterator[str]:
    if form == "markdown":
        yield "\n".join(f"- {name}: {markdown_text(printable(it))}" for name, it in checked.facts.items())
    elif checked.facts:
        yield "\n".join(printable(f"{name:<11}{it}") for name, it in checked.facts.items())
    alike: dict[Result, list[str]] = defaultdict(list)
    for release, result in entry.results.items():
        alike[result._replace(note="") if result.verdict is Verdict.PASS else result].append(release)
    rows = [
        [ranges(names, checked.releases), it.verdict, entry.results[names[-1]].note]
        for it, names in alike.items()
    ]
    yield table(["releases", "verdict", "observed"], rows, form)
    if checked.findings:
        yield _findings(checked, form)


def _of_trace(checked: Checked, tally: Tally, total: int, form: str) -> Iterator[str]:
    yield _findings(checked, form) if checked.findings else tally.headline()
    for heading, entries in {"fails": tally.failing, "lacking": tally.disputed}.items():
        if entries:
            rows = [
                [entry.line, _symptoms(entry.results, checked.releases), _cut(entry.text)]
                for entry in entries.values()
            ]
            yield table(["line", heading, "call"], rows, form)
        if len(entries) == _LISTED:
            yield f"These are the first {_LISTED} such calls; --format csv lists every line."
    others = [Verdict.PASS, *(it for it in Verdict if it not in (*SYMPTOMS, Verdict.PASS))]
    counts = [(name, tally.verdicts[name]) for name in checked.releases]
    rows = [
        [name, total, sum(it[one] for one in SYMPTOMS), *(it[one] for one in others)] for name, it in counts
    ]
    yield table(["release", "calls", "fail", *others], rows, form)
    if tally.skipped:
        yield table(
            ["skipped", "because"], [[count, why] for why, count in tally.skipped.most_common()], form
        )
    if tally.from_tracer:
        yield TRACER_OMITS


def _findings(checked: Checked, form: str) -> str:
    headers = ["finding", "kind", "symptom", "affected", *["seen on line"] * bool(checked.lines), "title"]
    rows = []
    for it in checked.findings:
        lines = [", ".join(map(str, checked.lines[it.id][:3]))] if checked.lines else []
        rows.append([it.id, it.kind, it.symptom, ranges(it.affected, checked.releases), *lines, it.title])
    return table(headers, rows, form)


def _symptoms(results: Mapping[str, Result], releases: Sequence[str]) -> str:
    having = {
        one: [name for name in releases if results[name].verdict is one] for one in (*SYMPTOMS, *_LACKS)
    }
    return "; ".join(f"{one} on {ranges(names, releases)}" for one, names in having.items() if names)


def _cut(text: str) -> str:
    return text if len(text) <= _CALL_WIDTH else text[: _CALL_WIDTH - 3] + "..."
