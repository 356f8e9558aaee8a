import os
import sys

import pytest

from conformance.releases import home
from conformance.releases.table import NEWEST, RECIPES
from tests.mirrors.servers import Mirror


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Hides the machine's settings. A request for any other host ends at a mock proxy, and fails the test."""
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "UV_", "CONDA", "MAMBA", "XDG_")) or name.upper().endswith(
            "_PROXY"
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CONFORMANCE_HOME", str(tmp_path / "my home"))
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_TEST_NO_HTTP_RETRY_DELAY", "true")
    monkeypatch.setattr("conformance.releases.download._FIRST_PAUSE", 0)
    monkeypatch.setattr("conformance.releases.pip_settings._SYSTEM_FILE", tmp_path / "etc/pip.conf")
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "etc/xdg"))
    monkeypatch.setattr("conformance.releases.conda_settings._SYSTEM_FOLDERS", [tmp_path / "etc/conda"])
    with Mirror() as proxy:
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, proxy.url())
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield
    assert not proxy.requests


@pytest.fixture
def mirror():
    with Mirror() as server:
        yield server


@pytest.fixture
def index(mirror, monkeypatch):
    """A mirror that is pip's index."""
    monkeypatch.setenv("PIP_INDEX_URL", mirror.url("/simple"))
    return mirror


@pytest.fixture
def python_bundle():
    """The Python of these tests stands in for the one from conda-forge."""

    def build(target):
        (target / "bin").mkdir(parents=True)
        (target / "bin/python").symlink_to(os.path.realpath(sys.executable))
        (target / "lib").mkdir()
        (target / "lib/libgomp.so.1").touch()

    home.create(home.bundle_folder(RECIPES[NEWEST].python), build)
