"""Makes a run the project's record. In a checkout: `python -m conformance.report.publish DIR`."""

import sys
from pathlib import Path

from conformance.compare import baseline
from conformance.files import write_whole
from conformance.judge.verdicts import Verdict
from conformance.record import schema
from conformance.record.schema import Finding, Run
from conformance.report.matrix import history
from conformance.report.tables import markdown_block, markdown_code, markdown_text

_LISTED = 20
_SILENT_OR_FATAL = (Verdict.WRONG_VALUE, Verdict.WRONG_GRAD, Verdict.CRASH, Verdict.HANG)


def publish(run: Run, root: Path) -> None:
    newest = run.releases[-1]
    (root / "reports/baseline.toml").unlink(missing_ok=True)
    baseline.accept(run.model_copy(update={"releases": [newest]}), root / "reports/baseline.toml")
    write_whole(root / "reports/recorded/run.json.gz", schema.compressed(run))
    write_whole(root / "docs/open-bugs.md", open_bugs(run, newest.name))


def open_bugs(run: Run, release: str) -> str:
    bugs = [it for it in run.findings if it.kind == "bug" and release in it.affected]
    serious = [it for it in bugs if it.observations[release].symptom in _SILENT_OR_FATAL]
    chosen = sorted(serious, key=lambda it: _how_contrived(it, release))[:_LISTED]
    opening = (
        f"# Serious bugs in Paddle {release}\n\n"
        f"The recorded run of {run.date[:10]} has {len(bugs)} bugs in this release. Of those that silently give a wrong"
        f" result, crash or hang,\nthese {len(chosen)} are known upstream or need the most ordinary input. The triage is"
        f" model-labelled.\n`conformance bugs --paddle {release} --run recorded` lists them all, and `nox -s record` writes this page."
    )
    return "\n\n".join([opening, *(_section(it, run, release) for it in chosen)]) + "\n"


def _how_contrived(finding: Finding, release: str) -> tuple[bool, bool, int, int]:
    seen = finding.observations[release]
    invalid = any(trait.startswith("invalid:") for trait in finding.trigger)
    oddity = len(finding.trigger) + 2 * invalid + 2 * ("zero-size" in finding.trigger)
    return seen.intermittent, not finding.link, oddity, -seen.cases


def _section(finding: Finding, run: Run, release: str) -> str:
    facts = [
        f"Expected: {markdown_code(finding.expected)}",
        f"Observed: {markdown_code(finding.observations[release].observed)}",
        f"Releases: {history(finding, run.release_names)}",
        *[f"Upstream: <{finding.link}>"] * bool(finding.link),
    ]
    return "\n\n".join(
        [
            f"## {markdown_text(finding.title)}",
            markdown_text(finding.evidence),
            markdown_block(finding.witness, "python"),
            "\n".join(f"- {fact}" for fact in facts),
            f"<details><summary>Repro of {finding.id}</summary>",
            markdown_block(finding.repro, "python"),
            "</details>",
        ]
    )


if __name__ == "__main__":
    publish(schema.read(Path(sys.argv[1])), Path())
