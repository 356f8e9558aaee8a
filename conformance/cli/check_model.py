"""The part of `conformance check` that takes an exported model."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from conformance.cli import options as shared
from conformance.errors import ConformanceError
from conformance.releases.select import select

T = TypeVar("T")

# The files beside a model are here too, so that one who names them is told which to name.
_SUFFIXES = (".json", ".pdmodel", ".pdiparams", ".pdiparams.info", ".pdparams")
_DEFAULT_TIMEOUT = 120


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--shape",
        type=_named_shape,
        action="append",
        default=[],
        metavar="NAME=1,3,48,320",
        help="of an input of a model; repeatable",
    )
    parser.add_argument(
        "--feed",
        type=_named_file,
        action="append",
        default=[],
        metavar="NAME=FILE.npy",
        help="the values of an input of a model; repeatable",
    )


def is_meant(subject: str, options: argparse.Namespace) -> bool:
    if subject.endswith(_SUFFIXES):
        return True
    if options.shape or options.feed:
        raise ConformanceError("--shape and --feed are for a model, which is a .json or a .pdmodel.")
    return False


def perform(path: Path, options: argparse.Namespace) -> int:
    from conformance.check.model.checker import ModelChecker
    from conformance.check.model.exported import read_model
    from conformance.check.model.samples import Feeder
    from conformance.report.check_model import closing_notes, model_report

    if options.packages:
        raise ConformanceError("--with is for a .py script.")
    if options.device != "cpu":
        raise ConformanceError("A model is checked on the CPU only, with oneDNN off and on.")
    feeder = Feeder.of(read_model(path), _by_name(options.shape, "--shape"), _by_name(options.feed, "--feed"))
    timeout = options.timeout or _DEFAULT_TIMEOUT
    checked = ModelChecker(feeder, select(options.paddle), timeout, dict(options.env), options.jobs).check()
    print(model_report(checked, options.format))
    if options.format in ("json", "csv"):
        shared.remark(closing_notes(checked))
    status, _ = checked.conclusion
    return status


def _by_name(pairs: Sequence[tuple[str, T]], option: str) -> dict[str, T]:
    by_name: dict[str, T] = {}
    for name, value in pairs:
        if by_name.setdefault(name, value) != value:
            raise ConformanceError(f"{option} is given twice for {name}.")
    return by_name


def _named_shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, shape = text.rpartition("=")
    lengths = shape.strip().strip("[]()").replace(",", " ").split()
    if not name.strip() or not all(length.isdecimal() for length in lengths):
        raise argparse.ArgumentTypeError(f"{text!r} is not a name and its lengths, such as x=1,3,48,320")
    return name.strip(), tuple(map(int, lengths))


def _named_file(text: str) -> tuple[str, Path]:
    name, _, file = text.partition("=")
    if not (name.strip() and file.strip()):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=FILE.npy")
    return name.strip(), Path(file.strip()).expanduser()
