"""What is special about a program: the ops that it calls, their options, and how the steps hang together.

Values and shapes are left out. They are ordinary by construction, and would only tell alike failures apart.
"""

import ast
from collections.abc import Iterator

import numpy as np

from conformance.generate.programs.aliasing import writes_through_view
from conformance.generate.programs.program import Program
from conformance.generate.programs.soundness import calls_of
from conformance.generate.programs.steps import SETITEM, Step, names_read, statements_in, step_of
from conformance.reference.registry import OPS, short_name

OF_VALUES = frozenset({"broadcast", "left-operand-grows", "parameter-operand"})  # No script shows these.
# Only a program without control flow and writes has these, so it may gain them by losing those.
OF_DATA_FLOW = frozenset({"used-twice", "output-is-read", "unused-result"})
_ARITHMETIC = ("paddle.add", "paddle.subtract", "paddle.multiply", "paddle.divide")

PHRASES = {
    "branch-on-data": "a branch depends on data",
    "branch-on-shape": "a branch depends on a shape",
    "loop-on-data": "a loop ends on data",
    "loop-on-shape": "a loop runs along a shape",
    "loop-over-rows": "a loop runs over a tensor",
    "counted-loop": "a loop has a fixed length",
    "conditional-expression": "a conditional expression is used",
    "and-or": "conditions are joined",
    "break": "a loop is left early",
    "continue": "a round is skipped",
    "function": "a function is called",
    "early-return": "it returns early",
    "list": "tensors are kept in a list",
    "augmented-assignment": "an index is updated with an operator",
    "number-assigned": "a number is assigned to an index",
    "result-dropped": "the result of a call in place is dropped",
    "broadcast": "operands broadcast",
    "left-operand-grows": "the left operand is broadcast",
    "parameter-operand": "a parameter is an operand of arithmetic",
    "channels-first": "the channels come first",
    "output-is-read": "an output is read by a later step",
    "used-twice": "a value is used twice",
    "unused-result": "a result is not used",
    "several-outputs": "there are several outputs",
    "output-is-input": "an input is returned",
}


def traits_of_script(program: Program) -> set[str]:
    tree = program.tree
    found = {trait for step in program.telling_steps for trait in _of_step(step)}
    # Most statements are plain steps, in which there is no form to look for.
    forms = [node for node in tree.body[:-1] if not (isinstance(node, ast.Assign) and step_of(node))]
    found.update(trait for form in forms for node in ast.walk(form) for trait in _of_node(node))
    if writes_through_view(program.steps):
        found.add("write-through-view")
    return found | set(_of_data_flow(program, tree))


def traits_of_run(program: Program) -> set[str]:
    """Those that only the values of the steps show. Fusion passes go by them."""
    found = set()
    for call in calls_of(program):
        if call.op in _ARITHMETIC and len(call.inputs) == 2:
            left, right = call.inputs.values()
            tests = {
                "broadcast": left.shape != right.shape,
                "left-operand-grows": np.broadcast_shapes(left.shape, right.shape) != left.shape,
                "parameter-operand": bool(program.parameters) and (left.is_parameter or right.is_parameter),
            }
            found |= {trait for trait, holds in tests.items() if holds}
    return found


def _of_step(step: Step) -> Iterator[str]:
    yield f"calls:{short_name(step.op)}"
    if step.api == SETITEM:
        if not names_read(step.operands[-1]):
            yield "number-assigned"
    elif step.writes_in_place:
        yield "in-place"
        if not step.results:
            yield "result-dropped"
    layout = OPS[step.op].signature.parameters.get("data_format")
    if layout and all(keyword.arg != layout.name for keyword in step.keywords):
        yield "channels-first"  # Each layout has passes and kernels of its own.
    for keyword in step.keywords:
        yield f"with-{keyword.arg}"
        if isinstance(keyword.value, ast.Constant) and str(keyword.value.value).isidentifier():
            yield f"{keyword.arg}:{keyword.value.value!s}"


def _of_node(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.If(test) | ast.IfExp(test):
            for part in [part for part in ast.walk(test) if isinstance(part, ast.Compare)]:
                if _is_about_shape(part):
                    yield "branch-on-shape"
                elif isinstance(part.left, ast.Call):
                    yield "branch-on-data"
            if isinstance(node, ast.IfExp):
                yield "conditional-expression"
        case ast.While(test):
            yield "loop-on-shape" if _is_about_shape(test) else "loop-on-data"
        case ast.For(iter=ast.Call() as bounds):
            yield "loop-on-shape" if _is_about_shape(bounds) else "counted-loop"
        case ast.For():
            yield "loop-over-rows"
        case ast.FunctionDef(body=body):
            yield "function"
            if any(isinstance(inner, ast.Return) and inner not in body for inner in statements_in(node)):
                yield "early-return"
        case ast.BoolOp():
            yield "and-or"
        case ast.Break() | ast.Continue():
            yield type(node).__name__.lower()
        case ast.Attribute(attr="append"):
            yield "list"
        case ast.AugAssign(ast.Subscript()):
            yield "augmented-assignment"


def _is_about_shape(node: ast.expr) -> bool:
    return any(isinstance(part, ast.Attribute) and part.attr == "shape" for part in ast.walk(node))


def _of_data_flow(program: Program, tree: ast.Module) -> Iterator[str]:
    outputs = names_read(tree.body[-1])
    if len(outputs) > 1:
        yield "several-outputs"
    if not program.inputs.keys().isdisjoint(outputs):
        yield "output-is-input"
    steps = program.steps
    for name in set(outputs) - set(program.inputs) if len(outputs) > 1 else ():
        if any(name in step.reads and step.results and name not in step.results for step in steps):
            yield "output-is-read"
    # Control flow and writes read their variables many times as a matter of course.
    if program.writes_in_place or not all(map(step_of, tree.body[:-1])):
        return
    reads = [name for step in steps for name in step.reads]
    results = {name for step in steps for name in step.results}
    if len({*reads, *outputs}) < len(reads) + len(outputs):
        yield "used-twice"
    if results - {*reads, *outputs}:
        yield "unused-result"
