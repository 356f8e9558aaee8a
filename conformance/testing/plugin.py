"""pytest loads this wherever conformance is installed, so the rest is imported only when a test asks for it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from conformance.testing.release import PaddleRelease


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("conformance", "PaddlePaddle releases").addoption
    add(
        "--paddle",
        action="append",
        default=[],
        metavar="P",
        help="a version, a range such as '>=3.0', latest, all, or NAME=PATH of a Python or a wheel; repeatable",
    )
    add("--paddle-run", type=Path, metavar="DIR", help="the run that says which release has which finding")
    add("--paddle-op", action="append", default=[], metavar="GLOB", help="catalogue: only these ops")
    add("--paddle-baseline", type=Path, metavar="FILE", help="catalogue: what is known, and what has passed")
    add("--paddle-seed", type=int, metavar="N", help="catalogue: the seed of the exploration")
    add("--paddle-examples", type=int, metavar="N", help="catalogue: how many to explore for each op")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "paddle_bug(id, raises=AssertionError): expected to fail on the releases where this finding was measured",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_paddle_started" in metafunc.fixturenames:
        from conformance.testing.session import Session

        releases = Session.of(metafunc.config).releases
        none = pytest.param(None, id="none", marks=pytest.mark.skip("No Paddle is installed. Give --paddle."))
        # With this scope pytest takes one release at a time, so only one is loaded.
        metafunc.parametrize(
            "_paddle_started",
            [pytest.param(release, id=release.name) for release in releases] or [none],
            indirect=True,
            scope="session",
        )


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("paddle_bug") and "paddle_release" not in getattr(item, "fixturenames", ()):
        pytest.fail("paddle_bug marks only a test that uses the paddle_release fixture.", pytrace=False)


@pytest.fixture(scope="session")
def _paddle_started(request: pytest.FixtureRequest) -> Iterator["PaddleRelease"]:
    from conformance.testing.release import started
    from conformance.testing.session import Session, as_failure

    with as_failure(), started(request.param, Session.of(request.config)) as release:
        yield release


@pytest.fixture
def paddle_release(request: pytest.FixtureRequest, _paddle_started: "PaddleRelease") -> "PaddleRelease":
    """Each release of --paddle in turn. `check` holds a call against the reference, and `run` starts its Python."""
    from conformance.testing.session import Session, as_failure

    with as_failure():
        for marker in request.node.iter_markers("paddle_bug"):
            if expectation := Session.of(request.config).expectation(_paddle_started, marker):
                request.applymarker(expectation)
    return _paddle_started
