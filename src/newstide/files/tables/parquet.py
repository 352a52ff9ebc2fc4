"""Parquet."""

from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.files.tables.table import Table


def parquet_table(data: bytes, path: Path) -> Table:
    try:
        rows = pl.read_parquet(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise NewstideError(f"{path} is not whole Parquet: {error}. Copy it again.") from None
    return Table(rows, [f"row {number}" for number in range(1, len(rows) + 1)])
