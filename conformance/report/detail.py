"""One finding as text. Its Markdown is a bug report for Paddle's tracker."""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import quote

from conformance.record.schema import Finding, Run
from conformance.report.matrix import history, ranges, status
from conformance.report.screen import Screen
from conformance.report.tables import first_few, markdown_block, markdown_text, printable, table

_KINDS = {
    "bug": "a bug",
    "change": "an intended change between releases",
    "untriaged": "untriaged: it differs from the contract, but may be intended",
}
_OTHERWISE = {
    "unaffected": "as expected",
    "absent": "lacks the API or kernel",
    "masked": "fails under another finding",
}
_OPS_NAMED = 20
_MARGIN = 10


def detail(finding: Finding, run: Run, form: str) -> str:
    if form == "json":
        return finding.model_dump_json(indent=1)
    if form == "csv":
        rows = [
            [finding.id, name, status(finding, name), finding.witness, finding.expected, _seen(finding, name)]
            for name in run.release_names
        ]
        return table(["id", "release", "status", "witness", "expected", "observed"], rows, form)
    if form == "markdown":
        return "\n\n".join(_bug_report(finding, run))
    return "\n".join(_lines(finding, run, Screen.of_stdout()))


def _seen(finding: Finding, release: str) -> str:
    if seen := finding.observations.get(release):
        return f"{seen.symptom}: {seen.observed}" + " (not every time)" * seen.intermittent
    return _OTHERWISE[status(finding, release)]


def _observed(finding: Finding, run: Run) -> dict[str, str]:
    """By the releases that did alike, the affected ones first."""
    alike = defaultdict(list)
    for name in sorted(run.release_names, key=lambda it: it not in finding.affected):
        alike[_seen(finding, name)].append(name)
    return {ranges(names, run.release_names): seen for seen, names in alike.items()}


def _facts(finding: Finding, run: Run) -> dict[str, str]:
    kin = [it.id for it in run.findings if it.cause == finding.cause and it is not finding]
    return {
        "id": finding.id,
        "releases": history(finding, run.release_names),
        "symptom": finding.symptom,
        "kind": _KINDS[finding.kind] + (", though torch does the same" if finding.same_in_torch else ""),
        "ops": first_few(finding.ops, _OPS_NAMED),
        "evidence": finding.evidence.strip(),
        "see also": ", ".join(kin),
    }


def _lines(finding: Finding, run: Run, screen: Screen) -> Iterator[str]:
    yield from [*screen.wrap(finding.title, style="bold"), ""]
    facts = _facts(finding, run) | {"link": finding.link, "witness": finding.witness}
    for name, text in (facts | {"expected": finding.expected}).items():
        whole = name in ("id", "link")  # to be copied
        for at, line in enumerate(printable(text).splitlines() if whole else screen.wrap(text, _MARGIN)):
            yield screen.paint(("" if at else name).ljust(_MARGIN), "dim") + line
    yield from ["", screen.paint("observed", "dim")]
    for releases, seen in _observed(finding, run).items():
        yield from screen.indented(releases, 2, "bold")
        style = "green" if seen == _OTHERWISE["unaffected"] else "" if seen in _OTHERWISE.values() else "red"
        yield from screen.indented(seen, _MARGIN, style)
    yield from ["", *screen.wrap("repro (--repro prints it alone)", style="dim")]
    yield printable(finding.repro).rstrip()


def _bug_report(finding: Finding, run: Run) -> Iterator[str]:
    yield f"## {markdown_text(finding.title)}"
    facts = {name: markdown_text(text) for name, text in _facts(finding, run).items() if text}
    if finding.link.startswith(("http://", "https://")):
        facts["link"] = f"<{quote(finding.link, safe=':/?#&=%+@,;')}>"
    yield "\n".join(f"- **{name.capitalize()}:** {text}" for name, text in facts.items())
    yield from ["### Call", markdown_block(finding.witness, "python")]
    yield from ["### Expected", markdown_block(finding.expected)]
    yield from ["### Observed", table(["Paddle", "result"], [*_observed(finding, run).items()], "markdown")]
    yield "### To reproduce"
    yield "The script exits 0 where Paddle is right, 77 where it lacks the API or kernel, and otherwise fails."
    yield markdown_block(finding.repro, "python")
    yield "### Environment"
    rows = [
        [it.paddle, it.commit, it.python, it.numpy, it.device]
        for release in run.releases
        if release.name in finding.affected[-1:] and (it := release.environment)
    ]
    yield table(["Paddle", "commit", "Python", "NumPy", "device"], rows, "markdown")
    flags = "".join(f", {name}={value}" for name, value in run.settings.env.items())
    yield markdown_text(
        f"Measured by conformance {run.tool} on {run.date[:10]} (seed {run.settings.seed}{flags}),"
        f" against what Paddle {run.contract} documents."
    )
