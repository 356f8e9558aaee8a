"""Tells whether an interpreter still holds the same Paddle, without importing it."""

import hashlib
import os
import subprocess
from contextlib import suppress

from conformance.releases.launch import Interpreter

_LISTING = """
import os, sys
def note(path):
    if os.path.isfile(path):
        print(ascii(path), os.path.getsize(path), os.path.getmtime(path))
for entry in filter(os.path.isdir, sys.path):
    for name in sorted(os.listdir(entry)):
        if name.endswith("-info"):
            print(ascii(name))
        else:
            note(os.path.join(entry, name))
    for folder, folders, names in os.walk(os.path.join(entry, "paddle")):
        folders[:] = sorted(set(folders) - {"__pycache__", "include"})
        for name in sorted(names):
            note(os.path.join(folder, name))
note(sys.argv[1])
print(sorted((name, value) for name, value in os.environ.items() if name.startswith(("FLAGS_", "PYTHON", "LD_"))))
"""
_SECONDS = 60


def build_digest(python: Interpreter) -> str:
    """Hashes the sizes and dates of its files. An interpreter that gives no answer gets a random digest."""
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.check_output(
            [*python.command, "-c", _LISTING, python.command[-1]],
            env=dict(python.environment),
            cwd=os.sep,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS,
        )
        return hashlib.blake2b(listing, digest_size=8).hexdigest()
    return os.urandom(8).hex()
