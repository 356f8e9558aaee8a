"""Runs that use the cache must find what a run without it finds."""

import os

import pytest

from conformance.record import schema
from conformance.releases.home import home
from conformance.releases.select import select
from tools.fault_injection import FLIP, python_with_fault

pytestmark = pytest.mark.xdist_group("cache")

OPTIONS = ["--op=flip", "--op=trunc", "--examples=5", "-j1"]
FROM_THE_CACHE = "the cache has the results of 2 of 2 ops"


@pytest.fixture(scope="module")
def run(cli, tmp_path_factory):
    """Runs with a cache of this module's own, which the first run fills."""
    select(["3.3.1"])[0].interpreter()
    own_home = tmp_path_factory.mktemp("home")
    for name in ("releases", "bundles"):
        (own_home / name).symlink_to(home() / name)

    def run(*options, megabytes="100"):
        out = tmp_path_factory.mktemp("run")
        environment = os.environ | {"CONFORMANCE_HOME": str(own_home), "CONFORMANCE_CACHE_MB": megabytes}
        done = cli("run", *OPTIONS, *options, "--out", out, env=environment)
        assert done.returncode == 0, done.stderr
        return schema.read(out), done.stderr

    return run


@pytest.fixture(scope="module")
def first(run):
    return run("--paddle=3.3.1")[0]


def test_the_same_command_again_is_answered_from_the_cache(run, first):
    again, log = run("--paddle=3.3.1")
    assert FROM_THE_CACHE in log
    assert first.findings
    assert again.findings == first.findings
    assert again.coverage == first.coverage


@pytest.mark.usefixtures("first")
def test_another_seed_finds_what_it_would_without_the_cache(run):
    cached, log = run("--paddle=3.3.1", "--seed=1")
    fresh, _ = run("--paddle=3.3.1", "--seed=1", megabytes="0")
    assert "the cache has" not in log
    assert cached.findings == fresh.findings
    assert cached.coverage == fresh.coverage


def test_a_fault_in_a_new_build_is_not_hidden(run, first, tmp_path):
    def fails_in_flip(python):
        result, _ = run(f"--paddle=mine={python}")
        return any(verdict.is_symptom for verdict in result.coverage["paddle.flip"].verdicts("mine"))

    assert not fails_in_flip(python_with_fault(tmp_path, ""))
    assert fails_in_flip(python_with_fault(tmp_path, FLIP))
