"""What a comparison holds of one change in one op: the cases that show it, and those that do not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from conformance.api.changes import Apis
from conformance.compare.diff import Comparison
from conformance.judge.verdicts import Facet, Verdict
from conformance.record.schema import Change, Finding, Section
from conformance.usage.call_traits import CallTraits
from conformance.usage.written_calls import read_call


class Evidence(NamedTuple):
    finding: Finding | None
    is_witness_op: bool
    witness: CallTraits | None  # of the finding, in whichever op
    examples: Sequence[CallTraits]  # one for each way in which cases show the change
    share: float  # of the op's cases that show it
    counterexamples: Iterator[CallTraits]  # They pass on both releases, and are read only if they are needed.


class Examiner:
    """Gathers the evidence from one comparison."""

    def __init__(self, comparison: Comparison, op_of_api: Mapping[str, str], apis: Apis | None) -> None:
        self._old, self._new, self._op_of_api = comparison.old, comparison.new, op_of_api
        # The examples are spelled as in the contract, which the new release is nearer to.
        self._spelling = Apis(apis.new, apis.new) if apis else None
        self._traits = cache(self._traits_of)
        self._parts: dict[tuple[Section | None, str, str], list[Change]] = defaultdict(list)
        for part in comparison.parts:
            self._parts[part.section, part.cause, part.ops[0]].append(part)

    def evidence(self, change: Change, op: str) -> Evidence:
        finding = None
        if change.finding:
            finding = self._new.findings_by_id.get(change.finding) or self._old.findings.get(change.cause)
        parts = self._parts[change.section, change.cause, op]
        is_witness_op = finding is not None and self._is_witness_op(finding, op)
        witness = self._traits(finding.witness) if finding else None
        examples = [traits for part in parts if (traits := self._traits(part.example))]
        if not examples and witness and is_witness_op:  # A run keeps the text of only some cases.
            examples = [witness]
        return Evidence(
            finding,
            is_witness_op,
            witness,
            examples,
            share=sum(part.cases for part in parts) / self._new.run.coverage[op].size,
            counterexamples=self._passing(op, finding.facet if finding else Facet.RESULT),
        )

    def _is_witness_op(self, finding: Finding, op: str) -> bool:
        witness = read_call(finding.witness)
        return self._op_of_api.get(witness.reference.api) == op if witness else finding.ops == [op]

    def _passing(self, op: str, facet: Facet) -> Iterator[CallTraits]:
        matrix = self._new.run.coverage[op]
        sides = [(side.marks(op, matrix), side.outcomes(op)) for side in (self._old, self._new)]
        for position, text in matrix.examples.items():
            outcomes = [by_mark.get(marks[position]) for marks, by_mark in sides]
            passes = all(
                outcome and outcome.verdict is Verdict.PASS and outcome.returned and facet in outcome.judged
                for outcome in outcomes
            )
            if passes and (traits := self._traits(text)):
                yield traits

    def _traits_of(self, text: str) -> CallTraits | None:
        if not (call := read_call(text)):
            return None
        traits = CallTraits.of(call.reference.api, call.reference.arguments, self._spelling)
        traits.written |= call.wrappers
        return traits
