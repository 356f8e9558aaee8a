"""Each interface that users call, on a small and a large input."""

import sys
from itertools import cycle, islice

from conformance.releases.select import select
from tools.bench.meter import Row, cost, cost_of_program, empty_cache
from tools.bench.versus import NEWEST

_ON_NEWEST = f"--paddle={NEWEST}"
_SCRIPT = """
import numpy as np
import paddle

x = paddle.to_tensor(np.linspace(-1, 1, {size} * 64, dtype="float32").reshape({size}, 64))
for _ in range({steps}):
    x = paddle.tanh(x @ x.t() @ x / {size} + 0.1)
print(float(x.mean()))
"""
_TESTS = """
import numpy as np
import pytest

@pytest.mark.parametrize("length", range(1, {count} + 1))
def test_exp(paddle_release, length):
    paddle_release.check("paddle.exp", np.linspace(0, 1, length, dtype="float32"))
"""


def interfaces(folder, trace):
    def written(name, text):
        (folder / name).write_text(text)
        return folder / name

    def call(shape):
        return cost("check", f'paddle.nn.functional.softmax(Tensor({shape},"float32"))', _ON_NEWEST)

    def script(size, steps):
        return cost("check", written("script.py", _SCRIPT.format(size=size, steps=steps)), _ON_NEWEST)

    def plugin(count):
        tests = written("test_calls.py", _TESTS.format(count=count))
        return cost_of_program([sys.executable, "-m", "pytest", "-q", tests, _ON_NEWEST], cwd=folder)

    def used_by(path):
        with empty_cache():
            return cost("diff", "2.6.2", NEWEST, "--run=recorded", "--used-by", path)

    def merge(op):
        shards = [folder / f"shard-{number}" for number in (1, 2)]
        for number, shard in enumerate(shards, 1):
            cost("run", _ON_NEWEST, f"--op={op}", "--examples=0", f"--shard={number}/2", "--out", shard)
        return cost("merge", *shards, "--out", folder / "merged")

    def report(run):
        with empty_cache():
            return cost("report", "--run", run, "--out", folder / "report.html")

    lines = trace.read_text().splitlines()
    unknown = (f'paddle.other(Tensor([{length}],"float32"))' for length in range(500_000))
    million = written("million.txt", "\n".join([*islice(cycle(lines), 500_000), *unknown]))
    long_trace = cost("check", million, _ON_NEWEST, watch_memory=True)
    short_trace = cost("check", written("ten.txt", "\n".join(lines[:10])), _ON_NEWEST)
    [paddles_source] = select([NEWEST])[0].folder.glob("lib/python*/site-packages/paddle")
    pairs = {
        "check of a call: 6 elements; 500,000": (call([2, 3]), call([500, 1000])),
        "check of a trace: 10 lines; a million": (short_trace, long_trace),
        "check of a script: 1 step on 4 rows; 100 steps on 256": (script(4, 1), script(256, 100)),
        "the pytest plugin: 1 test; 500": (plugin(1), plugin(500)),
        "diff --used-by: one file; all of Paddle's source": (
            used_by(folder / "script.py"),
            used_by(paddles_source),
        ),
        "merge: the ops is*; the ops [a-c]*": (merge("is*"), merge("[a-c]*")),
        "report: that merged run; the record": (report(folder / "merged"), report("recorded")),
    }
    rows = [Row(what, f"{small.cpu:.1f} s; {large.cpu:.1f} s") for what, (small, large) in pairs.items()]
    return [*rows, Row("the host on that million lines", f"{long_trace.host_mb:.0f} MB", "1,000 MB")]
