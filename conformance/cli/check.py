import argparse
import os
import sys
from pathlib import Path

from conformance.cli import options as shared
from conformance.errors import ConformanceError


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands,
        "check",
        perform,
        "try one call, a trace file or a script of your own on each release",
        """
        check 'paddle.max(paddle.to_tensor([1.0, nan]))' --paddle 2.4.2 --paddle latest
        check 'paddle.pow(Tensor([1],"float32"), Tensor([2,3],"float32"))'
        check --apis > apis.yaml
        check trace.txt --format csv
        check script.py --with scipy
        """,
    )
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument(
        "subject", nargs="?", metavar="CALL|FILE", help="a call, a trace file or a .py script"
    )
    subject.add_argument(
        "--apis", action="store_true", help="print the list of APIs that Paddle's tracer needs"
    )
    shared.add_paddle(parser)
    shared.add_running(parser)
    add = parser.add_argument
    add(
        "--with",
        dest="packages",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="that a script imports",
    )
    add(
        "--timeout",
        type=shared.at_least(1),
        metavar="SECONDS",
        help="for each run of a script (default: 120)",
    )
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    if options.apis:
        from conformance.check.prepare import traceable

        print("apis:", *(f"- {api}" for api in traceable()), sep="\n")
        return 0
    subject: str = options.subject.strip()
    is_file = os.path.exists(subject)
    if not is_file and not (("(" in subject and subject.endswith((")", "]"))) or "paddle." in subject):
        raise ConformanceError(f"There is no file {subject}, and it is no call such as 'paddle.abs(...)'.")
    if is_file and subject.endswith(".py"):
        return _of_script(Path(subject), options)
    if options.packages or options.timeout:
        raise ConformanceError("--with and --timeout are for a .py script.")
    return _of_calls(subject, is_file, options)


def _of_calls(subject: str, is_file: bool, options: argparse.Namespace) -> int:
    from conformance.check import telling
    from conformance.check.course import Course
    from conformance.record.schema import Settings
    from conformance.reference.backend import cuda_lack
    from conformance.releases.select import select
    from conformance.triage import known_issues

    if options.device == "cuda" and (lack := cuda_lack()):
        raise ConformanceError(f"--device cuda: {lack}")
    settings = Settings(device=options.device, env=dict(options.env))
    course = Course(select(options.paddle), settings, known_issues.load(options.cases), options.jobs)
    if not is_file:
        return telling.calls(course.call(subject), options.format)
    with course.trace(Path(subject)) as checked:
        return telling.calls(checked, options.format, subject)


def _of_script(path: Path, options: argparse.Namespace) -> int:
    from conformance.check import telling
    from conformance.check.runner import Runner
    from conformance.check.script import check
    from conformance.releases.select import select

    releases = select(options.paddle)
    hidden_gpus = {"CUDA_VISIBLE_DEVICES": ""} if options.device == "cpu" else {}
    runner = Runner(path, options.packages, options.timeout or 120, hidden_gpus | dict(options.env))
    found = check(runner, releases, options.jobs)
    if missing := sorted({group.ending.missing for group in found.groups} - {""}):
        print(f"Name the package that has {' or '.join(missing)} with --with.", file=sys.stderr)
    return telling.script(str(path), found, [release.name for release in releases], options.format)
