"""Reads the text of an `ObjectCase`, as `notation.write` gives it: the input tensors, and then the program.

A case file may come from anyone, and the program is executed. So it may hold only plain statements that use
Paddle's ops and classes, and the methods of what those return.
"""

import ast
import builtins
import inspect
import re
from collections.abc import Collection, Iterator, Set
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from conformance.errors import ConformanceError
from conformance.generate import notation
from conformance.generate.case import Case
from conformance.generate.inputs import Input
from conformance.generate.objects import New, ObjectCase, Source, new
from conformance.generate.scenarios import mode_named
from conformance.reference.classes import CLASS_OF_API, CLASSES
from conformance.reference.nn.layer import LayerHook
from conformance.reference.registry import OP_OF_API
from conformance.reference.tensor import Tensor
from conformance.worker.modes import Mode

_SYNTAX = (
    *(ast.Module, ast.Assign, ast.Expr, ast.For, ast.With, ast.withitem, ast.Call, ast.keyword, ast.Lambda),
    *(ast.arguments, ast.arg, ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.Starred, ast.Constant),
    *(ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.DictComp, ast.comprehension, ast.IfExp, ast.Compare),
    *(
        ast.BinOp,
        ast.UnaryOp,
        ast.operator,
        ast.unaryop,
        ast.cmpop,
        ast.expr_context,
        ast.AugAssign,
        ast.Delete,
    ),
)
_GLOBALS = {*"nan inf abs bool complex dict float int iter len list range sorted zip".split()}  # noqa: SIM905
_RESERVED = {*dir(builtins), "__builtins__", "paddle", "np", "printed"} - {"input", "_"}
_NUMBERED_MEMBER = re.compile(r"(weight|bias)_\w+|[a-z]+\d")
_HELPERS = {
    *("np.array", "np.zeros", "np.resize", "paddle.create_parameter", "paddle.grad"),
    *("paddle.regularizer.L1Decay", "paddle.regularizer.L2Decay"),
    *("paddle.no_grad", "paddle.seed", "paddle.set_default_dtype", "paddle.utils.unique_name.guard"),
}
_ASSIGNED = re.compile(r"(?:\bself\.|^    (?=\w+: ))(?!__)(\w+)", re.MULTILINE)  # an attribute, or a field
_DEFAULT_DTYPE = re.compile(r'paddle\.set_default_dtype\("\w+"\)')


def parse_witness(text: str) -> Case:
    """Reads a call, or a program of several lines: a generated one, or one that makes an object."""
    if re.search(r"^# *covers: *programs\b", text.strip(), re.MULTILINE):
        from conformance.generate.programs.reading import parse_program  # It imports this module.

        return parse_program(text)
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        if len(ast.parse(text.strip()).body) > 1:
            return parse(text)
    return notation.parse(text)


def parse(text: str) -> ObjectCase:
    text = text.strip()
    tensors, statements = split_declarations(ast.parse(text).body)
    check_statements(statements, tensors)
    lines = [ast.get_source_segment(text, statement) or "" for statement in statements]
    covers = re.match(r"# covers: (\S+)", text)
    position, variable, constructor = _subject(statements, text, covers[1] if covers else None)
    setup = tuple(line for line in lines[:position] if not _DEFAULT_DTYPE.fullmatch(line))
    state, steps = _split_loading(lines[position + 1 :], variable, tensors)
    result = ""
    if steps[:1] == ["out = []"]:
        steps = steps[1:]
    elif steps and steps[-1].startswith("out = "):
        result = steps.pop().removeprefix("out = ")
    else:
        raise ConformanceError("the steps begin with `out = []`, or end with `out = ...`")
    return ObjectCase(
        variable,
        constructor,
        tuple(steps),
        result,
        tensors,
        setup,
        state,
        sets_default_dtype=len(setup) < position,
        mode=_mode(text),
        is_called_again=notation.CALLED_AGAIN in text.split("\n"),
    )


def _mode(text: str) -> Mode:
    named = re.search(r"^# mode:(.*)", text, re.MULTILINE)
    return mode_named(named[1].strip()) if named else Mode.DYNAMIC


def split_declarations(statements: list[ast.stmt]) -> tuple[dict[str, Input], list[ast.stmt]]:
    """Returns the tensors that the first statements declare, and the other statements."""
    tensors: dict[str, Input] = {}
    while statements and (declared := _declaration(statements[0])):
        tensors |= declared
        statements = statements[1:]
    return tensors, statements


def _declaration(statement: ast.stmt) -> dict[str, Input]:
    match statement:
        case ast.Assign([ast.Name(name)], value):
            with suppress(ConformanceError):
                return {name: notation.parse_tensor(ast.unparse(value))}
    return {}


