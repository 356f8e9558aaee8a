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

_SHOWN = 400  # characters of a failing call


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

    from conformance.generate.draw import DOMAINS
    from conformance.reference.backend import cuda_lack
    from conformance.reference.registry import OPS

    ops = select_ops(options.op, {name: OPS[name].apis for name in DOMAINS})
    if not find_spec("torch"):
        raise ConformanceError("selfcheck needs torch. Install conformance[torch].")
    if options.device == "cuda" and (lack := cuda_lack()):
        raise ConformanceError(f"--device cuda: {lack}")
    from conformance.selfcheck.audit import audit

    progress = tqdm(ops, unit="op", leave=False, disable=None)
    audits = [audit(op, options.device, options.whole_grid) for op in progress]
    print(_as_json(audits, options.device) if options.format == "json" else _as_table(audits, options.format))
    print(*_remarks(audits, options.device), sep="\n", file=sys.stderr)
    return 1 if any(it.failures for it in audits) else 0


def _as_json(audits: list["Audit"], device: str) -> str:
    ops = [{**vars(it), "failures": list(map(asdict, it.failures))} for it in audits]
    return json.dumps({"device": device, "ops": ops}, indent=1)


def _as_table(audits: list["Audit"], form: str) -> str:
    from conformance.selfcheck.checks import Check

    rows = [[it.op, *(it.compared[check] for check in Check), len(it.failures)] for it in audits]
    return table(["op", *Check, "failures"], rows, form)


def _remarks(audits: list["Audit"], device: str) -> list[str]:
    lines = []
    for it in audits:
        shortest = {one.check: one for one in sorted(it.failures, key=lambda one: -len(one.call))}
        for one in shortest.values():
            call = one.call[:_SHOWN] + "..." * (len(one.call) > _SHOWN)
            lines.append(f"FAILED {it.op}, {one.check}: {one.problem}\n  {call}")
    if lacking := [it.op for it in audits if not it.has_oracle]:
        lines.append(f"No oracle: {', '.join(lacking)}.")
    compared, failed = sum(it.compared.total() for it in audits), sum(len(it.failures) for it in audits)
    return [*lines, f"{failed:,} of {compared:,} comparisons failed, over {len(audits)} ops on {device}."]
