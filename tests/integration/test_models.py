"""`check` holds a script that trains a model against the reference."""

from pathlib import Path

from conformance.cli import main
from conformance.reference import CONTRACT

MODEL = Path(__file__).parents[1] / "data" / "small_model.py"


def test_a_model_trains_as_on_the_reference(capsys):
    assert main(["check", str(MODEL), "--paddle", CONTRACT]) == 0
    assert "what it does on the reference" in capsys.readouterr().out


def test_random_weights_are_no_bug(capsys, tmp_path):
    script = tmp_path / "untrained.py"
    script.write_text("import paddle\nprint(paddle.nn.Linear(2, 2).weight.numpy())\n")
    assert main(["check", str(script), "--paddle", CONTRACT]) == 2
    assert "random numbers" in capsys.readouterr().out
