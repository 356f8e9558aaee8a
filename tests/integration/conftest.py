import pytest

from conformance.releases.select import select
from conformance.run.client import Worker


@pytest.fixture(scope="session")
def worker():
    with Worker(select(["3.3.1"])[0].interpreter()) as started:
        yield started
