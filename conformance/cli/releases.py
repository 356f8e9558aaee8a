"""`conformance releases`."""

import argparse
import json
import os
import sys

from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.releases import home
from conformance.releases.select import Managed, known_versions, select
from conformance.releases.table import order, recipe_for
from conformance.report.tables import table
from conformance.system import require_linux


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
    releases = [
        {
            "release": recipe.name,
            "installed": recipe.name in installed,
            "package": recipe.requirement.partition("=")[0],
            "python": recipe.python_version,
            "download_mb": recipe.wheel_mb,
            "disk_mb": recipe.disk_mb,
        }
        for recipe in map(recipe_for, sorted(known_versions(["all"]), key=order))
    ]
    if options.format == "json":
        print(json.dumps({"releases": releases}, indent=1))
    else:
        for release in releases:
            release["installed"] = "yes" if release["installed"] else ""
        print(table(list(releases[0]), [list(release.values()) for release in releases], options.format))
    print(f"Environments are in {home.home()}.", file=sys.stderr)
    return 0


def _install(options: argparse.Namespace) -> int:
    require_linux("`releases install`")
    from conformance.run.client import Worker

    status = 0
    for release in select(options.paddle):
        try:
            with Worker(release.interpreter()) as worker:
                fingerprint = worker.fingerprint
        except ConformanceError as error:
            print(f"conformance: {error}", file=sys.stderr)
            status = 2
        else:
            versions = f"Paddle {fingerprint.paddle}, Python {fingerprint.python}, NumPy {fingerprint.numpy}"
            print(
                f"{release.name}: {versions}; {len(fingerprint.dtypes)} dtypes make the round trip",
                flush=True,
            )
    return status


def _remove(options: argparse.Namespace) -> int:
    chosen = select(options.paddle, ask_index=False)
    folders = [release.folder for release in chosen if isinstance(release, Managed)]
    if "all" in options.paddle:
        folders = home.installed_folders()
    removed = [folder.name for folder in folders if home.remove(folder)]
    print(f"Removed {', '.join(removed)}." if removed else "None of these is installed.")
    return 0


def _exec(options: argparse.Namespace) -> int:
    require_linux("`releases exec`")
    release, *more = select([options.paddle])
    if more:
        raise ConformanceError(f"{options.paddle} stands for {1 + len(more)} releases, and exec starts one.")
    python = release.interpreter()
    os.execve(python.command[0], [*python.command, *options.arguments], python.environment)
