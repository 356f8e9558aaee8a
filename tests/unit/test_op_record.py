"""What an op declares about itself is consistent, and the ops and their domains are laid out alike."""

import ast
import inspect
from pathlib import Path

import pytest

from conformance.generate import domains
from conformance.reference import ops
from conformance.reference.in_place import is_in_place
from conformance.reference.registry import OPS

OPS_FOLDER = Path(ops.__file__).parent
DOMAINS_FOLDER = Path(domains.__file__).parent


def family_files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.py") if not path.name.startswith("_")}


def test_the_domains_mirror_the_ops():
    of_ops = {path for path in family_files(DOMAINS_FOLDER) if path.parts[0] not in ("layers", "optimizer")}
    assert family_files(OPS_FOLDER) ^ of_ops == {Path("framework.py")}


def test_each_file_defines_ops():
    files = {Path(inspect.unwrap(op.function).__code__.co_filename) for op in OPS.values()}
    assert {OPS_FOLDER / path for path in family_files(OPS_FOLDER)} - files == {OPS_FOLDER / "framework.py"}


def test_an_op_file_lends_only_ops():
    op_names = {op.function.__name__ for op in OPS.values()}
    borrowed = {
        alias.name
        for path in OPS_FOLDER.rglob("*.py")
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.ImportFrom) and node.module.startswith(ops.__name__)
        if not node.module.endswith("_shared")
        for alias in node.names
    }
    modules = {
        path.stem for path in family_files(OPS_FOLDER)
    }  # `compat` redefines names, so it takes whole files.
    assert borrowed - op_names - modules == set()


def test_each_declared_variant_belongs_to_a_spelling():
    variants = [(api, op) for op in OPS.values() for api in op.apis[1:] if is_in_place(api)]
    # An op such as `normal_` exists only in place.
    variants = [(api, op) for api, op in variants if not is_in_place(op.name)]
    assert [api for api, op in variants if api.removesuffix("_") not in op.apis] == []


def test_keywords_are_declared_for_spellings_that_exist():
    assert [api for op in OPS.values() for api in op.keywords if api not in op.apis] == []


def test_each_documented_keyword_has_a_meaning():
    unknown = [
        (api, keyword)
        for op in OPS.values()
        for api, keywords in op.keywords.items()
        for keyword in keywords
        if keyword not in op.forms.aliases and keyword not in op.forms.extra_keywords
    ]
    assert unknown == []


@pytest.mark.parametrize("field", ["target", "scales_gradient"])
def test_a_declared_parameter_exists(field):
    declared = [(op, getattr(op, field)) for op in OPS.values() if getattr(op, field)]
    assert [op.name for op, name in declared if name not in op.signature.parameters] == []
