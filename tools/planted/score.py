"""Counts the planted faults that a default run finds: `nox -s recall`."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from conformance.record import schema
from conformance.report.tables import table
from tools.fault_injection import python_with_fault
from tools.planted import SETS

RELEASE = "3.3.1"
TARGETS = {"core": 0.95, "wide": 0.95, "judge": 1.0, "broad": 0.9}
GATED_SETS = {"judge"}
SITE = f"""
import sys
sys.path.append({str(Path(__file__).resolve().parents[2])!r})
import paddle
from tools import planted
"""


def planted_release(folder, set_name, ops):
    """The value of `--paddle` for the release with a set's faults in `ops`."""
    faults = f"[planted.SETS[{set_name!r}][op] for op in {list(ops)!r}]"
    site = f"{SITE}planted.plant.plant(paddle, {faults})"
    return f"planted={python_with_fault(folder, site, RELEASE)}"


def catches(run, op):
    """The findings on `op` that only the planted release has."""
    return [
        finding
        for finding in run.findings
        if finding.affected == ["planted"] and _full_name(op) in finding.observations["planted"].ops
    ]


def regressions(run, op):
    """The regressions that the gate lists in `op`."""
    return [change for gate in run.gates for change in gate.regressions if _full_name(op) in change.ops]


def score_findings(run, faults):
    """Prints the findings of each fault, and returns how many faults have one."""
    rows = []
    caught = 0
    for fault in faults:
        found = [finding.id for finding in catches(run, fault.op)]
        caught += bool(found)
        rows.append((fault.op, fault.story, "\n".join(found) or "MISSED"))
    print(table(["op", "fault", "findings"], rows, "table"), end="\n\n")
    return caught


def score_gate(run, faults):
    """Prints the regressions of each fault, and returns how many faults have one."""
    rows = []
    caught = told_apart = 0
    for fault in faults:
        listed = [change.finding or "stops working" for change in regressions(run, fault.op)]
        is_told_apart = any(finding.kind == "untriaged" for finding in catches(run, fault.op))
        caught += bool(listed)
        told_apart += is_told_apart
        rows.append((fault.op, fault.story, "\n".join(listed) or "MISSED", "yes" if is_told_apart else "no"))
    print(table(["op", "fault", "regressions", "own finding"], rows, "table"), end="\n\n")
    print(f"{told_apart} of {len(faults)} have a finding of their own, which no known cause explains.")
    return caught


def score(set_name, ops, options):
    """Plants and scores some faults of one set. Returns the exit status."""
    gated = options.gate or set_name in GATED_SETS
    with tempfile.TemporaryDirectory() as folder:
        out = (options.out or Path(folder)) / set_name
        command = [sys.executable, "-m", "conformance", "run", f"--out={out}"]
        command += [f"--against={RELEASE}"] if gated else ["--generated-only", f"--paddle={RELEASE}"]
        command.append(f"--paddle={planted_release(Path(folder), set_name, ops)}")
        command += [f"--op={_full_name(op)}" for op in ops]
        if options.jobs:
            command.append(f"--jobs={options.jobs}")
        if subprocess.run(command, stdout=subprocess.DEVNULL).returncode not in (0, 1):
            return 2
        run = schema.read(out)
    faults = [SETS[set_name][op] for op in ops]
    caught = score_gate(run, faults) if gated else score_findings(run, faults)
    print(f"Caught {caught} of {len(ops)} planted faults of the set {set_name}.", end="\n\n", flush=True)
    return int(caught < TARGETS[set_name] * len(ops))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", metavar="OP", help="only the faults in these ops")
    parser.add_argument("--set", choices=SETS, help="only the faults of this set")
    parser.add_argument("--gate", action="store_true", help="score every set through the gate")
    parser.add_argument("-j", "--jobs", metavar="N")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep each set's run in DIR/SET")
    options = parser.parse_args(arguments)
    chosen = {}
    for set_name in [options.set] if options.set else SETS:
        if ops := [op for op in SETS[set_name] if not options.ops or op in options.ops]:
            chosen[set_name] = ops
    if unknown := set(options.ops).difference(*chosen.values()):
        parser.error(f"no fault is planted in {', '.join(sorted(unknown))}")
    return max(score(set_name, ops, options) for set_name, ops in chosen.items())


def _full_name(op):
    return f"paddle.Tensor.{op}" if op in ("astype", "__getitem__") else f"paddle.{op}"


if __name__ == "__main__":
    sys.exit(main())
