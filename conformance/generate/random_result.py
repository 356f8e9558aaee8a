"""How a case holds a random result to its law. The case runs all of this, and a repro only the part that fails."""

from dataclasses import dataclass
from typing import NamedTuple

NOTE = "# The values are random, so only what every right result shares is compared."


class Statistic(NamedTuple):
    """A count in the sample, with the bounds that chance allows."""

    meaning: str  # what is counted, such as "draws below 0.5"
    source: str
    fewest: int = 0
    most: int = 0

    @property
    def allowed(self) -> str:
        count = str(self.most) if self.fewest == self.most else f"{self.fewest} to {self.most}"
        return f"{count} {self.meaning}"


class Fixed(NamedTuple):
    """Something about the result that does not depend on the draw, and is compared as any result is."""

    source: str
    subject: str = ""  # what a repro looks at in its place, if that is plainer


SHAPE = Fixed("np.array(out.shape)", "out.shape")


@dataclass(frozen=True)
class RandomTests:
    """The outputs of the case are the `fixed` ones, and then by how much each statistic is out of its bounds."""

    description: str  # of a right result
    before: tuple[str, ...]  # Like the steps, these are assignments and comments on them.
    program: str
    steps: tuple[str, ...]
    fixed: tuple[Fixed, ...]
    statistics: tuple[Statistic, ...]

    @property
    def drawing(self) -> list[str]:
        return ["paddle.seed(0)", *self.before, self.program]

    @property
    def code(self) -> str:
        lines, outputs = [*self.drawing, NOTE, *self.steps], [fixed.source for fixed in self.fixed]
        if self.statistics:
            _, sources, fewest, most = map(list, zip(*self.statistics, strict=True))
            lines.append(f"counts = np.array([{', '.join(sources)}])")
            outputs.append(f"counts - counts.clip({fewest}, {most})")
        return "\n".join([*lines, f"out = {', '.join(outputs)}"])

    def most_telling(self, excesses: list[int]) -> tuple[Statistic, int] | None:
        """Returns a statistic that is out of bounds, and its count. One that leaves nothing to chance goes first."""
        wrong = [
            (statistic, excess + (statistic.most if excess > 0 else statistic.fewest))
            for statistic, excess in zip(self.statistics, excesses, strict=True)
            if excess
        ]
        return min(
            wrong, key=lambda found: (found[0].most > 0, found[0].fewest < found[0].most), default=None
        )
