"""Repros are run on the reference, which must pass them, and on a copy of it with a fault, which must not."""

import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import conformance.reference
from conformance.generate import notation, scenarios
from conformance.generate.case import Scenario
from conformance.generate.expressions import array_source
from conformance.generate.inputs import Input
from conformance.generate.shrink import polished_cases
from conformance.judge.answer import Answer
from conformance.judge.compare import judge
from conformance.judge.expected import Expected
from conformance.judge.verdicts import Facet, Failure, Judgement, Verdict
from conformance.record.schema import Environment
from conformance.reference import contract
from conformance.reference.backend import NumPy, using
from conformance.repro.closeness import closeness
from conformance.repro.layout import WIDTH, comment, one_statement_a_line, wrapped
from conformance.repro.preamble import for_chance
from conformance.repro.script import repros
from conformance.worker.modes import execute
from conformance.worker.protocol import Report, Stage, pack
from tests.factories import PretendGPU
from tools.check_repros import Ending, Trial, is_as_said

paddle = conformance.reference
ENVIRONMENT = Environment(paddle="", commit="", python="", numpy="2", device="cpu", dtypes=[], respelled=[])
VECTOR = "paddle.to_tensor([1.0, 2.0])"
LEAF = "paddle.to_tensor([1.0, 2.0], stop_gradient=False)"


class Faulty(SimpleNamespace):
    """The reference, with some functions replaced."""

    def __getattr__(self, name):
        return getattr(paddle, name)


def script_for(expected, report, facet, environment=ENVIRONMENT):
    judgement = judge(expected, report)
    judgement = replace(judgement, report=report)
    return repros(expected, facet, {"2.4.2": judgement}, {"2.4.2": environment})["2.4.2"]


def repro_on(release, call, facet=Facet.RESULT):
    expected = Expected(notation.parse(call))
    with using(NumPy()), contract.interpretation():
        *_, report = execute(release, expected.case.job)
    return script_for(expected, report, facet)


@pytest.fixture
def run(monkeypatch):
    def run(script, release):
        monkeypatch.setitem(sys.modules, "paddle", release)
        try:
            with using(NumPy()), contract.interpretation():
                exec(script, {})
        finally:
            paddle.disable_static()

    return run


def test_a_repro_is_what_a_maintainer_would_type():
    swapped = Faulty(pow=lambda x, y: paddle.pow(y, x))
    script = repro_on(swapped, "paddle.pow(paddle.to_tensor([2.0]), paddle.to_tensor([[1.0, 2.0, 3.0]]))")
    assert script.splitlines() == [
        "import numpy as np",
        "import paddle",
        "",
        "x = paddle.to_tensor([2.0])",
        "y = paddle.to_tensor([[1.0, 2.0, 3.0]])",
        "out = paddle.pow(x, y)",
        "# Paddle 2.4.2 gives [[1.0, 4.0, 9.0]]",
        "got = out.numpy()",
        "expected = [[2.0, 4.0, 8.0]]",
        'np.testing.assert_allclose(got, expected, rtol=1e-5, err_msg=f"expected {expected}, got {got}")',
    ]


def test_a_wrong_result_of_a_case_that_needs_a_gpu_has_a_repro():
    case = Scenario(("paddle.Tensor.cuda",), f"out = [{VECTOR}.cuda()]")
    wrong = Report(Stage.CLEANUP, outputs=[pack(paddle.to_tensor([0.0, 0.0]))], is_sequence=True)
    script = script_for(Expected(case, PretendGPU()), wrong, Facet.RESULT)
    assert ".cuda()" in script
    assert "expected = [1.0, 2.0]" in script


def steeper(x):
    out = paddle.exp(x)
    return out + (out - out.detach()) * 0.01


def overwriting(x):
    out = paddle.exp(x)
    x.zero_()
    return out


