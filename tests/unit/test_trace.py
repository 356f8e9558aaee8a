"""Parsing the lines of a trace."""

import tracemalloc
from math import inf, isnan

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.errors import ConformanceError
from conformance.generate.trace import (
    MAX_DEPTH,
    MAX_LINE,
    Malformed,
    TensorSpec,
    Traced,
    api_of,
    lines,
    parse,
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

leaves = (
    st.sampled_from([None, True, False, Ellipsis])
    | st.integers()
    | st.floats(allow_nan=False)
    | st.complex_numbers(allow_nan=False)
    | st.text(" ,()[]=#\\'ab中")
    | st.builds(TensorSpec, st.lists(st.integers(0, 2**40), max_size=3).map(tuple), st.just("float32"))
)
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.builds(slice, inner, inner, inner),
    max_leaves=6,
)
calls = st.builds(
    Traced,
    st.sampled_from(["paddle.abs", "paddle.Tensor.__rmul__", "paddle.nn.functional.relu"]),
    st.lists(values, max_size=3).map(tuple),
    st.dictionaries(st.sampled_from(["axis", "type", "list", "nan"]), values, max_size=2),
)


def tokens_of(value):
    def listed(opening, items, closing):
        return [*opening, *(token for item in items for token in [*tokens_of(item), ","]), closing]

    match value:
        case Traced(api, args, kwargs):
            named = [token for name, value in kwargs.items() for token in [name, "=", *tokens_of(value), ","]]
            return [*listed([api, "("], args, ")")[:-1], *named, ")"]
        case TensorSpec(shape, dtype):
            return ["Tensor", "(", *listed(["["], shape, "]"), ",", f'"{dtype}"', ")"]
        case list():
            return listed(["list", "["], value, "]")
        case tuple():
            return listed(["tuple", "("], value, ")")
        case slice():
            return listed(["slice", "("], [value.start, value.stop, value.step], ")")
        case complex():
            return listed(["complex", "("], [value.real, value.imag], ")")
    return [f'"{value}"' if isinstance(value, str) else repr(value)]


@seeded
@given(calls, st.sampled_from(["", " ", " \t"]), st.sampled_from(["", "  # seen twice)"]))
def test_what_is_written_is_read_back(call, gap, comment):
    line = gap.join(tokens_of(call)) + comment
    assert repr(parse(line)) == repr(call)
    assert api_of(line) == call.api


@seeded
@given(calls, st.data())
def test_a_line_that_is_cut_short_is_malformed(call, data):
    line = "".join(tokens_of(call))
    with pytest.raises(Malformed):
        parse(line[: data.draw(st.integers(0, len(line) - 1))])


@seeded
@given(calls, st.data())
def test_a_damaged_line_is_read_or_malformed(call, data):
    tokens = tokens_of(call)
    tokens[data.draw(st.integers(1, len(tokens) - 1))] = data.draw(st.sampled_from(tokens) | st.text())
    try:
        outcome = parse(" ".join(tokens)).api
    except Malformed:
        outcome = call.api
    assert outcome == call.api


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('Tensor(paddle.Size([5, 0]),"int8")', TensorSpec((5, 0), "int8")),
        ("Dtype(bfloat16)", "bfloat16"),
        ("VarType(int32)", "int32"),
        ("type(numpy.bool_)", "bool"),
        ("type(int)", "int64"),
        ("7.", 7.0),
        ("-.25", -0.25),
        ("-math.inf", -inf),
        ("[[2.5]]", [[2.5]]),
    ],
)
def test_forms(text, value):
    assert repr(parse(f"paddle.f({text})").args) == repr((value,))


def test_nan():
    assert isnan(parse("paddle.f(complex(2.0,nan))").args[0].imag)


@pytest.mark.parametrize(
    "line",
    [
        "os.getcwd()",
        "paddle.f(print(1))",
        "paddle.f(2*3)",
        "paddle.f(1)paddle.f(2)",
        "paddle.f(a=1, a=2)",
        "paddle.f(a=1, 2)",
        'paddle.f(Tensor([4 5],"int8"))',
        'paddle.f(Tensor([1.5],"int8"))',
        f"paddle.f({'9' * 5000})",
    ],
    ids=lambda line: line[:40],
)
def test_lines_off_the_grammar(line):
    with pytest.raises(Malformed):
        parse(line)


def test_the_limit_on_nesting():
    assert parse(f"paddle.f({'list[' * MAX_DEPTH}{']' * MAX_DEPTH})").args
    with pytest.raises(Malformed, match="50 levels"):
        parse(f"paddle.f({'list[' * (MAX_DEPTH + 1)}")


def test_a_line_past_the_limit_is_never_held_whole(tmp_path):
    path = tmp_path / "long.txt"
    path.write_text(f"paddle.f({' ' * 20 * MAX_LINE})\npaddle.g()")
    tracemalloc.start()
    (_, long), after = lines(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * MAX_LINE
    assert after == (2, "paddle.g()")
    with pytest.raises(Malformed, match="at most 1,000,000"):
        parse(long)


def test_a_file_as_people_save_it(tmp_path):
    path = tmp_path / "trace.txt"
    path.write_bytes(b"\xef\xbb\xbfpaddle.f(1)\r\n\r\n  # a note\r\n\t paddle.g(2)  ")
    assert list(lines(path)) == [(1, "paddle.f(1)"), (4, "paddle.g(2)")]
    path.write_text("paddle.f(1)", "utf-16")
    with pytest.raises(ConformanceError, match="not UTF-8"):
        list(lines(path))
