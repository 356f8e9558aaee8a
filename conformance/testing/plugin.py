"""pytest loads this wherever conformance is installed, so the rest is imported only when a test asks for it."""

import os
from collections.abc import Generator, Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from conformance.testing.release import PaddleRelease

# A project may have a --paddle of its own, and pytest stops at two options of one name. So ours has a longer
# name, for which --paddle stands wherever the project does not claim it.
_OPTION = "--conformance-paddle"
_SHORT = "--paddle"


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("conformance", "PaddlePaddle releases").addoption
    add(
        _OPTION,
        action="append",
        default=[],
        metavar="P",
        help="a version, a range such as '>=3.0', latest, all, or NAME=PATH of a Python or a wheel; repeatable."
        " --paddle is short for it, unless your project has that option",
    )
    add("--paddle-run", type=Path, metavar="DIR", help="the run that says which release has which finding")
    add("--paddle-op", action="append", default=[], metavar="GLOB", help="catalogue: only these ops")
    add("--paddle-baseline", type=Path, metavar="FILE", help="catalogue: what is known, and what has passed")
    add("--paddle-seed", type=int, metavar="N", help="catalogue: the seed of the exploration")
    add("--paddle-examples", type=int, metavar="N", help="catalogue: how many to explore for each op")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None]:
    # pytest has taken the value of an unknown option for a path, and would look for conftest.py only there.
    values = {
        value
        for option, value in pairwise(args)
        if option == _SHORT and not os.path.exists(value.partition("::")[0])
    }
    known = early_config.known_args_namespace
    known.file_or_dir = [path for path in known.file_or_dir if path not in values]
    yield
    short = {word for word in args if word.partition("=")[0] == _SHORT}
    if short:
        _, unclaimed = parser.parse_known_and_unknown_args(args)
        args[:] = [
            word.replace(_SHORT, _OPTION, 1) if word in short.intersection(unclaimed) else word
            for word in args
        ]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "paddle_bug(id, raises=AssertionError): expected to fail on the releases where this finding was measured",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_paddle_started" in metafunc.fixturenames:
        from conformance.system import can_run_paddle
        from conformance.testing.session import Session

        releases = Session.of(metafunc.config).releases
        reason = (
            "No Paddle is installed. Give --paddle." if can_run_paddle() else "paddle_release needs Linux."
        )
        none = pytest.param(None, id="none", marks=pytest.mark.skip(reason))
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
