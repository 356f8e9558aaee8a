import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import nox

nox.options.default_venv_backend = "venv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["tests"]

TESTED_RELEASES = ["2.1.1", "2.4.2", "3.3.1"]


@nox.session
def tests(session: nox.Session) -> None:
    """Lint, check types, and run all tests but the browser's. Further arguments go to pytest."""
    session.install("--editable", ".[test]")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("conformance", "releases", "install", *TESTED_RELEASES)
    session.run("pytest", "--numprocesses", "auto", *session.posargs)


@nox.session
def unit(session: nox.Session) -> None:
    """Run the tests that need neither Paddle nor a network. Further arguments go to pytest."""
    session.install("--editable", ".[test]")
    session.run("pytest", "tests/unit", "--numprocesses", "auto", *session.posargs)


@nox.session
def portable(session: nox.Session) -> None:
    """Test the commands that need no Paddle. This is the session for Windows and macOS."""
    session.install("--editable", ".", "pytest>=9", "pytest-xdist>=3.8")
    session.run("pytest", "tests/portable", *session.posargs)


@nox.session
def report(session: nox.Session) -> None:
    """Drive the HTML report in a browser, and lint the workflows. Needs chromium and actionlint on the PATH."""
    session.install("--editable", ".[browser]")
    session.run("pytest", "tests/browser", *session.posargs)
    session.run("actionlint", *Path(".github/workflows").glob("*.yml"), external=True)


@nox.session
def nightly(session: nox.Session) -> None:
    """Compare a release with the baseline, with today's seed. Further arguments go to `conformance run`."""
    session.install("--editable", ".")
    defaults = {
        "--paddle": "latest",
        "--seed": f"{datetime.now(UTC):%Y%m%d}",
        "--baseline": "reports/baseline.toml",
    }
    given = {word.partition("=")[0].replace("--against", "--baseline") for word in session.posargs}
    options = [f"{name}={value}" for name, value in defaults.items() if name not in given]
    # nox would turn every failure into 1, and 2 must stay apart: the run could not be done.
    if status := subprocess.call([f"{session.bin}/conformance", "run", *options, *session.posargs]):
        sys.exit(status)


@nox.session
def record(session: nox.Session) -> None:
    """Add releases to the recording, by default all, and publish it once it has every one. Takes --paddle."""
    session.install("--editable", ".")
    # Releases that are installed afresh have the present pins, and are not stale on the next machine.
    session.env["CONFORMANCE_HOME"] = str(Path(session.create_tmp()).absolute())
    # Processors then count as alike, so the recording can go on from another machine.
    session.env["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    # With 2 jobs, this takes up to 16 GB of memory and 26 GB of disk.
    options = session.posargs or ["--paddle=all", "--at-once=16"]
    session.run("conformance", "run", "--update", "--discard", "--out=reports/recording", *options)
    session.run("python", "-m", "tools.publish", "reports/recording")


@nox.session
def schema(session: nox.Session) -> None:
    """Write the JSON Schema of run.json into the docs."""
    session.install("--editable", ".")
    code = "import json; from conformance.record.schema import Run; print(json.dumps(Run.model_json_schema(), indent=1))"
    Path("docs/run.schema.json").write_text(str(session.run("python", "-c", code, silent=True)))


@nox.session
def bench(session: nox.Session) -> None:
    """Measure the speed targets. Takes --only SECTION, --every N and --trace FILE."""
    session.install("--editable", ".[torch]", "psutil", "pytest")
    session.run("conformance", "releases", "install", "3.2.2", "3.3.1")
    session.run("python", "-m", "tools.bench", *session.posargs)


@nox.session
def recall(session: nox.Session) -> None:
    """Count the faults planted in a real Paddle that a run finds. Takes ops, --set, --gate, -j and --out."""
    session.install("--editable", ".")
    session.run("conformance", "releases", "install", "3.3.1")
    session.run("python", "-m", "tools.planted.score", *session.posargs)
