"""What the check of a script's calls found. The fields of these classes are keys in JSON."""

from dataclasses import dataclass, field

from conformance.check.saved_calls import SavedCall
from conformance.judge.verdicts import Verdict
from conformance.record.schema import Finding

DIFFERS = "differs"  # The reference has no answer, and releases give different ones.
STOPS_WORKING = "stops-working"  # It raises, where another release gives a result.


@dataclass
class Difference:
    """A call of the script that is wrong on some releases, or that differs between them."""

    api: str
    file: str
    line: int
    releases: list[str]  # those that are wrong, or that differ from the first one to make the call
    symptom: str  # a verdict, `DIFFERS` or `STOPS_WORKING`
    call: str
    results: dict[str, str]  # by release
    expected: str = ""  # what the reference gives
    script_line: int = 0  # the line of the script itself that led to the call
    note: str = ""
    finding: str = ""  # the id of a known finding
    repro: str = ""


@dataclass
class Unjudged:
    """The calls of an API that were neither judged nor compared, for one reason."""

    api: str
    file: str  # of the first
    line: int
    calls: int
    reason: str


@dataclass
class Coverage:
    """How much of one release's run was checked. Each call is `judged`, `compared` or `unseen`."""

    calls: int = 0
    judged: int = 0  # by the reference, itself or through a sample of its form
    compared: int = 0  # only with other releases
    unseen: int = 0
    sampled: int = 0  # how many calls stood for the others
    cut_off: str = ""  # the limit that ended the run
    unseen_calls: list[Unjudged] = field(default_factory=list)


@dataclass
class CheckedRecordings:
    """All that is known of the calls, on all releases."""

    differences: list[Difference]  # the earliest first
    coverage: dict[str, Coverage]
    symptoms: dict[str, Verdict]  # the worst of each release that has one
    proven: set[str]  # the releases on which some result that is not random was judged or compared
    findings: list[Finding]
    notes: list[str]
    saved: list[SavedCall]
