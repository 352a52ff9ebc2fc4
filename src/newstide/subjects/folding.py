"""What a search takes for the same word: any case, any accents, and any dots in initials."""

import re
from collections import defaultdict
from functools import cache

import polars as pl
from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from newstide.unspaced import UNSPACED

ANY_LETTERS, ONE_LETTER = "*", "?"

# Accents, the vowel points of Hebrew and Arabic, and the soft hyphen.
_MARKS = r"\u{300}-\u{36f}\u{591}-\u{5bd}\u{64b}-\u{652}\u{ad}"
_LINE_BREAK = r"-\r?\n"
_MOST_INITIALS = 7
_FURTHER_INITIALS = r"(?:\.(\pL))?" * (_MOST_INITIALS - 2)
_INITIALS = rf"(^|[^\pL\pN])(\pL)\.(\pL){_FURTHER_INITIALS}($|[^\pL\pN])"
_ACCENTED = (range(0xC0, 0x250), range(0x370, 0x530), range(0x1E00, 0x2000), range(0xFB00, 0xFB07))
_STAND_INS = {ANY_LETTERS: "0anyletters0", ONE_LETTER: "0oneletter0"}

LETTER = rf"[\pL\pN{_MARKS}]"
NOT_LETTER = rf"[^\pL\pN{_MARKS}]"


@cache
def analyzer() -> TextAnalyzer:
    """Splits a `folded` text into the words that the index holds."""
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    return builder.filter(Filter.lowercase()).filter(Filter.ascii_fold()).build()


def folded(texts: pl.Series) -> pl.Series:
    """Remove accents and the dots of initials, and join words broken at a line's end."""
    # Decomposing is slow, and most English texts have nothing to decompose.
    rows = texts.str.contains(rf"[[\pL\pM\pN{_MARKS}]--\p{{ASCII}}]").arg_true()
    plain = (
        texts.gather(rows)
        .str.normalize("NFKD")
        .str.replace_all(f"[{_MARKS}]", "")
        .str.normalize("NFC")
        .str.replace_all("ς", "σ")
        .str.replace_all(f"[{UNSPACED}]", " $0 ")  # each character counts as a word
    )
    joined = "".join(f"${{{group}}}" for group in range(1, _MOST_INITIALS + 3))
    return (
        texts.clone()
        .scatter(rows, plain)
        .str.replace_all(rf"(\p{{Ll}}){_LINE_BREAK}(\p{{Ll}})", "${1}${2}")
        .str.replace_all(_INITIALS, joined)
    )


def words_of(typed: str) -> tuple[str, ...]:
    """The words of a phrase as the index holds them, with their wildcards."""
    typed = re.sub(r"\?+(?![\w?])", " ", typed)  # a question's mark is no wildcard
    for wildcard, stand_in in _STAND_INS.items():
        typed = typed.replace(wildcard, stand_in)
    found = " ".join(analyzer().analyze(folded(pl.Series([typed])).item()))
    for wildcard, stand_in in _STAND_INS.items():
        found = found.replace(stand_in, wildcard)
    return tuple(found.split())


def index_pattern(word: str) -> str:
    """A regular expression for the index's words that this one stands for."""
    return word.replace(ONE_LETTER, ".").replace(ANY_LETTERS, ".*")


def written_pattern(word: str) -> str:
    """A regular expression for the ways in which a text can write this word, in any case."""
    spellings = _spellings()
    pairs = "|".join(plain for plain in spellings if len(plain) > 1)
    between = rf"(?:[{_MARKS}]|{_LINE_BREAK})*"

    def pattern(piece: str) -> str:
        if piece in _STAND_INS:
            return LETTER + "*" * (piece == ANY_LETTERS)
        if len(piece) == 1:
            return f"[{piece}{spellings.get(piece, '')}]"
        return f"(?:{between.join(map(pattern, piece))}|[{spellings[piece]}])"

    whole = between.join(map(pattern, re.findall(f"{pairs}|.", word)))
    dotted = r"\.".join(map(pattern, word)) if 1 < len(word) <= _MOST_INITIALS else whole
    return f"(?:{whole}|{dotted})[{_MARKS}]*"


@cache
def _spellings() -> dict[str, str]:
    """For each plain letter or pair, such as e or ss, the characters that fold to it."""
    characters = [c for span in _ACCENTED for c in map(chr, span) if c.islower()]
    found: dict[str, str] = defaultdict(str)
    for character, plain in zip(characters, folded(pl.Series(characters)), strict=True):
        if (words := analyzer().analyze(plain)) and words[0] != character:
            found[words[0]] += character
    return dict(found)
