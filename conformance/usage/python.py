"""The uses of Paddle in one Python file."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.USub: "neg",
    ast.Invert: "invert",
}
_CONTAINER_LITERALS = (ast.JoinedStr, ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp)
_NO_API = re.compile(r"paddle(\.(Tensor|bool|(b?float|u?int|complex)\d+|__version__\b.*|version\b.*))?")
_BUILT_ON_PADDLE = re.compile(r"paddle\w*|pp(cls|det|diffusers|gan|ocr|sci)|pgl|parl")
_ONLY_IN_PADDLE = ("stop_gradient", "clear_gradient", "clear_grad")


class ApiReference(NamedTuple):
    """A place in a file that names a Paddle API, or may do so."""

    api: str
    line: int
    certain: bool  # False where only a name matches, since nothing says that the object is a tensor


class Module(NamedTuple):
    """What one Python file tells about its use of Paddle."""

    references: list[ApiReference]
    imports: set[str]  # each part of each dotted name that it imports
    uses_paddle: bool


def read_module(source: str) -> Module:
    """Raises as `ast.parse` does."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    reader = _Reader(tree)
    references = sorted(set(reader.references()), key=lambda reference: (reference.line, reference.api))
    imports = [name.split(".") for node in reader.nodes for name in _imported(node)]
    uses_paddle = any(_BUILT_ON_PADDLE.fullmatch(parts[0]) for parts in imports) or any(
        isinstance(node, ast.Attribute) and node.attr in _ONLY_IN_PADDLE for node in reader.nodes
    )
    return Module(references, {part for parts in imports for part in parts}, uses_paddle)


def _imported(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module, names, level):
            return [f"{'.' if level else ''}{module or ''}.{alias.name}" for alias in names]
    return []


class _Reader:
    """Finds the references to Paddle in a syntax tree, following imports and top-level aliases."""

    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self.aliases: dict[str, str] = {}  # for Paddle and its parts
        self.other_modules: set[str] = set()
        self.star_imports: list[str] = []
        self.skipped: set[ast.AST] = set()
        for node in self.nodes:
            self._read_declaration(node)
        for node in tree.body:
            match node:
                case ast.Assign([ast.Name(name)], value) if api := self._api(value):
                    self.aliases[name] = api
                    self.skipped.update(ast.walk(node))

    def references(self) -> Iterator[ApiReference]:
        for node in self.nodes:  # a node comes before its parts
            if node in self.skipped or not isinstance(node, ast.expr | ast.AugAssign):
                continue
            line = (node.end_lineno if isinstance(node, ast.Attribute) else None) or node.lineno
            if (api := self._api(node)) or _dotted_name(node).partition(".")[0] in self.other_modules:
                self.skipped.update(ast.walk(node))
                if api and not _NO_API.fullmatch(api):
                    yield ApiReference(api, line, certain=True)
            else:
                yield from (ApiReference(api, line, certain=False) for api in self._possible_apis(node))

    def _read_declaration(self, node: ast.AST) -> None:
        """Records what an import binds. Type annotations call nothing, so they are skipped."""
        match node:
            case ast.Import(names):
                for alias in names:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    if _is_paddle(module):
                        self.aliases[alias.asname or module] = module
                    else:
                        self.other_modules.add(alias.asname or module)
            case ast.ImportFrom(str(module), [ast.alias("*")], 0) if _is_paddle(module):
                self.star_imports.append(module)
            case ast.ImportFrom(str(module), names, 0) if _is_paddle(module):
                self.aliases |= {alias.asname or alias.name: f"{module}.{alias.name}" for alias in names}
            case (
                ast.arg(annotation=ast.expr() as hint)
                | ast.AnnAssign(annotation=hint)
                | ast.FunctionDef(returns=ast.expr() as hint)
            ):
                self.skipped.update(ast.walk(hint))

    def _api(self, node: ast.AST) -> str:
        root, dot, rest = _dotted_name(node).partition(".")
        return self.aliases[root] + dot + rest if root in self.aliases else ""

    def _possible_apis(self, node: ast.AST) -> list[str]:
        """Returns the APIs that the node uses if its operands are tensors."""
        match node:
            case ast.Attribute(owner, name) if not _is_literal(owner):
                return [f"paddle.Tensor.{name}"]
            case ast.Call(ast.Name(name)) if name not in self.aliases:
                apis = [f"{module}.{name}" for module in self.star_imports]
                if name in ("abs", "pow"):
                    apis.append(f"paddle.Tensor.__{name}__")
                return apis
            case ast.Subscript(owner, index, use) if not _is_literal(owner) and not _is_text(index):
                return [f"paddle.Tensor.__{'set' if isinstance(use, ast.Store) else 'get'}item__"]
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                return _operator_apis([operator], [left, right])
            case ast.UnaryOp(unary, operand):
                return _operator_apis([unary], [operand])
            case ast.Compare(left, operators, others):
                return _operator_apis(list(operators), [left, *others])
        return []


def _operator_apis(operators: list[ast.AST], operands: list[ast.expr]) -> list[str]:
    if all(map(_is_literal, operands)):
        return []
    if any(_is_text(operand) or isinstance(operand, _CONTAINER_LITERALS) for operand in operands):
        return []
    names = (_OPERATORS.get(type(operator)) for operator in operators)
    return [f"paddle.Tensor.__{name}__" for name in names if name]


def _dotted_name(node: ast.AST) -> str:
    """Returns an empty string unless the node is a name with nothing but attributes after it."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(names)]) if isinstance(node, ast.Name) else ""


def _is_paddle(module: str) -> bool:
    return module.partition(".")[0] == "paddle"


def _is_literal(node: ast.expr) -> bool:
    """Whether the node is evidently not a tensor."""
    return isinstance(node, (ast.Constant, *_CONTAINER_LITERALS))


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
