"""The cases that a finding may be shown by."""

from pydantic import BaseModel

from conformance.judge.verdicts import Aspect, Facet, Verdict
from conformance.record.input_class import InputClass
from conformance.record.results import Status
from conformance.record.schema import Kind


class Witness(BaseModel):
    """A failing case as a report shows it: the call, the right answer, repros and what each release did."""

    text: str
    expected: str
    repros: dict[str, str] = {}  # by release, where it fails
    observed: dict[str, str] = {}  # by release, where it fails
    intermittent: list[str] = []  # the releases on which it fails only some of the time


class Candidate(BaseModel):
    """A case that could be the witness of a finding.

    Triage has put it down to a cause, and it has failed alone on the releases that `confirmed` it.
    """

    cause: str
    op: str
    position: int  # among the op's cases
    facet: Facet
    symptom: Verdict
    title: str
    trigger: list[str]
    ops: list[str] = []  # for a program, those that it still calls after shrinking
    kind: Kind = "untriaged"
    link: str = ""
    evidence: str = ""
    environment: Aspect | None = None
    same_in_torch: bool = False
    intermittent: bool = False  # whether the case file says so, for every release
    input: InputClass | None = None  # where the case file corrects what the traits tell
    replaces: list[str] = []
    error: float | None = None  # the largest among its wrong elements
    witness_op: str = ""  # the op of the witness in the cause's case file
    witness_was_run: bool = False
    distance_to_witness: int = 0  # 0 for that witness itself, and for a cause that has none
    sort_key: tuple[int, ...]  # plainer and smaller cases come first
    confirmed: list[str]
    witness: Witness
    shrunk: Witness | None = None
    shrunk_statuses: dict[str, Status] = {}  # by release, where the shrunk case was tried
