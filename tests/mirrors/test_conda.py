"""Python and system libraries come from the user's mirror of conda-forge."""

import hashlib

import pytest

from conformance.errors import ConformanceError
from conformance.releases import home, pins
from conformance.releases.conda_settings import conda_forge
from conformance.releases.install import install_bundle
from conformance.releases.table import Bundle
from tests.mirrors.servers import CUT, STALL, STALL_IN_BODY, Mirror, conda_package

BUNDLE = Bundle("tiny", 1, ["tiny"])
PATH, PACKAGE = conda_package("tiny", "1.0", {"lib/libtiny.so": "code"})
SERVED = f"/conda-forge/{PATH}"


@pytest.fixture
def channel(mirror, monkeypatch):
    monkeypatch.setattr(pins, "of_bundle", lambda _: {PATH: hashlib.sha256(PACKAGE).hexdigest()})
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", mirror.url())
    mirror.files[SERVED] = PACKAGE
    return mirror


def installed_text():
    return (install_bundle(BUNDLE) / "lib/libtiny.so").read_text()


@pytest.mark.parametrize(
    "condarc",
    [
        "channel_alias: URL/",
        "custom_channels:\n  conda-forge: URL",
        "\ufeffchannels:\r\n  - defaults\r\n  - URL/conda-forge/  \r\n",
        "default_channels: [URL/main, URL/conda-forge]",
        "mirrored_channels:\n  conda-forge: [URL/conda-forge]",
        "channel_alias: URL/other\ncustom_channels: {conda-forge: '${SERVER}'}\nchannels:",
    ],
)
def test_condarc_names_the_mirror(channel, condarc, tmp_path, monkeypatch):
    monkeypatch.delenv("CONDA_CHANNEL_ALIAS")
    monkeypatch.setenv("SERVER", channel.url())
    (tmp_path / ".condarc").write_bytes(condarc.replace("URL", channel.url()).encode())
    assert installed_text() == "code"


def test_a_variable_wins_over_the_users_file_and_that_over_the_systems(mirror, tmp_path, monkeypatch):
    (tmp_path / "etc/conda").mkdir(parents=True)
    (tmp_path / "etc/conda/condarc").write_text(
        f"channel_alias: {mirror.url('/system')}\nremote_max_retries: 7"
    )
    (tmp_path / ".condarc").write_text(f"channel_alias: {mirror.url('/user')}")
    address, connection = conda_forge()
    assert address == mirror.url("/user/conda-forge")
    assert connection.retries == 7
    monkeypatch.setenv("CONDA_CHANNELS", f"defaults,{mirror.url('/variable/conda-forge')}")
    assert conda_forge()[0] == mirror.url("/variable/conda-forge")


def test_a_folder_may_be_the_mirror(channel, tmp_path, monkeypatch):
    (tmp_path / "conda-forge/linux-64").mkdir(parents=True)
    (tmp_path / "conda-forge" / PATH).write_bytes(PACKAGE)
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", str(tmp_path))
    assert installed_text() == "code"


def test_the_proxy_of_condarc_is_used(channel, tmp_path, monkeypatch):
    monkeypatch.delenv("no_proxy")
    with Mirror() as proxy:
        proxy.files[channel.url(SERVED)] = PACKAGE
        (tmp_path / ".condarc").write_text(f"proxy_servers:\n  http: {proxy.url()}")
        assert installed_text() == "code"
    assert not channel.requests


@pytest.mark.parametrize("fault", [503, 429, CUT, STALL, STALL_IN_BODY])
def test_a_failed_request_is_made_again(channel, fault, monkeypatch):
    if fault in (STALL, STALL_IN_BODY):
        monkeypatch.setenv("CONDA_REMOTE_READ_TIMEOUT_SECS", "1")
    channel.faults = [fault]
    assert installed_text() == "code"


@pytest.mark.parametrize(
    ("fault", "message", "requests"), [(503, "503", 4), (404, "404", 1), (CUT, "pinned", 4)]
)
def test_a_mirror_that_keeps_failing_is_named(channel, fault, message, requests):
    channel.faults = [fault] * 9
    with pytest.raises(ConformanceError, match=rf"(?s){SERVED} failed.*{message}.*CONDA_CHANNEL_ALIAS"):
        install_bundle(BUNDLE)
    assert channel.requests[SERVED] == requests
    assert home.installed_folders() == []


def test_a_mirror_that_stays_stalled_ends_the_install(channel, monkeypatch):
    monkeypatch.setenv("CONDA_REMOTE_READ_TIMEOUT_SECS", "0.1")
    channel.faults = [STALL] * 9
    with pytest.raises(ConformanceError, match="timed out"):
        install_bundle(BUNDLE)


def test_credentials_are_sent_and_neither_printed_nor_stored(channel, monkeypatch, capsys):
    channel.credentials = "me:secret@1"
    channel.files = {f"/t/secret-token{SERVED}": PACKAGE}
    channel.faults = [503]
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", channel.url("/t/secret-token", "me:secret%401"))
    assert installed_text() == "code"
    printed = capsys.readouterr().err
    assert "Trying again" in printed
    assert "secret" not in printed
    assert not [path for path in home.home().rglob("*") if path.is_file() and b"secret" in path.read_bytes()]


@pytest.mark.parametrize("credentials", ["me:secret", "secret", "me:secret/1", "me:1#secret"])
def test_a_refused_password_is_not_printed(channel, credentials, monkeypatch):
    channel.credentials = "me:other"
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", channel.url("", credentials))
    with pytest.raises(ConformanceError) as raised:
        install_bundle(BUNDLE)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "condarc", ["ssl_verify: no\nchannels: me:secret", "ssl_verify: no\nchannels: [me:secret}"]
)
def test_a_bad_condarc_is_named_with_its_line_and_not_quoted(condarc, tmp_path):
    (tmp_path / ".condarc").write_text(condarc)
    with pytest.raises(ConformanceError, match=r"\.condarc:2: ") as raised:
        conda_forge()
    assert "secret" not in str(raised.value)
