"""Counts the results of a check of calls, and works out its exit status."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from conformance.check.prepare import op_of
from conformance.check.results import Conclusion, TraceLine
from conformance.judge.verdicts import Verdict
from conformance.report.extent import JUDGED
from conformance.usage.scan import is_from_tracer

MAX_LISTED = 20  # failing lines that are kept, and as many disputed ones

_LACKS = (Verdict.ABSENT, Verdict.UNSUPPORTED)


@dataclass
class Tally:
    """Counts lines as they go by, since a trace may be too long to hold in memory.

    A line is judged if some release passes or fails it, and disputed if one passes it and another lacks what it
    needs.
    """

    verdicts: dict[str, Counter[Verdict]] = field(default_factory=lambda: defaultdict(Counter))  # by release
    skip_reasons: Counter[str] = field(default_factory=Counter)
    failing: dict[str, TraceLine] = field(default_factory=dict)  # the first few, by their text
    disputed: dict[str, TraceLine] = field(default_factory=dict)  # likewise
    judged_lines: int = 0
    judged_ops: set[str] = field(default_factory=set)
    from_tracer: bool = False

    @property
    def judged_releases(self) -> list[str]:
        return [release for release, counts in self.verdicts.items() if any(map(counts.get, JUDGED))]

    def count(self, lines: Iterable[TraceLine]) -> Iterator[TraceLine]:
        """Passes the lines on. The tally is complete once they have all been read."""
        for line in lines:
            self._add(line)
            yield line

    def conclusion(self) -> Conclusion:
        """The reason is empty where the results speak for themselves."""
        seen = {verdict for counts in self.verdicts.values() for verdict in counts}
        if seen <= {Verdict.SKIPPED}:
            return Conclusion(2, "no call could be run")
        if Verdict.ERROR in seen:
            return Conclusion(2, "")
        if not self.judged_lines:
            return Conclusion(2, f"nothing was compared, since every verdict is {' or '.join(sorted(seen))}")
        if self.failing:
            return Conclusion(1, "")
        if self.disputed:
            return Conclusion(1, "the releases disagree: one lacks what another runs")
        return Conclusion(0, "")

    def _add(self, line: TraceLine) -> None:
        for release, result in line.results.items():
            self.verdicts[release][result.verdict] += 1
        results = line.results.values()
        skips = (result.note for result in results if result.verdict is Verdict.SKIPPED)
        self.skip_reasons.update({note.partition(": ")[0] for note in skips})
        self.from_tracer |= is_from_tracer(line.text)
        verdicts = {result.verdict for result in results}
        if not verdicts.isdisjoint(JUDGED):
            self.judged_lines += 1
            self.judged_ops.add(op_of(line.text))
        if line.worst_verdict.is_symptom:
            _list_line(line, self.failing)
        elif Verdict.PASS in verdicts and not verdicts.isdisjoint(_LACKS):
            _list_line(line, self.disputed)


def _list_line(line: TraceLine, listed: dict[str, TraceLine]) -> None:
    if len(listed) < MAX_LISTED:
        listed.setdefault(line.text, line)
