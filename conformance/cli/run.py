import argparse
import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.globs import select_ops
from conformance.record import schema
from conformance.report.extent import NOTHING_COMPARED, Extent
from conformance.report.findings import bugs, totals
from conformance.report.gates import gates

if TYPE_CHECKING:
    from conformance.record.store import PartialRun
    from conformance.run.scheduler import RunPlan

_LISTED = 30  # findings in the table that ends a run


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands,
        "run",
        perform,
        "compare releases with the reference, and record what differs",
        """
        run
        run --paddle 2.4.2 --paddle latest --op pow --op 'broadcast_*'
        run --paddle mine=.venv/bin/python
        run --paddle rc=dist/paddlepaddle.whl --against 3.3.1
        run --paddle 3.3.1 --seed 20270101 --baseline reports/baseline.toml
        run --paddle all --discard
        """,
    )
    defaults = schema.Settings()
    shared.add_paddle(parser)
    shared.add_op(parser)
    add = parser.add_argument
    add("--seed", type=shared.at_least(0), default=defaults.seed, metavar="N", help="of the exploration")
    add(
        "--examples",
        type=shared.at_least(0),
        default=defaults.examples,
        metavar="N",
        help="to explore for each op (default: 50, or more to reach 300 cases)",
    )
    add("--generated-only", action="store_true", help="run no witness or scenario from the case files")
    shared.add_running(parser)
    add("--out", type=Path, default=shared.LAST_RUN, metavar="DIR", help="for the record and the report")
    gate = parser.add_mutually_exclusive_group().add_argument
    gate("--baseline", type=Path, metavar="FILE", help="report only what changed; exit 1 on a regression")
    gate("--against", metavar="P", help="the same, with this release as the baseline")
    add("--shard", type=_shard, default=(1, 1), metavar="I/N", help="only the Ith of N shares of the ops")
    add("--discard", action="store_true", help="install, run and remove releases in turn, to save disk")
    add(
        "--at-once",
        type=shared.at_least(1),
        default=schema.AT_ONCE,
        metavar="N",
        help="releases that each job keeps loaded; more is faster, and takes more memory (default: %(default)s)",
    )
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    from conformance.compare import baseline, confirm
    from conformance.report import folder
    from conformance.triage.summary import summarise

    accepted = baseline.read(options.baseline) if options.baseline else None
    plan, against = _plan(options)
    with folder.claimed(options.out) as scratch:
        names = ", ".join(it.name for it in plan.releases)
        print(f"Running {len(plan.ops)} ops on {names}.", file=sys.stderr)
        made = plan.run(scratch)
        run = summarise(made)
        if against in run.release_names:
            accepted = baseline.Baseline(
                format=baseline.FORMAT, releases={against: baseline.accepted(run, against)}
            )
        for release in plan.releases:
            if accepted and release.name in run.release_names and release.name != against:
                made.gates.append(confirm.gate(run, plan, release, accepted))
        run.gates = made.gates
        return conclude(run, made, options) or int(any(it.regressions for it in run.gates))


def conclude(run: schema.Run, made: "PartialRun", options: argparse.Namespace) -> int:
    """Writes the run, and tells of it. 2 if part of it could not be done."""
    from conformance.report import folder

    problems = [f"{release.name}: {problem}" for release in run.releases for problem in release.problems]
    if run.release_names or not problems:  # or an earlier run would make way for an empty one
        folder.write(options.out, run, made)
        (_present_gates if run.gates else _present)(run, options)
    regressed = any(gate.regressions for gate in run.gates)
    if not (problems or run.findings or regressed or Extent.of_run(run).cases):
        problems.append(f"{NOTHING_COMPARED}: every case is absent, unsupported or unspecified.")
    problems += [
        f"{NOTHING_COMPARED} for {gate.release}: the baseline has none of this run's cases."
        for gate in run.gates
        if gate.cases == 0
    ]
    print(*problems, sep="\n", end="\n" * bool(problems), file=sys.stderr)
    return 2 if problems else 0


def _plan(options: argparse.Namespace) -> tuple["RunPlan", str]:
    """With the name of the release given to --against."""
    from conformance.generate import catalogue
    from conformance.reference.backend import cuda_lack
    from conformance.releases.select import select
    from conformance.run.scheduler import RunPlan
    from conformance.triage import known_issues

    settings = schema.Settings(
        seed=options.seed,
        examples=options.examples,
        generated_only=options.generated_only,
        device=options.device,
        env=dict(options.env),
    )
    ops = select_ops(options.op, catalogue.spellings())
    causes = known_issues.load(options.cases)
    if settings.device == "cuda" and (lack := cuda_lack()):
        raise ConformanceError(f"--device cuda: {lack}")
    against = select([options.against]) if options.against else []
    releases = select([*options.paddle, options.against] if against else options.paddle)
    if against and (len(against) > 1 or releases == against):
        raise ConformanceError(
            "--against takes one release, and --paddle names the others to hold against it."
        )
    plan = RunPlan(
        releases, ops, settings, causes, options.jobs, options.shard, options.discard, options.at_once
    )
    if not plan.ops:
        raise ConformanceError(
            f"This shard is empty: there are more shards than ops, which number {len(ops)}."
        )
    return plan, against[0].name if against else ""


def _present(run: schema.Run, options: argparse.Namespace) -> None:
    listed = run.findings[:_LISTED] if options.format == "table" else run.findings
    if_empty = "" if listed else Extent.of_run(run).no_findings()
    print(bugs(listed, run.release_names, options.format, if_empty=if_empty))
    if options.format in ("table", "markdown"):
        print(f"\n{totals(run, options.format)}")
    elsewhere = "" if options.out == shared.LAST_RUN else f" --run {shlex.quote(str(options.out))}"
    print(
        f"\n{len(run.findings)} findings. All of them: conformance bugs{elsewhere}, or {options.out / 'index.html'}",
        file=sys.stderr,
    )


def _present_gates(run: schema.Run, options: argparse.Namespace) -> None:
    if options.format == "json":
        news = {it.finding for gate in run.gates for it in (*gate.regressions, *gate.discovered)}
        run = run.model_copy(update={"findings": [it for it in run.findings if it.id in news]})
        print(run.model_dump_json(include={"gates", "findings"}, indent=1))
    else:
        print(gates(run.gates, options.format))
    for gate in run.gates:
        if gate.outdated:
            print(
                f"The baseline lacks this run's cases of {len(gate.outdated)} ops, such as {gate.outdated[0]}."
                " `conformance baseline accept` adds them.",
                file=sys.stderr,
            )


def _shard(text: str) -> tuple[int, int]:
    numbers = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/4")
    return int(numbers[1]), int(numbers[2])
