"""What a run has done so far. A run goes on by starting over, and skipping what is written here."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Journal:
    store: Path

    def read(self, name: str) -> Any:
        rows = self._execute("SELECT value FROM entries WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def write(self, name: str, value: object) -> Any:
        """The first value stands, and is returned, so racing processes take the same path."""
        self._execute("INSERT OR IGNORE INTO entries VALUES (?, ?)", name, json.dumps(value))
        return self.read(name)

    def _execute(self, statement: str, *values: str) -> list[Any]:
        with closing(sqlite3.connect(self.store / "journal.db", isolation_level=None)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS entries (name TEXT PRIMARY KEY, value TEXT)")
            return db.execute(statement, values).fetchall()
