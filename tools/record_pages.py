"""Writes what the docs say of the recorded run: `python -m tools.record_pages`, from the root of a checkout."""

import re
from collections import Counter
from pathlib import Path

from conformance import shipped
from conformance.files import write_whole
from conformance.judge.verdicts import Verdict
from conformance.record import schema
from conformance.record.schema import Finding, ReleaseRecord, Run
from conformance.report.matrix import history
from conformance.report.tables import markdown_block, markdown_code, markdown_text, table

_LISTED = 20
_SILENT_OR_FATAL = (Verdict.WRONG_VALUE, Verdict.WRONG_GRAD, Verdict.CRASH, Verdict.HANG)
_HEADLINE = re.compile(r"^- \[The recorded run\].*", re.MULTILINE)
_COLUMNS = ["bugs", "changes", "untriaged", "cases that fail", "pass", "absent or unsupported", "unspecified"]


def pages(run: Run, root: Path) -> dict[Path, str]:
    """Returns the text of each file. Of the README, only one line comes from the run."""
    readme = (root / "README.md").read_text("utf-8")
    return {
        root / "README.md": _HEADLINE.sub(_headline(run), readme),
        root / "docs/record.md": _figures(run),
        root / "docs/open-bugs.md": _open_bugs(run),
    }


def write_pages(run: Run, root: Path) -> None:
    for path, text in pages(run, root).items():
        write_whole(path, text)


def _headline(run: Run) -> str:
    oldest, newest = run.release_names[0], run.release_names[-1]
    return (
        f"- [The recorded run](docs/record.md) has {_cases(run):,} cases on each release from {oldest} to {newest}."
        f" It finds {len(_bugs(run)):,} bugs, of which {len(_bugs(run, newest)):,} are in {newest}"
        " ([the most serious](docs/open-bugs.md))."
    )


def _figures(run: Run) -> str:
    kinds = Counter(finding.kind for finding in run.findings)
    modes = dict.fromkeys(mode for finding in run.findings for mode in finding.modes)
    last_of_series = {release.name.rpartition(".")[0]: release for release in run.releases}
    rows = [[release.name, *_counts(run, release)] for release in last_of_series.values()]
    return f"""\
# The recorded run

Version {run.tool} made this run on {run.date[:10]}, with seed {run.settings.seed}. It has {len(run.ops):,} ops, and {_cases(run):,} cases on each of {len(run.releases)} releases.
Its findings are in the modes {", ".join(f"`{mode}`" for mode in sorted(modes))}.
[`nox -s record`](../reports/README.md) makes the run and writes this page.

Of its {len(run.findings):,} findings, {kinds["bug"]:,} are bugs, with {len(_bugs(run)):,} causes. {kinds["change"]:,} are intended changes, and {kinds["untriaged"]:,} are untriaged.
The triage is model-labelled. The table counts findings and then cases, for the last release of each series.

{table(["release", *_COLUMNS], rows, "markdown")}

A newer release has more findings partly because it has more ops. 1.8.5 has few of today's names, so the run says little about it.
"""


def _counts(run: Run, release: ReleaseRecord) -> list[str]:
    kinds = Counter(finding.kind for finding in run.findings if release.name in finding.affected)
    verdicts = Counter(release.verdicts)
    counts = [
        kinds["bug"],
        kinds["change"],
        kinds["untriaged"],
        sum(count for verdict, count in verdicts.items() if verdict.is_symptom),
        verdicts[Verdict.PASS],
        verdicts[Verdict.ABSENT] + verdicts[Verdict.UNSUPPORTED],
        verdicts[Verdict.UNSPECIFIED],
    ]
    return [f"{count:,}" for count in counts]


def _open_bugs(run: Run) -> str:
    release = run.release_names[-1]
    bugs = [finding for finding in run.findings if finding.kind == "bug" and release in finding.affected]
    chosen = [bug for bug in bugs if bug.observations[release].symptom in _SILENT_OR_FATAL][:_LISTED]
    opening = f"""\
# Serious bugs in Paddle {release}

Of the bugs in [the recorded run](record.md) that silently give a wrong result, crash or hang, these {len(chosen)} are the
likeliest to be met. The triage is model-labelled.
`conformance bugs --paddle {release} --run recorded --all` lists them all, and `nox -s record` writes this page."""
    return "\n\n".join([opening, *(_section(bug, run, release) for bug in chosen)]) + "\n"


def _section(bug: Finding, run: Run, release: str) -> str:
    facts = [
        f"Expected: {markdown_code(bug.expected)}",
        f"Observed: {markdown_code(bug.observations[release].observed)}",
        f"Releases: {history(bug, run.release_names)}",
    ]
    if bug.link:
        facts.append(f"Upstream: <{bug.link}>")
    return "\n\n".join(
        [
            f"## {markdown_text(bug.title)}",
            markdown_text(bug.evidence),
            markdown_block(bug.witness, "python"),
            "\n".join(f"- {fact}" for fact in facts),
            f"<details><summary>Repro of {bug.id}</summary>",
            markdown_block(bug.repro, "python"),
            "</details>",
        ]
    )


def _bugs(run: Run, release: str | None = None) -> set[str]:
    """Returns the causes, since one that some releases show by another call has two findings."""
    return {
        finding.cause
        for finding in run.findings
        if finding.kind == "bug" and (release is None or release in finding.affected)
    }


def _cases(run: Run) -> int:
    return sum(matrix.size for matrix in run.coverage.values())


if __name__ == "__main__":
    write_pages(schema.read(shipped.recorded()), Path())
