"""`conformance selfcheck`, which checks the reference against torch and finite differences."""

import argparse
import json
import sys
from dataclasses import asdict
from importlib.util import find_spec
from typing import TYPE_CHECKING

from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.globs import select_ops
from conformance.report.tables import table

if TYPE_CHECKING:
    from conformance.selfcheck.audit import Audit

_MAX_CALL_LENGTH = 400  # A failing call is cut to so many characters.


def add_to(commands: shared.Commands) -> None:
    examples = "selfcheck\nselfcheck --op 'log*' --whole-grid\nselfcheck --device cuda"
    summary = "check the reference engine against torch and finite differences"
    parser = shared.command(commands, "selfcheck", perform, summary, examples)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="of the torch backend")
    shared.add_op(parser)
    parser.add_argument("--whole-grid", action="store_true", help="every case, and not a fixed sample")
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from conformance.generate.catalogue import spellings
    from conformance.generate.draw import CLASS_DOMAINS, DOMAINS
    from conformance.reference.backend import cuda_lack

    ops = select_ops(
        options.op,
        {name: apis for name, apis in spellings().items() if name in DOMAINS or name in CLASS_DOMAINS},
    )
    if not find_spec("torch"):
        raise ConformanceError("selfcheck needs torch. Install it with `pip install torch`.")
    if options.device == "cuda" and (lack := cuda_lack()):
        raise ConformanceError(f"--device cuda: {lack}")
    from conformance.selfcheck.audit import audit

    progress = tqdm(ops, unit="op", leave=False, disable=None)
    audits = [audit(op, options.device, options.whole_grid) for op in progress]
    print(_as_json(audits, options.device) if options.format == "json" else _as_table(audits, options.format))
    print(*_summary(audits, options.device), sep="\n", file=sys.stderr)
    return 1 if any(result.failures for result in audits) else 0


def _as_json(audits: list["Audit"], device: str) -> str:
    ops = [{**vars(audit), "failures": list(map(asdict, audit.failures))} for audit in audits]
    return json.dumps({"device": device, "ops": ops}, indent=1)


def _as_table(audits: list["Audit"], output_format: str) -> str:
    from conformance.selfcheck.checks import Check

    rows = [[audit.op, *(audit.compared[check] for check in Check), len(audit.failures)] for audit in audits]
    return table(["op", *Check, "failures"], rows, output_format)


def _summary(audits: list["Audit"], device: str) -> list[str]:
    """Returns the shortest failing call of each op and check, the ops without an oracle, and the totals."""
    lines = []
    for audit in audits:
        longest_first = sorted(audit.failures, key=lambda failure: -len(failure.call))
        shortest = {failure.check: failure for failure in longest_first}
        for failure in shortest.values():
            call = (
                failure.call
                if len(failure.call) <= _MAX_CALL_LENGTH
                else f"{failure.call[:_MAX_CALL_LENGTH]}..."
            )
            lines.append(f"FAILED {audit.op}, {failure.check}: {failure.problem}\n  {call}")
    if without_oracle := [audit.op for audit in audits if not audit.has_oracle]:
        lines.append(f"No oracle: {', '.join(without_oracle)}.")
    compared = sum(audit.compared.total() for audit in audits)
    failed = sum(len(audit.failures) for audit in audits)
    return [*lines, f"{failed:,} of {compared:,} comparisons failed, over {len(audits)} ops on {device}."]
