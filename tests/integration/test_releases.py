"""Installing a release, which needs the package index."""

import pytest

from conformance.errors import ConformanceError
from conformance.releases import home
from conformance.releases.select import select


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("CONFORMANCE_HOME", str(tmp_path / "home"))


def test_a_failed_install_names_its_cause_and_leaves_nothing(tmp_path):
    wheel = tmp_path / "paddlepaddle-0.0.0-py3-none-any.whl"
    wheel.write_text("not a zip file")
    with pytest.raises(ConformanceError, match=r"(?s)Could not install Paddle rc.*paddlepaddle"):
        select([f"rc={wheel}"])[0].interpreter()
    assert not [path for path in (home.home() / "releases").iterdir() if path.is_dir()]
