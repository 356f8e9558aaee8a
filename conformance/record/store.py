"""`parts.json.gz`: what each release did with each case. It names no cause, so triage can be done again."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from conformance.judge.verdicts import Facet, Verdict, WrongKind
from conformance.record.candidates import Candidate, Witness
from conformance.record.results import Outcome, ResultMatrix
from conformance.record.saved_models import StoredModels
from conformance.record.schema import Environment, Gate, Settings
from conformance.worker.modes import Mode

FILE = "parts.json.gz"
FORMAT = 2

_T = TypeVar("_T")
_W = TypeVar("_W", bound=Witness)


class Shard(NamedTuple):
    """One of several equal shares of a run's ops."""

    number: int = 1
    total: int = 1

    def of(self, ops: Sequence[str]) -> Sequence[str]:
        """A shard takes whole ops, since a failure is explained by the plainer ones of its op."""
        return ops[self.number - 1 :: self.total]


class Observed(BaseModel):
    """What a release did in one failure."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    text: str  # the message, the signal, the shape or the elements
    errors: dict[WrongKind, float] = {}  # the largest error among the wrong elements of each kind


class ShrunkWitness(Witness):
    """A shrunk case. It is none of the op's cases, so it carries its own outcomes."""

    outcomes: dict[str, Outcome]  # by release, where it was tried


class Origin(BaseModel):
    """A call that a class makes, and that fails alone as the class does."""

    op: str
    traits: list[str]
    observed: int  # an index into `observed` of the class's results
    # A program may fail in another way than its call does. Without these, the two fail alike.
    facet: Facet | None = None
    symptom: Verdict | None = None


class Cluster(BaseModel):
    """Failures of one op on one release that look alike, and that have the traits of the first.

    The first case has failed alone in a fresh process, and stands for the others. The numbers are indices
    into the lists of the `OpResults` that hold the cluster.
    """

    mode: Mode  # of the first case; for a program, the simplest that shows its failure
    facet: Facet
    symptom: Verdict
    first: int  # the position of the first case
    size: tuple[int, int]  # of the first case: its elements, and the length of its code
    members: dict[int, int]  # by position, the first case included: an index into `observed`
    trigger: list[str]  # the traits of the first case that the failure needs, as far as shrinking showed
    witness: int
    shrunk: int | None = None
    shrunk_observed: int | None = None
    origin: Origin | None = None  # for failures that a class inherits from an op
    ops: list[str] = []  # for a program, those that it still calls after shrinking

    @property
    def blamed_facet(self) -> Facet:
        return (self.origin and self.origin.facet) or self.facet

    def blamed_op(self, own: str) -> str:
        return self.origin.op if self.origin else own


class Provenance(BaseModel):
    """Digests of what decided the results of one op on one release. They tell when those are stale."""

    inputs: str  # the code, the op's witnesses and scenarios, the settings, and the release's recipe
    build: str  # the release's installed files


class OpResults(BaseModel):
    """The raw results of one op on the releases that were loaded together.

    Releases mostly fail alike, so their clusters share the lists of what was observed and of witnesses.
    """

    op: str
    coverage: ResultMatrix  # its failures have no cause yet
    # How many cases, at the front, were made to be plain: the fixed ones and the witnesses of case files.
    plain: int = 0
    known_witnesses: list[str] = []  # the keys of those witnesses
    modes: dict[Mode, list[int]] = {}  # the positions of the cases in each mode
    traits: dict[int, str] = {}  # of each case that fails somewhere, by position, with spaces between
    clusters: dict[str, list[Cluster]] = {}  # by release, the plainest first
    observed: list[Observed] = []
    witnesses: list[Witness] = []
    shrunk: list[ShrunkWitness] = []
    environments: dict[str, Environment] = {}  # by release
    problems: dict[str, list[str]] = {}  # by release
    provenance: dict[str, Provenance] = {}  # by release
    called_ops: list[str] = []  # those of the reference, on whose code the results depend
    # Format 1 stored triaged candidates in place of clusters, and its coverage names their causes.
    format_1_candidates: list[Candidate] = []

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for release, clusters in self.clusters.items():
            if release not in self.coverage.results or not all(map(self._holds, clusters)):
                raise ValueError(f"a cluster of {self.op} on {release} refers to something that is missing")
        return self

    def _holds(self, cluster: Cluster) -> bool:
        return (
            cluster.first in cluster.members
            and cluster.members.keys() <= self.traits.keys()
            and max(cluster.members) < self.coverage.size
            and max(cluster.shrunk_observed or 0, *cluster.members.values()) < len(self.observed)
            and (cluster.origin is None or cluster.origin.observed < len(self.observed))
            and cluster.witness < len(self.witnesses)
            and (cluster.shrunk is None or cluster.shrunk < len(self.shrunk))
        )

    def only(self, releases: Collection[str]) -> Self:
        """Returns a copy that says nothing of other releases."""

        def kept(by_release: dict[str, _T]) -> dict[str, _T]:
            return {name: value for name, value in by_release.items() if name in releases}

        def cut(witness: _W) -> _W:
            fields: dict[str, object] = {
                "observed": kept(witness.observed),
                "repros": kept(witness.repros),
                "intermittent": [name for name in witness.intermittent if name in releases],
            }
            if isinstance(witness, ShrunkWitness):
                fields["outcomes"] = kept(witness.outcomes)
            return witness.model_copy(update=fields)

        return self.model_copy(
            update={
                "coverage": self.coverage.only(releases),
                "clusters": kept(self.clusters),
                "witnesses": [cut(witness) for witness in self.witnesses],
                "shrunk": [cut(witness) for witness in self.shrunk],
                "environments": kept(self.environments),
                "problems": kept(self.problems),
                "provenance": kept(self.provenance),
            }
        )


class StoredGate(BaseModel):
    """A gate, with what it takes to work it out again. Its replays are raw results, which need Paddle."""

    gate: Gate
    ops: list[str] = []  # those that were gated; empty if the gate comes from format 1
    # The baseline file's entry, unless the run itself has that release.
    accepted: dict[str, Any] | None = None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class ResultStore(BaseModel):
    """All the raw results of a run, and what was asked of it."""

    format: int = FORMAT
    code: str  # a digest of the conformance that made it
    tool: str = Field(default_factory=lambda: version("conformance"))
    date: str = Field(default_factory=now)
    settings: Settings
    releases: list[str]
    own_builds: dict[str, Path] = {}  # the interpreter or the wheel of each release that is the user's
    shard: Shard = Shard()
    selected: list[str]  # the ops of all shards
    has_every_op: bool = False  # whether no --op was given
    case_folders: list[Path] = []  # those given with --cases
    lost: dict[str, str] = {}  # why a release could not be installed
    gates: list[StoredGate] = []
    saved_models: dict[str, StoredModels] = {}  # by release
    parts: list[OpResults] = []
