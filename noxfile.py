import nox

nox.options.default_venv_backend = "venv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["tests"]

TESTED_RELEASES = ["2.1.1", "2.4.2", "3.3.1"]


@nox.session
def tests(session: nox.Session) -> None:
    """Lint, check types, and test on real Paddle releases. Further arguments go to pytest."""
    session.install("--editable", ".[test]")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("conformance", "releases", "install", *TESTED_RELEASES)
    session.run("pytest", "--numprocesses", "auto", *session.posargs)


@nox.session
def recall(session: nox.Session) -> None:
    """Count the faults planted in a real Paddle that a default run finds. Takes ops, -j and --out."""
    session.install("--editable", ".")
    session.run("conformance", "releases", "install", "3.3.1")
    session.run("python", "-m", "planted.score", *session.posargs, env={"PYTHONPATH": "tests"})