def _subject(statements: list[ast.stmt], text: str, api: str | None) -> tuple[int, str, New]:
    """Finds the first object of the class that the case covers, or else the first that no other is made from."""
    made = []
    for position, statement in enumerate(statements):
        match statement:
            case ast.Assign([ast.Name(variable)], value):
                constructor = _argument(value, text)
                if isinstance(constructor, New) and api in (None, constructor.api):
                    made.append((position, variable, constructor))
    for index, (_, variable, _) in enumerate(made):
        later = " ".join(repr(constructor) for *_, constructor in made[index + 1 :])
        if api or not re.search(rf"(?<![.\w]){variable}\b(?!=)", later):
            return made[index]
    raise ConformanceError(f"no line assigns a new {api or 'layer, optimizer or the like'} to a variable")


def _argument(node: ast.expr, text: str) -> Any:
    match node:
        case ast.List(items):
            return [_argument(item, text) for item in items]
        case ast.Tuple(items):
            return tuple(_argument(item, text) for item in items)
        case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
            return {
                _argument(key, text): _argument(value, text)
                for key, value in zip(keys, values, strict=True)
                if key
            }
        case ast.Call(api) if ast.unparse(api) in CLASS_OF_API:
            return _new(ast.unparse(api), node, text)
    with suppress(ValueError):
        return (
            float(ast.unparse(node))
            if ast.unparse(node) in ("inf", "-inf", "nan")
            else ast.literal_eval(node)
        )
    return Source(ast.get_source_segment(text, node) or "")


def _new(api: str, node: ast.Call, text: str) -> New:
    args = [_argument(argument, text) for argument in node.args]
    keywords = {str(keyword.arg): _argument(keyword.value, text) for keyword in node.keywords}
    try:
        bound = CLASS_OF_API[api].signature.bind(*args, **keywords)
    except TypeError as error:
        raise ConformanceError(f"{api}: {error}") from None
    # What a `**parameter` collects stays under its own keywords.
    given = {name: value for name, value in bound.arguments.items() if value != keywords or not keywords}
    return new(api, **given | keywords).by_position(len(args))


def _split_loading(
    lines: list[str], variable: str, tensors: Collection[str]
) -> tuple[dict[str, str], list[str]]:
    """Returns the state that the first lines load, and the other lines."""
    member = rf"{re.escape(variable)}((?:\.\w+|\[\d+\])+)"
    state = {}
    for position, line in enumerate(lines):
        if (loads := re.fullmatch(rf"{member}\.set_value\((\w+)\)", line)) and loads[2] in tensors:
            state[re.sub(r"\[(\d+)\]", r".\1", loads[1])[1:]] = loads[2]
        elif not ((binds := re.fullmatch(rf"(\w+) = {member}", line)) and binds[1] in state.values()):
            return state, lines[position:]
    return state, []


def check_statements(
    statements: list[ast.stmt], tensors: Collection[str], more_syntax: tuple[type, ...] = ()
) -> None:
    program = ast.Module(statements, [])
    nodes = list(ast.walk(program))
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    variables = {*tensors, *(node.arg for node in nodes if isinstance(node, ast.arg))}
    variables |= {node.id for node in stored if isinstance(node, ast.Name)}
    variables |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    # A name that the program assigns is its own, unless it could also reach into Python or NumPy.
    members = {node.attr for node in stored if isinstance(node, ast.Attribute) and node.attr.isalnum()}
    names = (variables - _RESERVED) | _GLOBALS
    attributes = (members - set(dir(np.ndarray))) | _attributes()
    for node in _refused(program, names, attributes, _SYNTAX + more_syntax):
        line = getattr(node, "lineno", 1)
        raise ConformanceError(f"line {line}: a witness may not use `{ast.unparse(node)[:60]}`")


def _refused(
    node: ast.AST, names: Set[str], attributes: Set[str], syntax: tuple[type, ...]
) -> Iterator[ast.AST]:
    match node:
        case ast.Attribute() if any(
            ast.unparse(node) in apis for apis in (_HELPERS, OP_OF_API, CLASS_OF_API)
        ):
            return
        case ast.Attribute(attr=name) if name not in attributes and not _NUMBERED_MEMBER.fullmatch(name):
            yield node
        case ast.Name(name) if name not in names:
            yield node
        case _ if not isinstance(node, syntax):
            yield node
    for child in ast.iter_child_nodes(node):
        yield from _refused(child, names, attributes, syntax)


@cache
def _attributes() -> frozenset[str]:
    """The methods of the reference's objects, and the attributes that those assign."""
    owners = [LayerHook, list, dict, *(record.definition for record in CLASSES.values())]
    names = {name for owner in owners for name in dir(owner) if not name.startswith("_")}
    for module in {inspect.getmodule(owner) for owner in [Tensor, *owners]} - {builtins}:
        names.update(_ASSIGNED.findall(inspect.getsource(module)) if module else [])
    return frozenset(names)
