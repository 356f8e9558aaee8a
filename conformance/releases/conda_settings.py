"""Reads where and how conda and mamba fetch from conda-forge. Neither has to be installed."""

import os
from pathlib import Path
from typing import Any

import rattler
import yaml
from pydantic import BaseModel, Field, ValidationError

from conformance.errors import ConformanceError
from conformance.files import read_text
from conformance.releases.addresses import as_url
from conformance.releases.download import Connection

CHANNEL = "conda-forge"
_SYSTEM_FOLDERS = ("/etc/conda", "/var/lib/conda")


class _Condarc(BaseModel):
    """The settings that matter here, of one file or of the environment."""

    channels: list[str] = []
    default_channels: list[str] = []
    mirrored_channels: dict[str, list[str]] = {}
    custom_channels: dict[str, str] = {}
    channel_alias: str = ""
    ssl_verify: bool | str = Field(default=True, union_mode="left_to_right")
    proxy_servers: dict[str, str | None] = {}
    remote_read_timeout_secs: float = Field(default=30, gt=0, allow_inf_nan=False)
    remote_max_retries: int = Field(default=3, ge=0)

    def mirror(self) -> str | None:
        """Returns the address that these settings give to conda-forge, if they give one."""
        places = [
            *_addresses_among(self.channels),
            *self.mirrored_channels.get(CHANNEL, []),
            *_under(self.custom_channels.get(CHANNEL, "")),
            *_addresses_among(self.default_channels),
            *_under(self.channel_alias),
        ]
        return as_url(os.path.expandvars(places[0])) if places else None


def conda_forge() -> tuple[str, Connection]:
    """Returns the address of conda-forge, with no slash at its end, and how to connect to it."""
    strongest_first = [_from_environment(), *map(_from_file, reversed(_files()))]
    mirrors = filter(None, (source.mirror() for source in strongest_first))
    address = next(mirrors, rattler.Channel(CHANNEL).base_url)
    given: dict[str, Any] = {}
    for source in strongest_first:
        given = source.model_dump(exclude_unset=True) | given
    settings = _Condarc(**given)
    verify = settings.ssl_verify
    if verify is True:
        verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
    connection = Connection(
        timeout=settings.remote_read_timeout_secs,
        retries=settings.remote_max_retries,
        verify=True if verify == "truststore" else verify,
        proxies={scheme: os.path.expandvars(url) for scheme, url in settings.proxy_servers.items() if url},
    )
    return address.rstrip("/"), connection


def _addresses_among(channels: list[str]) -> list[str]:
    return [channel.strip() for channel in channels if channel.rstrip("/ ").endswith(f"/{CHANNEL}")]


def _under(server: str) -> list[str]:
    return [f"{server.strip().rstrip('/')}/{CHANNEL}"] if server else []


def _from_environment() -> _Condarc:
    given: dict[str, Any] = {
        name: value
        for prefix in ("MAMBA_", "CONDA_")
        for name in _Condarc.model_fields
        if (value := os.environ.get(prefix + name.upper()))
    }
    for name in given.keys() & {"channels", "default_channels"}:
        given[name] = given[name].split(",")
    # conda takes no mapping from a variable.
    for name in ("mirrored_channels", "custom_channels", "proxy_servers"):
        given.pop(name, None)
    try:
        return _Condarc(**given)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise ConformanceError(f"CONDA_{str(first['loc'][0]).upper()}: {first['msg']}.") from None


def _from_file(path: Path) -> _Condarc:
    """The messages of YAML and of pydantic would quote the file, with any password in it."""
    text = read_text(path)
    try:
        given = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ConformanceError(f"{path}:{mark.line + 1 if mark else 1}: this is not valid YAML.") from None
    if not isinstance(given, dict):
        raise ConformanceError(f"{path}:1: expected lines of `name: value`.")
    try:
        return _Condarc.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as invalid:
        first = invalid.errors()[0]
        name = str(first["loc"][0])
        line = f"\n{text}".partition(f"\n{name}")[0].count("\n") + 1
        raise ConformanceError(f"{path}:{line}: {name}: {first['msg']}.") from None


def _files() -> list[Path]:
    """Returns those of conda's and mamba's files that exist, the weakest first."""
    variable = os.environ.get
    conda = variable("CONDA_EXE")
    folders = [
        *_SYSTEM_FOLDERS,
        variable("CONDA_ROOT") or (conda and Path(conda).parent.parent),
        variable("MAMBA_ROOT_PREFIX"),
        Path(variable("XDG_CONFIG_HOME") or Path.home() / ".config", "conda"),
        Path.home() / ".conda",
    ]
    files = [file for folder in folders if folder for file in _files_in(Path(folder))]
    files += [Path.home() / ".condarc", Path.home() / ".mambarc"]
    if prefix := variable("CONDA_PREFIX"):
        files += _files_in(Path(prefix))
    files += [Path(os.path.expanduser(variable(name, ""))) for name in ("CONDARC", "MAMBARC")]
    return list(filter(os.path.isfile, files))


def _files_in(folder: Path) -> list[Path]:
    return [
        folder / ".condarc",
        folder / "condarc",
        *sorted(folder.glob("condarc.d/*.y*ml")),
        folder / ".mambarc",
    ]
