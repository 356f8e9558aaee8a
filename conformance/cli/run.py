import argparse
import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from conformance.cli import options as shared
from conformance.record import schema, sources
from conformance.report.extent import NOTHING_COMPARED, Extent
from conformance.report.findings import Listing, totals
from conformance.report.gates import gates

if TYPE_CHECKING:
    from conformance.record.store import Shard


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands,
        "run",
        perform,
        "compare releases with the reference, and record what differs",
        """
        run
        run --paddle 2.4.2 --paddle latest --op pow --op 'broadcast_*'
        run --mode predictor --mode onednn --op 'conv*'
        run --paddle mine=.venv/bin/python
        run --paddle rc=dist/paddlepaddle.whl --against 3.3.1
        run --paddle 3.3.1 --seed 20270101 --baseline reports/baseline.toml
        run --paddle all --discard
        run --update --paddle 3.0.0
        """,
    )
    shared.add_paddle(parser)
    shared.add_op(parser)
    shared.add_mode(parser)
    add = parser.add_argument
    add("--seed", type=shared.at_least(0), metavar="N", help="of the exploration (default: 0)")
    add(
        "--examples",
        type=shared.at_least(0),
        metavar="N",
        help="to explore for each op (default: 50, or more to reach 300 cases)",
    )
    add(
        "--generated-only",
        action="store_true",
        default=None,
        help="run no witness or scenario from the case files",
    )
    shared.add_running(parser)
    parser.set_defaults(device=None)  # With --update, a setting that is not given stays as it was.
    add("--out", type=Path, default=shared.LAST_RUN, metavar="DIR", help="for the record and the report")
    add("--update", action="store_true", help="add to the run in --out, and run again only what is stale")
    gate = parser.add_mutually_exclusive_group().add_argument
    gate("--baseline", type=Path, metavar="FILE", help="report only what changed; exit 1 on a regression")
    gate("--against", metavar="P", help="the same, with this release as the baseline")
    add("--shard", type=_shard, metavar="I/N", help="only the Ith of N shares of the ops")
    add("--discard", action="store_true", help="install, run and remove releases in turn, to save disk")
    add(
        "--at-once",
        type=shared.at_least(1),
        default=schema.MAX_LOADED_RELEASES,
        metavar="N",
        help="releases that each job keeps loaded; more is faster, and takes more memory (default: %(default)s)",
    )
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    from conformance.pipeline.new_runs import RunRequest, run_into_folder

    settings = {
        "seed": options.seed,
        "examples": options.examples,
        "generated_only": options.generated_only,
        "modes": sorted(set(options.mode)) or None,
        "device": options.device,
        "env": dict(options.env) or None,
    }
    request = RunRequest(
        out=options.out,
        paddle=options.paddle,
        op_globs=options.op,
        settings={name: value for name, value in settings.items() if value is not None},
        case_folders=options.cases,
        baseline=options.baseline,
        against=options.against,
        shard=options.shard,
        jobs=options.jobs,
        discard=options.discard,
        at_once=options.at_once,
        update=options.update,
    )
    run = run_into_folder(request)
    return print_run(run, options.out, options.format) or int(_has_regressed(run))


def print_run(run: schema.Run, folder: Path, output_format: str) -> int:
    """Prints what a run found. Returns the exit status, which is 2 if part of it could not be done."""
    if run.gates:
        _print_gates(run, output_format)
    elif run.release_names:
        _print_findings(run, folder, output_format)
    problems = _problems(run)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 2 if problems else 0


def _has_regressed(run: schema.Run) -> bool:
    return any(gate.regressions for gate in run.gates)


def _problems(run: schema.Run) -> list[str]:
    problems = [f"{release.name}: {problem}" for release in run.releases for problem in release.problems]
    if not (problems or run.findings or _has_regressed(run) or Extent.of_run(run).cases):
        problems.append(f"{NOTHING_COMPARED}: every case is absent, unsupported or unspecified.")
    for gate in run.gates:
        if gate.cases == 0:
            problems.append(
                f"{NOTHING_COMPARED} for {gate.release}: the baseline has none of this run's cases."
            )
    return problems


def _print_findings(run: schema.Run, folder: Path, output_format: str) -> None:
    if_empty = "" if run.findings else Extent.of_run(run).no_findings()
    print(Listing(run, run.release_names).text(run.findings, output_format, if_empty, more="{count} more."))
    if output_format in ("table", "markdown"):
        print(f"\n{totals(run, output_format)}")
    where = "conformance bugs --all"
    if folder != sources.LAST_RUN:
        where += f" --run {shlex.quote(str(folder))}"
    if (page := folder / "index.html").is_file():
        where += f", or {page}"
    print(f"\n{len(run.findings)} findings. All of them: {where}", file=sys.stderr)


def _print_gates(run: schema.Run, output_format: str) -> None:
    if output_format == "json":
        new_ids = {change.finding for gate in run.gates for change in (*gate.regressions, *gate.discovered)}
        new_findings = [finding for finding in run.findings if finding.id in new_ids]
        shown = run.model_copy(update={"findings": new_findings})
        print(shown.model_dump_json(include={"gates", "findings"}, indent=1))
    else:
        print(gates(run.gates, output_format))
    for gate in run.gates:
        if gate.outdated:
            print(
                f"The baseline lacks this run's cases of {len(gate.outdated)} ops, such as {gate.outdated[0]}."
                " `conformance baseline accept` adds them.",
                file=sys.stderr,
            )


def _shard(text: str) -> "Shard":
    from conformance.record.store import Shard  # It imports NumPy, which `--help` does without.

    numbers = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/4")
    return Shard(int(numbers[1]), int(numbers[2]))
