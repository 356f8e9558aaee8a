"""`conformance diff` on real releases."""

import json

from conformance import shipped
from conformance.api import record
from conformance.api.changes import api_changes
from conformance.record.schema import Section


def test_on_real_releases_an_upgrade_is_reported_as_it_was_measured(cli, tmp_path):
    ops = ["--op=round", "--op=sequence_expand"]
    done = cli(
        "run", "--paddle=2.4.2", "--paddle=3.3.1", *ops, "--mode=dynamic", "--examples=0", "-j1", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr

    def named(old, new):
        found = json.loads(cli("diff", old, new, "--format=json", cwd=tmp_path).stdout)
        return {name: [change["finding"] for change in found[name]] for name in Section}

    found = named("2.4.2", "3.3.1")
    assert "sequence-expand-needs-old-static-mode" in found["stops_working"]
    assert "round-half-away-from-zero" in found["behaves_differently"]
    assert "round-half-away-from-zero" not in found["fixed"]
    assert not any(named("3.3.1", "latest").values())

    taken, recorded = record.read(tmp_path / "reports/latest"), record.read(shipped.recorded())
    assert api_changes(taken["2.4.2"], taken["3.3.1"]) == api_changes(recorded["2.4.2"], recorded["3.3.1"])
