"""This checkout against release 0.1.0, on the same ops, lines and queries."""

import json
import subprocess
import sys
import tarfile
from io import BytesIO

from conformance.record import schema
from tools.bench.meter import CHECKOUT, Row, compile_package, cost, empty_cache

RELEASED = "047ba70"
NEWEST, NEIGHBOUR = "3.3.1", "3.2.2"
_QUERIES = [["bugs"], ["bugs", "--paddle", NEWEST], ["show", "pow-swaps-operands"], ["diff", "2.6.2", NEWEST]]
_TRIES = 5


def released(folder):
    """Unpacks release 0.1.0, which then runs on the same libraries as this checkout."""
    source = folder / "released"
    if not source.exists():
        archive = subprocess.check_output(["git", "archive", RELEASED], cwd=CHECKOUT)
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(source, filter="data")
        compile_package(source)
    return source


def runs(folder, every):
    """Runs each `every`th op that release 0.1.0 has. The two make other cases, so the ratios are for one case."""
    source = released(folder)
    listing = "from conformance.generate.catalogue import covered; print(*covered())"
    ops = subprocess.check_output([sys.executable, "-c", listing], cwd=source, text=True).split()[::every]

    def run(release, name, **options):
        chosen = (f"--op={op}" for op in ops)
        # The released version has only these modes, and no option to choose them.
        modes = [] if "source" in options else ["--mode=dynamic", "--mode=static"]
        measured = cost("run", f"--paddle={release}", *chosen, *modes, "--out", folder / name, **options)
        return measured, sum(matrix.size for matrix in schema.read(folder / name).coverage.values())

    old, old_cases = run(NEWEST, "released-run", source=source)

    def row(what, target, measured, cases):
        ratio = (old.cpu / old_cases) / (measured.cpu / cases)
        return Row(what, f"{ratio:.2f} times as fast ({measured.cpu:.0f} s, {cases:,} cases)", target)

    rows = [Row(f"0.1.0 on {len(ops)} ops", f"{old.cpu:.0f} s, {old_cases:,} cases")]
    with empty_cache():
        first, cases = run(NEWEST, "run", watch_memory=True)
        rows.append(row("a run with an empty cache", "2", first, cases))
        rows.append(Row("its host", f"{first.host_mb:.0f} MB", "1,000 MB"))
        rows.append(row("the same command again", "20", *run(NEWEST, "again")))
    with empty_cache():
        run(NEIGHBOUR, "neighbour")
        rows.append(row(f"a new build: {NEWEST} after {NEIGHBOUR}", "3", *run(NEWEST, "new-build")))
    return rows


def every_mode(folder, every):
    """Holds a default run of a new build against all that release 0.1.0 does, on the same share of each catalogue."""

    def run(release, name, **options):
        return cost("run", f"--paddle={release}", f"--shard=1/{every}", "--out", folder / name, **options).cpu

    old = run(NEWEST, "released-shard", source=released(folder))
    with empty_cache():
        run(NEIGHBOUR, "neighbour-shard")
        new = run(NEWEST, "shard")
    measured = f"{new / old:.2f} times the CPU ({new:.0f} s against {old:.0f} s)"
    return [Row("every op, layer and mode with the cases cached, against the ops of 0.1.0", measured, "1.5")]


def check(folder, trace):
    one_call = folder / "one.txt"
    one_call.write_text('paddle.abs(Tensor([2],"float32"))')

    def rate(**options):
        arguments = f"--paddle={NEWEST}", "-j1", "--format=json"
        start_up = min(cost("check", one_call, *arguments, **options).cpu for _ in range(3))
        whole = min((cost("check", trace, *arguments, **options) for _ in range(3)), key=lambda run: run.cpu)
        calls = json.loads(whole.stdout)["calls"]
        judged = {call["call"] for call in calls if "skipped" not in call["verdicts"].values()}
        return len(judged) / (whole.cpu - start_up)

    old, new = rate(source=released(folder)), rate()
    return [Row("check, after start-up", f"{new / old:.2f} times as fast ({new:.0f} calls a second)", "2.6")]


def queries(folder):
    def row(what, query, new):
        old = min(cost(*query, "--run=recorded", source=released(folder)).cpu for _ in range(_TRIES))
        return Row(what, f"{old / new:.2f} times as fast ({new:.2f} s)", "2")

    def first_time(query):
        with empty_cache():
            return cost(*query, "--run=recorded").cpu

    rows = [row(" ".join(query), query, min(first_time(query) for _ in range(_TRIES))) for query in _QUERIES]
    with empty_cache():
        again = min(cost(*_QUERIES[-1], "--run=recorded").cpu for _ in range(_TRIES))
    return [*rows, row("the same diff again", _QUERIES[-1], again)]
