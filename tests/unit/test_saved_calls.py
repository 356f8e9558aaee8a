import pytest

from conformance.check.saved_calls import SavedCall, holds_saved_calls, read_saved_calls, write_saved_calls
from conformance.errors import ConformanceError

CALLS = [
    SavedCall("paddle.nn.Dropout", "model.py", 3, ["0.5", "1"]),
    SavedCall("paddle.norm", "模型.py", 7, ['Tensor([2, 3], "float32")'], {"axis": "[-2, -1]"}, count=4),
]


@pytest.fixture
def saved(tmp_path):
    write_saved_calls(tmp_path / "calls", CALLS)
    return tmp_path / "calls"


def test_calls_come_back_as_they_were_saved(saved):
    assert holds_saved_calls(saved)
    assert read_saved_calls(saved) == CALLS
    assert CALLS[1].source == 'paddle.norm(Tensor([2, 3], "float32"), axis=[-2, -1])'


def test_a_file_from_windows_reads_the_same(saved):
    saved.write_text("\n" + saved.read_text().replace("\n", " \n\n"), "utf-8-sig", newline="\r\n")
    assert holds_saved_calls(saved)
    assert read_saved_calls(saved) == CALLS


def test_a_broken_line_is_named(saved):
    saved.write_text(saved.read_text() + '{"api": 3}\n')
    with pytest.raises(ConformanceError, match="calls:4: not a line of saved calls"):
        read_saved_calls(saved)


def test_a_later_format_is_refused(saved):
    saved.write_text('{"conformance_calls": 2}\n')
    with pytest.raises(ConformanceError, match="calls:1: this version cannot read it"):
        read_saved_calls(saved)
