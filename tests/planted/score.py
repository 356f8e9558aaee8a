"""Counts the planted faults that a default run finds: `python -m planted.score`, from `tests/`."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from wrapped import wrapped

from conformance.releases.select import select
from conformance.report.tables import table
from conformance.run import record
from conformance.run.client import Worker
from conformance.worker.execute import Job, unpack
from planted import SETS
from planted.plant import FAULTS, REFUSED

RELEASE = "3.3.1"
TARGET = 0.95
SITE = f"""
import sys
sys.path.append({str(Path(__file__).resolve().parents[1])!r})
import paddle, planted.plant
"""
FOR_WITNESSES = """
F = paddle.nn.functional

def T(values, dtype="float32"):
    return paddle.to_tensor(np.array(values, dtype))

def grad(call, x):
    x.stop_gradient = False
    return paddle.grad(call(x), x)[0]

def after(call, x):
    call(x)
    return x

def static(call, values):
    fed = np.array(values, "float32")
    paddle.enable_static()
    with paddle.static.program_guard(paddle.static.Program()):
        result = call(paddle.static.data("x", fed.shape, "float32"))
        return paddle.static.Executor().run(feed={"x": fed}, fetch_list=[result])[0]
"""


def planted_release(folder, ops):
    """The value of `--paddle` for the release with the faults in `ops`."""
    site = f"{SITE}planted.plant.plant(paddle, {list(ops)!r})"
    return f"planted={wrapped(folder, site, RELEASE)}"


def right_on(release):
    """The ops whose witness gives the right answer on a release."""
    jobs = [Job(f"{FOR_WITNESSES}\nout = [{it.witness}]", ()) for it in FAULTS.values()]
    with Worker(select([release])[0].interpreter()) as worker:
        reports = zip(FAULTS.values(), worker.run(jobs), strict=True)
        return {it.op for it, report in reports if _is_right(report, it.right)}


def catches(run, op):
    """The findings on `op` that only the planted release has."""
    return [
        finding
        for finding in run.findings
        if finding.affected == ["planted"] and _full_name(op) in finding.observations["planted"].ops
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", metavar="OP", help="only the faults in these ops")
    parser.add_argument("--set", choices=SETS, help="only the faults of this set, unless ops are named")
    parser.add_argument("-j", "--jobs", metavar="N")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the run's record and report here")
    options = parser.parse_args()
    ops = options.ops or SETS.get(options.set, list(FAULTS))
    if unknown := set(ops) - set(FAULTS):
        parser.error(f"no fault is planted in {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        out = options.out or Path(folder, "run")
        command = [sys.executable, "-m", "conformance", "run", "--generated-only", f"--out={out}"]
        command += [f"--paddle={RELEASE}", f"--paddle={planted_release(Path(folder), ops)}"]
        command += [f"--op={_full_name(op)}" for op in ops]
        command += [f"--jobs={options.jobs}"] if options.jobs else []
        if (status := subprocess.run(command, stdout=subprocess.DEVNULL).returncode) not in (0, 1):
            return status
        run = record.read(out)
    found = {op: catches(run, op) for op in ops}
    rows = [(op, FAULTS[op].story, "\n".join(it.id for it in found[op]) or "MISSED") for op in ops]
    caught = sum(map(bool, found.values()))
    print(
        table(["op", "fault", "findings"], rows, "table"),
        f"\n\nCaught {caught} of {len(ops)} planted faults.",
    )
    return int(caught < TARGET * len(ops))


def _full_name(op):
    return f"paddle.Tensor.{op}" if op in ("astype", "__getitem__") else f"paddle.{op}"


def _is_right(report, right):
    if right == REFUSED or "outputs" not in report:
        return right == REFUSED and "error" in report
    outputs = [unpack(output) for output in report["outputs"]]
    got = outputs[0] if len(outputs) == 1 else np.array(outputs)
    if got.dtype.kind in "biu":
        return got.tolist() == right
    return got.shape == np.shape(right) and np.allclose(got, right, rtol=1e-5, atol=0, equal_nan=True)


if __name__ == "__main__":
    sys.exit(main())
