"""Fetches a file whose digest is known, from a server that may fail or stall."""

import hashlib
import os
import shutil
import ssl
import sys
import time
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.client import HTTPException, InvalidURL
from pathlib import Path
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit

from conformance.errors import ConformanceError
from conformance.releases.addresses import redacted

_FIRST_PAUSE = 0.5  # seconds, doubled after each try
_LONGEST_PAUSE = 30
_PASSING_STATUSES = (408, 429)  # besides the server's own errors


@dataclass(frozen=True)
class Connection:
    """How to reach a server."""

    timeout: float  # seconds of silence, so that a large file may take as long as it needs
    retries: int
    verify: bool | str = True  # whether to check certificates, or the path of those to trust
    proxies: Mapping[str, str] = field(default_factory=dict, repr=False)  # by scheme


class _Damaged(Exception):
    """What came is not the file that was asked for."""


class Downloader:
    """Fetches files through one connection's settings, and tries again after a failure that may pass."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._opener = request.build_opener(
            request.ProxyHandler({**request.getproxies(), **connection.proxies}),
            request.HTTPSHandler(context=_ssl_context(connection.verify)),
        )

    def fetch(self, url: str, sha256: str, target: Path) -> None:
        for failures in range(self._connection.retries + 1):
            try:
                self._fetch_once(url, sha256, target)
                return
            except (ValueError, InvalidURL):  # Their messages may quote a piece of a password.
                raise ConformanceError(
                    f"{redacted(url)} or its proxy is not a valid address. Percent-encode any password."
                ) from None
            except (OSError, HTTPException, _Damaged) as error:
                message = redacted(f"{url} failed: {_reason(error)}.")
                if failures == self._connection.retries or not _may_pass(error):
                    raise ConformanceError(message) from None
            print(f"{message} Trying again.", file=sys.stderr)
            time.sleep(min(_FIRST_PAUSE * 2**failures, _LONGEST_PAUSE))

    def _fetch_once(self, url: str, sha256: str, target: Path) -> None:
        with (
            self._opener.open(_request_for(url), timeout=self._connection.timeout) as response,
            target.open("w+b") as file,
        ):
            shutil.copyfileobj(response, file)
            file.seek(0)
            if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                raise _Damaged("the file is cut short, or is not the pinned one")


def _request_for(url: str) -> request.Request:
    parts = urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    if "@" in parts.path + parts.query + parts.fragment and ":" in host:
        raise ValueError("a password has been cut at a character that ends the host")
    # Some mirrors turn away the name that urllib gives itself.
    asked = request.Request(parts._replace(netloc=host).geturl(), headers={"User-Agent": "conformance"})
    if credentials:
        user, _, password = credentials.partition(":")
        token = b64encode(f"{unquote(user)}:{unquote(password)}".encode()).decode()
        asked.add_unredirected_header("Authorization", f"Basic {token}")
    return asked


def _ssl_context(verify: bool | str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if isinstance(verify, str):
        path = os.path.expanduser(verify)
        try:
            context.load_verify_locations(*([None, path] if os.path.isdir(path) else [path]))
        except OSError as error:
            raise ConformanceError(f"Could not read the certificates in {path}: {error.strerror}.") from None
    elif not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def _may_pass(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return error.code >= 500 or error.code in _PASSING_STATUSES
    cause = error.reason if isinstance(error, URLError) else error
    return not isinstance(cause, FileNotFoundError | ssl.SSLCertVerificationError)


def _reason(error: Exception) -> object:
    return error.reason if type(error) is URLError else error
