"""Prints what `conformance check MODEL` found."""

import json
from collections import defaultdict
from collections.abc import Iterator
from textwrap import shorten

from conformance.check.model.exported import UNKNOWN
from conformance.check.model.results import CheckedModel, Setup
from conformance.judge.model_verdicts import ModelResult, ModelVerdict
from conformance.report.matrix import ranges
from conformance.report.tables import markdown_text, printable, table

_MAX_DETAIL = 240  # characters, in a table
_MAX_INPUTS = 8  # in a table
_SWITCH = {False: "off", True: "on"}


def model_report(checked: CheckedModel, output_format: str) -> str:
    """Only a table and Markdown hold the `closing_notes`."""
    if output_format == "json":
        return _json(checked)
    if output_format == "csv":
        rows = [[setup.release, _SWITCH[setup.onednn], *result] for setup, result in checked.results.items()]
        return table(["release", "onednn", "verdict", "detail"], rows, output_format)
    notes = closing_notes(checked)
    closing = (
        "\n\n".join(map(markdown_text, notes)) if output_format == "markdown" else printable("\n".join(notes))
    )
    return "\n\n".join([*_inputs(checked, output_format), _results(checked, output_format), closing])


def closing_notes(checked: CheckedModel) -> list[str]:
    status, reason = checked.conclusion
    notes = list(checked.notes)
    verdicts = {result.verdict for result in checked.results.values()}
    if ModelVerdict.DIFFERS in verdicts:
        notes.append("No reference runs the model, so either side of a difference may be the wrong one.")
    if ModelVerdict.HANG in verdicts:
        notes.append("If the model is only slow, give a longer --timeout.")
    if not checked.basis and any(result.detail.startswith("running") for result in checked.results.values()):
        notes.append(
            "The guessed inputs may be at fault. Give --shape NAME=1,3,48,320 or --feed NAME=FILE.npy."
        )
    return [*notes, f"Exit status {status}: {reason}."]


def _inputs(checked: CheckedModel, output_format: str) -> Iterator[str]:
    inputs = checked.model.inputs
    rows = [
        [
            name,
            f"{dtype} [{', '.join('?' if length == UNKNOWN else str(length) for length in shape)}]",
            ", then ".join(str(list(fed)) for fed in checked.guess.shapes(name)),
            checked.guess.origins[name],
        ]
        for name, dtype, shape in inputs[:_MAX_INPUTS]
    ]
    if rows:
        yield table(["input", "declared", "fed", "values"], rows, output_format)
    if len(inputs) > _MAX_INPUTS:
        yield f"--format json has the other {len(inputs) - _MAX_INPUTS} inputs."


def _results(checked: CheckedModel, output_format: str) -> str:
    """Releases that end alike share a row, and so do the two setups of a release. The worst comes first."""
    releases = list(dict.fromkeys(setup.release for setup in checked.results))
    groups: dict[tuple[str, ModelResult], list[str]] = defaultdict(list)
    for release in releases:
        off, on = (checked.results[Setup(release, onednn)] for onednn in _SWITCH)
        for switch, result in [("off, on", off)] if off == on else [("off", off), ("on", on)]:
            groups[switch, result].append(release)
    rows = [
        [ranges(names, releases), switch, verdict, shorten(detail, _MAX_DETAIL, placeholder=" ...")]
        for (switch, (verdict, detail)), names in sorted(
            groups.items(), key=lambda group: group[0][1].verdict.rank
        )
    ]
    return table(["releases", "oneDNN", "verdict", "observed"], rows, output_format)


def _json(checked: CheckedModel) -> str:
    status, reason = checked.conclusion
    inputs = [
        declared._asdict()
        | {"fed": checked.guess.shapes(declared.name), "values": checked.guess.origins[declared.name]}
        for declared in checked.model.inputs
    ]
    document = {
        "model": str(checked.model.path),
        "inputs": inputs,
        "basis": checked.basis._asdict() if checked.basis else None,
        "results": [setup._asdict() | result._asdict() for setup, result in checked.results.items()],
        "status": status,
        "reason": reason,
        "notes": checked.notes,
    }
    return json.dumps(document, indent=1)
