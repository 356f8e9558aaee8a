"""A run in a page of Markdown, for a CI job's summary, and its findings as CSV."""

from conformance.record.schema import Run
from conformance.report import terminal
from conformance.report.extent import Extent
from conformance.report.gates import gates
from conformance.report.matrix import history
from conformance.report.tables import markdown_text, printable, table

MARKDOWN_FILE = "summary.md"
CSV_FILE = "findings.csv"

_LISTED = 25


def markdown(run: Run) -> str:
    scope = f"{len(run.ops)} ops against the documentation of Paddle {run.contract}"
    problems = [
        f"- {markdown_text(f'{it.name}: {problem}')}" for it in run.releases for problem in it.problems
    ]
    sections = [
        "# Paddle conformance",
        markdown_text(f"{scope}, with seed {run.settings.seed}, on {run.date[:10]}."),
        *["## Not complete", "\n".join(problems)] * bool(problems),
        gates(run.gates, "markdown") if run.gates else _most_serious(run),
        terminal.totals(run, "markdown"),
    ]
    return printable("\n\n".join(sections)) + "\n"


def csv(run: Run) -> str:
    return terminal.bugs(run.findings, run.release_names, "csv") + "\n"


def _most_serious(run: Run) -> str:
    if not run.findings:
        return Extent.of_run(run).no_findings()
    rows = [[it.id, it.symptom, it.title, history(it, run.release_names)] for it in run.findings[:_LISTED]]
    rest = f"\n\nThe report has {len(run.findings) - _LISTED} more." * (len(run.findings) > _LISTED)
    return table(["id", "symptom", "title", "releases"], rows, "markdown") + rest
