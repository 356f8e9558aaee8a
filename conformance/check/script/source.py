"""What the text of a script tells about it."""

import ast
import re
import warnings

from conformance.reference.dtypes import ALL, DType

_ASKS_FOR_VERSION = re.compile(r"\bif .*version")


def branches_on_version(source: str) -> bool:
    return bool(_ASKS_FOR_VERSION.search(source))


def asserts_something(source: str) -> bool:
    """Whether it checks a result itself. Functions that nothing calls, such as pytest's tests, do not count."""
    tree = _parse(source)
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef) and statement.name not in names:
            continue
        if any(map(_is_check, ast.walk(statement))):
            return True
    return False


def named_dtypes(source: str) -> set[DType]:
    """Returns the dtypes that the code spells as a string or an attribute, such as `paddle.float16`."""
    names = set()
    for node in ast.walk(_parse(source)):
        match node:
            case ast.Constant(str(name)) | ast.Attribute(attr=name):
                names.add(name)
    return {dtype for dtype in ALL if dtype.value in names}


def _parse(source: str) -> ast.Module:
    """A script that does not parse counts as empty here. Running it reports the error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _is_check(node: ast.AST) -> bool:
    match node:
        case ast.Assert():
            return True
        case ast.If(body=[*_, ast.Raise()]):
            return True
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name), arguments):
            return name.startswith("assert") or (name == "exit" and any(map(_may_be_failure, arguments)))
    return False


def _may_be_failure(status: ast.expr) -> bool:
    """`sys.exit(main())` is a habit, and no check."""
    if isinstance(status, ast.Constant):
        return bool(status.value)
    return not (isinstance(status, ast.Call) and not status.args)
