"""Measures each speed target. Run it on an idle machine."""

import argparse
import json
import statistics
import tempfile
from itertools import cycle, islice
from pathlib import Path

from tabulate import tabulate

from conformance.generate import catalogue, notation
from conformance.generate.draw import DOMAINS
from conformance.record import schema
from tools.bench.meter import cost
from tools.bench.overhead import overhead

RELEASES = ["2.4.2", "2.6.2", "3.3.1"]
NEWEST = f"--paddle={RELEASES[-1]}"
OPS = [it for it in catalogue.covered() if it in DOMAINS]


def release(folder, options):
    return overhead(*RELEASES[1:])


def check(folder, options):
    trace = options.trace or written(folder / "trace.txt", traced())
    start = cost("check", written(folder / "one.txt", ['paddle.abs(Tensor([2],"float32"))']), NEWEST, "-j1")
    whole = cost("check", trace, NEWEST, "-j1", "--format=json")
    judged = {
        it["call"] for it in json.loads(whole.stdout)["calls"] if "skipped" not in it["verdicts"].values()
    }
    lines = trace.read_text().splitlines()
    unknown = (f'paddle.other(Tensor([{at}],"float32"))' for at in range(500_000))
    million = written(folder / "million.txt", [*islice(cycle(lines), 500_000), *unknown])
    return [
        [
            "check: distinct calls per CPU second",
            f"{len(judged) / (whole.cpu - start.cpu):,.0f} ({len(judged):,} calls)",
            "1,100",
        ],
        [
            "check: host on a million lines",
            f"{cost('check', million, NEWEST, watch=True).host_mb:.0f} MB",
            "1,000 MB",
        ],
    ]


def run(folder, options):
    out = folder / "run"
    whole = cost("run", *(f"--paddle={it}" for it in RELEASES), "-j2", "--out", out, watch=True)
    made = schema.read(out)
    sizes = [made.coverage[op].size for op in OPS]
    rows = [
        [
            f"default run, {len(made.ops)} ops on 3 releases",
            f"{whole.wall:.0f} s ({whole.cpu:.0f} s of CPU)",
            "600 s",
        ],
        [
            "its cases for an op: least, median, in all",
            f"{min(sizes)}, {statistics.median(sizes):.0f}, {sum(sizes):,}",
            "300",
        ],
        ["its host", f"{whole.host_mb:.0f} MB", "1,000 MB"],
    ]
    for command in [["bugs"], ["show", made.findings[0].id], ["diff", *RELEASES[1:]], ["--help"]]:
        where = ["--run", out] * (command != ["--help"])
        rows.append(
            [command[0], f"{statistics.median(cost(*command, *where).wall for _ in range(5)):.2f} s", "0.5 s"]
        )
    return rows


def cores(folder, options):
    some = [f"--op={it}" for it in OPS[::6]]
    one, two = (cost("run", NEWEST, *some, f"-j{jobs}", "--out", folder / "cores").wall for jobs in (1, 2))
    return [["two cores against one", f"{one / two:.2f} ({two:.0f} against {one:.0f} s)", "1.7"]]


def size(folder, options):
    """Explored cases are more often static than those of the grid, so only they are compared."""

    def measured(examples):
        spent = cost(
            "run", NEWEST, "--op=sum", f"--examples={examples}", "--out", folder / "size", watch=True
        )
        return schema.read(folder / "size").coverage["paddle.sum"].size, spent

    (grid, base), (few, small), (many, large) = map(measured, (0, 1000, 10_500))
    cpu = (large.cpu - base.cpu) / (small.cpu - base.cpu)
    what = f"{(many - grid) / (few - grid):.1f} times the explored cases"
    return [[what, f"{cpu:.1f} times the CPU, {large.host_mb:.0f} MB", "11 for 10"]]


def traced():
    """Valid calls of every op, as a tracer would write them."""
    cases = [
        it
        for op in OPS
        for it in catalogue.explored_cases(op, 0, 10)
        if it.mode == "dynamic" and ".Tensor." not in it.api
    ]
    return [notation.write(it, lambda x: f'Tensor({list(x.shape)},"{x.dtype}")') for it in cases]


def written(path, lines):
    path.write_text("\n".join(lines))
    return path


def main():
    sections = {it.__name__: it for it in (release, check, run, cores, size)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=sections)
    parser.add_argument("--trace", type=Path, metavar="FILE", help="for check, in place of generated calls")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the runs here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.out or Path(scratch)).mkdir(exist_ok=True)
        for name in options.only or sections:
            print(
                tabulate(sections[name](folder, options), [name, "measured", "target"], "github"),
                end="\n\n",
                flush=True,
            )


if __name__ == "__main__":
    main()
