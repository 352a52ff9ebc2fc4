"""The articles' columns, standard or the user's own, as groups."""

import polars as pl

from newstide.analysis.spellings import commonest_spellings
from newstide.errors import NewstideError
from newstide.stores import extra

EXACT = ("id", "url")  # case counts only in these
_STANDARD = {
    **{name: name for name in ("source", "section", "speaker", "tags", "queries", "text_kind")},
    **{name: name for name in (*EXACT, "title", "summary", "words")},
    "date_precision": "precision",
}
_OF_ONE_ARTICLE = (*EXACT, "title", "summary")
_INSTEAD = {"date": " For dates, use --from and --to.", "text": " For texts, use `search`."}


def stored_column(name: str) -> str:
    """The column of a table of articles in which `name` is to be found."""
    return _STANDARD.get(name.strip().lower(), "extra")


def find_column(articles: pl.DataFrame, name: str, asker: str = "") -> str:
    """The column's own spelling of `name`. `asker` is the option or setting that named it."""
    key = name.strip().lower()
    if key in _STANDARD:
        return key
    own = extra.names(articles["extra"])
    if found := [column for column in own if column.lower() == key]:
        return found[0]
    raise NewstideError(
        f"{asker and f'{asker}: '}There is no column {name!r} to choose articles by. "
        f"The columns are: {', '.join([*own, *_STANDARD])}.{_INSTEAD.get(key, '')}"
    )


def published_column(articles: pl.DataFrame, name: str) -> str:
    """Find a column that `groups` under [timeline] names.

    The site publishes groups' names in full, so ids, links, titles and summaries are refused.
    """
    setting = "`groups` under [timeline]"
    if (column := find_column(articles, name, setting)) in _OF_ONE_ARTICLE:
        raise NewstideError(
            f"{setting} names {name!r}, which would publish each article's {column} in full. "
            "Take it out, and name only columns that articles share, such as a country."
        )
    return column


def groups(articles: pl.DataFrame, name: str) -> pl.Series:
    """Each article's value as text, in its commonest spelling, or null if it is blank.

    For `tags` and `queries` it is a list of distinct values, or null if there are none.
    """
    name = find_column(articles, name)
    if name in EXACT:
        return articles[name]
    own = name not in _STANDARD
    cells = extra.column(articles["extra"], name) if own else articles[_STANDARD[name]]
    if cells.dtype != pl.List:
        return commonest_spellings(cells.cast(pl.String)).alias(name)
    values = cells.to_frame("group").with_row_index("row").explode("group")
    values = values.with_columns(commonest_spellings(values["group"]))
    lists = values.group_by("row", maintain_order=True).agg(
        pl.col("group").drop_nulls().unique(maintain_order=True)
    )
    return lists.select(pl.when(pl.col("group").list.len() > 0).then("group").alias(name))[name]


def memberships(groups: pl.Series) -> pl.DataFrame:
    """An article's `row` for each `group` that it is in. Those with none are in the group ""."""
    table = groups.alias("group").to_frame().with_row_index("row")
    return (table.explode("group") if groups.dtype == pl.List else table).fill_null("")


def commonest_first(values: pl.Series) -> list[str]:
    """List the distinct values by how often they occur. Ties are in alphabetical order."""
    counts = values.alias("value").value_counts()
    return counts.sort("count", "value", descending=[True, False])["value"].to_list()


def own_spelling(column: pl.Series, typed: str) -> str:
    """Return a value as a column from `groups` spells it, or as it was typed if that lacks it."""
    held = memberships(column)["group"].unique().sort()
    if typed in held:
        return typed
    return next(iter(held.filter(held.str.to_lowercase() == typed.strip().lower())), typed)
