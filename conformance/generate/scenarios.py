"""Written scenarios: the scripts in `cases/scenarios`.

Each begins with a line such as `# covers: paddle.Tensor.backward, paddle.Tensor.grad`, and belongs to the first
API named there. It has `paddle` and `np` in scope, and leaves a flat list of what it observed in `out`. What it
should observe is not written anywhere: the reference runs the same script.
"""

import re
from functools import cache
from pathlib import Path

from conformance.errors import ConformanceError
from conformance.files import read_text
from conformance.generate.case import Scenario
from conformance.reference.registry import OP_OF_API
from conformance.shipped import shipped

_COVERS = re.compile(r"# covers: (paddle[\w.]+(?:, paddle[\w.]+)*)")


@cache
def written() -> list[Scenario]:
    return [read(path) for path in sorted((shipped() / "scenarios").glob("*.py"))]


def read(path: Path) -> Scenario:
    first, _, code = read_text(path).partition("\n")
    if not (header := _COVERS.fullmatch(first)):
        raise ConformanceError(f"{path}:1: a scenario begins with `# covers: paddle.NAME, ...`.")
    covers = tuple(header[1].split(", "))
    op = OP_OF_API[covers[0]].name if covers[0] in OP_OF_API else covers[0]
    return Scenario(op, code.strip(), frozenset({path.stem}), covers=covers)
