"""Which edits make a stored result stale."""

import ast
from pathlib import Path

import pytest

import conformance
from conformance.generate import notation
from conformance.generate.draw import DOMAINS
from conformance.record.schema import Settings
from conformance.reference.registry import OPS
from conformance.run import provenance
from conformance.run.runner import OpRunner

OPS_PACKAGE = "conformance.reference.ops"
SOURCES = {
    "conformance.judge.compare": f"from {OPS_PACKAGE}.casts import cast\nimport conformance.files",
    "conformance.files": "",
    f"{OPS_PACKAGE}.casts": "",
    f"{OPS_PACKAGE}.hooks": "publish('paddle.no_grad', no_grad)",
    f"{OPS_PACKAGE}.nn": "",
    f"{OPS_PACKAGE}.nn.loss": f"from {OPS_PACKAGE} import (\n    sums,\n)",
    f"{OPS_PACKAGE}.sums": "",
    f"{OPS_PACKAGE}.fft": "",
}


def digest_of_loss(sources):
    return provenance.SourceTree(sources).digest([f"{OPS_PACKAGE}.nn.loss"])


@pytest.mark.parametrize("module", sorted(SOURCES.keys() - {f"{OPS_PACKAGE}.fft"}))
def test_an_edit_to_the_core_or_to_what_a_family_imports_counts(module):
    assert digest_of_loss(SOURCES | {module: SOURCES[module] + "\nedited = 1"}) != digest_of_loss(SOURCES)


@pytest.mark.parametrize(
    "module", [f"{OPS_PACKAGE}.fft", f"{OPS_PACKAGE}.new_family", "conformance.triage.causes"]
)
def test_another_family_or_triage_does_not_count(module):
    assert digest_of_loss(SOURCES | {module: "edited = 1"}) == digest_of_loss(SOURCES)


def test_no_import_of_the_package_is_relative():
    """The digests follow only absolute ones."""
    for path in Path(conformance.__path__[0]).rglob("*.py"):
        imports = [node for node in ast.parse(path.read_bytes()).body if isinstance(node, ast.ImportFrom)]
        assert not any(node.level for node in imports), path


def test_each_op_and_domain_knows_the_module_that_declares_it():
    assert OPS["paddle.fft.rfft"].source_module == f"{OPS_PACKAGE}.fft"
    assert DOMAINS["paddle.fft.rfft"].source_module == "conformance.generate.domains.fft"
    assert all(op.source_module.startswith(OPS_PACKAGE) for op in OPS.values())


def test_the_results_name_the_ops_that_their_cases_called():
    runner = OpRunner([], Settings(examples=0))
    assert "paddle.isinf" in runner.run("paddle.isinf").called_ops
    assert "paddle.isinf" not in runner.run("paddle.isnan").called_ops


def test_only_the_witnesses_of_the_op_count():
    witness = notation.parse("paddle.abs(paddle.to_tensor([1.0]))")

    def digest(op, witnesses):
        return provenance.op_digest(op, [], Settings(), witnesses)

    assert digest("paddle.abs", [witness]) != digest("paddle.abs", [])
    assert digest("paddle.add", [witness]) == digest("paddle.add", [])


def test_the_settings_and_the_called_ops_count():
    default = provenance.op_digest("paddle.abs", [], Settings(), [])
    assert provenance.op_digest("paddle.abs", [], Settings(seed=1), []) != default
    assert provenance.op_digest("paddle.abs", ["paddle.fft.rfft"], Settings(), []) != default
