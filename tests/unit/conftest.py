from contextlib import chdir
from subprocess import CompletedProcess

import pytest

from conformance.cli import main


@pytest.fixture(scope="package", autouse=True)
def no_releases(tmp_path_factory):
    """Hides the installed releases, and fails any test that tries to get one."""

    def refuse(*_):
        pytest.fail("A unit test asked for a Paddle release. Move it to tests/integration.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONFORMANCE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("UV_OFFLINE", "1")  # A subprocess does not see the patches below.
        patch.setattr("conformance.releases.install._build_bundle", refuse)
        patch.setattr("conformance.releases.install._build_environment", refuse)
        patch.setattr("conformance.releases.published.newer_versions", list)
        yield


@pytest.fixture
def cli(capsys):
    """The command line, in this process, which saves the time to start Python and import NumPy."""

    def run(*arguments, cwd="."):
        with chdir(cwd):
            try:
                status = main([str(argument) for argument in arguments])
            except SystemExit as stop:
                status = stop.code
        return CompletedProcess(arguments, status, *capsys.readouterr())

    return run
