"""The smaller programs that shrinking tries. Many are not sound, and those are never run."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from conformance.generate.programs.program import Program
from conformance.generate.programs.steps import Step, names_read, statements_in, step_of
from conformance.generate.programs.trial import Trial

_NUMBERED = re.compile(r"\b([vwx])\d+\b")


def shorter_programs(program: Program) -> Iterator[Program]:
    """Each comes first without the steps that nothing needs any more, and then with them."""
    for changed in [program, *_with_other_outputs(program), *_with_later_start(program), *_edited(program)]:
        options = [without_dead_steps(changed), changed]
        yield from (renumbered(option) for option in options if not _is_one_call(option))


def _is_one_call(program: Program) -> bool:
    """Each call has been tried alone before a program is shrunk."""
    match program.tree.body:
        case [first, ast.Assign(value=ast.Name())] if step := step_of(first):
            return len(set(step.reads)) == len(step.reads)
    return False


def _with_other_outputs(program: Program) -> Iterator[Program]:
    """Returns any one variable, or all but one of the outputs."""
    *lines, last = program.script.split("\n")
    outputs = names_read(ast.parse(last))
    options = [[name] for name in dict.fromkeys(name for step in program.steps for name in step.results)]
    if len(outputs) > 2:
        options += [outputs[:index] + outputs[index + 1 :] for index in range(len(outputs))]
    for names in options:
        yield replace(program, script="\n".join([*lines, returning(names)]))


def returning(names: Sequence[str]) -> str:
    return f"out = {names[0]}" if len(names) == 1 else f"out = [{', '.join(names)}]"


def _with_later_start(program: Program) -> Iterator[Program]:
    """Makes the result of a step an input. Where later lines assign or write to it, filler copies that input."""
    trial = Trial(program.inputs)
    for position, statement in enumerate(program.tree.body[:-1]):
        trial.run(ast.unparse(statement))
        step = step_of(statement)
        if step and len(step.results) == 1:
            [name] = step.results
            value = trial.value(name)
            source = f"x{len(program.tensors) + 100}"
            for factor in (1, 2):
                tree = program.tree
                tree.body[position] = ast.parse(f"{name} = {source} * 2").body[0]
                if factor == 1:
                    del tree.body[position]
                    _rename(tree, name, source)
                x = program.declared(replace(value, values=(value.values / factor).round(2)))
                yield _with_tree(replace(program, tensors={**program.tensors, source: x}), tree)


def _edited(program: Program) -> Iterator[Program]:
    """Changes one statement at a time."""
    for index, original in enumerate(list(statements_in(program.tree))[:-1]):
        for source in _replacements(original):
            tree = program.tree
            _replace(tree, list(statements_in(tree))[index], source)
            yield _with_tree(program, tree)
        step = step_of(original)
        if step and len(step.results) == 1 and _NUMBERED.fullmatch(step.results[0]):
            # Its readers take an operand in its place.
            for operand in filter(_NUMBERED.fullmatch, dict.fromkeys(step.reads[:2])):
                tree = program.tree
                _replace(tree, list(statements_in(tree))[index], [])
                _rename(tree, step.results[0], operand)
                yield _with_tree(program, tree)


def _replacements(statement: ast.stmt) -> Iterator[Sequence[ast.stmt]]:
    yield []
    match statement:
        case ast.If(test, body, orelse):
            yield from (body, orelse, [ast.If(test, body, [])])
        case ast.For(body=body) | ast.While(body=body):
            yield body
        case ast.Assign(targets, ast.IfExp(_, first, second)):
            yield from ([ast.Assign(targets, option, lineno=0)] for option in (first, second))
        case ast.AugAssign(target, _, value):
            yield [ast.Assign([target], value, lineno=0)]
    match statement:
        case ast.If(ast.BoolOp(_, tests), body, orelse) | ast.While(ast.BoolOp(_, tests), body, orelse):
            yield from ([type(statement)(test, body, orelse)] for test in tests)
    if step := step_of(statement):
        for source in _plainer_steps(step, ast.unparse(statement)):
            yield ast.parse(source).body


def _plainer_steps(step: Step, source: str) -> Iterator[str]:
    if not step.is_filler and len(step.results) == 1:
        yield from (f"{step.results[0]} = {operand} * 2" for operand in dict.fromkeys(step.reads[:2]))
    for keyword in step.keywords:
        written = re.escape(ast.unparse(keyword))
        yield re.sub(rf", {written}(?=[,)])|(?<=\(){written}(, |(?=\)))", "", source, count=1)


def _replace(tree: ast.Module, old: ast.stmt, new: Sequence[ast.stmt]) -> None:
    """A block that becomes empty gets a `pass`."""
    for node in [tree, *statements_in(tree)]:
        for name in ("body", "orelse"):
            block = getattr(node, name, [])
            if old in block:
                block[block.index(old) : block.index(old) + 1] = new
                block[:] = [statement for statement in block if not isinstance(statement, ast.Pass)]
                if name == "body" and not block:
                    block.append(ast.Pass())


def _rename(tree: ast.Module, old: str, new: str) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id == old:
            node.id = new


def without_dead_steps(program: Program) -> Program:
    """Keeps the statements at the top level that assign or may write to something that is read later."""
    tree = program.tree
    *statements, last = tree.body
    needed, kept = set(names_read(last)), [last]
    for statement in reversed(statements):
        step = step_of(statement)
        is_pure = step is not None and not step.writes_in_place
        touched = step.results if step and is_pure else _variables(statement)
        # A write through a view touches a name that nothing else need read.
        if not needed.isdisjoint(touched) or (step and not is_pure):
            kept.insert(0, statement)
            needed.update(names_read(statement))
    return _with_tree(program, ast.Module(kept, []))


def _variables(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef):
        return [statement.name]
    return [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]


def renumbered(program: Program) -> Program:
    """Numbers the variables in the order in which they appear, so that equal programs have one key."""
    names: dict[str, str] = {}
    for found in _NUMBERED.finditer(program.script):
        count = sum(name.startswith(found[1]) for name in names)
        names.setdefault(found[0], f"{found[1]}{count + 1}")
    script = _NUMBERED.sub(lambda found: names[found[0]], program.script)
    return replace(
        program, script=script, tensors={names.get(name, name): x for name, x in program.inputs.items()}
    )


def _with_tree(program: Program, tree: ast.Module) -> Program:
    source = ast.unparse(tree).replace("'", '"').replace("\n\n", "\n")
    return replace(program, script=source)
