import argparse
from pathlib import Path

from conformance.cli import options as shared
from conformance.record import schema

_DEFAULT = Path("reports", "baseline.toml")


def add_to(commands: shared.Commands) -> None:
    examples = "baseline accept\nbaseline accept --run nightly --out ci/baseline.toml"
    summary = "accept a run as the baseline for `run --baseline`"
    actions = shared.command(commands, "baseline", perform, summary, examples)
    parser = shared.command(
        actions.add_subparsers(metavar="ACTION", required=True), "accept", perform, summary, examples
    )
    parser.add_argument(
        "--run", type=Path, default=shared.LAST_RUN, metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument(
        "--out",
        "--baseline",
        type=Path,
        default=_DEFAULT,
        metavar="FILE",
        help="default: %(default)s. What it says of other releases, ops and modes stays.",
    )


def perform(options: argparse.Namespace) -> int:
    from conformance.compare.baseline import accept

    run = schema.read(options.run)
    baseline = accept(run, options.out)
    for name in run.release_names:
        accepted = baseline.releases[name]
        print(
            f"{options.out} now holds {len(accepted.findings)} findings of {name}, over {len(accepted.ops)} ops."
        )
    return 0
