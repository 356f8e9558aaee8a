"""One finding as text. Its Markdown is a bug report for Paddle's tracker."""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import quote

from conformance.judge.verdicts import Verdict
from conformance.record.input_class import InputClass
from conformance.record.intended import before_and_after, dated_title
from conformance.record.ranges import op_ranges, status
from conformance.record.schema import Finding, Run
from conformance.report.console import Console
from conformance.report.matrix import history, range_text, ranges
from conformance.report.tables import first_few, markdown_block, markdown_text, printable, table
from conformance.report.templates import fill

_KINDS = {
    "bug": "a bug",
    "change": "an intended change between releases",
    "untriaged": "untriaged: it differs from the contract, but may be intended",
}
_OTHER_STATUSES = {
    "unaffected": "as expected",
    "absent": "lacks the API or kernel",
    "masked": "fails under another finding",
}
_LINGERS = "as expected, but other calls still fail for this cause"
_CLASSES = {
    InputClass.ORDINARY: "ordinary",
    InputClass.EDGE: "edge: empty, 0-dim, not finite, extreme or of a rare dtype, or only a digit is lost",
    InputClass.INVALID: "invalid: the contract forbids the call, or leaves it open",
}
_OPS_NAMED = 20
_MARGIN = 10


def detail(finding: Finding, run: Run, output_format: str) -> str:
    if output_format == "json":
        return finding.model_dump_json(indent=1)
    if output_format == "csv":
        rows = [
            [
                finding.id,
                name,
                status(finding, name),
                finding.witness,
                finding.expected,
                _observed(finding, name),
            ]
            for name in run.release_names
        ]
        return table(["id", "release", "status", "witness", "expected", "observed"], rows, output_format)
    if output_format == "markdown":
        return _bug_report(finding, run)
    return "\n".join(_lines(finding, run, Console.of_stdout()))


def _observed(finding: Finding, release: str) -> str:
    observation = finding.observations.get(release)
    if release in finding.lingering:
        return _LINGERS
    if not observation:
        return _OTHER_STATUSES[status(finding, release)]
    text = f"{observation.symptom}: {observation.observed}"
    if not observation.intermittent:
        return text
    return f"{text} ({'not every time' if observation.symptom is Verdict.CRASH else 'varies between runs'})"


def _observed_by_range(finding: Finding, run: Run) -> dict[str, str]:
    """What each range of releases did, the affected ones first."""
    releases_by_text = defaultdict(list)
    for name in sorted(run.release_names, key=lambda name: name not in finding.affected):
        releases_by_text[_observed(finding, name)].append(name)
    return {ranges(names, run.release_names): text for text, names in releases_by_text.items()}


def _ops_with_ranges(finding: Finding, run: Run) -> str:
    """A line for each range that some of the ops have, if they differ."""
    ops_by_range = defaultdict(list)
    for op, span in op_ranges(finding, run).items():
        ops_by_range[range_text(span)].append(op)
    if list(ops_by_range) == [history(finding, run.release_names)]:
        return first_few(finding.ops, _OPS_NAMED)
    return ";\n".join(f"{first_few(ops, _OPS_NAMED)}: {text}" for text, ops in ops_by_range.items())


def _facts(finding: Finding, run: Run) -> dict[str, str]:
    same_cause = [
        other.id for other in run.findings if other.cause == finding.cause and other.id != finding.id
    ]
    return {
        "id": finding.id,
        "releases": history(finding, run.release_names),
        "change": before_and_after(finding, run.release_names),
        "symptom": finding.symptom,
        "input": _CLASSES[finding.input],
        "modes": ", ".join(finding.modes),
        "kind": _KINDS[finding.kind] + (", though torch does the same" if finding.same_in_torch else ""),
        "ops": _ops_with_ranges(finding, run),
        "evidence": finding.evidence.strip(),
        "replaces": ", ".join(finding.replaces),
        "see also": f"{', '.join(same_cause)}: the same cause on other releases" if same_cause else "",
    }


def _lines(finding: Finding, run: Run, console: Console) -> Iterator[str]:
    yield from [*console.wrap(dated_title(finding, run.release_names), style="bold"), ""]
    facts = _facts(finding, run) | {
        "link": finding.link,
        "witness": finding.witness,
        "expected": finding.expected,
    }
    for name, text in facts.items():
        # An id or a link is never wrapped, so that it can be copied.
        lines = printable(text).splitlines() if name in ("id", "link") else console.wrap(text, _MARGIN)
        for index, line in enumerate(lines):
            label = name if index == 0 else ""
            yield console.paint(label.ljust(_MARGIN), "dim") + line
    yield from ["", console.paint("observed", "dim")]
    styles = {
        _OTHER_STATUSES["unaffected"]: "green",
        _OTHER_STATUSES["absent"]: "",
        _OTHER_STATUSES["masked"]: "",
        _LINGERS: "yellow",
    }
    for releases, observed in _observed_by_range(finding, run).items():
        yield from console.indented(releases, 2, "bold")
        yield from console.indented(observed, _MARGIN, styles.get(observed, "red"))
    yield from ["", *console.wrap("repro (--repro prints it alone)", style="dim")]
    yield printable(finding.repro).rstrip()


def _bug_report(finding: Finding, run: Run) -> str:
    facts = {name: markdown_text(text) for name, text in _facts(finding, run).items() if text}
    if finding.link.startswith(("http://", "https://")):
        facts["link"] = f"<{quote(finding.link, safe=':/?#&=%+@,;')}>"
    newest_affected = [
        [environment.paddle, environment.commit, environment.python, environment.numpy, environment.device]
        for release in run.releases
        if release.name in finding.affected[-1:] and (environment := release.environment)
    ]
    settings = [f"seed {run.settings.seed}", *(f"{name}={value}" for name, value in run.settings.env.items())]
    return fill(
        "bug_report.md",
        title=markdown_text(dated_title(finding, run.release_names)),
        facts="\n".join(f"- **{name.capitalize()}:** {text}" for name, text in facts.items()),
        call=markdown_block(finding.witness, "python"),
        expected=markdown_block(finding.expected),
        observed=table(["Paddle", "result"], list(_observed_by_range(finding, run).items()), "markdown"),
        repro=markdown_block(finding.repro, "python"),
        environment=table(["Paddle", "commit", "Python", "NumPy", "device"], newest_affected, "markdown"),
        tool=markdown_text(run.tool),
        date=markdown_text(run.date[:10]),
        settings=markdown_text(", ".join(settings)),
        contract=markdown_text(run.contract),
    )
