"""Prints what the nightly workflow is to run, as the outputs of a GitHub step.

python -m tools.nightly_plan BASELINE
"""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path

from conformance.compare import baseline
from conformance.releases.select import select
from conformance.releases.table import is_numbered, order


def main(baseline_file: Path) -> None:
    releases = [release.name for release in select(["all"])]
    accepted = filter(is_numbered, baseline.read(baseline_file).releases)
    newest_accepted = max(accepted, key=order, default=releases[-1])
    gated = [name for name in releases if order(name) >= order(newest_accepted)]
    print(f"releases={json.dumps(releases)}")
    print(f"gated={json.dumps(gated)}")
    print(f"seed={datetime.now(UTC):%Y%m%d}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
