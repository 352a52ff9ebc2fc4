"""A table of addresses to label, with a header or without."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.files.headers import HEADERS, plain_name
from newstide.files.output import file_kind
from newstide.files.tables import Table, name_columns, read_table, read_text

URL_HEADERS = [*HEADERS["url"], "urls", "links", "address", "page url", "website", "uri"]
_HEADERS = {
    "id": HEADERS["id"],
    "url": URL_HEADERS,
    "text": ["text", "body", "full text", "body text", "article text", "transcript"],
    "title": HEADERS["title"],
    "date": HEADERS["date"],
}
_ADDRESS = r"(?i)^\s*(?:https?://|www\.|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}/)"
# A comma inside an address, as in /0,7340,L-1.html, does not separate columns.
_SEPARATOR = re.compile(r"[;\t|]|,(?![\w,-]*\.(?:s?html?|php|aspx?)(?:[?#]\S*)?$)")


@dataclass(frozen=True)
class UrlList:
    table: Table
    named: dict[str, str]  # id, url, text, title or date -> the column that holds it

    def field(self, name: str) -> pl.Series:
        return cells_of(self.table, self.named.get(name)).alias(name)


def cells_of(table: Table, column: str | None) -> pl.Series:
    """Return a column as text, with null where a cell is empty or there is no such column."""
    cells = table.rows[column] if column else None
    if cells is not None and cells.dtype == pl.List(pl.String):  # such as a text's paragraphs
        cells = cells.list.join("\n")
    if cells is None or cells.dtype.is_nested():
        return pl.repeat(None, len(table.rows), dtype=pl.String, eager=True)
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def read_url_list(path: Path, columns: Mapping[str, str], encoding: str | None) -> UrlList:
    if not path.is_file():
        raise NewstideError(f"{path} does not exist. Check the name.")
    chosen = {name: column for name, column in columns.items() if name in _HEADERS}
    expected = [*chosen.values(), *URL_HEADERS, *_HEADERS["text"]]
    table = _one_a_line(path, encoding) or _in_columns(path, expected, encoding)
    refuse_rejected(table, path)
    if table.rows.is_empty():
        raise NewstideError(f"{path} has no rows. Put one address on each line.")
    named = name_columns(table.rows.columns, _HEADERS, chosen)
    texts = table.rows.select(pl.col(pl.String))
    addressed = [column.name for column in texts if column.str.contains(_ADDRESS).any()]
    if "url" not in chosen and named.get("url") not in addressed and len(addressed) == 1:
        named["url"] = addressed[0]
    if not named.keys() & {"url", "text"}:
        raise NewstideError(
            f"{path}: it is not clear which column holds the addresses; the columns are "
            f"{', '.join(table.rows.columns)[:300]}. Name it with --url-column, or a column "
            "of texts with --text-column."
        )
    return UrlList(table, named)


def refuse_rejected(table: Table, path: Path) -> None:
    if table.rejected:
        place, reason = table.rejected[0]
        raise NewstideError(
            f"{path}, {place}: {reason}. Give each row a cell for every column, and put quotation "
            "marks around a cell that holds a comma."
        )


def _one_a_line(path: Path, encoding: str | None) -> Table | None:
    """Read a file that has one address on each line, commas included. Otherwise return None."""
    if file_kind(path) not in (".csv", ".tsv", ".txt", ""):
        return None
    lines = {
        f"line {number}": re.sub(r'^"([^"]*)"$', r"\1", line.strip())
        for number, line in enumerate(read_text(path, encoding).splitlines(), 1)
        if line.strip(' \t,;"')
    }
    place, first = next(iter(lines.items()), ("", ""))
    if plain_name(first) in map(plain_name, URL_HEADERS) and not re.search("[,;\t|]", first):
        del lines[place]
    elif re.match(_ADDRESS, first) and not all(map(_SEPARATOR.search, lines.values())):
        first = "url"
    else:
        return None
    return Table(pl.DataFrame({first: list(lines.values())}, {first: pl.String}), list(lines))


def _in_columns(path: Path, expected: list[str], encoding: str | None) -> Table:
    """Read a table. A first row that holds an address is data, whatever its other cells say."""
    table = read_table(path, expected, encoding)
    if any(re.match(_ADDRESS, cell) for cell in table.rows.columns):
        table = read_table(path, [], encoding)
    cells = table.rows.columns
    if not (places := [n for n, cell in enumerate(cells) if re.match(_ADDRESS, cell)]):
        return table
    first = pl.DataFrame({cell: [re.sub(r" ?\(column \d+\)$", "", cell)] for cell in cells})
    rows = pl.concat([first, table.rows], how="vertical_relaxed")
    rows.columns = ["url" if n == places[0] else f"column {n + 1}" for n in range(len(cells))]
    return Table(rows, ["the first row", *table.places], table.rejected)
