"""Measures each speed target. Run it on an idle machine."""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from conformance.generate import catalogue, notation
from conformance.generate.draw import DOMAINS
from conformance.record import schema
from conformance.worker.modes import Mode
from tools.bench import resnet, versus
from tools.bench.interfaces import interfaces
from tools.bench.meter import CHECKOUT, Cost, Row, compile_package, cost, empty_cache
from tools.bench.overhead import overhead

ON_NEWEST = f"--paddle={versus.NEWEST}"
OPS = [op for op in catalogue.covered() if op in DOMAINS]


class SizedRun(NamedTuple):
    cases: int
    cost: Cost


def measure_size(folder):
    """Explored cases are more often static than those of the grid, so only they are compared."""
    out = folder / "size"

    def run_with(examples):
        with empty_cache():
            run_cost = cost(
                "run",
                ON_NEWEST,
                "--op=sum",
                "--mode=dynamic",
                "--mode=static",
                f"--examples={examples}",
                "--out",
                out,
                watch_memory=True,
            )
        return SizedRun(schema.read(out).coverage["paddle.sum"].size, run_cost)

    grid, small, large = run_with(0), run_with(1000), run_with(10_500)
    case_ratio = (large.cases - grid.cases) / (small.cases - grid.cases)
    cpu_ratio = (large.cost.cpu - grid.cost.cpu) / (small.cost.cpu - grid.cost.cpu)
    measured = f"{cpu_ratio:.1f} times the CPU, {large.cost.host_mb:.0f} MB"
    return [Row(f"{case_ratio:.1f} times the explored cases", measured, "11 for 10")]


def generated_trace(folder):
    """Writes valid calls of every op, as a tracer would."""
    lines = [
        notation.write(case, lambda x: f'Tensor({list(x.shape)},"{x.dtype}")')
        for op in OPS
        for case in catalogue.explored_cases(op, 0, 10)
        if case.mode is Mode.DYNAMIC and ".Tensor." not in case.api
    ]
    path = folder / "trace.txt"
    path.write_text("\n".join(lines))
    return path


SECTIONS = {
    "runs": lambda folder, options: versus.runs(folder, options.every),
    "modes": lambda folder, options: versus.every_mode(folder, options.every),
    "check": lambda folder, options: versus.check(folder, options.trace or generated_trace(folder)),
    "queries": lambda folder, options: versus.queries(folder),
    "size": lambda folder, options: measure_size(folder),
    "interfaces": lambda folder, options: interfaces(folder, options.trace or generated_trace(folder)),
    "resnet": lambda folder, options: resnet.rows(),
    "overhead": lambda folder, options: overhead(OPS[::20], versus.NEIGHBOUR, versus.NEWEST),
}


def absolute(text):
    return Path(text).absolute()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=SECTIONS)
    parser.add_argument(
        "--trace", type=absolute, metavar="FILE", help="for check, in place of generated calls"
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run only each Nth op")
    parser.add_argument("--out", type=absolute, metavar="DIR", help="keep the runs here")
    options = parser.parse_args()
    compile_package(CHECKOUT)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.out or Path(scratch)
        folder.mkdir(exist_ok=True)
        for name in options.only or SECTIONS:
            rows = SECTIONS[name](folder, options)
            print(tabulate(rows, [name, "measured", "target"], "github"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
