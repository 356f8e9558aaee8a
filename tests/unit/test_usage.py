"""Finding the Paddle APIs that the user's code calls."""

import os

import pytest

from conformance.errors import ConformanceError
from conformance.files import read_source
from conformance.usage import scan as scanning
from conformance.usage.python import read_module
from conformance.usage.scan import scan
from conformance.usage.used_ops import UsedOps
from tests import factories


@pytest.mark.parametrize(
    ("source", "apis"),
    [
        ("import paddle as P; P.pow(x, 2)", "pow"),
        ("import paddle.nn; paddle.nn.Linear(1, 2)", "nn.Linear"),
        ("import paddle.nn.functional as F; act = [F.relu]", "nn.functional.relu"),
        ("from paddle import sum as total, nn; total(nn.functional.gelu(x))", "nn.functional.gelu sum"),
        ("import paddle\nF = paddle.nn.functional\nF.silu(x)", "nn.functional.silu"),
        ("def f():\n import paddle\n return paddle.abs(x).round()", "Tensor.round? abs"),
        ("from paddle import *; tanh(x)", "tanh?"),
        ("x **= -y[0]", "Tensor.__getitem__? Tensor.__neg__? Tensor.__pow__?"),
        ("x[0] = a < b", "Tensor.__lt__? Tensor.__setitem__?"),
        ("import numpy as np, os; np.sum(x); os.path.split(p)", ""),
        ("'%s' % x; 1 + 2; ','.join(y); d['key']; [0] * n; -1", ""),
        ("import paddle\ndef f(x: list[paddle.Tensor]): return paddle.float32  # paddle.pow(x)", ""),
        ("import paddleocr; from .paddle import pow2; paddleocr.pow(pow2(x))", ""),
    ],
)
def test_what_a_source_uses(source, apis):
    mentions = read_module(source).references
    found = [api.removeprefix("paddle.") + ("" if certain else "?") for api, _, certain in mentions]
    assert sorted(found) == apis.split()


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    clean = "import paddle\n\npaddle.pow(x, y)  # 幂\n"
    on_windows = clean.replace("\n", "\r\n").encode("utf-8-sig")
    declared = clean.replace("\n\n", "\n").join(["# coding: gbk\n", ""]).encode("gbk")
    for source in (on_windows, declared):
        (tmp_path / "app.py").write_bytes(source)
        assert read_module(read_source(tmp_path / "app.py")).references == [("paddle.pow", 3, True)]


def test_bare_names_match_only_in_files_that_tensors_can_reach(tmp_path):
    files = {
        "net/model.py": "import paddle\nfrom . import losses",
        "net/losses.py": "from helpers.maths import norm",
        "helpers/maths.py": "",
        "train.py": "from net.model import Net",
        "ocr.py": "import paddleocr",
        "freeze.py": "def freeze(x): x.stop_gradient = True",
        "plot.py": "import numpy, helpers.maths",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{text}\nx.sum()")
    found = scan([tmp_path])
    matched = {os.path.relpath(use.file, tmp_path) for use in found.uses["paddle.Tensor.sum", False]}
    assert matched == files.keys() - {"plot.py"}
    assert found.notes() == [f"Not read, since no import links it to Paddle: {tmp_path / 'plot.py'}"]


def test_a_tree_is_read_past_all_that_cannot_be(tmp_path):
    files = {
        "good.py": "import paddle; paddle.pow(x, y)",
        "broken.py": "import paddle\nprint 'old'",
        "binary.py": "\0",
        "deep.py": "x = " + "1 + " * 100_000 + "1",
        "huge.py": "#" * (scanning.MAX_BYTES + 1),
        "notes.ipynb": "{}",
        "env/pyvenv.cfg": "",
        "env/lib.py": "import paddle; paddle.sum(x)",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "loop").symlink_to(tmp_path)
    found = scan([tmp_path])
    assert list(found.uses) == [("paddle.pow", True)]
    notes = "\n".join(found.notes())
    for name in ["broken.py:2", "binary.py", "deep.py", "huge.py", "notes.ipynb", "env", "pipe.py", "loop"]:
        assert str(tmp_path / name) in notes


def test_a_trace_names_its_lines_and_other_spellings_reach_their_op(tmp_path):
    lines = [
        "# a comment",
        ' paddle.Tensor.__rpow__(Tensor([1],"float32"), 2, )',
        "oops",
        "paddle.tensor.math.pow(",
        "paddle.fft.fft(",
    ]
    (tmp_path / "trace.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    reach = UsedOps(scan([tmp_path / "trace.txt"]), factories.run(["3.3.1"]), ["paddle.pow"])
    assert [use.line for use in reach.of(["paddle.pow"])] == [2, 4]
    assert [use.api for use in reach.uncovered] == ["paddle.fft.fft"]
    assert "trace.txt:3" in reach.notes[0]


@pytest.mark.parametrize(("name", "message"), [("a.txt", "no line of a trace"), ("a.py", "a.py:1")])
def test_a_path_with_nothing_to_read_is_refused(tmp_path, name, message):
    (tmp_path / name).write_text("not what was meant!")
    with pytest.raises(ConformanceError, match=message):
        scan([tmp_path / name])


def test_too_many_files_are_refused_before_any_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "MAX_FILES", 1)
    for name in "ab":
        (tmp_path / f"{name}.py").touch()
    with pytest.raises(ConformanceError, match="more than 1 Python files"):
        scan([tmp_path])
