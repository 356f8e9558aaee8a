import subprocess
import sys

import pytest

from conformance.releases.select import select
from conformance.run.client import Worker


@pytest.fixture(scope="session")
def cli():
    """Runs the real command line."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "conformance", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run


@pytest.fixture(scope="session")
def worker():
    with Worker(select(["3.3.1"])[0].interpreter()) as started:
        yield started
