"""Reads `parts.json.gz` in any format that conformance has written."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, Field

from conformance.record import schema, store
from conformance.record.candidates import Candidate, Witness
from conformance.record.results import ResultMatrix, Status
from conformance.record.store import OpResults, ResultStore, Shard, StoredGate
from conformance.worker.spellings import SPELLINGS, used_spellings

_FORMAT_1_TOOL = "0.1.0"


class _Format1Witness(Witness):
    repro: str


class _Format1Shrunk(_Format1Witness):
    statuses: dict[str, Status]


class _Format1Candidate(Candidate):
    witness_op: str = Field("", alias="model_op")
    distance_to_witness: int = Field(0, alias="unlike")
    sort_key: tuple[int, ...] = Field(alias="weight")
    witness: _Format1Witness
    shrunk: _Format1Shrunk | None = None


class _Format1Part(BaseModel):
    op: str
    coverage: ResultMatrix
    leads: list[_Format1Candidate] = []
    environments: dict[str, schema.Environment] = {}
    problems: dict[str, list[str]] = {}


class _Format1Store(BaseModel):
    code: str
    settings: schema.Settings
    releases: list[str]
    shard: Shard = Shard()
    selected: list[str]
    lost: dict[str, str] = {}
    gates: list[schema.Gate] = []
    parts: list[_Format1Part] = []


def read_store(path: Path) -> ResultStore:
    text = schema.read_json(path)
    if schema.format_of(text) != 1:
        return schema.parse(ResultStore, text, path, newest_format=store.FORMAT)
    old = schema.parse(_Format1Store, text, path)
    witnessed_ops = set() if old.settings.generated_only else set(old.selected)
    respelled = {
        api
        for part in old.parts
        for environment in part.environments.values()
        for api in environment.respelled
    }
    for part in old.parts:
        for witness in [witness for lead in part.leads for witness in (lead.witness, lead.shrunk) if witness]:
            witness.repros = dict.fromkeys(old.releases, _with_stand_ins(witness.repro, respelled))
    written = datetime.fromtimestamp(path.stat().st_mtime, UTC)  # Format 1 holds no date.
    return ResultStore(
        code=old.code,
        tool=_FORMAT_1_TOOL,
        date=written.isoformat(timespec="seconds"),
        settings=old.settings,
        releases=old.releases,
        shard=old.shard,
        selected=old.selected,
        lost=old.lost,
        gates=[StoredGate(gate=gate) for gate in old.gates],
        parts=[_migrate_part(part, witnessed_ops) for part in old.parts],
    )


def _with_stand_ins(script: str, respelled: set[str]) -> str:
    """Format 1 has one script for all releases, whose `try` block lacks the APIs that some have under other names."""
    statements = []
    for api in used_spellings(script, respelled):
        owner, _, name = api.rpartition(".")
        statements.append(f'hasattr({owner}, "{name}") or setattr({owner}, "{name}", {SPELLINGS[api]})')
    line = f"    {'; '.join(statements)}  # for older releases\n" if statements else ""
    return script.replace("\ntry:\n", f"\ntry:\n{line}", 1).rstrip() + "\n"


def _migrate_part(part: _Format1Part, witnessed_ops: set[str]) -> OpResults:
    candidates = [
        Candidate.model_validate(
            {
                **candidate.model_dump(),
                "witness_was_run": candidate.witness_op in witnessed_ops,
                "shrunk_statuses": candidate.shrunk.statuses if candidate.shrunk else {},
            }
        )
        for candidate in part.leads
    ]
    return OpResults(
        op=part.op,
        coverage=part.coverage,
        environments=part.environments,
        problems=part.problems,
        format_1_candidates=candidates,
    )
