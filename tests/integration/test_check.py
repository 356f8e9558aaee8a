import csv
import json
from zipfile import ZipFile

import pytest

from conformance.check.prepare import op_of
from conformance.check.trace.store import open_store
from conformance.check.trace.tasks import judge_in_batches
from conformance.record.schema import Settings
from conformance.run.runner import OpRunner
from conformance.run.session import ReleaseSession

BOTH = ["--paddle", "2.4.2", "--paddle", "3.3.1", "-j", "1"]
NEWEST = ["--paddle", "3.3.1", "-j", "1"]
SWAPPED = 'paddle.pow(Tensor([1],"float32"), Tensor([2, 3],"float32"), )'
FINE = 'paddle.Tensor.__rmul__(Tensor([3],"float64"), 2, )'
NEW_API = 'paddle.hypot(Tensor([2],"float32"), Tensor([2],"float32"), )'


def verdicts(done):
    return [list(call["verdicts"].values()) for call in json.loads(done.stdout)["calls"]]


def test_a_literal_call_shows_expected_against_observed(cli):
    done = cli("check", "paddle.pow(paddle.to_tensor([2.0]), paddle.to_tensor([[3.0, 5.0]]))", *BOTH)
    assert done.returncode == 1
    rows = {line.split()[0]: line for line in done.stdout.splitlines() if line}
    assert "[[8.0, 32.0]]" in rows["expected"]
    assert "wrong-value  [[9.0, 25.0]]" in rows["2.4.2"]
    assert "pass" in rows["3.3.1"]
    assert "pow-swaps-operands" in rows


def test_a_trace(cli, tmp_path):
    planted = tmp_path / "planted"
    lines = [
        SWAPPED,
        "",
        "# a note",
        f"  {FINE} ",
        f'paddle.abs(open("{planted}","w"))',
        "paddle.seed(1)",
        SWAPPED,
    ]
    trace = tmp_path / "a trace.txt"
    trace.write_text("\n".join(lines), "utf-8-sig", newline="\r\n")
    done = cli("check", trace, *BOTH, "--format", "json")
    swapped = ["wrong-value", "pass"]
    assert verdicts(done) == [swapped, ["pass"] * 2, ["error"] * 2, ["skipped"] * 2, swapped]
    assert f"{trace}:5: error: not a call that can be read: open(" in done.stderr
    assert done.returncode == 2
    assert not planted.exists()
    answer = json.loads(done.stdout)
    assert answer["skipped"] == {"the reference has no such API": 1}
    [finding] = answer["findings"]
    assert finding["id"] == "pow-swaps-operands"
    assert finding["affected"] == ["2.4.2"]
    assert finding["lines"] == [1]


def test_skipped_calls_do_not_fail_a_trace(cli, tmp_path):
    (tmp_path / "t").write_text(f'{FINE}\npaddle.abs(Tensor([4000000000],"float32"), )')
    done = cli("check", tmp_path / "t", *NEWEST)
    assert done.returncode == 0
    assert "No findings in 1 call of 1 op on 1 release." in done.stdout
    assert "the tensors are too large" in done.stdout
    assert "omits most layers" in done.stdout


def test_a_trace_of_which_nothing_is_judged(cli, tmp_path):
    (tmp_path / "t").write_text(f"{NEW_API}\npaddle.seed(1)")
    done = cli("check", tmp_path / "t", "--paddle=2.4.2")
    assert done.returncode == 2
    assert done.stdout.startswith("Nothing was compared.")


def test_a_call_that_only_one_release_can_run_is_a_disagreement(cli, tmp_path):
    (tmp_path / "t").write_text(NEW_API)
    done = cli("check", tmp_path / "t", *BOTH)
    assert done.returncode == 1
    assert "absent on 2.4.2" in done.stdout
    assert "No findings" not in done.stdout


def test_a_trace_of_which_nothing_runs(cli, tmp_path):
    (tmp_path / "t").write_text('paddle.seed("a,b")\n=1+1')
    done = cli("check", tmp_path / "t", *NEWEST, "--format", "csv")
    rows = [row[:3] for row in csv.reader(done.stdout.splitlines())]
    assert rows == [
        ["line", "call", "3.3.1"],
        ["1", 'paddle.seed("a,b")', "skipped"],
        ["2", "'=1+1", "error"],
    ]
    assert done.returncode == 2


