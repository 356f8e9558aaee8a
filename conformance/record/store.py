"""What was learned about one op on some releases, as plain data. Runs are resumed and merged from these."""

from collections.abc import Sequence

from pydantic import BaseModel

from conformance.judge.verdicts import Aspect, Facet, Verdict
from conformance.record.results import ResultMatrix, Status
from conformance.record.schema import FORMAT, Environment, Gate, Kind, Settings

FILE = "parts.json.gz"


def share(ops: Sequence[str], shard: tuple[int, int]) -> Sequence[str]:
    """A shard takes whole ops, since a failure is explained by the plainer ones of its op."""
    return ops[shard[0] - 1 :: shard[1]]


class Witness(BaseModel):
    text: str
    expected: str
    repro: str
    observed: dict[str, str] = {}  # by release, where it fails
    intermittent: list[str] = []


class Shrunk(Witness):
    statuses: dict[str, Status]  # by release, where it was tried


class Candidate(BaseModel):
    """A case that stands for a cause, and has failed alone on the releases that `confirmed` it."""

    cause: str
    op: str
    name: str  # of the op, in short
    position: int  # among the op's cases
    facet: Facet
    symptom: Verdict
    title: str
    trigger: list[str]
    kind: Kind = "untriaged"
    link: str = ""
    evidence: str = ""
    environment: Aspect | None = None
    same_in_torch: bool = False
    model_op: str = ""  # that of the known cause's own witness
    unlike: int = 0  # how far this case is from that witness
    weight: tuple[int, ...]
    confirmed: list[str]
    witness: Witness
    shrunk: Shrunk | None = None


class OpResults(BaseModel):
    op: str
    coverage: ResultMatrix
    leads: list[Candidate] = []
    environments: dict[str, Environment] = {}
    problems: dict[str, list[str]] = {}  # by release


class PartialRun(BaseModel):
    """All those of one run."""

    format: int = FORMAT
    code: str  # a digest of the conformance that made them
    settings: Settings
    releases: list[str]
    shard: tuple[int, int] = (1, 1)
    selected: list[str]  # the ops of all shards
    lost: dict[str, str] = {}  # why a release could not be installed
    gates: list[Gate] = []
    parts: list[OpResults] = []
