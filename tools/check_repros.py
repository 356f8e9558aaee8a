"""Runs the repro of each steady finding of a run, and lists those that do not end as the finding says.

A repro must fail on the newest affected release, in the way that was observed. It must pass on each unaffected
release that has its APIs under their present names. The exit status is 1 if one does not.
"""

import argparse
import json
import random
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from conformance.errors import ConformanceError
from conformance.judge.verdicts import Verdict
from conformance.record import schema
from conformance.record.schema import Finding, Run
from conformance.releases.launch import Interpreter
from conformance.releases.select import select
from conformance.worker.devices import ENVIRONMENTS
from conformance.worker.spellings import used_spellings

_FORKER = Path(__file__).with_name("fork_scripts.py")
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Trial(NamedTuple):
    """One repro on one release."""

    name: str
    script: str
    symptom: Verdict | None  # None where the script must pass
    observed: str = ""


class Ending(NamedTuple):
    status: int | None  # negative for a signal, and None at the time limit
    stderr: str

    @property
    def exception(self) -> str:
        """The line that names the exception which ended the script, if one did."""
        lines = re.findall(r"^[A-Za-z_][\w.]*(?:Error|Exception|Met)\b.*", self.stderr, re.MULTILINE)
        return lines[0] if lines and self.status == 1 else ""

    def __str__(self) -> str:
        if self.status is None:
            return "runs past the time limit"
        if self.status < 0:
            return f"is killed by {signal.Signals(-self.status).name}"
        return f"raises {self.exception[:160]}" if self.exception else f"exits with {self.status}"


def is_as_said(trial: Trial, ending: Ending) -> bool:
    if trial.symptom is None:
        return ending.status == 0
    if not ending.status:
        return False
    if trial.symptom is Verdict.REJECTS_VALID:
        return trial.observed.partition(":")[0] in ending.stderr
    if trial.observed == f"killed: exit status {ending.status}":
        return True
    says_what_it_got = bool(re.search("expected .*, got", ending.stderr, re.DOTALL))
    # Invalid input that corrupts the heap may get as far as the assertion.
    return says_what_it_got or (trial.symptom in (Verdict.CRASH, Verdict.HANG) and ending.status < 0)


def trials_on(release: str, run: Run) -> Iterator[Trial]:
    respelled = run.environment_of(release).respelled
    for finding in filter(_is_steady, run.findings):
        if release == finding.affected[-1]:
            seen = finding.observations[release]
            yield Trial(finding.id, finding.repro, seen.symptom, seen.observed)
        elif release in finding.unaffected and _has_its_apis(finding.repro, respelled):
            yield Trial(finding.id, finding.repro, None)


def _has_its_apis(script: str, respelled: Sequence[str]) -> bool:
    """Whether the script has a stand-in for each API that the release spells otherwise."""
    return all(f"{api} = " in script for api in used_spellings(script, respelled))


def _is_steady(finding: Finding) -> bool:
    return not any(seen.intermittent for seen in finding.observations.values())


def run_forked(
    python: Interpreter, scripts: Sequence[str], seconds: float, env: Mapping[str, str] = {}
) -> list[Ending]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scripts.json").write_text(json.dumps(scripts))
        done = subprocess.run(
            [*python.command, _FORKER, "scripts.json", str(seconds)],
            env={**python.environment, **_ONE_THREAD, **env},
            cwd=folder,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise ConformanceError(f"{python.name} could not run the repros:\n{done.stderr[-2000:]}")
    return [Ending(*ending) for ending in json.loads(done.stdout)]


def run_fresh(python: Interpreter, script: str, seconds: float, env: Mapping[str, str] = {}) -> Ending:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "repro.py").write_text(script)
        try:
            done = subprocess.run(
                [*python.command, "repro.py"],
                env={**python.environment, **env},
                cwd=folder,
                capture_output=True,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            return Ending(None, "")
    return Ending(done.returncode, done.stderr.decode(errors="replace"))


def check(options: argparse.Namespace) -> int:
    run = schema.read(options.run)
    count = mismatches = 0
    for release in select(options.paddle or run.release_names):
        if release.name not in run.release_names:
            raise ConformanceError(f"The run has no results of {release.name}.")
        trials = list(trials_on(release.name, run))
        if options.fresh:
            trials = random.Random(options.seed).sample(trials, min(options.fresh, len(trials)))
        scripts = [trial.script for trial in trials]
        env = ENVIRONMENTS[run.settings.device] | run.settings.env
        with release.in_use() as python:
            if options.fresh:
                endings = [run_fresh(python, script, options.seconds, env) for script in scripts]
            else:
                forked = run_forked(python, scripts, options.seconds, env)
                # A fork has another heap than the interpreter that a user starts, and the latter is what counts.
                endings = [
                    ending
                    if is_as_said(trial, ending)
                    else run_fresh(python, trial.script, options.seconds, env)
                    for trial, ending in zip(trials, forked, strict=True)
                ]
        count += len(trials)
        for trial, ending in zip(trials, endings, strict=True):
            if not is_as_said(trial, ending):
                mismatches += 1
                should = f"show {trial.symptom}" if trial.symptom else "pass"
                print(f"{trial.name}: should {should} on {release.name}, but {ending}", flush=True)
    if not count:
        raise ConformanceError("The run has no steady finding on these releases, so nothing was checked.")
    print(f"{mismatches} of {count} trials did not end as their findings say.")
    return 1 if mismatches else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.check_repros", description=__doc__)
    parser.add_argument("run", type=Path, help="the folder of a run")
    parser.add_argument(
        "--paddle", action="append", help="only this release; NAME=PATH for a build of your own"
    )
    parser.add_argument(
        "--fresh", type=int, metavar="N", help="try N on each release, each in a new interpreter"
    )
    parser.add_argument("--seed", type=int, default=0, help="picks the sample of --fresh")
    parser.add_argument("--seconds", type=float, default=30, help="the time limit of a repro")
    try:
        return check(parser.parse_args())
    except ConformanceError as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
