"""The schema that stands in for Prefect's migrations."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import prefect

from newstide.flows.database import prepare_database


def _prepare(file, version=prefect.__version__):
    return prepare_database(f"sqlite+aiosqlite:///{file}", version)


def _squeezed(row):
    return ["".join(str(value).split()) for value in row]


def _layout(file):
    """Migrations write a table's constraints in no fixed order, so its SQL cannot be compared."""
    queries = [
        "SELECT * FROM alembic_version",
        "SELECT t.name, c.* FROM sqlite_master t, pragma_table_info(t.name) c",
        'SELECT t.name, k."table", k."from", k."to", k.on_delete '
        "FROM sqlite_master t, pragma_foreign_key_list(t.name) k",
        'SELECT t.name, i."unique", i.partial, c.seqno, c.name, c."desc" '
        "FROM sqlite_master t, pragma_index_list(t.name) i, pragma_index_xinfo(i.name) c",
    ]
    with closing(sqlite3.connect(file)) as database:
        return [sorted(map(_squeezed, database.execute(query))) for query in queries]


def test_a_new_database_is_the_one_that_the_migrations_make(prefect_server, tmp_path):
    assert _prepare(tmp_path / "new.db"), "run `python -m newstide.flows.database`"
    assert _layout(tmp_path / "new.db") == _layout(Path(os.environ["PREFECT_HOME"], "prefect.db"))


def test_prefect_migrates_any_other_database_itself(tmp_path):
    assert not prepare_database("postgresql+asyncpg://127.0.0.1:9/prefect", prefect.__version__)
    file = tmp_path / "prefect.db"
    assert not _prepare(file, "3.10.99")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'older'")
    before = file.read_bytes()
    assert not _prepare(file)
    assert file.read_bytes() == before
