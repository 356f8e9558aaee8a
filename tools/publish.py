"""Makes a run the project's record: `python -m tools.publish DIR`, from the root of a checkout."""

import sys
from pathlib import Path

from conformance.api import record as api_record
from conformance.compare import baseline
from conformance.errors import ConformanceError
from conformance.files import write_together, write_whole
from conformance.generate import catalogue
from conformance.judge.verdicts import Verdict
from conformance.record import schema, store
from conformance.record.migration import read_store
from conformance.record.schema import Finding, Run
from conformance.record.store import ResultStore
from conformance.releases.table import RECIPES
from conformance.report.matrix import history
from conformance.report.tables import markdown_block, markdown_code, markdown_text

_LISTED = 20
_SILENT_OR_FATAL = (Verdict.WRONG_VALUE, Verdict.WRONG_GRAD, Verdict.CRASH, Verdict.HANG)


def gaps(run: Run, results: ResultStore) -> list[str]:
    """Returns what keeps a run from being the record."""
    found = [
        f"{release.name} has a problem: {release.problems[0]}" for release in run.releases if release.problems
    ]
    if releases := [name for name in RECIPES if name not in run.release_names]:
        found.append(f"These releases are missing: {', '.join(releases)}.")
    if ops := sorted(set(catalogue.covered()) - set(run.ops)):
        found.append(f"{len(ops)} ops are missing, such as {ops[0]}.")
    if results.own_builds or results.case_folders:
        found.append("It has builds or case files that are not the project's.")
    return found


def publish(
    run: Run, results: ResultStore, root: Path, apis: api_record.ApiRecord = api_record.NO_APIS
) -> None:
    """Writes the record with its raw results and its APIs, the baseline of the newest release, and the page of its bugs."""
    newest = run.releases[-1]
    (root / "reports/baseline.toml").unlink(missing_ok=True)
    baseline.accept(run.model_copy(update={"releases": [newest]}), root / "reports/baseline.toml")
    record = {schema.COMPRESSED_FILE: schema.compressed(run), store.FILE: schema.compressed(results)}
    record[api_record.FILE] = api_record.compressed(api_record.completed(apis, run.release_names))
    write_together(root / "reports/recorded", record)
    write_whole(root / "docs/open-bugs.md", open_bugs(run, newest.name))


def open_bugs(run: Run, release: str) -> str:
    bugs = [finding for finding in run.findings if finding.kind == "bug" and release in finding.affected]
    serious = [bug for bug in bugs if bug.observations[release].symptom in _SILENT_OR_FATAL]
    chosen = serious[:_LISTED]
    opening = (
        f"# Serious bugs in Paddle {release}\n\n"
        f"The recorded run of {run.date[:10]} has {len(bugs)} bugs in this release. Of those that silently give a wrong"
        f" result, crash or hang,\nthese {len(chosen)} are the likeliest to be met. The triage is"
        f" model-labelled.\n`conformance bugs --paddle {release} --run recorded --all` lists them all, and `nox -s record` writes this page."
    )
    return "\n\n".join([opening, *(_section(bug, run, release) for bug in chosen)]) + "\n"


def main(folder: Path) -> None:
    try:
        run, results = schema.read(folder), read_store(folder / store.FILE)
        if found := gaps(run, results):
            sys.exit("\n".join([f"The run in {folder} cannot be the record.", *found]))
        publish(run, results, Path(), api_record.read(folder))
    except (ConformanceError, OSError) as error:
        sys.exit(str(error))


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


if __name__ == "__main__":
    main(Path(sys.argv[1]))
