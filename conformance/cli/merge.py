import argparse
from pathlib import Path

from conformance.cli import options as shared
from conformance.cli.run import conclude


def add_to(commands: shared.Commands) -> None:
    examples = "merge shard-1 shard-2 --out whole\nmerge runs/* --out reports/latest"
    parser = shared.command(commands, "merge", perform, "join shards, and runs of single releases", examples)
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    from conformance.report import folder
    from conformance.run.merge import merge
    from conformance.triage.summary import summarise

    made = merge(options.folders)
    with folder.claimed(options.out):
        return conclude(summarise(made), made, options)
