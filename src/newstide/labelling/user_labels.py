"""Labels that a person gave: in a review file, a file of their own, or the list itself."""

import logging
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.files.headers import HEADERS, plain_name
from newstide.files.tables import Table, name_columns, read_table
from newstide.labelling.url_lists import URL_HEADERS, cells_of, refuse_rejected

log = logging.getLogger(__name__)

RANDOM, INFORMATIVE = "random", "informative"
SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "url": pl.String(),
        "label": pl.String(),  # null until the row is checked
        "random": pl.Boolean(),
        "where": pl.String(),
    }
)
_LABEL_HEADERS = ["label", "labels", "my label", "true label"]
_LOOSER_HEADERS = ["category", "class"]
_HEADERS = {"id": HEADERS["id"], "url": URL_HEADERS, "sample": ["sample"]}


def read_label_file(path: Path, encoding: str | None = None) -> Table:
    if not path.is_file():
        raise NewstideError(f"{path} does not exist. Check the name.")
    expected = [*_HEADERS["id"], *URL_HEADERS, *_LABEL_HEADERS]
    # --encoding does not apply to the review file, so its errors must not suggest that option.
    table = read_table(path, expected, encoding, options=bool(encoding))
    refuse_rejected(table, path)
    return table


def labels_in_file(
    path: Path, classes: Sequence[str], column: str | None = None, encoding: str | None = None
) -> pl.DataFrame:
    table = read_label_file(path, encoding)
    present = column and plain_name(column) in map(plain_name, table.rows.columns)
    named = name_columns(
        table.rows.columns,
        _HEADERS | {"label": _usual_headers(table)},
        {"label": column} if column and present else {},
    )
    if "label" not in named or not named.keys() & {"id", "url"}:
        raise NewstideError(f"{path} needs a `label` column, and a `url` or an `id` column.")
    found = pl.DataFrame(
        [cells_of(table, named.get(name)).alias(name) for name in ("id", "url", "sample")]
    )
    kinds = found["sample"].str.to_lowercase()
    return found.select(
        "id",
        "url",
        label=_as_classes(cells_of(table, named["label"]), classes, table.places, path),
        random=(kinds == RANDOM).fill_null(False),
        where=f"{path.name}, " + pl.Series(table.places, dtype=pl.String),
    )


def labels_in_list(
    table: Table, path: Path, classes: Sequence[str], column: str | None
) -> pl.Series:
    """Return the labels in a list's own column.

    Unless the user named the column, it is used only if its values are plainly these categories.
    """
    chosen = {"label": column} if column else {}
    named = name_columns(table.rows.columns, {"label": _usual_headers(table)}, chosen)
    cells = cells_of(table, named.get("label"))
    known = cells.drop_nulls().str.to_lowercase().is_in([name.lower() for name in classes])
    is_loose = plain_name(cells.name) in _LOOSER_HEADERS
    if not column and (known.sum() < len(known) / 2 or (is_loose and not known.all())):
        log.warning(
            f"The column {cells.name} holds names that are not your categories, so it is not "
            "used as labels."
        )
        return cells_of(table, None)
    return _as_classes(cells, classes, table.places, path)


def _usual_headers(table: Table) -> list[str]:
    """Return the headers that may hold labels.

    In a table with a `confidence` column, `category` is a classifier's output, so it is left out.
    """
    is_output = "confidence" in map(plain_name, table.rows.columns)
    return _LABEL_HEADERS + ([] if is_output else _LOOSER_HEADERS)


def _as_classes(
    cells: pl.Series, classes: Sequence[str], places: Sequence[str], path: Path
) -> pl.Series:
    spelled = {name.lower(): name for name in classes}
    labels = cells.str.to_lowercase().replace_strict(spelled, default=None, return_dtype=pl.String)
    if len(unknown := (cells.is_not_null() & labels.is_null()).arg_true()):
        row = unknown[0]
        near = get_close_matches(cells[row][:60].lower(), spelled, 1)
        hint = f" Did you mean {spelled[near[0]]!r}?" if near else ""
        raise NewstideError(
            f"{path}, {places[row]}: {cells[row][:60]!r} is not a category.{hint} "
            f"Write one of {', '.join(classes)[:300]}, or leave the cell empty."
        )
    return labels