@pytest.mark.parametrize(
    ("call", "facet", "fault"),
    [
        (f"paddle.exp({VECTOR})", Facet.RESULT, lambda x: paddle.exp(x) * 1.00002),
        (f"paddle.exp({VECTOR})", Facet.RESULT, lambda x: paddle.exp(x)[:1]),
        (f"paddle.exp({VECTOR})", Facet.RESULT, lambda x: None),
        (f"paddle.exp({VECTOR})", Facet.RESULT, lambda x: (x, x)),
        (f"paddle.exp({VECTOR})", Facet.RESULT, overwriting),
        (f"paddle.exp({VECTOR})", Facet.SHAPE, lambda x: paddle.exp(x).unsqueeze(0)),
        (f"paddle.exp({VECTOR})", Facet.DTYPE, lambda x: paddle.exp(x).astype("float64")),
        (f"paddle.exp({LEAF})", Facet.GRAD, steeper),
        (f"backward(paddle.exp({LEAF}))", Facet.GRAD, steeper),
        (f"backward(paddle.exp({LEAF}))", Facet.GRAD, lambda x: paddle.exp(x).detach()),
        ('paddle.exp(paddle.to_tensor([1.0], "bfloat16"))', Facet.RESULT, lambda x: x),
        ("paddle.exp(paddle.to_tensor([1 + 2j, nan]))", Facet.RESULT, lambda x: x),
        ("paddle.exp(strided(paddle.to_tensor([[1.0, 2.0]])))", Facet.RESULT, lambda x: x),
        ("paddle.neg(paddle.to_tensor([0.0]))", Facet.RESULT, lambda x: x),
        ("paddle.argsort(paddle.to_tensor([2.0, 1.0, 1.0]))", Facet.RESULT, lambda x: paddle.arange(3)),
        ('paddle.abs(paddle.to_tensor([0.1], "float64"))', Facet.RESULT, lambda x: x * (1 + 1e-8)),
        ("paddle.abs(paddle.to_tensor([9007199254740993]))", Facet.RESULT, lambda x: x - 1),
        ("paddle.cumsum(paddle.ones([5000]))", Facet.RESULT, lambda x: paddle.cumsum(x).clip(max=4000)),
        (f"paddle.topk({VECTOR}, 3)", Facet.RESULT, lambda x, k: x),
    ],
)
def test_a_repro_is_short_and_fails_only_with_the_fault(run, call, facet, fault):
    faulty = Faulty(**{notation.api_of(call).removeprefix("paddle."): fault})
    script = repro_on(faulty, call, facet)
    run(script, paddle)
    with pytest.raises(AssertionError, match=r"(?s)expected .*, got"):
        run(script, faulty)
    assert "Paddle 2.4.2" in script
    assert len(script) < 700


def test_the_rounding_errors_of_the_reference_are_written_as_zero():
    answer = Answer(pack(np.float32([5.5e-17, 0.61])))
    close = closeness(answer, np.full(2, 1e-6), np.ones(2), np.full(2, True), flatten=False)
    assert close.elements.right.tolist() == [0, 0.61]


def test_a_summed_case_calls_backward():
    script = repro_on(Faulty(exp=steeper), f"backward(paddle.exp({LEAF}))", Facet.GRAD)
    assert "out.sum().backward()\n" in script


def test_a_repro_allows_what_the_judge_allows(run):
    script = repro_on(Faulty(sum=lambda x: x[0]), "paddle.sum(paddle.to_tensor([1e8, 1.0, -1e8]))")
    run(script, Faulty(sum=lambda x: paddle.to_tensor(0.0)))


@pytest.mark.parametrize("call", [f"paddle.exp({LEAF})", f"backward(static(paddle.exp({LEAF})))"])
def test_a_crash_in_the_backward_pass_is_followed_that_far(run, call):
    report = Report(Stage.BACKWARD, [pack(np.exp(np.float32([1, 2])))], death="SIGSEGV")
    script = script_for(Expected(notation.parse(call)), report, Facet.GRAD)
    assert "# Paddle 2.4.2 crashes (SIGSEGV).\n" in script
    assert "grads = " in script
    run(script, paddle)


@pytest.mark.parametrize(("death", "line"), [("hang", "signal.alarm(5)"), ("SIGABRT", "signal.SIG_DFL")])
def test_a_repro_does_not_hang(death, line):
    expected = Expected(notation.parse(f"paddle.exp({VECTOR})"))
    assert line in script_for(expected, Report(Stage.CALL, death=death), Facet.RESULT)


def test_a_repro_names_no_answer_where_any_will_do():
    lowest = 'paddle.to_tensor([-2147483648], "int32")'
    expected = Expected(notation.parse(f"paddle.gcd({lowest}, {lowest})"))
    assert "# Expected: any elements\n" in script_for(
        expected, Report(Stage.CALL, death="hang"), Facet.RESULT
    )


@pytest.mark.parametrize("death", ["SIGABRT", "SIGSEGV"])
@pytest.mark.parametrize("tensor", [VECTOR, "paddle.to_tensor([nan])"])
def test_a_crash_that_comes_by_chance_gets_each_guard_once(tensor, death):
    expected = Expected(notation.parse(f"paddle.exp({tensor})"))
    plain = script_for(expected, Report(Stage.CALL, death=death), Facet.RESULT)
    script = for_chance(plain, Verdict.CRASH)
    assert script.startswith("import ctypes\nimport signal\n")
    assert script.count("signal.SIGSEGV") == 1
    assert script.count("mallopt") == 1
    assert set(plain.splitlines()) < set(script.splitlines())


def test_a_repro_allows_other_unit_axes_around_one_number(run):
    script = repro_on(Faulty(exp=lambda x: x), "paddle.exp(paddle.to_tensor([[1.0]]))")
    run(script, Faulty(exp=lambda x: paddle.exp(x).unsqueeze(0)))


def test_a_repro_has_stand_ins_only_for_the_respelled_apis_that_it_uses():
    expected, report = (
        Expected(notation.parse(f"paddle.exp({VECTOR})")),
        Report(Stage.CALL, error="KeyError: 1"),
    )
    old = ENVIRONMENT.model_copy(update={"respelled": ["paddle.to_tensor", "paddle.sums"]})
    assert "paddle.to_tensor = " in script_for(expected, report, Facet.RESULT, old)
    assert "sums" not in script_for(expected, report, Facet.RESULT, old)
    assert "hasattr" not in script_for(expected, report, Facet.RESULT)


