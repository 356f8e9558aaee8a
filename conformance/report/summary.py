"""A run in a page of Markdown, for a CI job's summary, and its findings as CSV."""

from conformance.record.intended import dated_title
from conformance.record.schema import Run
from conformance.report.extent import Extent
from conformance.report.findings import Listing, by_class, totals
from conformance.report.gates import gates
from conformance.report.matrix import history
from conformance.report.tables import markdown_text, table
from conformance.report.templates import fill

MARKDOWN_FILE = "summary.md"
CSV_FILE = "findings.csv"

_FINDINGS_LISTED = 25


def markdown(run: Run) -> str:
    text = fill(
        "summary.md",
        ops=len(run.ops),
        contract=markdown_text(run.contract),
        seed=run.settings.seed,
        date=markdown_text(run.date[:10]),
        problems=_problems(run),
        news=gates(run.gates, "markdown") if run.gates else _most_serious(run),
        totals=totals(run, "markdown"),
    )
    return text + "\n"


def csv(run: Run) -> str:
    return Listing(run, run.release_names).text(run.findings, "csv") + "\n"


def _problems(run: Run) -> str:
    problems = [f"{release.name}: {problem}" for release in run.releases for problem in release.problems]
    if not problems:
        return ""
    return "## Not complete\n\n" + "".join(f"- {markdown_text(problem)}\n" for problem in problems) + "\n"


def _most_serious(run: Run) -> str:
    if not run.findings:
        return Extent.of_run(run).no_findings()
    names = run.release_names
    rows = [
        [finding.id, finding.input, finding.symptom, dated_title(finding, names), history(finding, names)]
        for finding in run.findings[:_FINDINGS_LISTED]
    ]
    text = f"{by_class(run.findings)}.\n\n"
    text += table(["id", "input", "symptom", "title", "releases"], rows, "markdown")
    if len(run.findings) > _FINDINGS_LISTED:
        text += f"\n\nThe report has {len(run.findings) - _FINDINGS_LISTED} more."
    return text
