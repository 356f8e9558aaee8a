import argparse
from pathlib import Path

from conformance.cli import options as shared
from conformance.cli.run import print_run
from conformance.cli.triage import add_cases


def add_to(commands: shared.Commands) -> None:
    examples = "merge shard-1 shard-2 --out whole\nmerge runs/* --out reports/latest"
    parser = shared.command(commands, "merge", perform, "join shards, and runs of single releases", examples)
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    add_cases(parser)
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    from conformance.pipeline.stored_runs import merge_into_folder

    run = merge_into_folder(options.folders, options.out, options.cases)
    return print_run(run, options.out, options.format)
