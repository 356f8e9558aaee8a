"""The pytest plugin where no release is installed."""

import pytest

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


OWN_OPTION = "def pytest_addoption(parser): parser.addoption('--paddle', {})"
READS_BOTH = """
def test_example(pytestconfig):
    assert pytestconfig.getoption("--paddle") == {!r}
    assert pytestconfig.option.conformance_paddle == {!r}
"""


@pytest.mark.parametrize(
    ("declared", "words", "theirs", "ours"),
    [
        ("default=''", ["--paddle", "gpu", "--conformance-paddle=3.3.1"], "gpu", ["3.3.1"]),
        ("action='store_true'", ["--paddle", "suite/deep"], True, []),
        ("default='cpu'", [], "cpu", []),  # pytest meets this conftest.py only as it collects.
    ],
)
def test_a_project_keeps_its_own_paddle_option(tmp_path, declared, words, theirs, ours):
    folder = tmp_path / "suite/deep"
    folder.mkdir(parents=True)
    ((tmp_path if "gpu" in words else folder) / "conftest.py").write_text(OWN_OPTION.format(declared))
    (folder / "test_model.py").write_text(READS_BOTH.format(theirs, ours))
    assert run_pytest(tmp_path, *words) == {"test_example": ("passed", "")}


def test_the_short_option_does_not_hide_the_conftest_of_testpaths(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\ntestpaths = suite\naddopts = --paddle=2.4.2")
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite/conftest.py").write_text("def pytest_addoption(parser): parser.addoption('--size')")
    (tmp_path / "suite/test_model.py").write_text(
        "def test_example(pytestconfig): assert pytestconfig.option.conformance_paddle == ['2.4.2', '3.3.1']"
    )
    assert run_pytest(tmp_path, "--paddle", "3.3.1", "--size=1") == {"test_example": ("passed", "")}
