"""The lines of a trace and their verdicts, on disk, so that memory does not grow with the trace."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from conformance.errors import ConformanceError
from conformance.judge.verdicts import Verdict

_PAGE = 100  # calls read at a time
_SCHEMA = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = OFF;
    CREATE TABLE IF NOT EXISTS calls (line INTEGER PRIMARY KEY, op, text UNIQUE, results DEFAULT '{}');
    CREATE TABLE IF NOT EXISTS lines (line INTEGER PRIMARY KEY, first);
    CREATE INDEX IF NOT EXISTS by_op ON calls (op, line);
"""


class Result(NamedTuple):
    """Of one call on one release."""

    verdict: Verdict
    note: str = ""  # what was observed, or why nothing was


class Entry(NamedTuple):
    line: int
    text: str
    results: Mapping[str, Result]  # by release

    @property
    def worst(self) -> Verdict:
        return min((result.verdict for result in self.results.values()), key=lambda verdict: verdict.rank)


class Ledger:
    """A call that is repeated is held once, under the line on which it first stands."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def enter(self, lines: Iterable[tuple[int, str]], op_of: Callable[[str], str]) -> None:
        run = self._database.execute
        with self._database:
            for number, text in lines:
                first = run("SELECT line FROM calls WHERE text = ?", (text,)).fetchone()
                if not first:
                    run("INSERT INTO calls (line, op, text) VALUES (?, ?, ?)", (number, op_of(text), text))
                run("INSERT INTO lines VALUES (?, ?)", (number, first[0] if first else number))

    def counts(self) -> dict[str, int]:
        """Of distinct calls, by op."""
        return dict(self._database.execute("SELECT op, count(*) FROM calls GROUP BY op"))

    def calls(self, ops: Sequence[str]) -> Iterator[Entry]:
        """Page by page, so that other processes can write meanwhile."""
        query = f"SELECT line, text, results FROM calls WHERE op = ? AND line > ? ORDER BY line LIMIT {_PAGE}"
        for op in ops:
            after = 0
            while page := self._database.execute(query, (op, after)).fetchall():
                yield from map(_entry, page)
                after = page[-1][0]

    def record(self, entries: Iterable[Entry]) -> None:
        rows = [(json.dumps(entry.results), entry.line) for entry in entries]
        with self._database:
            self._database.executemany("UPDATE calls SET results = ? WHERE line = ?", rows)

    def lines(self) -> Iterator[Entry]:
        query = "SELECT lines.line, text, results FROM lines JOIN calls ON first = calls.line ORDER BY 1"
        return map(_entry, self._database.execute(query))


@contextmanager
def opened(path: Path) -> Iterator[Ledger]:
    try:
        with closing(sqlite3.connect(path, timeout=600)) as database:
            database.executescript(_SCHEMA)
            yield Ledger(database)
    except sqlite3.Error as error:
        raise ConformanceError(
            f"Could not keep the verdicts in {path}: {error}. TMPDIR moves them."
        ) from None


def _entry(row: tuple[int, str, str]) -> Entry:
    line, text, results = row
    return Entry(
        line,
        text,
        {name: Result(Verdict(verdict), note) for name, (verdict, note) in json.loads(results).items()},
    )
