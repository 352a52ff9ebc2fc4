"""A file's rows, with the place of each and the rows that were rejected."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from newstide.stores.exclusions import Rejection


@dataclass(frozen=True)
class Table:
    """`rows` has the file's own columns. `places` says where each row is, such as "line 7"."""

    rows: pl.DataFrame
    places: list[str]
    rejected: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what the user should know of the reading
    # The place and column of each "NA" that is a word. None if the format has its own null.
    quoted: frozenset[tuple[str, str]] | None = None


def joined_tables(tables: Sequence[Table]) -> Table:
    quoted = [table.quoted for table in tables if table.quoted is not None]
    return Table(
        pl.concat([table.rows for table in tables], how="diagonal") if tables else pl.DataFrame(),
        [place for table in tables for place in table.places],
        [rejection for table in tables for rejection in table.rejected],
        [note for table in tables for note in table.notes],
        frozenset().union(*quoted) if quoted else None,
    )
