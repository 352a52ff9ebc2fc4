"""Choose the column of each field, by its header and by what it holds."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import takewhile

import polars as pl

from newstide.errors import NewstideError
from newstide.files.cells import as_text
from newstide.files.dates import AmbiguousDatesError, is_date_line, read_dates
from newstide.files.headers import HEADERS, USUAL_HEADERS, is_wrapper, plain_name, usual_field
from newstide.files.tables import name_columns
from newstide.unspaced import CHINESE_JAPANESE

_SAMPLE = 200
_NOT_PUBLISHED = re.compile(
    "scrap|crawl|download|modif|updat|collect|index|load|access|birth|retriev|insert|process|"
    "fetch|expir|coded|added|search|query"
)
_NOT_THE_TEXT = re.compile("note|comment|bio|author|byline|caption|copyright|topic|keyword|tags?$")
_NOT_THE_PAGE = re.compile("image|img|photo|thumb|logo|icon|api|video|audio|media|author|feed")


@dataclass
class Choice:
    # Each field's columns. The first is its own, and the others fill that one's blanks.
    fields: dict[str, list[str]] = field(default_factory=dict)
    by_content: set[str] = field(default_factory=set)  # the fields that no header named
    shorter: list[str] = field(default_factory=list)  # further text columns, which hold teasers

    @property
    def taken(self) -> set[str]:
        return {column for columns in self.fields.values() for column in columns}


def choose_columns(
    columns: Mapping[str, pl.Series], chosen: Mapping[str, str], has_header: bool = True
) -> Choice:
    return _Chooser(columns, chosen, has_header).choice


def date_column(rows: Mapping[str, pl.Series], name: str) -> pl.Series:
    """A year is joined with any `month` and `day` columns."""
    column = rows[name]
    if plain_name(name) != "year":
        return column
    parts = [column, *(rows[part] for part in date_parts(rows, name))]
    cells = [pl.lit(as_text(part)).str.strip_suffix(".0").str.zfill(2) for part in parts]
    joined = pl.concat_str(cells, separator="-", ignore_nulls=True).replace("", None)
    return pl.select(joined.alias(name)).to_series()


def date_parts(rows: Mapping[str, pl.Series], name: str) -> list[str]:
    names = {plain_name(column): column for column in rows} if plain_name(name) == "year" else {}
    return [names[part] for part in takewhile(names.__contains__, ("month", "day"))]


def _sampled(columns: Mapping[str, pl.Series], name: str) -> list[str]:
    cells = columns[name].drop_nulls()
    texts = as_text(cells.gather_every(len(cells) // _SAMPLE + 1)).drop_nulls()
    return texts.str.head(20_000).to_list()


class _Chooser:
    def __init__(
        self, columns: Mapping[str, pl.Series], chosen: Mapping[str, str], has_header: bool
    ) -> None:
        self._columns, self._has_header = columns, has_header
        self._sample = cache(partial(_sampled, columns))  # a method would keep them in memory
        named = name_columns(list(columns), {}, chosen)
        self.choice = Choice({name: [column] for name, column in named.items()})
        for name in USUAL_HEADERS:
            self._by_header(name, name in named)
        if "text" not in named:
            self._settle_text()
        if "date" not in named:
            self._settle_date()
        if "url" not in self.choice.fields:
            self._find_url()
        if not has_header and "title" not in self.choice.fields:
            self._find("title", lambda name: 3 <= self._words(name) <= 30)

    def _share(self, name: str, test: Callable[[str], object]) -> float:
        sample = self._sample(name)
        return sum(bool(test(cell)) for cell in sample) / max(len(sample), 1)

    def _words(self, name: str) -> float:
        """The mean length in words, without tags. Two Chinese characters count as one."""
        bare = pl.Series(self._sample(name), dtype=pl.String).str.replace_all(r"<[^<>]*>", " ")
        words = bare.str.count_matches(rf"[{CHINESE_JAPANESE}]{{1,2}}|[\S--\p{{Han}}]+")
        return int(words.sum()) / max(len(words), 1)

    def _varies(self, name: str) -> bool:
        return len(set(self._sample(name))) > 0.8 * len(self._sample(name))

    def _free(self) -> list[str]:
        taken = self.choice.taken | set(self.choice.shorter)
        return [name for name in self._columns if name not in taken and self._sample(name)]

    def _by_header(self, name: str, is_named: bool) -> None:
        taken = self.choice.taken
        if name != "text":  # `_source` is no outlet if it holds the article
            paths = (column.partition(".") for column in self._columns)
            taken |= {parent for parent, _, inner in paths if inner and is_wrapper(parent)}
        ranks = {
            c: usual[1] for c in self._columns if (usual := usual_field(c)) and usual[0] == name
        }
        found = sorted((c for c in ranks if c not in taken), key=lambda c: ("." in c, ranks[c]))
        if name == "id":
            found = [column for column in found if "." not in column]
        if name == "url":  # `source_url` may be the outlet's front page
            found = [c for c in found if ranks[c] < len(HEADERS["url"]) or self._is_links(c)]
        filled = [column for column in found if self._sample(column)]
        own = [*self.choice.fields.get(name, []), *(filled or found[:1] * (not is_named))]
        if not own:
            return
        # Sheets and JSON records of one file may each have their own name for a field.
        used, covered = own[:1], self._columns[own[0]].is_not_null()
        for other in own[1:]:
            has = self._columns[other].is_not_null()
            if not (has & covered).any() or (name == "text" and not is_named):
                used.append(other)
                covered |= has
        self.choice.fields[name] = used

    def _is_links(self, name: str) -> bool:
        is_address = self._share(name, re.compile(r"https?://[^/\s]+/\S+$").match) > 0.8
        return is_address and self._varies(name)

    def _find(self, name: str, fits: Callable[[str], bool]) -> None:
        if found := next(filter(fits, self._free()), None):
            self.choice.fields[name] = [found]
            self.choice.by_content.add(name)

    def _settle_text(self) -> None:
        """The longest of the columns that may hold the text does, whatever its header."""
        fields = self.choice.fields
        headed = fields.get("text", [])
        # Notes beside an address or an abstract are no text, and would keep it from being fetched.
        least: float = 40 if headed or fields.keys() & {"url", "summary"} else 8
        least = max(least, *(4 * self._words(name) for name in headed), 0)
        prose = [
            name
            for name in self._free()
            if not _NOT_THE_TEXT.search(plain_name(name))
            and not usual_field(name)
            and self._words(name) >= least
            and self._share(name, re.compile(r"\[?\{").match) < 0.5
            and self._varies(name)
        ]
        if prose and all(self._words(name) < 100 for name in headed):
            headed = [max(prose, key=self._words), *headed]
            self.choice.by_content.add("text")
        if not headed:
            return
        # Of two that are about as long, the plain one is better than the one in HTML.
        best = headed[0]
        for other in headed[1:]:
            is_plainer = self._share(best, _has_tags) > 0.5 > self._share(other, _has_tags)
            if self._words(other) > self._words(best) * (0.7 if is_plainer else 1.2):
                best = other
        others = [name for name in headed if name != best]
        self.choice.shorter = [name for name in others if self._is_shorter(name, best)]
        fields["text"] = [best, *(name for name in others if name not in self.choice.shorter)]
        if "title" not in fields and self.choice.shorter:
            first = self.choice.shorter[0]
            is_sentence = self._share(first, re.compile(r"[.…\]]$").search) > 0.5
            if 3 <= self._words(first) <= 20 and not is_sentence and self._varies(first):
                fields["title"] = [self.choice.shorter.pop(0)]
                self.choice.by_content.add("title")

    def _is_shorter(self, name: str, best: str) -> bool:
        both = self._columns[name].is_not_null() & self._columns[best].is_not_null()
        return both.any() and self._words(name) < 0.7 * self._words(best)

    def _settle_date(self) -> None:
        """A header such as `published` may be over anything, and dates may be under any header."""
        own = self.choice.fields.get("date", [])
        if own and plain_name(own[0]) != "year" and self._holds_dates(own[0]):
            return
        if own and date_parts(self._columns, own[0]):
            return
        free = self._free()
        headed = [name for name in free if (usual_field(name) or ("",))[0] == "date"]
        if found := next(filter(self._holds_dates, headed), None):
            self.choice.fields["date"] = [found]
            return
        self._find(
            "date",
            lambda name: (
                not _NOT_PUBLISHED.search(plain_name(name))
                and not usual_field(name)
                and self._looks_like_dates(name)
            ),
        )

    def _holds_dates(self, name: str) -> bool:
        sample = pl.Series(self._sample(name), dtype=pl.String)
        try:
            return read_dates(sample)["date"].count() > len(sample) / 2
        except AmbiguousDatesError:
            return True

    def _looks_like_dates(self, name: str) -> bool:
        if re.search("date|time$|timestamp", plain_name(name)):
            is_long = self._share(name, lambda cell: len(cell) > 7) > 0.8
            return is_long and self._holds_dates(name)
        short_form = re.compile(r"\d\d?([-/.])\d\d?\1\d\d$")
        is_dates = self._share(
            name, lambda cell: len(cell) < 45 and (is_date_line(cell) or short_form.match(cell))
        )
        return is_dates > 0.8 and self._holds_dates(name)

    def _find_url(self) -> None:
        """An address is published and may be fetched, so one is sought only where it must be."""
        fields = self.choice.fields
        source = fields.get("source", [None])[0]
        if source and len(self._sample(source)) > 1 and self._is_links(source):
            fields["url"] = fields.pop("source")  # as trafilatura writes it
            self.choice.by_content.add("url")
            self._by_header("source", False)
        elif not self._has_header or not fields.keys() & {"text", "title", "summary"}:
            self._find("url", lambda c: not _NOT_THE_PAGE.search(c.lower()) and self._is_links(c))


def _has_tags(cell: str) -> bool:
    return "</" in cell


def refuse_unknown_fields(chosen: Mapping[str, str]) -> None:
    if unknown := [name for name in chosen if name not in HEADERS]:
        raise NewstideError(
            f"`columns` has the key {unknown[0]!r}, which is no field. Each key is one of "
            f'{", ".join(HEADERS)}, and its value is the file\'s header: {{"text": "Story"}}.'
        )
