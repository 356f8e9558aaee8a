"""A layer joins the finding of the op that fails under it."""

import json

from conformance.cli import main
from conformance.reference import CONTRACT

CAUSE = "norm-drops-gradient-of-lone-weight-or-bias"


def test_a_layer_inherits_the_cause_of_its_op(tmp_path):
    main(
        [
            "run",
            "--op=BatchNorm1D",
            "--mode=dynamic",
            "--examples=0",
            "-j1",
            "--paddle",
            CONTRACT,
            "--out",
            str(tmp_path),
        ]
    )
    findings = {
        finding["id"]: finding for finding in json.loads((tmp_path / "run.json").read_text())["findings"]
    }
    assert findings[CAUSE]["ops"] == ["paddle.nn.BatchNorm1D"]
    assert [name for name, finding in findings.items() if finding["kind"] == "untriaged"] == []
