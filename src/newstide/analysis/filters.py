"""Choose articles by their dates and their columns: --from, --to and --where."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from typing import Self

import numpy as np
import polars as pl

from newstide.analysis.columns import EXACT, commonest_first, groups, memberships
from newstide.dates import Day, days_of
from newstide.errors import NewstideError
from newstide.numeric.arrays import Bools

Where = Mapping[str, str | Sequence[str]]

_SPANS = {"year": "1y", "quarter": "1q", "month": "1mo"}
_SEVERAL = list, tuple, set, pl.Series
_LISTED, _COMPARED = 10, 5000  # of a column's commonest values


@dataclass(frozen=True)
class ArticleFilter:
    """An article must lie within the dates, and have one of the values of each column."""

    where: Where | None = None
    first: date | None = None
    last: date | None = None

    @classmethod
    def of(cls, where: Where | None, first: Day | None, last: Day | None) -> Self:
        """From the options as a person gives them."""
        return cls(
            where,
            None if first is None else days_of(first)[0],
            None if last is None else days_of(last)[1],
        )

    def __post_init__(self) -> None:
        if self.first and self.last and self.first > self.last:
            raise NewstideError(f"--from {self.first} comes after --to {self.last}. Swap them.")

    def __bool__(self) -> bool:
        return bool(self.where or self.first or self.last)

    @property
    def values(self) -> dict[str, list[str]]:
        """`where`, with a list of texts for each column."""
        return {
            column: sorted(map(str, values if isinstance(values, _SEVERAL) else [values]))
            for column, values in (self.where or {}).items()
        }

    def matches(self, articles: pl.DataFrame, strict: bool = True) -> Bools:
        """Whether each article passes. If `strict`, a value that no article has is an error."""
        return self.has_values(articles, strict) & self.within_dates(articles)

    def has_values(self, articles: pl.DataFrame, strict: bool = True) -> Bools:
        chosen = np.ones(len(articles), bool)
        for column, values in self.values.items():
            chosen &= in_groups(groups(articles, column), values, strict)
        return chosen

    def within_dates(self, articles: pl.DataFrame) -> Bools:
        """A date that is only a month or a year must lie wholly within."""
        inside = pl.repeat(True, pl.len())
        if self.first:
            inside &= pl.col("date") >= self.first
        if self.last:
            span = pl.col("precision").replace_strict(_SPANS, default="1d")
            inside &= pl.col("date").dt.offset_by(span).dt.offset_by("-1d") <= self.last
        return articles.select(inside.fill_null(False)).to_series().to_numpy()


EVERY_ARTICLE = ArticleFilter()


def in_groups(column: pl.Series, values: Sequence[str], strict: bool = True) -> Bools:
    """Whether each article has one of the values in a column from `groups`. "" means none."""
    members, wanted = memberships(column), pl.Series(values, dtype=pl.String)
    keys = members["group"]
    if column.name not in EXACT:
        keys, wanted = keys.str.to_lowercase(), wanted.str.strip_chars().str.to_lowercase()
    if strict and len(absent := (~wanted.is_in(keys.implode())).arg_true()):
        raise NewstideError(_no_such_value(column.name, values[absent[0]], members["group"]))
    chosen = np.zeros(len(column), bool)
    chosen[members["row"].filter(keys.is_in(wanted.implode())).to_numpy()] = True
    return chosen


def _no_such_value(column: str, value: str, held: pl.Series) -> str:
    known = commonest_first(held.filter(held != ""))
    fault = f"No article matches {column}={value}."
    if not known:
        return f"{fault} That column is empty."
    spellings = {name.lower(): name for name in known[:_COMPARED]}
    close = get_close_matches(value.lower(), spellings, 1)
    guess = f" Did you mean {spellings[close[0]]!r}?" if close else ""
    which = "values" if len(known) <= _LISTED else f"commonest of its {len(known):,} values"
    return f"{fault}{guess} The {which} are: {', '.join(known[:_LISTED])}."
