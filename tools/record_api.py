"""Makes the API record that ships: `python -m tools.record_api [RELEASE...]`, from the root of a checkout.

Without a release, it adds those that the record lacks. One that is not installed is installed, listed and removed
before the next.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from conformance.api import record
from conformance.api.taking import take
from conformance.errors import ConformanceError
from conformance.files import write_whole
from conformance.releases.select import select
from conformance.releases.table import RECIPES, order

_FOLDER = Path("reports/recorded")


def main(specifiers: Sequence[str]) -> None:
    apis = dict(record.read(_FOLDER))
    specifiers = specifiers or [name for name in RECIPES if name not in apis]
    try:
        for release in select(specifiers) if specifiers else []:
            with release.in_use(discard=True) as python:
                apis[release.name] = take(python)
            print(f"{release.name} has {len(apis[release.name].public_names):,} public names.", flush=True)
    finally:  # What was listed is kept, so that an interrupted job goes on from there.
        write_whole(
            _FOLDER / record.FILE, record.compressed({name: apis[name] for name in sorted(apis, key=order)})
        )


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except ConformanceError as error:
        sys.exit(str(error))
