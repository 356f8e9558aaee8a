"""The record of each release's API, and the changes between two."""

import gzip
import json
import sys

import pytest

from conformance import shipped
from conformance.api import record
from conformance.api.changes import api_changes, changes_of
from conformance.api.release import Definition, Missing, ReleaseApi
from conformance.api.taking import Collector, take
from conformance.errors import ConformanceError
from conformance.releases.launch import Interpreter
from conformance.releases.table import RECIPES
from conformance.report.page.api import api_rows
from conformance.run.cache import NO_CACHE
from tests.factories import release_api

# It has the ways in which real releases hide what they accept.
LIBRARY = {
    "__init__.py": """
import functools, typing
from . import nn

def takes_dim(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        if "dim" in kwargs:
            kwargs["axis"] = kwargs.pop("dim")
        if len(args) == 2 and isinstance(args[1], bool):
            args, kwargs["keepdim"] = args[:1], args[1]
        return function(*args, **kwargs)
    return wrapper

@takes_dim
def sum(x: "Tensor", axis=None, keepdim=False, *, out=object()):
    raise SystemExit("A listing calls no function.")

class Transform(typing.Protocol):
    pass
""",
    "nn.py": """
import paddle
__all__ = ["Layer", "Sum"]
class Layer: pass
class Sum(Layer):
    def __init__(self, axis=0): pass
    def forward(self, x): return paddle.sum(x)
""",
    "lazy.py": "raise SystemExit('A listing imports no plain module.')",
}


def python_with(folder):
    return Interpreter("mine", (sys.executable,), {"PYTHONPATH": str(folder)})


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    (folder / "paddle").mkdir()
    for name, text in LIBRARY.items():
        (folder / "paddle" / name).write_text(text)
    return take(python_with(folder))


def test_a_listing_sees_through_decorators(listed):
    function = listed.find("paddle.sum")
    assert function.parameters == ("x", "axis=None", "keepdim=False", "*", "out=<object>")
    assert dict(function.redirects) == {"dim": "axis", "1:bool": "keepdim"}


def test_a_listing_has_classes_and_what_a_layer_calls(listed):
    assert listed.callable("paddle.nn.Sum").parameters == ("axis=0",)
    assert listed.called_by(listed.find("paddle.nn.Sum")) == {"paddle.sum"}
    assert "paddle.Transform" in listed.public_names


def test_a_name_is_missing_only_where_the_listing_can_tell(listed):
    assert listed.find("paddle.fluid.layers.fc") == Missing("paddle.fluid")
    assert listed.find("paddle.lazy.anything") is None


def test_a_build_that_cannot_be_listed_loses_its_earlier_record(tmp_path):
    (tmp_path / "paddle.py").write_text("raise ImportError('no libfoo')")
    collector = Collector({"mine": release_api(), "other": release_api()}, {}, NO_CACHE)
    collector.add(python_with(tmp_path), "digest")
    assert list(collector.apis) == ["other"]
    assert "no libfoo" in collector.problems["mine"]


def test_a_record_reads_back_as_it_was_written(listed, tmp_path):
    apis = {"old": release_api(sum="x, dim=0"), "mine": listed, "empty": ReleaseApi({"paddle": {}})}
    (tmp_path / record.FILE).write_bytes(record.compressed(apis))
    stored = record.read(tmp_path)
    assert {name: dict(api.namespaces) for name, api in stored.items()} == {
        name: api.namespaces for name, api in apis.items()
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"plain text", "is damaged"),
        (record.compressed({"old": release_api()})[:-9], "is damaged"),
        (gzip.compress(b'{"format": 1}'), "is damaged"),
        (gzip.compress(b'{"format": 2}'), "from a newer conformance"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, content, message):
    (tmp_path / record.FILE).write_bytes(content)
    with pytest.raises(ConformanceError, match=f"{record.FILE} .*{message}"):
        record.read(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("x, a=1", "x, a=1.0, b=2", []),
        ("x, a=[1]", "x, a=(1,)", []),
        ("x, a=<Place>", "x, a=<CPUPlace>", []),
        ("x, a=1", "*args, **kwargs", []),
        ("*args, **kwargs", "x, a=1", []),
        ("x, a=1", "x, a=2", [("default", "the default of a goes from 1 to 2")]),
        (
            "x, a=1",
            "x, a=None",
            [("default", "the default of a goes from 1 to None, which may mean the same")],
        ),
        ("x, a=1", "x, b=1", [("signature", "the keyword a is now b")]),
        ("x, a=1", "x, a", [("signature", "a must now be given; it was 1")]),
        ("x", "x, a", [("signature", "the new parameter a must be given")]),
        ("x, *, a=1", "x", [("signature", "the parameter a is gone")]),
        ("x, a=1", "x, b=2, a=1", [("signature", "by position, argument 2 was a and is now b")]),
        ("x, a=1", "x, *, a=1", [("signature", "by position, argument 2 was a and is refused now")]),
    ],
)
def test_how_a_signature_changes(old, new, changes):
    found = api_changes(release_api(sum=old), release_api(sum=new))
    assert [(change.change, change.detail) for change in found] == changes


def test_a_keyword_that_a_decorator_still_takes_is_not_renamed(listed):
    assert changes_of("paddle.sum", release_api(sum="x, dim=None"), listed) == []


def test_what_goes_with_its_module_is_listed_once(listed):
    [change] = [change for change in api_changes(listed, release_api(sum="x")) if "nn" in change.api]
    assert (change.api, change.change) == ("paddle.nn", "removed")


def test_the_page_has_the_changes_of_every_pair(listed):
    apis = {
        "a": release_api(sum="x, dim=0"),
        "b": listed,
        "c": release_api(),
        "d": release_api(sum="x, dim=0"),
    }
    rows = json.loads(json.dumps(api_rows(apis, ["unlisted", *apis])))["rows"]
    for old_bit, old in enumerate(apis.values(), 1):
        for new_bit, new in enumerate(apis.values(), 1):
            on_page = [row[:3] for row in rows if int(row[3], 16) >> old_bit & int(row[4], 16) >> new_bit & 1]
            assert on_page == [[change.api, change.change, change.detail] for change in api_changes(old, new)]


@pytest.fixture(scope="module")
def recorded():
    return record.read(shipped.recorded())


def test_the_shipped_record_has_every_release_and_is_small(recorded):
    assert list(recorded) == list(RECIPES)
    assert sum(path.stat().st_size for path in shipped.recorded().parent.iterdir()) < 10_000_000


def test_the_shipped_record_stands_in_only_for_published_releases():
    assert list(record.completed({}, ["2.6.2", "mine"])) == ["2.6.2"]


def test_what_only_a_gpu_wheel_has_is_not_called_gone(recorded):
    changes = api_changes(recorded["2.6.1"], recorded["2.6.2"])
    assert changes
    assert [change for change in changes if "GPU" not in change.detail] == []
    assert isinstance(recorded["2.6.1"].find(changes[0].api), Definition)
