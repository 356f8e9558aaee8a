import argparse
import json
import os
import sys

from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.releases import home
from conformance.releases.select import Managed, order, select
from conformance.releases.table import RECIPES, recipe_for
from conformance.report.tables import table


def add_to(commands: shared.Commands) -> None:
    examples = """
        releases
        releases install 2.4.2 '>=3.2'
        releases exec 2.4.2 -- repro.py
        releases remove all
    """
    parser = shared.command(commands, "releases", _list, "list, install, remove or start releases", examples)
    shared.add_format(parser)
    actions = parser.add_subparsers(metavar="ACTION")
    for name, perform, summary in [
        ("install", _install, "install releases, and prove that each works"),
        ("remove", _remove, "free the disk that releases take"),
    ]:
        action = shared.command(actions, name, perform, summary, f"releases {name} 2.4.2 '>=3.2'")
        action.add_argument("paddle", nargs="+", metavar="P")
    action = shared.command(
        actions, "exec", _exec, "start the Python of a release", "releases exec 2.4.2 -- repro.py"
    )
    action.add_argument("paddle", metavar="P")
    action.add_argument("arguments", nargs=argparse.REMAINDER, metavar="-- PYTHON-ARGS")


def _list(options: argparse.Namespace) -> int:
    installed = home.installed_versions()
    headers = ["release", "installed", "package", "python", "download_mb", "disk_mb"]
    rows = [
        [
            it.name,
            it.name in installed,
            it.requirement.partition("=")[0],
            it.python.removeprefix("python-"),
            it.wheel_mb,
            it.disk_mb,
        ]
        for it in map(recipe_for, sorted({*RECIPES, *installed}, key=order))
    ]
    if options.format == "json":
        print(json.dumps({"releases": [dict(zip(headers, row, strict=True)) for row in rows]}, indent=1))
    else:
        print(
            table(
                headers,
                [[name, "yes" if there else "", *rest] for name, there, *rest in rows],
                options.format,
            )
        )
    print(f"Environments are in {home.home()}.", file=sys.stderr)
    return 0


def _install(options: argparse.Namespace) -> int:
    from conformance.run.client import Worker

    status = 0
    for release in select(options.paddle):
        try:
            with Worker(release.interpreter()) as worker:
                proof = worker.fingerprint
        except ConformanceError as error:
            print(f"conformance: {error}", file=sys.stderr)
            status = 2
        else:
            versions = f"Paddle {proof['paddle']}, Python {proof['python']}, NumPy {proof['numpy']}"
            print(
                f"{release.name}: {versions}; {len(proof['dtypes'])} dtypes make the round trip", flush=True
            )
    return status


def _remove(options: argparse.Namespace) -> int:
    folders = [release.folder for release in select(options.paddle) if isinstance(release, Managed)]
    if "all" in options.paddle:
        folders = home.everything()
    removed = [folder.name for folder in folders if home.remove(folder)]
    print(f"Removed {', '.join(removed)}." if removed else "None of these is installed.")
    return 0


def _exec(options: argparse.Namespace) -> int:
    release, *more = select([options.paddle])
    if more:
        raise ConformanceError(f"{options.paddle} stands for {1 + len(more)} releases, and exec starts one.")
    python = release.interpreter()
    os.execve(python.command[0], [*python.command, *options.arguments], python.environment)
