"""Branches, loops, early returns and lists that depend on data or on shapes, for `paddle.jit` to convert."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from conformance.generate.programs.builder import Builder
from conformance.generate.programs.chains import MOST_STEPS, Recipe
from conformance.generate.programs.program import Program
from conformance.generate.programs.trial import Unsound

# A form works on the variable {a}, and {b} is one of its own. Each STEP(v) becomes a call that keeps the shape of v.
# {test} is a condition, and {size} one that holds for some rounds of halving {a}.
# They keep within what Paddle's guide allows: a variable has one shape in all branches and rounds, lists are flat,
# and a loop that data may end has a tensor for its bound, as an unknown length is.
_BRANCHES = {
    "if": "if {test}:\n    {a} = STEP({a})",
    "if else": "if {test}:\n    {a} = STEP({a})\nelse:\n    {a} = STEP({a})",
    "new in both": "if {test}:\n    {b} = STEP({a})\nelse:\n    {b} = STEP({a})\n{a} = {a} + {b}",
    "input in one": "if {test}:\n    {b} = {x}\nelse:\n    {b} = STEP({a})\n{a} = {a} * {b}",
    "elif": "if {other}:\n    {a} = STEP({a})\nelif {test}:\n    {a} = STEP({a})\nelse:\n    {a} = STEP({a})",
    "nested": "if {test}:\n    if {other}:\n        {a} = STEP({a})\n    else:\n        {a} = STEP({a})",
    "and": "if {test} and not {other}:\n    {a} = STEP({a})",
    "expression": "{b} = STEP({a})\n{a} = {b} if {test} else {a}",
    "write": "{b} = {a} * 2\nif {test}:\n    {b}[0] = {x}[1]\n{a} = STEP({b})",
    "early return": "def {f}({a}):\n    if {test}:\n        {b} = STEP({a})\n        return {b}\n"
    "    {a} = STEP({a})\n    return {a}\n{a} = {f}({a})",
    "return as it is": "def {f}({a}):\n    if {test}:\n        return {a}\n"
    "    {b} = STEP({a})\n    return {b}\n{a} = {f}({a})",
}
_LOOPS = {
    "while": "while {size}:\n    {a} = {a} * 0.5",
    "while with state": "{b} = STEP({a})\nwhile {size}:\n    {b} = STEP({b})\n    {a} = {a} * 0.5\n{a} = {a} + {b}",
    "while never": "while paddle.abs({a}).sum() < -1:\n    {a} = STEP({a})",
    "while on shape": "i = 0\nwhile i < {a}.shape[0]:\n    {a} = STEP({a})\n    i += 1",
    "counted": "for i in range(3):\n    {a} = STEP({a})",
    "counted with input": "for i in range(3):\n    {a} = {a} * {x}",
    "along shape": "for i in range({a}.shape[0]):\n    {a} = STEP({a})",
    "indexed": "{b} = STEP({a})\nfor i in range({a}.shape[0]):\n    row = {a}[i]\n    {b} = {b} + row\n{a} = {b}",
    "rows": "{b} = STEP({a})\nfor row in {a}:\n    {b} = {b} * row\n{a} = {b}",
    "break": "for i in range({a}.shape[0]):\n    if not {size}:\n        break\n    {a} = {a} * 0.5",
    "continue": "for i in range(3):\n    {a} = {a} * 0.5\n    if {size}:\n        continue\n    {a} = STEP({a})",
    "branch in loop": "for i in range({a}.shape[0]):\n    if i > 0:\n        {a} = STEP({a})",
    "return in loop": "def {f}({a}):\n    for i in range({a}.shape[0]):\n        if not {size}:\n            return {a}\n"
    "        {a} = {a} * 0.5\n    return {a}\n{a} = {f}({a})",
    "write in loop": "{b} = {a} * 2\nfor i in range({a}.shape[0]):\n    {b}[i] = {x}[0]\n{a} = {a} + {b}",
    "list": "items = []\nfor i in range(3):\n    {a} = STEP({a})\n    items.append({a})\n"
    "{b} = paddle.stack(items)\n{a} = paddle.sum({b}, axis=0)",
    "list along shape": "items = []\nfor i in range({a}.shape[0]):\n    row = {a}[i]\n    row = paddle.sin(row)\n"
    "    items.append(row)\n{a} = paddle.stack(items)",
    "list on data": "items = []\nwhile {size}:\n    {a} = {a} * 0.5\n    items.append({a})\n"
    "{b} = paddle.stack(items)\n{a} = paddle.sum({b}, axis=0)",
    "list popped": "items = []\nfor i in range(3):\n    {a} = STEP({a})\n    items.append({a})\n"
    "{b} = items.pop()\n{a} = items[0]\n{a} = {a} * {b}",
    "called twice": "def {f}({a}):\n    {b} = STEP({a})\n    return {b}\n{b} = {f}({a})\n{a} = {f}({b})\n{a} = {a} * {b}",
}
_TESTS = ["data holds", "data fails", "shape holds", "shape fails"]
_WITH_EVERY_TEST = ("if", "if else", "new in both", "early return", "return as it is")
_SHAPES = [(2, 3), (3, 2), (3, 4), (2, 3, 2)]
# The gradient of sin needs its operand, that of tanh its result, and that of scale neither.
_OP_OF_TEST = dict(zip(_TESTS, ["sin", "tanh", "scale", "sin"], strict=True))
_OPS = [
    *("tanh", "sin", "scale", "exp", "abs", "square", "add", "subtract", "multiply", "maximum", "clip"),
    *("cumsum", "flip", "roll", "nn.functional.relu", "nn.functional.gelu", "nn.functional.softmax"),
]


def fixed_recipes() -> Iterator[tuple[str, Recipe]]:
    for name, form in _BRANCHES.items():
        for test in _TESTS if name in _WITH_EVERY_TEST else _TESTS[::3]:
            yield f"{name}, {test}", partial(_single_form, form, test)
    for name, form in _LOOPS.items():
        yield name, partial(_single_form, form, _TESTS[0])


def recipes_with_breaks() -> Iterator[tuple[str, Recipe]]:
    """SOT ends a graph wherever data decides, and has to carry the live variables over to the next."""
    for name in ("new in both", "write", "early return", "while with state", "rows", "break", "list on data"):
        yield name, partial(_single_form, (_BRANCHES | _LOOPS)[name], _TESTS[0])


def random_control_flow(builder: Builder) -> Program:
    source = builder.input(builder.among(_SHAPES))
    variable = builder.assign(_step(builder, source, _OPS))
    for _ in range(builder.among([1, 2, 2])):
        form = builder.among([*_BRANCHES.values(), *_LOOPS.values()])
        _write_form(builder, form, variable, builder.among(_TESTS), _OPS)
    outputs = [variable]
    if builder.happens(0.5):
        outputs = [builder.assign(_step(builder, variable, _OPS)), *outputs[: builder.among([0, 0, 1])]]
    program = builder.program(outputs, has_gradients=builder.happens(0.7))
    if len(program.steps) > MOST_STEPS:
        raise Unsound("it is too long")
    return program


def _single_form(form: str, test: str, builder: Builder) -> Program:
    variable = builder.assign(f"{builder.input(_SHAPES[1])} * 2")
    _write_form(builder, form, variable, test, [_OP_OF_TEST[test]])
    return builder.program([variable])


def _write_form(builder: Builder, form: str, variable: str, test: str, ops: list[str]) -> None:
    size = abs(builder.value(variable).wide).sum()
    source = form.format(
        a=variable,
        b=builder.fresh_name(),
        x=builder.input(builder.shape(variable)),
        f=builder.fresh_name("f"),
        test=_condition(builder, variable, test),
        other=_condition(builder, variable, "data fails"),
        size=f"paddle.abs({variable}).sum() > {size * 0.36:.2g}",
    )

    def step(found: re.Match[str]) -> str:
        return re.sub(rf"\b{variable}\b", found[1], _step(builder, variable, ops))

    builder.write(re.sub(r"STEP\((\w+)\)", step, source))


def _condition(builder: Builder, variable: str, test: str) -> str:
    """The threshold lies well to one side of the value."""
    subject, outcome = test.split()
    if subject == "shape":
        rows = builder.shape(variable)[0]
        return f"{variable}.shape[0] > {rows - 1 if outcome == 'holds' else rows}"
    total = builder.value(variable).wide.sum()
    gap = 1 + abs(total) / 4
    return f"{variable}.sum() > {total - gap if outcome == 'holds' else total + gap:.1f}"


def _step(builder: Builder, variable: str, ops: list[str]) -> str:
    for op in builder.chance.permutation(ops):
        others = [variable] if builder.happens(0.3) else []
        with suppress(Unsound):
            expression, [result] = builder.valid_call(f"paddle.{op}", variable, others)
            if tuple(result.shape) == builder.shape(variable):
                return expression
    raise Unsound("no step keeps the shape")
