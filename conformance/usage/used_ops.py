"""Which ops of a run a project uses, and which of its APIs the run says nothing about."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from conformance.api.release import Definition, Missing, ReleaseApi
from conformance.api.signature import Signature
from conformance.record import saved_models
from conformance.record.common_apis import plain_name
from conformance.record.schema import Run
from conformance.usage.binding import is_refused, without_receiver
from conformance.usage.expressions import Role
from conformance.usage.scan import Form, Scan, Use

_SYNONYMS = (
    (re.compile(r"^paddle\.tensor\.(\w+\.)?"), "paddle."),
    (re.compile(r"^paddle\.Tensor\.__[ri](?=\w+__$)"), "paddle.Tensor.__"),
)
_STATIC = "paddle.static."
_FUNCTIONAL = "paddle.nn.functional."


class Link(Enum):
    """How a use leads to an op."""

    DIRECT = auto()  # It calls the op, or makes a layer that is little more than the op and has its options.
    INNER = auto()  # It makes a layer that calls the op among others.


class OpUse(NamedTuple):
    form: Form
    link: Link


class UsedOps:
    """Maps the APIs of a scan to the ops of a run. Only `ops` count as covered.

    `api` is that of the release for which the code was written. It tells which ops a layer calls.
    """

    def __init__(self, scan: Scan, run: Run, ops: Collection[str], api: ReleaseApi | None = None) -> None:
        self.scan, self._api, self._all_ops = scan, api, run.ops
        self.notes = scan.notes()
        if not any(form.certain for form in scan.uses):
            self.notes.append("Nothing that was read names a Paddle API.")
        self.op_of_api = _ops_by_api(run)
        self.uses: dict[str, list[OpUse]] = defaultdict(list)  # by op
        self.covered: set[str] = set()  # the APIs whose results were compared
        first_uses: dict[str, Use] = {}
        for form, uses in scan.uses.items():
            if form.role is not Role.USED or not self._may_be_paddles(form):
                continue
            for op, link in self._ops_behind(form.api).items():
                if op in ops:
                    self.uses[op].append(OpUse(form, link))
                    if link is not Link.INNER:
                        self.covered.add(form.api)
            if form.certain and not self._is_module(form.api):
                first_uses.setdefault(form.api, uses[0])
        self.uncovered = [first_uses[name] for name in sorted(first_uses.keys() - self.covered)]

    def of(self, ops: Iterable[str]) -> list[Use]:
        """Returns the uses of these ops, the certain ones first."""
        return self.places(form for op in sorted(ops) for form, _ in self.uses.get(op, ()))

    def places(self, forms: Iterable[Form]) -> list[Use]:
        """The certain ones come first."""
        return sorted({use for form in forms for use in self.scan.uses[form]}, key=_order)

    def _is_module(self, name: str) -> bool:
        found = self._api.find(name) if self._api else None
        return isinstance(found, Definition) and found.kind == "module"

    def _may_be_paddles(self, form: Form) -> bool:
        """A name alone is not a tensor's if the release lacks it, or would refuse the arguments."""
        if form.certain or not self._api or form.api.endswith("__"):
            return True
        if isinstance(self._api.find(form.api), Missing):
            return False
        signature = Signature.of(self._api.callable(form.api))
        return not (signature and is_refused(signature, without_receiver(form.api, form.arguments)))

    def _ops_behind(self, name: str) -> dict[str, Link]:
        spellings = [name, *(pattern.sub(plain, name) for pattern, plain in _SYNONYMS)]
        op = next((self.op_of_api[spelling] for spelling in spellings if spelling in self.op_of_api), None)
        definition = self._api.find(name) if self._api else None
        if not (self._api and isinstance(definition, Definition)):
            return {op: Link.DIRECT} if op else {}
        op = op or self._ops_by_home.get(definition.home)
        links = (
            self._ops_of_layer(name, self._api.called_by(definition)) if definition.kind == "class" else {}
        )
        return links | ({op: Link.DIRECT} if op else {})

    def _ops_of_layer(self, name: str, called: Collection[str]) -> dict[str, Link]:
        ops = [op for home in sorted(called) if (op := self._ops_by_home.get(home))]
        functional = [op for op in ops if op.startswith(_FUNCTIONAL)] or ops
        # A convolution calls a private function, which leaves only its name to go by.
        namesake = self._functional_ops.get(plain_name(name)) if name.startswith("paddle.nn.") else None
        own = namesake or (functional[0] if len(functional) == 1 else None)
        return dict.fromkeys(ops, Link.INNER) | ({own: Link.DIRECT} if own else {})

    @cached_property
    def _ops_by_home(self) -> dict[str, str]:
        found = {op: self._api.find(op) for op in self._all_ops} if self._api else {}
        return {found.home: op for op, found in found.items() if isinstance(found, Definition) and found.home}

    @cached_property
    def _functional_ops(self) -> dict[str, str]:
        return {plain_name(op): op for op in self._all_ops if op.startswith(_FUNCTIONAL)}


def _order(use: Use) -> tuple[bool, str, int, int, str]:
    return not use.certain, use.file, use.cell, use.line, use.api


def _ops_by_api(run: Run) -> dict[str, str]:
    """Scenarios also touch APIs on their way, so an API belongs to the op that has the most cases."""
    smallest_first = sorted(run.coverage, key=lambda op: run.coverage[op].size)
    # An Executor is no spelling of the op that a scenario runs with it.
    op_of_api = {
        api: op
        for op in smallest_first
        for api in run.coverage[op].exercised
        if op.startswith(_STATIC) or not api.startswith(_STATIC)
    }
    if run.saved_models:
        op_of_api |= {api: saved_models.OP for apis in saved_models.APIS.values() for api in apis}
    return op_of_api | {op: op for op in run.ops}
