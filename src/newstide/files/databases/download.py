"""What the readers of downloads return, and the steps that they share."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import add
from typing import TypeVar

from newstide.extraction.markup import one_line
from newstide.stores.exclusions import Reason, Rejection

Fields = dict[str, str | None]  # an article's, under the names of `HEADERS` where it has them
Name = TypeVar("Name")

_COPYRIGHT = re.compile(
    r"\W{0,2}(?:(?:copy(?:right)?|\(c\)|©)\W{0,3}(?:\(c\)|©|[12]\d{3})|©|"
    r"copyright\b(?P<between>.{0,80}?)\b[12]\d{3}|"
    r"(?:all rights reserved|alle rechte vorbehalten|tous droits réservés|"
    r"todos los derechos reservados|alle rechten voorbehouden)\W*$)",
    re.IGNORECASE,
)
_WIDEST_LINE = 140
_BY = re.compile(r"^(?:by|von|par|por|door)\s+(?=\S)", re.IGNORECASE)


@dataclass
class Download:
    database: str
    articles: list[tuple[str, Fields]] = field(default_factory=list)  # each with its place
    rejected: list[Rejection] = field(default_factory=list)
    stated: int | None = None  # how many articles it says there are
    # Whether `stated` counts a whole search, which may have been downloaded in several files.
    states_search: bool = False

    def add(self, fields: Fields, number: int | None = None) -> None:
        self.articles.append((f"document {number or self._next()}", fields))

    def reject(self, detail: str, number: int | None = None) -> None:
        place = f"document {number or self._next()}"
        self.rejected.append((place, Reason("incomplete document", detail)))

    def _next(self) -> int:
        return len(self.articles) + len(self.rejected) + 1


def by_label(listed: Mapping[Name, str]) -> dict[str, Name]:
    """Turn each field's list of labels into each label's field."""
    return {label: name for name, labels in listed.items() for label in labels.split(", ")}


def lines_of(text: str) -> list[str]:
    return [line for written in text.split("\n") if written and (line := one_line(written))]


def is_copyright(paragraph: str) -> bool:
    """Whether a paragraph is a notice, and not a sentence about copyright."""
    if len(paragraph) > 400 or not (found := _COPYRIGHT.match(paragraph)):
        return False
    if not (between := found["between"]):
        return True
    return all(word[0].isupper() or len(word) < 4 for word in between.split())


def body_of(paragraphs: Iterable[str]) -> str | None:
    kept = [text for text in paragraphs if text and not is_copyright(text)]
    if len(kept) < 5 or (width := max(map(len, kept))) > _WIDEST_LINE:
        return "\n\n".join(kept) or None
    # A PDF and some wire stories come as lines. One that is full and ends no sentence runs on.
    ends = (
        "\n" if len(line) > 0.7 * width and line[-1] not in '.!?"”' else "\n\n" for line in kept
    )
    return "".join(map(add, kept, ends)).rstrip()


def byline_of(text: str | None) -> str | None:
    return _BY.sub("", text or "").strip(" ;,") or None


def number_of(digits: str) -> int:
    return int(re.sub(r"\D", "", digits))
