"""What came of a model on each release, and the exit status that follows."""

from dataclasses import dataclass
from typing import NamedTuple

from conformance.check.model.exported import ExportedModel
from conformance.check.model.samples import Guess
from conformance.judge.model_verdicts import ModelResult, ModelVerdict


class Setup(NamedTuple):
    """One way to run a model."""

    release: str
    onednn: bool

    def __str__(self) -> str:
        return f"{self.release} with oneDNN {'on' if self.onednn else 'off'}"


_TROUBLE = {
    ModelVerdict.CRASH: "crashes",
    ModelVerdict.HANG: "hangs",
    ModelVerdict.DIFFERS: "gives other results",
    ModelVerdict.REFUSED: "is refused",
}


@dataclass(frozen=True)
class CheckedModel:
    """The answer of `conformance check MODEL`."""

    model: ExportedModel
    guess: Guess
    basis: Setup | None  # what the others are compared with; None if nothing runs the model
    results: dict[Setup, ModelResult]
    notes: list[str]

    @property
    def conclusion(self) -> tuple[int, str]:
        """The exit status, and the reason for it."""
        verdicts = [result.verdict for result in self.results.values()]
        if ModelVerdict.ERROR in verdicts:
            return 2, "a release could not be run"
        if not self.basis:
            return 2, "no release runs the model on these inputs, so nothing was compared"
        if troubles := [
            f"{words} in {verdicts.count(verdict)}"
            for verdict, words in _TROUBLE.items()
            if verdict in verdicts
        ]:
            return 1, f"of {len(verdicts)} setups, the model {' and '.join(troubles)}"
        if ModelVerdict.AGREES not in verdicts:
            return 2, "no output could be compared"
        agreeing = verdicts.count(ModelVerdict.AGREES) + 1
        return 0, f"{agreeing} of {len(verdicts)} setups agree on these inputs, and none disagrees"
