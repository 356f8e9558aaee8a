"""Reading the user's text files, whatever their encoding."""

import pytest

from conformance.compare import baseline
from conformance.errors import ConformanceError
from conformance.files import read_source, read_text, toml_line
from conformance.generate import trace
from conformance.record import schema
from conformance.triage import known_issues
from conformance.usage.scan import scan

READERS = {
    "trace.txt": lambda path: list(trace.lines(path)),
    "bugs/cause.toml": lambda path: known_issues.load([path.parent.parent]),
    "baseline.toml": baseline.read,
    "run.json": schema.read,
    "script.py": read_source,
}


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(("encoding", "line"), [("gbk", 3), ("utf-16", 1)])
def test_a_file_that_is_not_utf8_is_named_with_its_line_and_the_remedy(tmp_path, name, encoding, line):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes("# one\r\n# two\r\n# 模型\r\n".encode(encoding))
    with pytest.raises(ConformanceError) as raised:
        READERS[name](path)
    assert str(raised.value) == f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8."


def test_a_scan_names_the_source_that_is_not_utf8_and_reads_the_rest(tmp_path):
    (tmp_path / "good.py").write_text("import paddle\npaddle.abs(x)\n")
    (tmp_path / "bad.py").write_bytes("import paddle\n# 模型\n".encode("gbk"))
    found = scan([tmp_path])
    assert [form.api for form in found.uses] == ["paddle.abs"]
    assert found.notes() == [f"Not read, since it is not UTF-8 (save it as UTF-8): {tmp_path / 'bad.py'}:2"]


def test_a_byte_order_mark_is_not_text(tmp_path):
    path = tmp_path / "marked"
    path.write_bytes("é\r\n".encode("utf-8-sig"))
    assert read_text(path) == "é\n"
    assert read_source(path) == "é\n"


def test_source_is_decoded_as_its_coding_line_says(tmp_path):
    path = tmp_path / "script.py"
    path.write_bytes("# coding: gbk\nname = '模型'\n".encode("gbk"))
    assert "模型" in read_source(path)


def test_an_unknown_coding_is_named(tmp_path):
    path = tmp_path / "script.py"
    path.write_text("# coding: utf-9\n")
    with pytest.raises(ConformanceError, match=r"script.py:1: unknown encoding: utf-9"):
        read_source(path)


TOML = """title = "a"
[[explains]]
ops = ["x"]
[[explains]]
symptom = "crash"
[[explains]]
ops = ["x", "y"]
[releases."2.6.2"]
seed = 0
[releases."3.3.1"]
seed = 1
[releases."3.3.1".ops]
"paddle.abs" = 1
"""


@pytest.mark.parametrize(
    ("location", "line"),
    [
        (["title"], 1),
        (["kind"], 1),
        (["explains", 0, "ops"], 3),
        (["explains", 1, "ops"], 4),
        (["explains", 2, "ops", 1], 7),
        (["releases", "3.3.1", "seed"], 11),
        (["releases", "3.3.1", "ops", "paddle.abs"], 13),
    ],
)
def test_the_line_of_a_toml_key(location, line):
    assert toml_line(TOML, location) == line