def test_a_repeated_line_runs_once(tmp_path, worker):
    runner = OpRunner([], Settings(), [])
    runner.pythons, runner.sessions = {"3.3.1": None}, lambda: {"3.3.1": ReleaseSession(worker)}
    with open_store(tmp_path / "store") as store:
        store.add_lines(enumerate([FINE, SWAPPED, FINE], 1), op_of)
        [batch] = judge_in_batches(store.calls(list(store.call_counts())), runner)
        store.save_results(batch)
        assert len(batch) == 2
        assert [(line.number, line.worst_verdict) for line in store.lines()] == [
            (1, "pass"),
            (2, "pass"),
            (3, "pass"),
        ]


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ("missing.txt", "no file missing.txt"),
        ('paddle.abs(Tensor([2],"float32")', "cut short"),
        ("paddle.abs(paddle.to_tensor(print(1)))", "not a literal value"),
        ("paddle.seed(1)", "no call could be run"),
    ],
)
def test_bad_input(cli, subject, message):
    done = cli("check", subject, *NEWEST)
    assert done.returncode == 2
    assert message in done.stderr


def check_script(cli, tmp_path, code, *options):
    (tmp_path / "s.py").write_text(code)
    return cli("check", tmp_path / "s.py", "--format", "json", *options)


def test_a_script_is_judged_by_the_reference(cli, tmp_path):
    code = """
import warnings, paddle
warnings.warn("on stderr")
print(paddle.__version__, paddle.pow(paddle.to_tensor([2.0]), paddle.to_tensor([[3.0, 0.1]])))
"""
    done = check_script(cli, tmp_path, code, *BOTH)
    assert verdicts(done) == [["wrong-value", "pass"]]
    assert done.returncode == 1
    assert [group["releases"] for group in json.loads(done.stdout)["groups"]] == [["2.4.2"], ["3.3.1"]]


def test_a_script_beyond_the_reference_is_only_grouped(cli, tmp_path):
    done = check_script(cli, tmp_path, "import paddle\nprint(paddle.rand([2]).shape)", *BOTH)
    [group] = json.loads(done.stdout)["groups"]
    assert group["releases"] == ["2.4.2", "3.3.1"]
    assert group["verdict"] == "unspecified"
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("code", "verdict", "status"),
    [
        ("import no_such_package", "error", 2),
        ("while True: print('flood' * 1000)", "error", 2),
        ("import random; print(random.SystemRandom().random())", "unspecified", 2),
        ("x = 1", "unspecified", 2),
        ("assert 1 + 1 == 2", "pass", 0),
        ("raise RuntimeError('broken')", "error", 2),
        ("import sys; sys.exit(3)", "error", 2),
        ("import os; print(1); os._exit(0)", "pass", 0),
        ("import ctypes; print(1); ctypes.CDLL(None).exit(0)", "error", 2),
        ("import paddle; paddle.linalg.eigvals(paddle.to_tensor([[1, float('nan')], [2, 3]]))", "crash", 1),
        ("import paddle; paddle.ones([2]) + paddle.ones([3])", "pass", 2),
        ("import os, sys\nif 'paddle' not in sys.modules: os.abort()", "crash", 1),
    ],
)
def test_endings_of_a_script(cli, tmp_path, code, verdict, status):
    done = check_script(cli, tmp_path, code, *NEWEST)
    assert verdicts(done) == [[verdict]]
    assert done.returncode == status


CLOCKS = """
import datetime, sys, time, timeit
started = time.time()
import paddle
print(time.ctime(), datetime.datetime.now(), time.strftime("%Y%m%d_%H%M%S"), sys.version)
y = paddle.pow(paddle.to_tensor([2.0]), paddle.to_tensor({exponent}))
print(y.numpy(), "in %.0f s, or %.6f" % (time.time() - started, timeit.timeit(number=99)))
"""


