import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def cli():
    """Runs the real command line."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "conformance", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run
