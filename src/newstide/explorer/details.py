"""What the page loads when it is asked about one topic, or one article."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.lines import Lines
from newstide.analysis.timeline import by_period
from newstide.analysis.weights import heaviest
from newstide.explorer.cards import Cards, public_passages
from newstide.numeric.arrays import Ints, Sparse

# For articles' `row`s, the passage of each that best shows a line's `terms` and `weights`.
Passages = Callable[[pl.DataFrame], pl.Series]

SHOWN_TERMS = 20
DECIMALS = 6  # far more than the page shows, so that its own rounding is the one that counts
_RELATED, _SECTIONS, _IN_A_MIXTURE = 6, 8, 6


def cells(matrix: Sparse) -> pl.DataFrame:
    entries = matrix.tocoo()
    return pl.DataFrame({"row": entries.row, "column": entries.col, "value": entries.data})


def listed(table: pl.DataFrame, key: str, count: int, **values: pl.Expr) -> pl.DataFrame:
    """A row for each `key` below `count`, listing its values in the table's order."""
    lists = table.group_by(pl.col(key).cast(pl.Int64)).agg(**values)
    every = pl.DataFrame({key: np.arange(count)})
    return every.join(lists, key, "left", maintain_order="left").select(
        pl.col(*values).fill_null([])
    )


def in_lists(values: pl.Series, sizes: Ints) -> pl.Series:
    """Cut the values into consecutive lists of these sizes."""
    spans = pl.DataFrame({"start": np.cumsum(sizes) - sizes, "size": sizes})
    lists = pl.lit(values.implode()).list.slice("start", "size")
    return spans.select(lists.alias(values.name)).to_series()


def details(
    lines: Lines, cards: Cards, spikes: pl.DataFrame, passages: Passages | None
) -> pl.DataFrame:
    """A row for each line. `spikes` has each one's line as `column`, and its articles' `rows`."""
    count, table = len(lines.table), lines.table
    best = table.select(pl.int_range(pl.len()).alias("column"), rows="best")
    shown = pl.concat([best, spikes.select("column", "rows")]).explode("rows").drop_nulls()
    # Each line's first article comes first, since an article has room for only so many passages.
    shown = shown.unique(maintain_order=True).sort(pl.int_range(pl.len()).over("column"), "column")
    examples = cards[shown["rows"]].drop("tags").with_columns(shown["column"])
    if passages:
        wanted = table["terms", "weights"][shown["column"]].with_columns(row=shown["rows"])
        public = public_passages(passages(wanted), examples)
        examples = examples.with_columns(snippet=pl.coalesce(public, "snippet"))
    return pl.concat(
        [
            table.select(
                pl.col("terms").list.head(SHOWN_TERMS),
                pl.col("weights").list.head(SHOWN_TERMS).list.eval(_rounded()),
                "best",
            ),
            listed(examples, "column", count, cards=pl.struct(pl.exclude("column"))),
            related(lines),
            _sections(lines, cards.sections),
        ],
        how="horizontal",
    )


def _rounded(value: pl.Expr | None = None) -> pl.Expr:
    return (pl.element() if value is None else value).cast(pl.Float64).round(DECIMALS)


def junk(lines: Lines) -> pl.Series:
    """The lines to fold away. If every topic is junk, none is."""
    sound = ~pl.col("junk") & pl.col("topic").is_not_null()
    return lines.table.select(pl.col("junk") & sound.any()).to_series()


def related(lines: Lines) -> pl.DataFrame:
    """For each line, the lines that have most articles in common with it, and what share."""
    sizes = np.asarray(lines.leading.sum(0)).ravel()
    pairs = cells(lines.leading.T @ lines.leading).filter(pl.col("row") != pl.col("column"))
    pairs = pairs.filter(~junk(lines).gather(pairs["column"]))
    pairs = pairs.with_columns(
        id=lines.table["id"].gather(pairs["column"]),
        share=_rounded(pl.col("value") / sizes[pairs["row"].to_numpy()]),
    ).sort(-pl.col("value"), "column")
    nearest = pl.struct("id", "share").head(_RELATED)
    return listed(pairs, "row", len(sizes), related=nearest)


def _sections(lines: Lines, sections: pl.Series) -> pl.DataFrame:
    """How each line's weight is spread over the sections.

    The largest are listed, then the articles with no section under the name "". What is left is
    `other_sections`.
    """
    sections = sections.fill_null("")
    names = sections.unique().sort()
    section_of = sections.cast(pl.Enum(names)).to_physical().cast(pl.Int64).to_numpy()
    sums = by_period(lines.weights, section_of, len(names))
    parts = cells(sparse.coo_matrix(sums / (sums.sum(0) + 1e-12)))
    name, share = pl.col("name"), pl.col("value")
    parts = parts.with_columns(name=names.gather(parts["row"])).filter((names != "").any())
    parts = parts.sort(name == "", -share, "row")
    shown = (pl.int_range(pl.len()) < _SECTIONS) | (name == "")
    return listed(
        parts,
        "column",
        len(lines.table),
        sections=pl.struct(name, share=_rounded(share)).filter(shown),
        other_sections=share.filter(~shown),
    ).with_columns(_rounded(pl.col("other_sections").list.sum()))


def mixtures(lines: Lines, rows: slice) -> pl.DataFrame:
    """Each article's `topics`, as places in the study's list of lines, and their `weights`.

    The first `leads` of them count the article among theirs. The rest are its next heaviest
    topics, with which no subject or category competes for a place.
    """
    is_topic = lines.table["topic"].is_not_null().to_numpy()
    weights = lines.weights[rows]
    leading = weights.multiply(lines.leading[rows]).tocsr()
    weights.data *= is_topic[weights.indices]
    heavy = heaviest(weights, _IN_A_MIXTURE)
    entries = pl.concat(
        cells(part).with_columns(rank=rank)
        for rank, part in enumerate([leading, heavy - heavy.multiply(leading > 0)])
    ).sort("row", "rank", -pl.col("value"), "column")
    sizes = np.bincount(entries["row"], minlength=weights.shape[0])
    listing = entries.select(topics="column", weights=_rounded(pl.col("value")))
    lists = pl.DataFrame([in_lists(column, sizes) for column in listing])
    return lists.with_columns(leads=leading.getnnz(axis=1))