@pytest.mark.parametrize(("exponent", "verdict"), [([3.0], "pass"), ([[3.0, 5.0]], "wrong-value")])
def test_the_numbers_beside_a_timing_are_judged(cli, tmp_path, exponent, verdict):
    done = check_script(cli, tmp_path, CLOCKS.format(exponent=exponent), "--paddle=2.4.2")
    assert verdicts(done) == [[verdict]]


def test_numpys_promotion_is_not_blamed_on_paddle(cli, tmp_path):
    code = "import numpy as np, paddle\nprint(paddle.to_tensor(np.ones(2, 'float32') / np.sqrt(2)))"
    done = check_script(cli, tmp_path, code, *BOTH)
    assert verdicts(done) == [["pass", "pass"]]
    assert done.returncode == 0
    assert "s.py:2 hands Paddle float32 under NumPy 1." in done.stderr


def test_numpys_rounding_is_not_blamed_on_a_float64_tensor(cli, tmp_path):
    code = """
import numpy as np, paddle
print(paddle.to_tensor(np.ones(2, "float32") / np.sqrt(2), "float64").tolist())
"""
    done = check_script(cli, tmp_path, code, "--paddle=2.4.2")
    assert verdicts(done) == [["pass"]]


def test_releases_disagree_on_what_the_reference_cannot_judge(cli, tmp_path):
    code = """
import paddle
print(paddle.nn.Linear(2, 3).weight.numpy())
print("rank", paddle.to_tensor(1.0).ndim)
"""
    done = check_script(cli, tmp_path, code, *BOTH)
    assert done.returncode == 1
    assert "2.4.2 prints 1 where 3.3.1 prints 0" in done.stderr


def test_a_script_that_never_ends_anywhere_is_no_hang_of_paddle(cli, tmp_path):
    done = check_script(cli, tmp_path, "import signal; signal.pause()", *NEWEST, "--timeout", 1)
    assert verdicts(done) == [["error"]]
    assert "--timeout" in done.stdout


def test_with_adds_a_package_and_leaves_the_release_as_it_is(cli, tmp_path):
    wheel = tmp_path / "tiny-1-py3-none-any.whl"
    with ZipFile(wheel, "w") as files:
        files.writestr("tiny.py", "number = 7")
        files.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        files.writestr(
            "tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        files.writestr("tiny-1.dist-info/RECORD", "")
    done = check_script(cli, tmp_path, "import tiny; print(tiny.number)", *NEWEST, "--with", wheel)
    assert verdicts(done) == [["pass"]]
    assert cli("releases", "exec", "3.3.1", "--", "-c", "import tiny").returncode == 1


# Under the name `paddle`, the reference keeps a `__name__` of its own.
OFF_ON_PADDLE = """
import paddle
x = paddle.to_tensor(1.0, "{dtype}") / 3  # no float16 here
print(float(x) + {error} * (paddle.__name__ == "paddle"))
"""


@pytest.mark.parametrize(
    ("dtype", "error", "verdict"),
    [("float64", 1e-8, "wrong-value"), ("float32", 1e-8, "pass"), ("float32", 1e-4, "wrong-value")],
)
def test_a_script_has_the_precision_of_its_tensors(cli, tmp_path, dtype, error, verdict):
    done = check_script(cli, tmp_path, OFF_ON_PADDLE.format(dtype=dtype, error=error), *NEWEST)
    assert verdicts(done) == [[verdict]]


def test_a_number_without_a_useful_bound_does_not_pass(cli, tmp_path):
    code = """
import paddle
total = paddle.to_tensor([1e8, 1.0, -1e8]).sum()
print(float(total) + 5 * (paddle.__name__ == "paddle"))
"""
    done = check_script(cli, tmp_path, code, *NEWEST)
    assert verdicts(done) == [["unspecified"]]
    assert "no useful error bound" in done.stderr
    assert done.returncode == 2


@pytest.mark.parametrize(
    "printed", ["paddle.randint(0, 1000, [1]).item()", "paddle.nn.Linear(2, 2).weight.tolist()"]
)
def test_random_numbers_are_not_held_against_the_references(cli, tmp_path, printed):
    (tmp_path / "script.py").write_text(f"import paddle\npaddle.seed(1)\nprint({printed})\n")
    done = cli("check", tmp_path / "script.py", *NEWEST)
    assert "unspecified" in done.stdout
    assert done.returncode == 2
