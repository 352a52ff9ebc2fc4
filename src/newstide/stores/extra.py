"""The user's own columns, which each article carries in its one `extra` column.

A cell is a list of names and texts, in the order of the names, or null if there are none.
Names that differ only in case are one column.
"""

import polars as pl

EXTRA = pl.List(pl.Struct({"name": pl.String(), "value": pl.String()}))

# The columns of `export articles`, which none of the user's may hide.
_STANDARD = (
    *("id", "date", "title", "url", "source", "section", "words", "text_kind"),
    *("speaker", "summary", "tags", "queries", "date_precision", "text"),
)
_KEY = pl.col("name").str.to_lowercase().alias("key")


def pack(columns: pl.DataFrame, rows: int) -> pl.Series:
    """The `extra` of `rows` articles, from their other columns, which must cast to text.

    Blank cells are left out. A name that is taken, such as `words`, becomes `words_2`.
    """
    taken, cells = set(_STANDARD), [_cells(pl.Series(dtype=EXTRA))]
    for column in columns:
        stem = column.name.strip() or "column"
        name, number = stem, 1
        while name.lower() in taken:
            name = f"{stem}_{(number := number + 1)}"
        taken.add(name.lower())
        values = column.alias("value").cast(pl.String).str.strip_chars().to_frame()
        cells.append(
            values.with_row_index("row").select("row", pl.lit(name).alias("name"), "value")
        )
    return _packed(pl.concat(cells).filter(pl.col("value") != ""), rows)


def merge(old: pl.Series, new: pl.Series) -> pl.Series:
    """Each article's `old` values, with the `new` ones in their place or added."""
    cells = pl.concat([_cells(old), _cells(new)]).group_by("row", _KEY)
    return _packed(cells.agg(pl.first("name"), pl.last("value")), len(old))


def names(extra: pl.Series) -> list[str]:
    """The columns that any article has, each in its commonest spelling."""
    spellings = _cells(extra)["name"].value_counts()
    spellings = spellings.sort("count", "name", descending=[True, False])
    return spellings.filter(_KEY.is_first_distinct()).sort(_KEY)["name"].to_list()


def column(extra: pl.Series, name: str) -> pl.Series:
    """One of the columns, whatever the case of its name; null where an article lacks it."""
    cells = _cells(extra).filter(pl.lit(name).str.to_lowercase() == _KEY)
    return _by_row(cells, len(extra))["value"].alias(name)


def unpack(extra: pl.Series) -> list[pl.Series]:
    """All the columns."""
    return [column(extra, name) for name in names(extra)]


def _cells(extra: pl.Series) -> pl.DataFrame:
    """A row for each value: the article's `row`, the column's `name`, and the `value`."""
    articles = extra.cast(EXTRA).to_frame("cell").with_row_index("row")
    return articles.explode("cell").drop_nulls("cell").unnest("cell")


def _packed(cells: pl.DataFrame, rows: int) -> pl.Series:
    lists = cells.sort(_KEY).group_by("row").agg(extra=pl.struct("name", "value"))
    return _by_row(lists, rows)["extra"]


def _by_row(table: pl.DataFrame, rows: int) -> pl.DataFrame:
    every = pl.select(row=pl.int_range(rows, dtype=pl.get_index_type()))
    return every.join(table, "row", "left", maintain_order="left")
