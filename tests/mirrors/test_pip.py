"""Wheels come from the index that pip would use, in their pinned versions."""

import pytest

from conformance.errors import ConformanceError
from conformance.releases import home, pins
from conformance.releases.select import select
from conformance.releases.table import NEWEST
from tests.mirrors.servers import STALL, Mirror, wheel

PADDLE = {"paddle.py": ""}
PINS = {"numpy": "2.0", "paddlepaddle": NEWEST, "setuptools": "1"}


@pytest.fixture(autouse=True)
def packages(mirror, python_bundle, monkeypatch):
    monkeypatch.setattr(pins, "of_release", lambda version: dict(PINS) if version == NEWEST else {})
    mirror.add_wheel("paddlepaddle", NEWEST, requires=["numpy"], files=PADDLE)
    mirror.add_wheel("setuptools", "1")
    for version in ("2.0", "3.0"):
        mirror.add_wheel("numpy", version)


def installed(specifier=NEWEST):
    [release] = select([specifier])
    return release.interpreter().packages


def test_a_release_gets_its_pins_and_not_the_newest(index):
    assert installed() == PINS


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".config/pip/pip.conf", "[global]\nindex-url = URL/simple"),
        (
            ".pip/pip.conf",
            "\ufeff[install]\r\nindex_url = URL/simple  \r\n[global]\r\nindex-url = URL/other\r\n",
        ),
        ("etc/pip.conf", "[global]\nindex-url = URL/simple\nfind-links = /no/such/folder\ntimeout = 7.5"),
    ],
)
def test_pip_conf_names_the_index(mirror, file, text, tmp_path):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_bytes(text.replace("URL", mirror.url()).encode())
    assert installed() == PINS


def test_a_variable_wins_over_a_file(index, tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(f"[install]\nindex-url = {index.url('/other')}")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    assert installed() == PINS


def test_the_index_that_uv_was_given_wins(mirror, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", mirror.url("/simple"))
    monkeypatch.setenv("PIP_INDEX_URL", mirror.url("/other"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert installed() == PINS


def test_an_extra_index_adds_versions_and_hides_none(index, monkeypatch):
    del index.files["/simple/setuptools/"]
    with Mirror() as extra:
        extra.add_wheel("setuptools", "1")
        extra.add_wheel("numpy", "1.0")
        extra.add_wheel("numpy", "2.0", tag="py3-none-win_amd64")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.url("/simple"))
        assert installed() == PINS


def test_a_folder_of_wheels_needs_no_index(index, tmp_path, monkeypatch):
    (tmp_path / "files").mkdir()
    for path, content in index.files.items():
        if path.endswith(".whl"):
            (tmp_path / path.lstrip("/")).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PIP_FIND_LINKS", "files")
    monkeypatch.setenv("PIP_NO_INDEX", "yes")
    assert installed() == PINS
    assert not index.requests


def test_a_failed_or_stalled_request_is_made_again(index, monkeypatch):
    monkeypatch.setenv("PIP_DEFAULT_TIMEOUT", "2")
    index.faults = [503, STALL]
    assert installed() == PINS


def test_an_index_that_stays_stalled_ends_the_install(index, monkeypatch):
    monkeypatch.setenv("PIP_TIMEOUT", "1")
    monkeypatch.setenv("PIP_RETRIES", "0")
    index.faults = [STALL] * 9
    with pytest.raises(ConformanceError, match=r"(?s)timed out.*pip config list"):
        installed()
    assert home.installed_versions() == []


def test_credentials_are_sent_and_not_stored(index, tmp_path, monkeypatch):
    index.credentials = "me:secret@1"
    monkeypatch.setenv("PIP_INDEX_URL", index.url("/simple", "me:secret%401"))
    [release] = select([NEWEST])
    assert "secret" not in str(release.interpreter().environment)
    files = [path for path in tmp_path.rglob("*") if path.is_file() and not path.is_symlink()]
    assert not [path for path in files if b"secret" in path.read_bytes()]


@pytest.mark.parametrize("credentials", ["me:secret", "secret", "secret:x", "me:secret/1"])
@pytest.mark.parametrize("status", [401, 503])
def test_credentials_are_not_printed(index, credentials, status, monkeypatch):
    index.faults = [status] * 20
    monkeypatch.setenv("PIP_RETRIES", "0")
    monkeypatch.setenv("PIP_INDEX_URL", index.url("/simple", credentials))
    with pytest.raises(ConformanceError) as raised:
        installed()
    assert "secret" not in str(raised.value)


def test_a_bad_pip_conf_is_named_with_its_line_and_not_quoted(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text("[global]\nsecret\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    with pytest.raises(ConformanceError, match=r"pip\.conf:2: ") as raised:
        installed()
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(("requirement", "numpy"), [("numpy", "2.0"), ("numpy>2.0", "3.0")])
def test_a_wheel_borrows_the_pins_that_suit_it(index, requirement, numpy, tmp_path, monkeypatch):
    name, content = wheel("paddlepaddle", "0.0.0+a1", [requirement], PADDLE)
    folder = tmp_path / "my wheels #1"
    folder.mkdir()
    (folder / name).write_bytes(content)
    with Mirror() as extra:
        extra.add_wheel("numpy", "2.0", tag="py3-none-win_amd64")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.url("/simple"))
        assert installed(f"rc={folder / name}") == {**PINS, "paddlepaddle": "0.0.0+a1", "numpy": numpy}


@pytest.mark.parametrize("name", ["paddlepaddle.whl", "paddlepaddle-0.0.0-py3-none-any (1).whl"])
def test_a_wheel_may_have_been_renamed(index, name, tmp_path):
    _, content = wheel("paddlepaddle", "0.0.0", files=PADDLE)
    (tmp_path / name).write_bytes(content)
    assert installed(f"rc={tmp_path / name}")["paddlepaddle"] == "0.0.0"
