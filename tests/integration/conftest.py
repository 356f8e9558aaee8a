import pytest

from conformance.releases.select import select
from conformance.run.client import Worker
from tests.processes import run_command


@pytest.fixture(scope="session")
def cli():
    """The command line, in a process of its own."""
    return run_command


@pytest.fixture(scope="session")
def worker():
    with Worker(select(["3.3.1"])[0].interpreter()) as started:
        yield started
