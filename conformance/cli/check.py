"""`conformance check`."""

import argparse
import os
from pathlib import Path

from conformance.cli import check_model
from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.releases.select import select


def add_to(commands: shared.Commands) -> None:
    parser = shared.command(
        commands,
        "check",
        perform,
        "try one call, a trace file, a script or an exported model on each release",
        """
        check 'paddle.max(paddle.to_tensor([1.0, nan]))' --paddle 2.4.2 --paddle latest
        check 'paddle.pow(Tensor([1],"float32"), Tensor([2,3],"float32"))'
        check --apis > apis.yaml
        check trace.txt --format csv
        check script.py --with scipy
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
    check_model.add_options(parser)
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    if options.apis:
        from conformance.check.prepare import traceable_apis

        print("apis:", *(f"- {api}" for api in traceable_apis()), sep="\n")
        return 0
    subject: str = options.subject.strip()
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
    from conformance.check.plan import CheckPlan
    from conformance.check.trace.checker import check_trace
    from conformance.record.schema import Settings
    from conformance.report.check import print_calls
    from conformance.triage import known_issues

    settings = Settings(device=options.device, env=dict(options.env))
    plan = CheckPlan(select(options.paddle), settings, known_issues.load(options.cases), options.jobs)
    if not is_file:
        return print_calls(check_call(subject, plan), options.format)
    with check_trace(Path(subject), plan) as checked:
        return print_calls(checked, options.format, subject)


def _check_script(path: Path, options: argparse.Namespace) -> int:
    from conformance.check.script.checker import check_script
    from conformance.check.script.runner import DEFAULT_TIMEOUT, Script
    from conformance.report.check import print_script

    script = Script(
        path, options.packages, options.timeout or DEFAULT_TIMEOUT, options.device, dict(options.env)
    )
    return print_script(check_script(script, select(options.paddle), options.jobs), options.format)
