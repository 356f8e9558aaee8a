"""Runs docstring examples, one statement at a time, on a Paddle that is real or the reference.

As a script in a real Paddle's Python, it reads the examples of the APIs in its arguments, runs them, and pickles
what they did to the file named first.
"""

import builtins
import pickle
import re
import sys
import warnings
from functools import reduce

import numpy as np

MOST_ELEMENTS = 300_000


class Session:
    """The variables of one example."""

    def __init__(self, paddle):
        self.paddle = paddle
        self.printed = []
        replaced = {"__import__": self._import, "print": self._print}
        self.scope = {"__builtins__": vars(builtins) | replaced, "__name__": "example", "paddle": paddle}
        self.variables = {}
        np.random.seed(0)

    def run(self, statement):
        """The variables that the statement changed, and what it printed."""
        self.printed.clear()
        hook, sys.displayhook = sys.displayhook, self._print
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(compile(statement, "<example>", "single"), self.scope)
        finally:
            sys.displayhook = hook
        return {"changed": self.changes(), "variables": self.variables, "printed": list(self.printed)}

    def changes(self):
        before = self.variables
        now = {name: self._plain(value) for name, value in self.scope.items()}
        self.variables = {name: value for name, value in now.items() if value is not None}
        return {name: value for name, value in self.variables.items() if value != before.get(name)}

    def _plain(self, value):
        """Tensors, arrays, numbers and the state of a layer as builtins, and None for all else."""
        if isinstance(value, self.paddle.nn.Layer):
            value = list(value.state_dict().values())
        if isinstance(value, list | tuple):
            items = [self._plain(item) for item in value]
            return items if items and None not in items else None
        is_tensor = isinstance(value, self.paddle.Tensor)
        if not (is_tensor or isinstance(value, np.ndarray | np.generic | int | float | complex)):
            return None
        if is_tensor and np.prod(value.shape) > MOST_ELEMENTS:
            raise MemoryError("a tensor is too large to be worth comparing")
        try:
            array = value.numpy() if is_tensor else np.asarray(value)
        except (AttributeError, RuntimeError, TypeError, ValueError):  # a static variable has no value
            return None
        packed = (array.dtype.str, array.shape, array.tobytes())
        return {"packed": packed, "stop_gradient": value.stop_gradient if is_tensor else None}

    def _print(self, *values, **_):
        self.printed += [plain for plain in map(self._plain, values) if plain is not None]

    def _import(self, name, scope=None, local=None, fromlist=(), level=0):
        package, *path = name.split(".")
        if package != "paddle" or self.paddle.__name__ == "paddle":
            return __import__(name, scope, local, fromlist, level)
        module = reduce(getattr, path, self.paddle)
        return module if fromlist else self.paddle


def _statements(paddle, api):
    try:
        docstring = reduce(getattr, api.split(".")[1:], paddle).__doc__ or ""
    except AttributeError:
        return ()
    statements = []
    for prompt, code in re.findall(r"^ *(>>>|\.\.\.) (.*)", docstring, re.MULTILINE):
        statements.append(f"{statements.pop()}{code}\n" if prompt == "..." else f"{code}\n")
    return tuple(statement for statement in statements if re.search(r"^ *[^#\s]", statement, re.MULTILINE))


def _transcript(paddle, statements):
    paddle.disable_static()
    paddle.set_device("cpu")
    paddle.set_default_dtype("float32")
    paddle.seed(0)
    session = Session(paddle)
    for statement in statements:
        if "enable_static" in statement and any("optimizer" in other for other in statements):
            return  # The reference trains only in dynamic mode.
        try:
            yield statement, session.run(statement)
        except Exception as error:
            yield statement, {"error": f"{type(error).__name__}: {error}"}
            return


def main(path, *apis):
    import paddle

    owners = {_statements(paddle, api): api for api in reversed(apis)}
    transcripts = {
        api: list(_transcript(paddle, statements)) for statements, api in owners.items() if statements
    }
    with open(path, "wb") as file:
        pickle.dump(transcripts, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
