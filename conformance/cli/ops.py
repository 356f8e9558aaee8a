import argparse
import json

from conformance.cli import options as shared
from conformance.globs import select_ops
from conformance.report.tables import table


def add_to(commands: shared.Commands) -> None:
    examples = "ops\nops --op 'log*' --cases\nops --format json"
    parser = shared.command(commands, "ops", perform, "list what the reference engine covers", examples)
    shared.add_op(parser)
    parser.add_argument("--cases", action="store_true", help="also count the boundary cases, which is slower")
    shared.add_format(parser)


def perform(options: argparse.Namespace) -> int:
    from conformance.generate import catalogue
    from conformance.reference.dtypes import DType
    from conformance.reference.registry import OPS

    spellings = catalogue.spellings()
    ops = [
        {
            "op": name,
            "spellings": list(spellings[name]),
            "dtypes": [dtype for dtype in DType if name in OPS and dtype in OPS[name].dtypes],
            **({"cases": len(catalogue.fixed_cases(name))} if options.cases else {}),
        }
        for name in select_ops(options.op, spellings)
    ]
    if options.format == "json":
        print(json.dumps({"ops": ops}, indent=1))
    else:
        rows = [[_cell(value, options.format) for value in op.values()] for op in ops]
        print(table(list(ops[0]), rows, options.format))
    return 0


def _cell(value: object, form: str) -> str:
    if not isinstance(value, list):
        return str(value)
    return " ".join(value if form == "csv" else _shortened(value))


def _shortened(words: list[str]) -> list[str]:
    """Spellings without `paddle.`, and each complete family of dtypes in one word."""
    from conformance.reference.dtypes import ALL, COMPLEX, FLOATS, INTS

    for name, family in {"all": ALL, "integers": INTS, "floats": FLOATS, "complex": COMPLEX}.items():
        if family <= set(words):
            words = list(dict.fromkeys(name if word in family else word for word in words))
    return [word.removeprefix("paddle.") for word in words]
