"""The pytest plugin where no release is installed."""

from tests.processes import run_pytest


def test_a_mistyped_release_is_a_message(tmp_path):
    (tmp_path / "test_model.py").write_text("def test_example(paddle_release): pass")
    ((kind, message),) = run_pytest(tmp_path, "--paddle=2.4.9").values()
    assert kind == "error"
    assert "no installable release" in message
    assert "select.py" not in message


def test_without_a_release_tests_are_skipped_and_nothing_is_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("CONFORMANCE_HOME", str(tmp_path / "home"))
    (tmp_path / "test_model.py").write_text("def test_example(paddle_release): pass")
    assert run_pytest(tmp_path) == {
        "test_example[none]": ("skipped", "No Paddle is installed. Give --paddle.")
    }


def test_a_suite_that_does_not_use_the_plugin_loads_nothing_of_ours(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\ndef test_example():\n"
        "    assert 'conformance.testing.plugin' in sys.modules\n"
        "    assert not {'numpy', 'pydantic', 'conformance.testing.session'} & set(sys.modules)\n"
    )
    assert run_pytest(tmp_path, "-p", "no:hypothesispytest") == {"test_example": ("passed", "")}
