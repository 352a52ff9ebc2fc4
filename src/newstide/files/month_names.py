"""Dates whose month is a word, in any language that dateparser has the names for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from newstide.calendar_names import MONTHS, calendar_languages, calendar_names

_WIDELY_USED = 60  # languages, by dateparser's order; the rest only add words that these lack
_TIME = re.compile(r"(?<![\d.])\d\d?(?::\d\d){1,2}|(?<!\d)\d\d?h\d\d(?!\d)")
_TOKEN = re.compile(r"\d+|[^\s\d!-/:-@\[-`{-~’–—،|·•]+")
_FILLERS = frozenset("st nd rd th of the de del d er º ª o e m g r г го gada năm ngày den".split())
_IN_CHARACTERS = re.compile(r"(\d{4})\s*[年년]\s*(\d\d?)\s*[月월]\s*(\d\d?)?")
_ORDERS = ("dmy", "mdy", "ymd", "ydm")


class NamedDate(NamedTuple):
    year: int  # as written, so it may have two digits
    month: str  # a key of `month_words`
    day: int | None
    others: int  # how many more words and numbers the value has
    before: int  # how many of them come first


def _fold(text: str) -> str:
    """Ignore case, and the accents that people leave out: "fevrier" is "février"."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFD", text.casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", parts))


@cache
def month_words() -> dict[str, dict[str, int]]:
    """Each name of a month, and its number in each language that has it."""
    words: dict[str, dict[str, int]] = defaultdict(dict)
    common: set[str] = set()
    for rank, language in enumerate(calendar_languages()):
        if rank == _WIDELY_USED:
            common = set(words)
        info = calendar_names(language)
        for names in (info, *info.get("locale_specific", {}).values()):
            for number, month in enumerate(MONTHS, 1):
                for name in names.get(month, ()):
                    word = " ".join(_tokens(name))
                    is_word = len(word) > 2 or not word.isascii() or re.fullmatch("[ivx]+", word)
                    is_whole = not word.isdigit() and _fold(name).rstrip(".’'").endswith(word[-1:])
                    if is_word and is_whole and word not in common:
                        words[word].setdefault(language.partition("-")[0], number)
    return dict(words) | {f"{number}月": {"zh": number} for number in range(1, 13)}


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(_fold(text)) if token not in _folded_fillers()]


@cache
def _folded_fillers() -> frozenset[str]:
    return frozenset(map(_fold, _FILLERS))


def find_named_date(value: str) -> NamedDate | None:
    """Find the first day, month and year that stand together, or else a month and a year."""
    value = value[:200]
    if found := _IN_CHARACTERS.search(value):
        month = f"{int(found[2])}月"
        day = int(found[3]) if found[3] else None
        return NamedDate(int(found[1]), month, day, 0, 0) if month in month_words() else None
    words, tokens = month_words(), list[str]()
    for token in _tokens(_TIME.sub(" ", value)):
        if tokens and f"{tokens[-1]} {token}" in words and tokens[-1] not in words:
            tokens[-1] += f" {token}"  # such as "tháng 5"
        else:
            tokens.append(token)
    shape = "".join("m" if token in words else _number_kind(token) for token in tokens)
    if found := re.search("|".join(_ORDERS), shape):
        parts = dict(zip(found[0], tokens[found.start() :], strict=False))
        year, day = int(parts["y"]), int(parts["d"])
        return NamedDate(year, parts["m"], day, len(tokens) - 3, found.start())
    numbers = sum(token.isdecimal() for token in tokens)
    if numbers == 2 and (found := re.search("dmd", shape)):
        first, month, last = tokens[found.start() : found.end()]
        return NamedDate(int(last), month, int(first), len(tokens) - 3, found.start())
    if numbers == 1 and (found := re.search("m+y|ym", shape)):
        own = tokens[found.start() : found.end()]
        year = int(own[found[0].index("y")])
        return NamedDate(year, own[found[0].index("m")], None, len(tokens) - 2, found.start())
    return None


def _number_kind(token: str) -> str:
    if not token.isdecimal():
        return " "
    return "d" if len(token) <= 2 else "y" if len(token) == 4 and 1000 <= int(token) < 3000 else " "


def month_numbers(used: Iterable[str], language: str | None) -> dict[str, set[int]]:
    """What each word can mean. "Listopad" is October in Croatian and November in Polish.

    The column's other months settle it, or else the study's `language`.
    """
    meanings = {word: month_words()[word] for word in used}
    shared = set.intersection(*map(set, meanings.values())) if meanings else set()
    numbers = {}
    for word, by_language in meanings.items():
        possible = shared or set(by_language)
        if "en" in possible or language in possible:
            possible = {language if language in possible else "en"}
        numbers[word] = {by_language[code] for code in possible if code}
    return numbers
