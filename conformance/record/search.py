"""Finds findings by the words that a user would type. `bugs --search` and the page follow these rules.

Every word has to match:

- A release, or a series such as `2.4`, must have the finding, and in the ops that the other words name.
- The name of an op, in any spelling and with any module, must be among the finding's ops. So `F.layer_norm`,
  `LayerNorm` and `layer_norm` are one word. Without a module it may also be a whole word of another op's title.
- Any other word is looked for in the `text_of` the finding, whatever its case, hyphens and underscores.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from conformance.record.common_apis import plain_name
from conformance.record.schema import Finding
from conformance.releases.table import POSITIONS

# A layer's name may add these to that of its function, as BatchNorm2D and CrossEntropyLoss do.
LAYER_SUFFIX = r"([123]d|loss)$"


def ops_by_name(spellings: Mapping[str, Collection[str]]) -> dict[str, set[str]]:
    """By the `plain_name` of each spelling, the ops that it stands for."""
    ops = defaultdict(set)
    for op, apis in spellings.items():
        for api in [op, *apis]:
            ops[plain_name(api)].add(op)
    return dict(ops)


def text_of(finding: Finding) -> str:
    words = [finding.id, *finding.replaces, finding.title, finding.symptom, finding.kind, *finding.ops]
    return " ".join(words).lower()


class Search:
    """One query, against the releases and the ops of one run."""

    def __init__(self, query: str, releases: Sequence[str], spellings: Mapping[str, Collection[str]]) -> None:
        by_name = ops_by_name(spellings)
        self.releases: list[set[str]] = []  # for each word that names some
        self.ops: dict[str, set[str]] = {}  # by word
        self.fragments: list[str] = []
        self.unknown_releases: list[str] = []  # published ones that the run lacks
        for word in query.lower().split():
            name = plain_name(word)
            if named := {release for release in releases if f"{release.lower()}.".startswith(f"{word}.")}:
                self.releases.append(named)
            elif word in POSITIONS:
                self.unknown_releases.append(word)
            elif ops := by_name.get(name) or by_name.get(re.sub(LAYER_SUFFIX, "", name)):
                self.ops[word] = ops
            else:
                self.fragments.append(_squeezed(word))

    def matches(self, finding: Finding) -> bool:
        text = text_of(finding)
        if not all(fragment in _squeezed(text) for fragment in self.fragments):
            return False
        wanted = [ops for ops in self.ops.values() if not ops.isdisjoint(finding.ops)]
        title_words = re.findall(r"\w+", finding.title.lower())
        if any(ops not in wanted and word not in title_words for word, ops in self.ops.items()):
            return False
        return all(
            any(
                release in named and all(not ops.isdisjoint(seen.ops) for ops in wanted)
                for release, seen in finding.observations.items()
            )
            for named in self.releases
        )


def _squeezed(text: str) -> str:
    return text.replace("-", "").replace("_", "")
