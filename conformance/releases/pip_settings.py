"""Reads where and how pip fetches packages, and says the same to uv, which does not read pip's settings."""

import configparser
import math
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from conformance.errors import ConformanceError
from conformance.files import read_text
from conformance.releases.addresses import as_url

_SYSTEM_FILE = Path("/etc/pip.conf")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")


class UvSettings(NamedTuple):
    """Addresses go in the environment, since anyone on the machine can read a command line."""

    options: list[str]
    environment: dict[str, str]


def for_uv() -> UvSettings:
    """What the user has told uv by its own variables stays as it is."""
    pip = _read()
    variables = {
        "UV_INSECURE_HOST": " ".join(pip.get("trusted-host", "").split()),
        "UV_HTTP_TIMEOUT": _whole_number(pip, "timeout"),
        "UV_HTTP_RETRIES": _whole_number(pip, "retries"),
    }
    options = []
    if not (os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")):
        variables |= _sources(pip)
        if pip.get("no-index", "").lower() in ("1", "on", "t", "true", "y", "yes"):
            options.append("--no-index")
    # As in pip, these win over the variables that all programs share.
    connection = {
        "SSL_CERT_FILE": _path(pip.get("cert", "")),
        "SSL_CLIENT_CERT": _path(pip.get("client-cert", "")),
        **dict.fromkeys(_PROXY_VARIABLES, pip.get("proxy", "")),
    }
    return UvSettings(options, {**_given(variables), **os.environ, **_given(connection)})


def _sources(pip: Mapping[str, str]) -> dict[str, str]:
    extra_indexes = _places(pip.get("extra-index-url", ""))
    return {
        "UV_DEFAULT_INDEX": as_url(pip["index-url"]) if "index-url" in pip else "",
        "UV_INDEX": " ".join(extra_indexes),
        # pip looks at every index. uv would stop at the first that has any version of a package.
        "UV_INDEX_STRATEGY": "unsafe-best-match" if extra_indexes else "",
        "UV_FIND_LINKS": ",".join(_places(pip.get("find-links", ""))),
    }


def _places(listed: str) -> list[str]:
    """Leaves out the folders that do not exist, which pip passes over and uv refuses."""
    return [
        url
        for url in map(as_url, listed.split())
        if not url.startswith("file:") or os.path.exists(url2pathname(urlsplit(url).path))
    ]


def _path(text: str) -> str:
    return text and os.path.abspath(os.path.expanduser(text))


def _whole_number(pip: Mapping[str, str], name: str) -> str:
    try:
        return str(math.ceil(float(pip[name]))) if name in pip else ""
    except (ValueError, OverflowError):
        raise ConformanceError(f"pip's setting {name} is not a number. See `pip config debug`.") from None


def _given(values: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in values.items() if value}


def _read() -> dict[str, str]:
    """Returns the settings of `pip install`: variables win over [install], and that wins over [global]."""
    parser = configparser.RawConfigParser()
    for path in filter(os.path.isfile, _files()):
        # The parser's own message would quote the line, with any password in it.
        try:
            parser.read_string(read_text(path))
        except configparser.Error as error:
            line = getattr(error, "lineno", None) or getattr(error, "errors", [[1]])[0][0]
            raise ConformanceError(
                f"{path}:{line}: expected a [section], or a new `name = value` under one."
            ) from None
    pairs = [pair for name in ("global", "install") if name in parser for pair in parser[name].items()]
    pairs += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {_canonical(name): value.strip() for name, value in pairs if value.strip()}


def _canonical(name: str) -> str:
    name = name.lower().replace("_", "-").removeprefix("--")
    return "timeout" if name == "default-timeout" else name


def _files() -> list[Path]:
    """Returns pip's files on Linux, the weakest first."""
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return []
    system_folders = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
    files = [*(Path(folder, "pip/pip.conf") for folder in system_folders), _SYSTEM_FILE]
    if not os.path.exists(named):
        user_folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        files += [Path.home() / ".pip/pip.conf", Path(user_folder, "pip/pip.conf")]
    return [*files, Path(sys.prefix, "pip.conf"), Path(named)]
