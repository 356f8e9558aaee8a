"""`conformance ops`, which lists what is covered and why the rest is not."""

import argparse
import json
import sys
from collections import Counter
from typing import Any

from conformance.cli import options as shared
from conformance.globs import select_ops
from conformance.report.tables import table
from conformance.system import require_linux


def add_to(commands: shared.Commands) -> None:
    examples = "ops\nops --op 'log*' --cases\nops --paddle 2.6.2 --format json"
    summary = "list what the reference engine covers, and what it leaves out of a release"
    parser = shared.command(commands, "ops", perform, summary, examples)
    shared.add_paddle(parser)
    shared.add_op(parser)
    parser.add_argument("--cases", action="store_true", help="also count the boundary cases, which is slower")
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    from conformance.generate import catalogue
    from conformance.reference.classes import CLASSES
    from conformance.reference.dtypes import DType
    from conformance.reference.registry import OPS

    records = {**OPS, **CLASSES}
    spellings = catalogue.spellings()
    reasons = _uncovered(options.paddle, {api for apis in spellings.values() for api in apis})
    chosen = select_ops(options.op, spellings | {name: [name] for name in reasons})
    ops: list[dict[str, Any]] = [
        {
            "op": name,
            "spellings": list(spellings[name]),
            "dtypes": [dtype for dtype in DType if name in records and dtype in records[name].dtypes],
            **({"cases": len(catalogue.fixed_cases(name))} if options.cases else {}),
        }
        for name in chosen
        if name in spellings
    ]
    left_out = [{"op": name, "status": reasons[name]} for name in chosen if name in reasons]
    if options.format == "json":
        print(json.dumps({"ops": ops, "left_out": left_out}, indent=1))
    else:
        headers = ["op", "status", "cases", "dtypes", "spellings"]
        if not options.cases:
            headers.remove("cases")
        rows: list[dict[str, Any]] = [*({"status": "covered", **op} for op in ops), *left_out]
        cells = [[_cell(row.get(header, ""), options.format) for header in headers] for row in rows]
        print(table(headers, cells, options.format))
    return 0


def _uncovered(releases: list[str], covered: set[str]) -> dict[str, str]:
    """Maps each other name of the releases to why it is not covered. No release is installed unasked."""
    from conformance.reference import CONTRACT
    from conformance.releases.home import installed_versions
    from conformance.releases.select import select

    if not releases and CONTRACT not in installed_versions():
        print(f"Only what is covered is listed. For the rest, add --paddle {CONTRACT}.", file=sys.stderr)
        return {}
    require_linux("`ops --paddle`")
    from conformance.run import uncovered

    reasons: dict[str, str] = {}
    for release in select(releases or [CONTRACT]):
        names = set(uncovered.public_names(release))
        own = uncovered.reasons(names, covered)
        counts = [("covered", len(names & covered)), *Counter(own.values()).most_common()]
        tally = ", ".join(f"{count} {status}" for status, count in counts)
        print(f"{release.name} exports {len(names)} names: {tally}.", file=sys.stderr)
        reasons |= own
    return reasons


def _cell(value: object, output_format: str) -> str:
    if not isinstance(value, list):
        return str(value)
    return " ".join(value if output_format == "csv" else _shortened(value))


def _shortened(words: list[str]) -> list[str]:
    """Drops `paddle.` from spellings, and puts one word for each complete family of dtypes."""
    from conformance.reference.dtypes import ALL, COMPLEX, FLOATS, INTS

    for name, family in {"all": ALL, "integers": INTS, "floats": FLOATS, "complex": COMPLEX}.items():
        if family <= set(words):
            words = list(dict.fromkeys(name if word in family else word for word in words))
    return [word.removeprefix("paddle.") for word in words]
