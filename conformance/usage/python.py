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
_DISPLAYS = (ast.JoinedStr, ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp)
_NO_API = re.compile(r"paddle(\.(Tensor|bool|(b?float|u?int|complex)\d+|__version__\b.*|version\b.*))?")
_BUILT_ON_PADDLE = re.compile(r"paddle\w*|pp(cls|det|diffusers|gan|ocr|sci)|pgl|parl")
_ONLY_IN_PADDLE = ("stop_gradient", "clear_gradient", "clear_grad")


class Mention(NamedTuple):
    api: str
    line: int
    certain: bool  # False where only a name matches, since nothing says that the object is a tensor


class Module(NamedTuple):
    mentions: list[Mention]
    imports: set[str]  # each part of each dotted name that it imports
    shows_paddle: bool


def read_module(source: str) -> Module:
    """Raises as `ast.parse` does."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    reader = _Reader(tree)
    mentions = sorted(set(reader.mentions()), key=lambda mention: (mention.line, mention.api))
    imports = [name.split(".") for node in reader.nodes for name in _imported(node)]
    shows_paddle = any(_BUILT_ON_PADDLE.fullmatch(parts[0]) for parts in imports) or any(
        isinstance(node, ast.Attribute) and node.attr in _ONLY_IN_PADDLE for node in reader.nodes
    )
    return Module(mentions, {part for parts in imports for part in parts}, shows_paddle)


def _imported(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module, names, level):
            return [f"{'.' if level else ''}{module or ''}.{alias.name}" for alias in names]
    return []


class _Reader:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes = list(ast.walk(tree))
        self.aliases: dict[str, str] = {}  # for Paddle and its parts
        self.other_modules: set[str] = set()
        self.starred: list[str] = []
        self.passed_over: set[ast.AST] = set()
        for node in self.nodes:
            self._note(node)
        for node in tree.body:
            match node:
                case ast.Assign([ast.Name(name)], value) if api := self._api(value):
                    self.aliases[name] = api
                    self.passed_over.update(ast.walk(node))

    def mentions(self) -> Iterator[Mention]:
        for node in self.nodes:  # a node comes before its parts
            if node in self.passed_over or not isinstance(node, ast.expr | ast.AugAssign):
                continue
            line = (node.end_lineno if isinstance(node, ast.Attribute) else None) or node.lineno
            if (api := self._api(node)) or _dotted(node).partition(".")[0] in self.other_modules:
                self.passed_over.update(ast.walk(node))
                if api and not _NO_API.fullmatch(api):
                    yield Mention(api, line, certain=True)
            else:
                yield from (Mention(api, line, certain=False) for api in self._guesses(node))

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names):
                for it in names:
                    module = it.name if it.asname else it.name.partition(".")[0]
                    if _is_paddle(module):
                        self.aliases[it.asname or module] = module
                    else:
                        self.other_modules.add(it.asname or module)
            case ast.ImportFrom(str(module), [ast.alias("*")], 0) if _is_paddle(module):
                self.starred.append(module)
            case ast.ImportFrom(str(module), names, 0) if _is_paddle(module):
                self.aliases |= {it.asname or it.name: f"{module}.{it.name}" for it in names}
            case (
                ast.arg(annotation=ast.expr() as hint)
                | ast.AnnAssign(annotation=hint)
                | ast.FunctionDef(returns=ast.expr() as hint)
            ):
                self.passed_over.update(ast.walk(hint))

    def _api(self, node: ast.AST) -> str:
        root, dot, rest = _dotted(node).partition(".")
        return self.aliases[root] + dot + rest if root in self.aliases else ""

    def _guesses(self, node: ast.AST) -> list[str]:
        match node:
            case ast.Attribute(owner, name) if not _is_plain(owner):
                return [f"paddle.Tensor.{name}"]
            case ast.Call(ast.Name(name)) if name not in self.aliases:
                by_star = [f"{module}.{name}" for module in self.starred]
                return by_star + [f"paddle.Tensor.__{name}__"] * (name in ("abs", "pow"))
            case ast.Subscript(owner, index, use) if not _is_plain(owner) and not _is_text(index):
                return [f"paddle.Tensor.__{'set' if isinstance(use, ast.Store) else 'get'}item__"]
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                return _of_operators([operator], [left, right])
            case ast.UnaryOp(unary, operand):
                return _of_operators([unary], [operand])
            case ast.Compare(left, operators, others):
                return _of_operators(list(operators), [left, *others])
        return []


def _of_operators(operators: list[ast.AST], operands: list[ast.expr]) -> list[str]:
    if all(map(_is_plain, operands)) or any(_is_text(it) or isinstance(it, _DISPLAYS) for it in operands):
        return []
    return [f"paddle.Tensor.__{_OPERATORS[type(it)]}__" for it in operators if type(it) in _OPERATORS]


def _dotted(node: ast.AST) -> str:
    """Empty unless the node is a name with nothing but attributes after it."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(names)]) if isinstance(node, ast.Name) else ""


def _is_paddle(module: str) -> bool:
    return module.partition(".")[0] == "paddle"


def _is_plain(node: ast.expr) -> bool:
    """Whether it is evidently not a tensor."""
    return isinstance(node, (ast.Constant, *_DISPLAYS))


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
