import argparse
import os
import sys
from pathlib import Path

from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.globs import select_ops
from conformance.report import terminal
from conformance.run import record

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
        """,
    )
    defaults = record.Settings()
    shared.add_paddle(parser)
    shared.add_op(parser)
    add = parser.add_argument
    add("--seed", type=shared.at_least(0), default=defaults.seed, metavar="N", help="of the exploration")
    add(
        "--examples",
        type=shared.at_least(0),
        default=defaults.examples,
        metavar="N",
        help="to explore for each op",
    )
    add("--generated-only", action="store_true", help="run no witness or scenario from the case files")
    add(
        "--cases",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="more known causes, as TOML files",
    )
    add("--device", choices=["cpu", "cuda"], default=defaults.device)
    add(
        "--env", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="set in every release"
    )
    add("-j", "--jobs", type=shared.at_least(1), default=min(os.cpu_count() or 1, 8), metavar="N")
    add("--out", type=Path, default=shared.LAST_RUN, metavar="DIR", help="for the record and the report")
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    from conformance.generate import catalogue
    from conformance.judge import known
    from conformance.reference.backend import cuda_lack
    from conformance.releases.select import select
    from conformance.report import html
    from conformance.run.campaign import Campaign

    settings = record.Settings(
        seed=options.seed,
        examples=options.examples,
        generated_only=options.generated_only,
        device=options.device,
        env=dict(options.env),
    )
    ops = select_ops(options.op, catalogue.spellings())
    causes = known.load(options.cases)
    if settings.device == "cuda" and (lack := cuda_lack()):
        raise ConformanceError(f"--device cuda: {lack}")
    releases = select(options.paddle)
    _claim(options.out, {record.FILE: '"contract"', html.FILE: 'content="conformance"'})
    print(f"Running {len(ops)} ops on {', '.join(it.name for it in releases)}.", file=sys.stderr)
    run = Campaign(releases, ops, settings, causes, options.jobs).run()
    if run.release_names:  # or an earlier run would make way for an empty one
        record.write_whole(options.out / record.FILE, run.model_dump_json(indent=1))
        record.write_whole(options.out / html.FILE, html.page(run))
        _present(run, options)
    problems = [f"{release.name}: {problem}" for release in run.releases for problem in release.problems]
    print(*problems, sep="\n", end="\n" * bool(problems), file=sys.stderr)
    return 2 if problems else 0


def _present(run: record.Run, options: argparse.Namespace) -> None:
    listed = run.findings[:_LISTED] if options.format == "table" else run.findings
    print(terminal.bugs(listed, run.release_names, options.format))
    if options.format in ("table", "markdown"):
        print(f"\n{terminal.totals(run, options.format)}")
    elsewhere = "" if options.out == shared.LAST_RUN else f" --run {options.out}"
    print(
        f"\n{len(run.findings)} findings. All of them: conformance bugs{elsewhere}, or {options.out / 'index.html'}",
        file=sys.stderr,
    )


def _claim(folder: Path, signatures: dict[str, str]) -> None:
    """Before the run, so that no work is lost to a folder that cannot be used."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, signature in signatures.items():
        path = folder / name
        if path.exists() and signature.encode() not in path.read_bytes()[:1000]:
            raise ConformanceError(
                f"{path} was not made by conformance, and would be replaced. Use another --out."
            )


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip(), value
