"""The HTML report: one file that needs no network, put together from the parts in `page/`."""

import gzip
import hashlib
import json
from base64 import b64encode
from enum import Enum
from importlib.resources import files
from string import Template
from typing import Any

from conformance.api.record import NO_APIS, ApiRecord
from conformance.judge.verdicts import SYMPTOMS
from conformance.record import search
from conformance.record.input_class import InputClass
from conformance.record.schema import Run
from conformance.report import gates
from conformance.report.page import api, comparisons, coverage, findings
from conformance.worker.modes import Mode

FILE = "index.html"
SIGNATURE = 'content="conformance"'

_SHARED_SCRIPTS = ("common", "address", "place", "grid", "search", "filters", "marking")
_VIEW_SCRIPTS = ("findings", "finding", "coverage", "changes", "api", "compare", "about", "main")


def page(run: Run, apis: ApiRecord = NO_APIS) -> str:
    assets = files(__package__) / "page"
    style = (assets / "style.css").read_text("utf-8")
    script = "".join((assets / f"{name}.js").read_text("utf-8") for name in _SHARED_SCRIPTS + _VIEW_SCRIPTS)
    names = run.release_names
    ops = dict.fromkeys([*run.ops, *(op for finding in run.findings for op in finding.ops)])
    op_numbers = {op: number for number, op in enumerate(ops)}
    with_ranges = [(finding, findings.ranges_of(finding, run)) for finding in run.findings]
    listed = [findings.listed(finding, ranges, names, op_numbers) for finding, ranges in with_ranges]
    return Template((assets / "page.html").read_text("utf-8")).substitute(
        style=style,
        script=script,
        style_digest=_digest(style),
        script_digest=_digest(script),
        # The index stays plain text, so that the file can be searched.
        index=_json(_index(run, op_numbers) | {"findings": listed}).replace("<", "\\u003c"),
        findings=_packed([findings.details(finding, ranges, names) for finding, ranges in with_ranges]),
        coverage=_packed(coverage.coverage(run)),
        comparisons=_packed(comparisons.comparisons(run) | {"api": api.api_rows(apis, names)}),
    )


def _index(run: Run, op_numbers: dict[str, int]) -> dict[str, Any]:
    """What every view needs."""
    spellings = {op: run.coverage[op].exercised if op in run.coverage else {} for op in op_numbers}
    return {
        **run.model_dump(mode="json", include={"tool", "date", "contract", "settings", "releases"}),
        "names": run.release_names,
        "ops": list(op_numbers),
        "tested_ops": len(run.ops),
        "ops_by_name": {
            name: sorted(op_numbers[op] for op in ops) for name, ops in search.ops_by_name(spellings).items()
        },
        "layer_suffix": search.LAYER_SUFFIX,
        "inputs": list(InputClass),
        "modes": list(Mode),
        "symptoms": SYMPTOMS,
        "finding_states": _legend(findings.State),
        "coverage_states": _legend(coverage.State),
        "gates": [
            {**gate.model_dump(mode="json", include={"regressions"}), "headline": gates.headline(gate)}
            for gate in run.gates
        ],
    }


def _legend(states: type[Enum]) -> list[dict[str, str]]:
    return [
        {"name": state.name.lower(), "sign": state.value[0], "meaning": state.value[1]} for state in states
    ]


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _packed(value: object) -> str:
    return b64encode(gzip.compress(_json(value).encode(), 6, mtime=0)).decode()


def _digest(text: str) -> str:
    return b64encode(hashlib.sha256(text.encode()).digest()).decode()
