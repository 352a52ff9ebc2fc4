"""Spare a local server Prefect's migrations, which take seconds on a new database.

`database.sql` is the empty database that they make. After upgrading Prefect, write it again with
`python -m newstide.flows.database`.
"""

import sqlite3
import subprocess
import sys
from contextlib import closing
from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory

SCHEMA = Path(__file__).with_name("database.sql")
_SQLITE = "sqlite+aiosqlite:///"
_HEADING = "-- The schema of Prefect {} (Apache-2.0), at revision {}. Written by database.py.\n"


def prepare_database(url: str, prefect_version: str) -> bool:
    """Fill a new SQLite database. Returns whether this Prefect has nothing to migrate in it."""
    if not url.startswith(_SQLITE) or "?" in url or ":memory:" in url:
        return False
    schema = SCHEMA.read_text("utf-8")
    with closing(sqlite3.connect(url.removeprefix(_SQLITE), timeout=60)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if not tables:
            database.executescript(schema)  # one transaction
        elif "alembic_version" not in tables:
            return False
        return schema.startswith(_HEADING.format(prefect_version, _revision(database)))


def _revision(database: sqlite3.Connection) -> str:
    return " ".join(row[0] for row in database.execute("SELECT version_num FROM alembic_version"))


def _write_schema() -> None:
    from prefect import __version__

    with TemporaryDirectory() as folder:
        file = Path(folder, "prefect.db")
        upgrade = [sys.executable, "-m", "prefect", "server", "database", "upgrade", "--yes"]
        named = {"PREFECT_SERVER_DATABASE_CONNECTION_URL": f"{_SQLITE}{file}"}
        subprocess.run(upgrade, env=environ | named, check=True)
        with closing(sqlite3.connect(file)) as database:
            heading = _HEADING.format(__version__, _revision(database))
            statements = (" ".join(statement.split()) for statement in database.iterdump())
            SCHEMA.write_text(heading + "\n".join(statements) + "\n", "utf-8")


if __name__ == "__main__":
    _write_schema()
