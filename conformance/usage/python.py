"""The uses of Paddle in one Python file, with what is known of the arguments of each call."""

import ast
import re
import warnings
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from conformance.usage.expressions import ApiReference, ExpressionReader, Role, dotted_name
from conformance.usage.results import PLAIN_MODULES
from conformance.usage.values import Api, Items, Opaque, Value, either, widened

_BUILT_ON_PADDLE = re.compile(r"paddle\w*|pp(cls|det|diffusers|gan|ocr|sci)|pgl|parl")
_ONLY_IN_PADDLE = ("stop_gradient", "clear_gradient", "clear_grad")
_CATCHES_A_MISSING_NAME = {
    "ImportError",
    "ModuleNotFoundError",
    "AttributeError",
    "Exception",
    "BaseException",
}
_ASKS_FOR_THE_RELEASE = re.compile(r"version|hasattr\((paddle|fluid|nn|F)\b", re.IGNORECASE)

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Module(NamedTuple):
    """What one Python file tells about its use of Paddle."""

    references: list[ApiReference]
    imports: set[str]  # each part of each dotted name that it imports
    uses_paddle: bool


def parse(source: str) -> ast.Module:
    """Raises as `ast.parse` does."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def read_module(tree: ast.Module) -> Module:
    nodes = list(ast.walk(tree))
    imports = [name.split(".") for node in nodes for name in _imported(node)]
    uses_paddle = any(_BUILT_ON_PADDLE.fullmatch(parts[0]) for parts in imports) or any(
        isinstance(node, ast.Attribute) and node.attr in _ONLY_IN_PADDLE for node in nodes
    )
    references = _ModuleReader(nodes).read(tree)
    ordered = sorted(dict.fromkeys(references), key=lambda reference: (reference.line, reference.api))
    return Module(ordered, {part for parts in imports for part in parts}, uses_paddle)


def _imported(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module, names, level):
            return [f"{'.' if level else ''}{module or ''}.{alias.name}" for alias in names]
    return []


class _Waiting(NamedTuple):
    """A function whose body is read once the scope around it is complete, with the state of the reader there."""

    function: _Function
    variables: dict[str, Value]
    attributes: dict[str, Value]
    base: str
    is_guarded: bool


class _ModuleReader(ExpressionReader):
    """Goes through the statements in order, and keeps what is known of each variable."""

    def __init__(self, nodes: Sequence[ast.AST]) -> None:
        super().__init__()
        self._assignments = Counter(_assigned_names(nodes))
        self._waiting: deque[_Waiting] = deque()

    def read(self, tree: ast.Module) -> list[ApiReference]:
        self._block(tree.body)
        while self._waiting:
            function, outer, self.attributes, self.base, self.is_guarded = self._waiting.popleft()
            self.variables = {name: self._lasting(name, value) for name, value in outer.items()}
            self.forget_parameters(function.args)
            self._block(function.body)
        return self.references

    def _lasting(self, name: str, value: Value) -> Value:
        """A function may run before the last assignment to a variable around it."""
        return value if self._assignments[name] <= 1 or isinstance(value, Api) else widened(value)

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                for part in filter(None, [*node.decorator_list, *node.args.defaults, *node.args.kw_defaults]):
                    self.value(part)
                self.variables[node.name] = Opaque.UNKNOWN
                self._waiting.append(
                    _Waiting(node, self.variables, self.attributes, self.base, self.is_guarded)
                )
            case ast.ClassDef():
                self._class(node)
            case ast.Assign([ast.Name(name)], value) if self._assignments[name] == 1 and self.api_named(
                value
            ):
                self.variables[name] = self.value(value, Role.NAMED)
            case ast.Assign(targets, value):
                self._assign(targets, self.value(value))
            case ast.AnnAssign(target, _, value):  # An annotation calls nothing.
                if value:
                    self._assign([target], self.value(value))
            case ast.AugAssign(target, operator, value):
                self._assign(
                    [target], self.operation(node, operator, [self.value(target), self.value(value)])
                )
            case ast.If(test, body, otherwise):
                self.value(test)
                with self._guarded(bool(_ASKS_FOR_THE_RELEASE.search(ast.unparse(test)))):
                    self._alternatives([body, otherwise])
            case ast.Try(body, handlers, otherwise, last):
                with self._guarded(any(map(_catches_a_missing_name, handlers))):
                    self._alternatives([[*body, *otherwise], *(handler.body for handler in handlers)])
                self._block(last)
            case _:
                self._other_statement(node)

    def _other_statement(self, node: ast.stmt) -> None:
        is_loop = isinstance(node, ast.For | ast.AsyncFor | ast.While)
        if is_loop:  # A later turn sees what an earlier one assigned.
            for name in set(_assigned_names(list(ast.walk(node)))) & self.variables.keys():
                self.variables[name] = widened(self.variables[name])
        for part in ast.iter_child_nodes(node):
            if not isinstance(part, ast.stmt | ast.match_case):
                self.value(part)
        if isinstance(node, ast.Match):
            self._alternatives([[], *(case.body for case in node.cases)])
        elif statements := [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.stmt)]:
            self._alternatives([statements, []] if is_loop else [statements])

    def _alternatives(self, blocks: Sequence[Sequence[ast.stmt]]) -> None:
        """Reads blocks of which one is run, and keeps what holds after any of them."""
        before = dict(self.variables)
        after: dict[str, Value] = {}
        for block in blocks:
            self._block(block)
            for name, value in self.variables.items():
                known = after.setdefault(name, value)
                if known is not value:
                    # Of two imports under one name, the first is the one that is tried.
                    is_import = isinstance(known, Api) and not self._assignments[name]
                    after[name] = known if is_import else either(known, value)
            self.variables.clear()  # The functions that wait hold this very dictionary.
            self.variables.update(before)
        self.variables.update(after)

    def _assign(self, targets: Sequence[ast.expr], value: Value) -> None:
        if isinstance(value, Api) or (isinstance(value, Items) and value.is_mutable):
            stored = widened(value)
        else:
            stored = value
        for target in targets:
            name = dotted_name(target)
            if isinstance(target, ast.Name):
                self.variables[name] = stored
            elif name.startswith("self.") and name.count(".") == 1:
                self.attributes[name] = either(self.attributes.get(name, widened(stored)), widened(stored))
            elif isinstance(target, ast.Subscript):
                self.subscript(target, value)
            else:
                self.value(target)

    def _class(self, node: ast.ClassDef) -> None:
        has_constructor = any(
            isinstance(part, ast.FunctionDef) and part.name == "__init__" for part in node.body
        )
        bases = [self.value(base, Role.NAMED if has_constructor else Role.USED) for base in node.bases]
        for decorator in node.decorator_list:
            self.value(decorator)
        outer = self.attributes, self.base
        self.attributes = {}
        self.base = bases[0].name if bases and isinstance(bases[0], Api) else ""
        before = dict(self.variables)
        self._block(node.body)
        self.variables.clear()  # The names in a class are not seen by its methods.
        self.variables.update(before | {node.name: Opaque.UNKNOWN})
        self.attributes, self.base = outer

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias, full_name in zip(node.names, _imported(node), strict=True):
            package = full_name.partition(".")[0]
            binds_package = isinstance(node, ast.Import) and not alias.asname
            variable = package if binds_package else alias.asname or alias.name
            if package != "paddle":
                self.variables[variable] = Opaque.PLAIN if package in PLAIN_MODULES else Opaque.UNKNOWN
                if isinstance(node, ast.Import):
                    self.other_modules.add(variable)
                continue
            self.refer(full_name.removesuffix(".*"), alias.lineno, Role.NAMED)
            if alias.name == "*":
                self.star_imports.append(full_name.removesuffix(".*"))
            else:
                self.variables[variable] = Api(package if binds_package else full_name)
                if self.is_guarded and variable != "paddle":
                    self.guarded_variables.add(variable)

    @contextmanager
    def _guarded(self, is_guarded: bool) -> Iterator[None]:
        was_guarded = self.is_guarded
        self.is_guarded |= is_guarded
        yield
        self.is_guarded = was_guarded


def _assigned_names(nodes: Sequence[ast.AST]) -> Iterator[str]:
    return (node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))


def _catches_a_missing_name(handler: ast.ExceptHandler) -> bool:
    if isinstance(handler.body[-1], ast.Raise):
        return False
    caught = re.findall(r"\w+", ast.unparse(handler.type)) if handler.type else ["BaseException"]
    return not _CATCHES_A_MISSING_NAME.isdisjoint(caught)
