"""The query language. From tightest to loosest: NEAR, NOT, AND (or a space), OR."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NoReturn

from newstide.errors import NewstideError
from newstide.subjects.folding import ANY_LETTERS, ONE_LETTER, words_of

FIELDS = ("title", "text")
_USUAL_NEARNESS, _MOST_NEARNESS = 10, 100
_MOST_CHARACTERS, _MOST_DEPTH, _MOST_PAIRS = 10_000, 40, 100
_QUOTES = '"“”„«»'
_TOKEN = re.compile(
    rf"""
    (?P<phrase>(?:[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]|['‘][^'‘’]+['’](?!\w))(?:~[^\s()]*)?)
    | (?P<unclosed>[{_QUOTES}])
    | (?P<open>\() | (?P<close>\))
    | (?P<field>[A-Za-z]+:(?!/))
    | (?P<NOT>-(?=[^\s)])|NOT(?![^\s({_QUOTES}]))
    | (?:(?P<AND>AND|&&) | (?P<OR>OR|\|\|?) | (?P<NEAR>NEAR|(?i:near|[wn])/\w*))(?![^\s(){_QUOTES}])
    | (?P<word>[^\s(){_QUOTES}]+)
    """,
    re.VERBOSE,
)
# What other search tools take for an operator. Read as a word, it would quietly find too little.
_FOREIGN = {
    r"\w[!$]\d*$": "Write * for any ending, as in flood*",
    r"[^\W\d][,;|]\w|\w[,;|]$": "Write OR between alternatives",
    r"(?i)^(pre/|adj|near|same/)\d+$": "Write NEAR/5 for nearness",
}
_STARTS = ("phrase", "unclosed", "open", "field", "NOT", "word")


class QueryError(NewstideError):
    def __init__(self, query: str, position: int, cause: str) -> None:
        self.position, self.cause = position + 1, cause
        start = max(position - 40, 0)
        shown = re.sub(r"\s", " ", query[start : position + 40])
        super().__init__(
            f"At position {self.position} of the query, {cause}\n"
            f"  {shown}\n  {' ' * (position - start)}^"
        )


@dataclass(frozen=True)
class Phrase:
    """One or more words in a row. `slop` lets so many other words come among them."""

    words: tuple[str, ...]
    field: str | None = None
    slop: int = 0


@dataclass(frozen=True)
class Near:
    """Two phrases in either order, with at most `gap` words between them."""

    one: Phrase
    other: Phrase
    gap: int


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Query", ...]


Query = Phrase | Near | Not | AllOf | AnyOf


def parse(typed: str) -> Query:
    if len(typed) > _MOST_CHARACTERS:
        raise NewstideError(f"A query can have at most {_MOST_CHARACTERS:,} characters.")
    return _Parser(typed).whole()


def sought(query: Query, wanted: bool = True) -> Iterator[Phrase | Near]:
    """The parts that a matching article has, rather than lacks."""
    if isinstance(query, Not):
        yield from sought(query.part, not wanted)
    elif isinstance(query, AllOf | AnyOf):
        for part in query.parts:
            yield from sought(part, wanted)
    elif wanted:
        yield query


class _Parser:
    def __init__(self, typed: str) -> None:
        self.typed, self.tokens = typed, list(_TOKEN.finditer(typed))
        self.at = self.depth = 0

    def whole(self) -> Query:
        query = self._any_of(None)
        if self._next:
            self._fail("this bracket closes nothing. Remove it, or add ( before it.")
        return query

    @property
    def _next(self) -> str | None:
        return self.tokens[self.at].lastgroup if self.at < len(self.tokens) else None

    def _take(self, *kinds: str) -> str | None:
        if self._next not in kinds:
            return None
        self.at += 1
        return self.tokens[self.at - 1].group()

    def _fail(self, cause: str, at: int | None = None) -> NoReturn:
        at = self.at if at is None else at
        start = self.tokens[at].start() if at < len(self.tokens) else 0
        raise QueryError(self.typed, start, cause)

    def _any_of(self, field: str | None) -> Query:
        parts = [self._all_of(field)]
        while self._take("OR"):
            parts.append(self._all_of(field))
        return AnyOf(tuple(parts)) if len(parts) > 1 else parts[0]

    def _all_of(self, field: str | None) -> Query:
        parts = [self._negated(field)]
        while (said := self._take("AND")) or self._next in _STARTS:
            word, followed = self.tokens[self.at - bool(said)].group(), self.tokens[self.at + 1 :]
            if word.upper() in ("AND", "OR", "NOT") and not word.isupper() and followed:
                self._fail(
                    f"{word} could be an operator or a word. Write {word.upper()} for the "
                    "operator, or put the word or its whole phrase in quotation marks."
                )
            parts.append(self._negated(field))
        return AllOf(tuple(parts)) if len(parts) > 1 else parts[0]

    def _negated(self, field: str | None) -> Query:
        negated = False
        while self._take("NOT"):
            negated = not negated
        query = self._near(field)
        return Not(query) if negated else query

    def _near(self, field: str | None) -> Query:
        left, at = self._operand(field), self.at
        if not (operator := self._take("NEAR")):
            return left
        gap = self._nearness(operator.partition("/")[2], at) if "/" in operator else _USUAL_NEARNESS
        ones, others = self._phrases(left, at), self._phrases(self._operand(field), at)
        if self._next == "NEAR":
            self._fail("NEAR follows another. Write (a NEAR b) AND (b NEAR c).")
        if len(ones) * len(others) > _MOST_PAIRS:
            self._fail(f"NEAR joins more than {_MOST_PAIRS} pairs of phrases. Use fewer.", at)
        fields = {phrase.field for phrase in (*ones, *others)} - {None}
        if len(fields) > 1:
            self._fail("NEAR joins a title to a text. Use AND.", at)
        field = next(iter(fields), None)
        pairs = [Near(replace(one, field=field), other, gap) for one in ones for other in others]
        return AnyOf(tuple(pairs)) if len(pairs) > 1 else pairs[0]

    def _phrases(self, query: Query, at: int) -> list[Phrase]:
        if isinstance(query, AnyOf):
            return [phrase for part in query.parts for phrase in self._phrases(part, at)]
        if not isinstance(query, Phrase) or query.slop:
            self._fail("each side of NEAR must be a word, a phrase, or a list of them with OR.", at)
        return [query]

    def _nearness(self, number: str, at: int) -> int:
        if not (re.fullmatch(r"[0-9]{1,3}", number) and int(number) <= _MOST_NEARNESS):
            self._fail(f"nearness needs a number of words from 0 to {_MOST_NEARNESS}.", at)
        return int(number)

    def _operand(self, field: str | None) -> Query:
        at = self.at
        if named := self._take("field"):
            if (field := named[:-1].lower()) not in FIELDS:
                self._fail(
                    f"there is no field {named} Write title: or text:, or use --where for other "
                    "columns. To find the word itself, leave out the colon.",
                    at,
                )
            at = self.at
        if self._take("open"):
            return self._bracketed(field, at)
        if typed := self._take("word", "phrase"):
            return self._phrase(typed, field, at)
        return self._missing_operand(at)

    def _missing_operand(self, at: int) -> NoReturn:
        if self._next == "unclosed":
            self._fail("this quotation mark is never closed. Add another after the phrase.")
        if not self.tokens:
            self._fail("there is nothing to look for. Type a word or a phrase.")
        if self._next in ("AND", "OR", "NEAR") or at == 0:
            self._fail(f"{self.tokens[at].group()} needs a word or a phrase before it.")
        self._fail(f"{self.tokens[at - 1].group()} needs a word or a phrase after it.", at - 1)

    def _bracketed(self, field: str | None, at: int) -> Query:
        self.depth += 1
        if self.depth > _MOST_DEPTH:
            self._fail(f"brackets are more than {_MOST_DEPTH} deep. Remove some.", at)
        query = self._any_of(field)
        if not self._take("close"):
            self._fail("this bracket is never closed. Add ) where it ends.", at)
        self.depth -= 1
        return query

    def _phrase(self, typed: str, field: str | None, at: int) -> Query:
        number = None
        if near := re.fullmatch(rf"(.*[{_QUOTES}'’])~(.*)", typed, re.DOTALL):
            typed, number = near.groups()
        elif self.tokens[at].lastgroup == "word" and "~" in typed:
            self._fail('~ belongs after a phrase, as in "sea level"~5.', at)
        for pattern, advice in _FOREIGN.items():
            if self.tokens[at].lastgroup == "word" and re.search(pattern, typed):
                self._fail(f"{typed} is ambiguous. {advice}, or put it in quotation marks.", at)
        words = words_of(typed)
        if not words or not all(word.strip(ANY_LETTERS + ONE_LETTER) for word in words):
            self._fail(f"{typed} has a word with no letter or digit to look for.", at)
        slop = 0 if number is None else self._nearness(number, at)
        if slop and len(words) == 2:
            return Near(Phrase(words[:1], field), Phrase(words[1:], field), slop)
        return Phrase(words, field, slop if len(words) > 1 else 0)
