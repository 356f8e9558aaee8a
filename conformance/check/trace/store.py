"""The lines of a trace and their verdicts, on disk, so that memory does not grow with the trace."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from conformance.check.results import CallResult, TraceLine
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


class TraceStore:
    """An SQLite file that the host fills with a trace, and in which the job processes save the results.

    A repeated call is stored once, under the number of the line on which it first stands.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add_lines(self, lines: Iterable[tuple[int, str]], op_of: Callable[[str], str]) -> None:
        execute = self._database.execute
        with self._database:
            for number, text in lines:
                first = execute("SELECT line FROM calls WHERE text = ?", (text,)).fetchone()
                if not first:
                    execute(
                        "INSERT INTO calls (line, op, text) VALUES (?, ?, ?)", (number, op_of(text), text)
                    )
                execute("INSERT INTO lines VALUES (?, ?)", (number, first[0] if first else number))

    def call_counts(self) -> dict[str, int]:
        """Returns the number of distinct calls of each op."""
        return dict(self._database.execute("SELECT op, count(*) FROM calls GROUP BY op"))

    def calls(self, ops: Sequence[str]) -> Iterator[TraceLine]:
        """Yields each distinct call. It reads page by page, so that other processes can write meanwhile."""
        query = f"SELECT line, text, results FROM calls WHERE op = ? AND line > ? ORDER BY line LIMIT {_PAGE}"
        for op in ops:
            after = 0
            while page := self._database.execute(query, (op, after)).fetchall():
                calls = list(map(_trace_line, page))
                yield from calls
                after = calls[-1].number

    def save_results(self, lines: Iterable[TraceLine]) -> None:
        rows = [(json.dumps(line.results), line.number) for line in lines]
        with self._database:
            self._database.executemany("UPDATE calls SET results = ? WHERE line = ?", rows)

    def lines(self) -> Iterator[TraceLine]:
        """Yields every line in order, the repeated ones too."""
        query = "SELECT lines.line, text, results FROM lines JOIN calls ON first = calls.line ORDER BY 1"
        return map(_trace_line, self._database.execute(query))


@contextmanager
def open_store(path: Path) -> Iterator[TraceStore]:
    try:
        with closing(sqlite3.connect(path, timeout=600)) as database:
            database.executescript(_SCHEMA)
            yield TraceStore(database)
    except sqlite3.Error as error:
        raise ConformanceError(
            f"Could not keep the verdicts in {path}: {error}. TMPDIR moves them."
        ) from None


def _trace_line(row: tuple[int, str, str]) -> TraceLine:
    number, text, encoded = row
    results = {
        release: CallResult(Verdict(verdict), note)
        for release, (verdict, note) in json.loads(encoded).items()
    }
    return TraceLine(number, text, results)
