"""The addresses of mirrors, which may hold credentials."""

import os
import re
from pathlib import Path

_SECRETS = (
    (re.compile(r"://\S*@"), "://***@"),
    (re.compile(r"(://\S*?/t/)[^/\s]+"), r"\1***"),  # a conda token
    (re.compile(r"(://[^\s?]*\?)[^\s)`]+"), r"\1***"),
)


def redacted(text: str) -> str:
    """Hides the user, the password, the token and the query of each address in a message."""
    for secret, replacement in _SECRETS:
        text = secret.sub(replacement, text)
    return text


def as_url(place: str) -> str:
    """A mirror may also be a folder."""
    return place if "://" in place else Path(os.path.abspath(os.path.expanduser(place))).as_uri()