@pytest.mark.parametrize("name", ["print-first-n", "print-message"])
def test_a_repro_carries_a_reader_of_what_is_printed(name):
    [scenario] = [scenario for scenario in scenarios.written() if name in scenario.labels]
    failure = Failure(Facet.RESULT, Verdict.WRONG_VALUE, "")
    judgement = Judgement(failure.symptom, (failure,), report=Report(Stage.CLEANUP, [pack("[]")]))
    script = repros(Expected(scenario), Facet.RESULT, {"2.4.2": judgement}, {"2.4.2": ENVIRONMENT})["2.4.2"]
    on_the_reference = script.replace("import paddle", "import conformance.reference as paddle")
    assert subprocess.run([sys.executable, "-c", on_the_reference]).returncode == 0


@pytest.mark.parametrize(
    ("values", "source"),
    [
        (np.ones([64, 2], "float32"), 'np.ones([64, 2], dtype="float32")'),
        (np.array([0] + [-100] * 63), 'np.array([0] + [-100] * 63, dtype="int64")'),
        (np.resize([1.5, -0.0], 99), 'np.resize([1.5, -0.0], [99]).astype("float64")'),
        (np.arange(20).reshape(4, 5), 'np.reshape(np.arange(20), [4, 5]).astype("int64")'),
        (np.array([1 - 2j, complex(-0.0, 1)]), 'np.array([1 - 2j, complex(-0.0, 1.0)], dtype="complex128")'),
    ],
)
def test_an_array_is_written_as_an_expression(values, source):
    assert array_source(values) == source
    call = notation.call_of("paddle.abs", Input(values))
    assert notation.parse(notation.write(call)).key == call.key


def test_a_long_call_is_summarised_with_all_that_it_needs_to_fail():
    x = Input(np.random.default_rng(0).random([6, 6]), grad=True, strided=True)
    call = notation.call_of("paddle.abs", x)
    assert notation.parse(notation.summary(call)).key == call.key


def test_polishing_tries_whole_numbers_and_the_plain_sum_first():
    call = notation.parse("paddle.exp(paddle.to_tensor([0.61, -1.21, 2.0, nan], stop_gradient=False))")
    best = next(polished_cases(call, with_sum=True, may_cut=False))
    assert best.is_summed
    np.testing.assert_array_equal(best.inputs["x"].values, [1, -3, 2, np.nan])


def test_polishing_tries_a_pattern_where_a_long_input_cannot_be_cut():
    call = notation.call_of("paddle.cumsum", Input(np.random.default_rng(0).random(2000)))
    long = [case for case in polished_cases(call, False, may_cut=True) if case.inputs["x"].shape == (2000,)]
    assert len(notation.write(long[0])) < 200


def test_joined_statements_get_lines_of_their_own():
    lines = one_statement_a_line('a = "x; y"; b = 2\nwith c: d = 1; e = 2')
    assert lines == ['a = "x; y"', "b = 2", "with c:", "    d = 1", "    e = 2"]


def test_a_long_line_is_wrapped_and_means_the_same():
    line = f"x = dict(a={np.arange(120).reshape(2, 60).tolist()}, b=(1,), c='], (')"
    lines, scope = wrapped(line), {}
    exec("\n".join(lines), scope)
    assert scope["x"] == eval(line.removeprefix("x = "))
    assert max(map(len, lines)) <= WIDTH


def test_a_message_cannot_end_its_comment():
    assert comment("a\nb\rc\0d") == ["# a b c d"]


@pytest.mark.parametrize(
    ("symptom", "ending", "fits"),
    [
        (None, Ending(0, ""), True),
        (None, Ending(None, ""), False),
        (Verdict.CRASH, Ending(-11, ""), True),
        (Verdict.CRASH, Ending(None, ""), False),
        (Verdict.WRONG_VALUE, Ending(1, "AssertionError: expected 1, got 2"), True),
        (Verdict.WRONG_VALUE, Ending(1, "NameError: name 'x' is not defined"), False),
    ],
)
def test_the_tool_wants_a_repro_to_fail_for_its_own_reason(symptom, ending, fits):
    assert is_as_said(Trial("name", "", symptom), ending) == fits


@pytest.mark.parametrize("is_reading", [False, True])
def test_a_repro_reads_the_result_only_if_that_is_what_fails(is_reading):
    expected = Expected(notation.parse(f"paddle.abs({VECTOR})"))
    script = script_for(expected, Report(Stage.CALL, is_reading=is_reading, death="SIGSEGV"), Facet.RESULT)
    assert ("print(out.numpy())" in script) == is_reading


def test_a_short_array_is_a_plain_list_even_where_patterns_are_sought():
    assert array_source(np.float32([1, 0]), longest=1) == 'np.array([1.0, 0.0], dtype="float32")'
