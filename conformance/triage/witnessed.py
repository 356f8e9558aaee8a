"""Tells on which releases the rules with `needs_witness` hold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from conformance.generate.case import Case
from conformance.record.results import KEY_LENGTH, Outcome
from conformance.record.store import OpResults
from conformance.triage.known_issues import KnownIssue


class Witnessed:
    """The known issues, without that condition on each release where the witness fails in the rule's facet."""

    def __init__(self, parts: Sequence[OpResults], known: Sequence[KnownIssue]) -> None:
        self._known = known
        self._by_op: dict[str, list[KnownIssue]] = {}
        self._by_release: dict[str, dict[str, KnownIssue]] = defaultdict(dict)
        for issue in known:
            if issue.call and any(rule.needs_witness for rule in issue.explains):
                for release, outcome in _outcomes(issue.call, parts):
                    rules = [
                        rule.model_copy(update={"needs_witness": False})
                        if outcome.blame(rule.facet)
                        else rule
                        for rule in issue.explains
                    ]
                    self._by_release[release][issue.id] = issue.model_copy(update={"explains": rules})

    def of(self, op: str) -> list[KnownIssue]:
        """Returns the issues with a rule for this op, as their files have them."""
        if op not in self._by_op:
            self._by_op[op] = [issue for issue in self._known if issue.covers(op)]
        return self._by_op[op]

    def on(self, release: str, op: str) -> list[KnownIssue]:
        """Returns the same issues as they hold on this release."""
        return [self._by_release[release].get(issue.id, issue) for issue in self.of(op)]


def _outcomes(witness: Case, parts: Sequence[OpResults]) -> Iterator[tuple[str, Outcome]]:
    """Yields how the witness ended on each release that ran it."""
    op, key = witness.op, witness.key[:KEY_LENGTH]
    for part in parts:
        if part.op == op and key in (keys := part.coverage.case_keys()):
            for release in part.coverage.results:
                yield release, part.coverage.at(release, keys.index(key))
