"""The parts of a repro, and the template that makes a script of them."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from textwrap import indent
from typing import Self

from conformance.worker.spellings import SPELLINGS

_TEMPLATE = """\
{preamble}
try:
{stand_ins}{action}
except Exception as error:
{handler}
{checks}"""
_INDENT = "    "
_SCRIPT = re.compile(r"(.*?)\ntry:\n(.*)\nexcept Exception as error:\n([^\n]*)\n(.*)", re.DOTALL)


@dataclass(frozen=True)
class Repro:
    """A repro as a run stores it. It becomes a script only once all the run's releases are known."""

    preamble: str  # imports and helpers
    action: str  # makes the inputs and runs the case
    handler: str  # what an exception from the action leads to
    checks: str

    def script(self, respelled: Collection[str] = ()) -> str:
        """The script. It also runs on releases that have the APIs of `respelled` only under another name."""
        script = _TEMPLATE.format(
            preamble=self.preamble,
            stand_ins=indent(self._stand_ins(respelled), _INDENT),
            action=indent(self.action, _INDENT),
            handler=indent(self.handler, _INDENT),
            checks=self.checks,
        )
        return script.rstrip() + "\n"

    @classmethod
    def from_script(cls, script: str) -> Self:
        """Reads a repro from a file of format 1, which holds it as a script without stand-ins."""
        if not (parts := _SCRIPT.fullmatch(script)):
            raise ValueError("not the script of a repro")
        preamble, action, handler, checks = parts.groups()
        action = "\n".join(line.removeprefix(_INDENT) for line in action.split("\n"))
        return cls(preamble, action, handler.strip(), checks.rstrip())

    def _stand_ins(self, respelled: Collection[str]) -> str:
        statements = []
        for api, stand_in in SPELLINGS.items():
            if api in respelled and re.search(rf"{re.escape(api)}\b", self.action):
                owner, _, name = api.rpartition(".")
                statements.append(f'hasattr({owner}, "{name}") or setattr({owner}, "{name}", {stand_in})')
        return f"{'; '.join(statements)}  # for older releases\n" if statements else ""
