"""Measures each speed target. Run it on an idle machine."""

import argparse
import json
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tabulate import tabulate

from conformance.generate import catalogue, notation
from conformance.generate.draw import DOMAINS
from conformance.record import schema
from conformance.worker.modes import Mode
from tools.bench.meter import Cost, Row, cost
from tools.bench.overhead import overhead

RELEASES = ["2.4.2", "2.6.2", "3.3.1"]
OLD, NEW = RELEASES[-2:]
ON_NEWEST = f"--paddle={NEW}"
OPS = [op for op in catalogue.covered() if op in DOMAINS]


class SizedRun(NamedTuple):
    cases: int
    cost: Cost


def measure_release(folder, options):
    return overhead(OPS[::20], OLD, NEW)


def measure_check(folder, options):
    trace = options.trace or write_lines(folder / "trace.txt", traced_calls())
    one_call = write_lines(folder / "one.txt", ['paddle.abs(Tensor([2],"float32"))'])
    start_up = cost("check", one_call, ON_NEWEST, "-j1")
    whole = cost("check", trace, ON_NEWEST, "-j1", "--format=json")
    calls = json.loads(whole.stdout)["calls"]
    judged = {call["call"] for call in calls if "skipped" not in call["verdicts"].values()}
    rate = len(judged) / (whole.cpu - start_up.cpu)

    repeats = islice(cycle(trace.read_text().splitlines()), 500_000)
    unknown = (f'paddle.other(Tensor([{length}],"float32"))' for length in range(500_000))
    million_lines = write_lines(folder / "million.txt", [*repeats, *unknown])
    host_mb = cost("check", million_lines, ON_NEWEST, watch_memory=True).host_mb
    return [
        Row("check: distinct calls per CPU second", f"{rate:,.0f} ({len(judged):,} calls)", "1,100"),
        Row("check: host on a million lines", f"{host_mb:.0f} MB", "1,000 MB"),
    ]


def measure_run(folder, options):
    out = folder / "run"
    releases = [f"--paddle={release}" for release in RELEASES]
    whole = cost("run", *releases, "-j2", "--out", out, watch_memory=True)
    run = schema.read(out)
    sizes = [run.coverage[op].size for op in OPS]
    rows = [
        Row(
            f"default run, {len(run.ops)} ops on 3 releases",
            f"{whole.wall:.0f} s ({whole.cpu:.0f} s of CPU)",
            "600 s",
        ),
        Row(
            "its cases for an op: least, median, in all",
            f"{min(sizes)}, {median(sizes):.0f}, {sum(sizes):,}",
            "300",
        ),
        Row("its host", f"{whole.host_mb:.0f} MB", "1,000 MB"),
    ]
    queries = [
        ["bugs", "--run", out],
        ["show", run.findings[0].id, "--run", out],
        ["diff", OLD, NEW, "--run", out],
        ["--help"],
    ]
    for query in queries:
        seconds = median(cost(*query).wall for _ in range(5))
        rows.append(Row(query[0], f"{seconds:.2f} s", "0.5 s"))
    return rows


def measure_cores(folder, options):
    command = ["run", ON_NEWEST, *(f"--op={op}" for op in OPS[::6]), "--out", folder / "cores"]
    one = cost(*command, "-j1").wall
    two = cost(*command, "-j2").wall
    return [Row("two cores against one", f"{one / two:.2f} ({two:.0f} against {one:.0f} s)", "1.7")]


def measure_size(folder, options):
    """Explored cases are more often static than those of the grid, so only they are compared."""
    out = folder / "size"

    def run_with(examples):
        run_cost = cost(
            "run", ON_NEWEST, "--op=sum", f"--examples={examples}", "--out", out, watch_memory=True
        )
        return SizedRun(schema.read(out).coverage["paddle.sum"].size, run_cost)

    grid, small, large = run_with(0), run_with(1000), run_with(10_500)
    case_ratio = (large.cases - grid.cases) / (small.cases - grid.cases)
    cpu_ratio = (large.cost.cpu - grid.cost.cpu) / (small.cost.cpu - grid.cost.cpu)
    measured = f"{cpu_ratio:.1f} times the CPU, {large.cost.host_mb:.0f} MB"
    return [Row(f"{case_ratio:.1f} times the explored cases", measured, "11 for 10")]


def traced_calls():
    """Valid calls of every op, as a tracer would write them."""
    return [
        notation.write(case, lambda x: f'Tensor({list(x.shape)},"{x.dtype}")')
        for op in OPS
        for case in catalogue.explored_cases(op, 0, 10)
        if case.mode is Mode.DYNAMIC and ".Tensor." not in case.api
    ]


def write_lines(path, lines):
    path.write_text("\n".join(lines))
    return path


SECTIONS = {
    "release": measure_release,
    "check": measure_check,
    "run": measure_run,
    "cores": measure_cores,
    "size": measure_size,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=SECTIONS)
    parser.add_argument("--trace", type=Path, metavar="FILE", help="for check, in place of generated calls")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the runs here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.out or Path(scratch)
        folder.mkdir(exist_ok=True)
        for name in options.only or SECTIONS:
            rows = SECTIONS[name](folder, options)
            print(tabulate(rows, [name, "measured", "target"], "github"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
