"""`conformance check`."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from conformance.cli import check_model
from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.releases.select import select

if TYPE_CHECKING:
    from conformance.check.plan import CheckPlan


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands,
        "check",
        perform,
        "try one call, a trace file, a script or an exported model on each release",
        """
        check 'paddle.max(paddle.to_tensor([1.0, nan]))' --paddle 2.4.2 --paddle latest
        check 'paddle.pow(Tensor([1],"float32"), Tensor([2,3],"float32"))'
        check trace.txt --format csv
        check train.py --paddle 2.6.2 --paddle latest --with scipy -- --epochs 1
        check inference.pdmodel --shape x=1,3,48,320
        """,
    )
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument(
        "subject", nargs="?", metavar="CALL|FILE", help="a call, a trace file, a .py script or a model"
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
        help="for each run of a script or a model (default: 120)",
    )
    add(
        "--save-calls",
        type=Path,
        metavar="FILE",
        help="keep a script's calls for diff --used-by, without its data",
    )
    parser.set_defaults(arguments=[])  # for the script, which has those after `--`
    check_model.add_options(parser)
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    if options.apis:
        from conformance.check.prepare import traceable_apis

        print("apis:", *(f"- {api}" for api in traceable_apis()), sep="\n")
        return 0
    subject: str = options.subject.strip()
    if options.save_calls and not subject.endswith(".py"):
        raise ConformanceError("--save-calls is for a .py script.")
    if check_model.is_meant(subject, options):
        return check_model.perform(Path(subject), options)
    is_file = os.path.exists(subject)
    looks_like_a_call = ("(" in subject and subject.endswith((")", "]"))) or "paddle." in subject
    if not is_file and not looks_like_a_call:
        raise ConformanceError(f"There is no file {subject}, and it is no call such as 'paddle.abs(...)'.")
    if options.device == "cuda":
        from conformance.run.cuda import jobs_for_check

        # There is no telling how much of the card a script takes, so scripts run one at a time.
        options.jobs = jobs_for_check(select(options.paddle), 1 if subject.endswith(".py") else options.jobs)
    if is_file and subject.endswith(".py"):
        return _check_script(Path(subject), options)
    if options.packages or options.timeout:
        raise ConformanceError("--with and --timeout are for a .py script, and --timeout for a model too.")
    return _check_calls(subject, is_file, options)


def _check_calls(subject: str, is_file: bool, options: argparse.Namespace) -> int:
    from conformance.check.call import check_call
    from conformance.check.trace.checker import check_trace
    from conformance.report.check import print_calls

    if not is_file:
        return print_calls(check_call(subject, _plan(options)), options.format)
    with check_trace(Path(subject), _plan(options)) as checked:
        return print_calls(checked, options.format, subject)


def _check_script(path: Path, options: argparse.Namespace) -> int:
    from conformance.check.saved_calls import check_destination, write_saved_calls
    from conformance.check.script.checker import check_script
    from conformance.check.script.runner import DEFAULT_TIMEOUT, Script
    from conformance.report.check_script import print_script

    if options.save_calls:
        check_destination(options.save_calls)
    timeout = options.timeout or DEFAULT_TIMEOUT
    script = Script(path, options.packages, timeout, options.device, dict(options.env), options.arguments)
    checked = check_script(script, _plan(options))
    status = print_script(checked, options.format)
    if options.save_calls and not checked.calls.saved:
        raise ConformanceError(f"No call was recorded, so {options.save_calls} was not written.")
    if options.save_calls:
        write_saved_calls(options.save_calls, checked.calls.saved)
    return status


def _plan(options: argparse.Namespace) -> "CheckPlan":
    from conformance.check.plan import CheckPlan
    from conformance.record.schema import Settings

    settings = Settings(device=options.device, env=dict(options.env))
    return CheckPlan(select(options.paddle), settings, options.cases, options.jobs)
