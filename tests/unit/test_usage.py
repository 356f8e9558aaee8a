"""Finding the Paddle APIs that the user's code calls."""

import json
import os

import pytest

from conformance.check.saved_calls import SavedCall, write_saved_calls
from conformance.errors import ConformanceError
from conformance.files import read_source
from conformance.usage import scan as scanning
from conformance.usage.expressions import Role
from conformance.usage.python import parse, read_module
from conformance.usage.scan import scan
from conformance.usage.used_ops import UsedOps
from conformance.usage.values import Arguments, Items, Opaque, Tensor, constant
from tests import factories


def references(source):
    return [found for found in read_module(parse(source)).references if found.role is not Role.NAMED]


def places(found, api):
    return [use for form, uses in found.uses.items() if form.api == api for use in uses]


@pytest.mark.parametrize(
    ("source", "apis"),
    [
        ("import paddle as P; P.pow(x, 2)", "pow"),
        ("import paddle.nn; paddle.nn.Linear(1, 2)", "nn.Linear"),
        ("import paddle.nn.functional as F; act = [F.relu]", "nn.functional.relu"),
        ("from paddle import sum as total, nn; total(nn.functional.gelu(x))", "nn.functional.gelu sum"),
        ("import paddle\nF = paddle.nn.functional\nF.silu(x)", "nn.functional.silu"),
        ("def f():\n import paddle\n return paddle.abs(x).round()", "Tensor.round abs"),
        ("import paddle\ny = paddle.ones([2])\nif c: y = y * 2\ny.sum()", "Tensor.__mul__ Tensor.sum ones"),
        ("import paddle\ny = paddle.ones([2])\nif c: y = z\ny.sum()", "Tensor.sum? ones"),
        ("import paddle\ny = paddle.ones([2]).numpy()\ny.sum() + 1", "Tensor.numpy ones"),
        ("import paddle\ny = paddle.ones([2])\ndef f(y): y.sum()", "Tensor.sum? ones"),
        ("import numpy as np\ny = np.ones(2)\ny[0].sum() / len(z)", ""),
        (
            "from paddle import inference as I\nc = I.Config()\nc.use_gpu()",
            "inference.Config inference.Config.use_gpu",
        ),
        ("from paddle import nn\nisinstance(m, (nn.Linear, nn.Conv2D))", ""),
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
    found = [use.api.removeprefix("paddle.") + ("" if use.certain else "?") for use in references(source)]
    assert sorted(found) == apis.split()


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    clean = "import paddle\n\npaddle.pow(x, y)  # 幂\n"
    on_windows = clean.replace("\n", "\r\n").encode("utf-8-sig")
    declared = clean.replace("\n\n", "\n").join(["# coding: gbk\n", ""]).encode("gbk")
    for source in (on_windows, declared):
        (tmp_path / "app.py").write_bytes(source)
        [found] = references(read_source(tmp_path / "app.py"))
        assert (found.api, found.line) == ("paddle.pow", 3)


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
    matched = {os.path.relpath(use.file, tmp_path) for use in places(found, "paddle.Tensor.sum")}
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
    assert [form.api for form in found.uses] == ["paddle.pow"]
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


@pytest.mark.parametrize(
    ("source", "argument"),
    [
        ("paddle.sum(-1)", constant(-1)),
        ("paddle.sum(paddle.int32)", constant("int32")),
        ("AXES = (1, 2)\ndef f(): paddle.sum(AXES)", Items((constant(1), constant(2)))),
        ("axes = [1]\naxes.append(2)\npaddle.sum(axes)", Opaque.CONTAINER),
        ("axis = 1\nif c: axis = 2\npaddle.sum(axis)", Opaque.PLAIN),
        ("axis = 1\nwhile c:\n paddle.sum(axis)\n axis = 2", Opaque.PLAIN),
        ("axis = 1\n[paddle.sum(axis) for axis in axes]", Opaque.UNKNOWN),
        ("axis = 1\ndef f(): paddle.sum(axis)\naxis = 2", Opaque.PLAIN),
        ("paddle.sum(paddle.to_tensor([[1, 2]]))", Tensor((1, 2), "int64")),
    ],
)
def test_an_argument_is_a_literal_only_where_nothing_can_have_changed_it(source, argument):
    [call] = [found for found in references(f"import paddle\n{source}") if found.api == "paddle.sum"]
    assert call.arguments.positional == (argument,)


def test_the_constructor_of_a_base_is_a_call_of_it():
    source = "from paddle import nn\nclass A(nn.Dropout):\n def __init__(self, p): super().__init__(p, 1)"
    [call] = references(source)
    assert (call.api, call.line) == ("paddle.nn.Dropout", 3)
    assert call.arguments == Arguments((Opaque.UNKNOWN, constant(1)))


def test_a_notebook_is_read_past_its_commands_and_a_broken_cell(tmp_path):
    cells = [
        ("markdown", ["paddle.sum(x)"]),
        ("code", ["!pip install paddlepaddle\n", "%matplotlib inline\n", "import paddle as P"]),
        ("code", ["%%bash\n", "ls -l $HOME"]),
        ("code", ["print 'old'"]),
        ("code", "x = 1\nif x:\n    !ls\n%time P.pow(x, 2)"),
    ]
    notebook = {"cells": [{"cell_type": kind, "source": source} for kind, source in cells]}
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook), "utf-8-sig")
    found = scan([tmp_path / "a.ipynb"])
    [[use]] = found.uses.values()
    assert use.api == "paddle.pow"
    assert use.place == f"{tmp_path / 'a.ipynb'}:cell 5:4"
    assert found.notes() == [f"Not read, since it does not parse: {tmp_path / 'a.ipynb'}:cell 4"]


def test_saved_calls_point_into_the_script_and_keep_their_arguments(tmp_path):
    call = SavedCall("paddle.Tensor.sum", "train.py", 7, ['Tensor([2, 3], "int64")'], {"axis": "-1"})
    write_saved_calls(tmp_path / "calls", [call])
    [(form, [use])] = scan([tmp_path / "calls"]).uses.items()
    assert use.place == "train.py:7"
    assert form.arguments == Arguments((Tensor((2, 3), "int64"),), (("axis", constant(-1)),))


def test_a_line_of_the_tracer_keeps_its_arguments(tmp_path):
    (tmp_path / "trace.txt").write_text('paddle.sum(Tensor([2],"bool"), list[0,], dtype=Dtype(int32), )')
    [form] = scan([tmp_path / "trace.txt"]).uses
    assert form.arguments.positional == (Tensor((2,), "bool"), Items((constant(0),), is_mutable=True))
    assert form.arguments.keywords == (("dtype", constant("int32")),)
