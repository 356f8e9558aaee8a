"""What the page needs to show the comparison of any two releases. All of it is judged here, and only counted there."""

from collections.abc import Hashable
from itertools import combinations
from operator import attrgetter
from typing import Any

from conformance.compare.all_pairs import AllPairs
from conformance.compare.classify import Note
from conformance.compare.diff import comparison
from conformance.compare.saved_models import model_changes
from conformance.judge.verdicts import Verdict
from conformance.record.common_apis import is_common
from conformance.record.order import HARM
from conformance.record.schema import Change, Run
from conformance.report.changes import HEADINGS

_PART_FIELDS = (
    "section",
    "cause",
    "status",
    "finding",
    "title",
    "symptom",
    "note",
    "input",
    "before_and_after",
)
_values_of = attrgetter(*_PART_FIELDS)


class _Numbering(dict[Hashable, int]):
    """Gives each distinct value a number, so that the page holds it once."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = number = len(self)
        return number


def comparisons(run: Run) -> dict[str, Any]:
    parts, pair_sets = _Numbering(), _Numbering()
    ops = {}
    if len(run.release_names) > 1:
        all_pairs = AllPairs(run)
        for op, histories in all_pairs.histories.items():
            examples = run.coverage[op].examples
            ops[op] = {
                "histories": [
                    [marks, cases, examples.get(position, ""), kind]
                    for marks, cases, position, kind in histories
                ],
                "moves": [
                    [
                        f"{move.old_mark}{move.new_mark}{move.kind}",
                        pair_sets[move.pairs],
                        *(parts[_values_of(part)] for part in move.parts),
                    ]
                    for move in all_pairs.moves(op)
                ],
            }

    def row(part: Change) -> list[object]:
        return [parts[_values_of(part)], *part.ops, part.cases, part.example]

    replayed = {
        f"{gate.baseline} {gate.release}": list(map(row, _replayed_parts(run, gate.baseline, gate.release)))
        for gate in run.gates
        if gate.replays and gate.baseline in run.release_names and gate.baseline != gate.release
    }
    saved_models = {
        f"{old} {new}": list(map(row, changes))
        for old, new in combinations(run.release_names, 2)
        if (changes := model_changes(run, old, run, new))
    }
    return {
        "ops": ops,
        "saved_models": saved_models,
        "replayed": replayed,
        "part_fields": _PART_FIELDS,
        "parts": list(parts),
        "pair_sets": [f"{pairs:#x}" for pairs in pair_sets],
        "headings": HEADINGS,
        "notes": list(Note),
        "notes_of_new_calls": [Note.NEVER_WORKED, Note.NOT_IN_BASELINE],
        "harm": HARM | {"": HARM[Verdict.REJECTS_VALID]},
        "common_ops": list(filter(is_common, run.coverage)),
    }


def _replayed_parts(run: Run, old: str, new: str) -> list[Change]:
    """A gate's replays tell apart cases that ended alike, so its pair is counted here."""
    return comparison(run, old, run, new).parts
