"""What is done to running text before it is cut into words."""

import re

import polars as pl

from newstide.text.lexicon import Lexicon
from newstide.text.transcripts import CUE, without_cues
from newstide.unspaced import CHINESE_JAPANESE, LONG_VOWEL_MARKS, is_unspaced

KEPT = "\u034f"  # an invisible mark after each stop word in a phrase of `keep_words`
_CHARACTER_WORDS = CHINESE_JAPANESE + LONG_VOWEL_MARKS
_BREAK = r"[-‐¬\u{AD}][ \t]*\r?\n[ \t]*"


def is_phrase(written: str) -> bool:
    """Say whether the tokeniser makes more than one word of this."""
    return bool(re.search(r"\S\s+\S", written)) or is_unspaced(written[:-1], _CHARACTER_WORDS)


def with_broken_words_joined(text: pl.Expr) -> pl.Expr:
    """Join "govern-" to the "ment" on the next line. Before a capital or digit, a hyphen stays."""
    broken = pl.when(text.str.contains(_BREAK)).then(text)  # far cheaper than the rest
    joined = broken.str.replace_all(rf"{_BREAK}(and|und|oder)\s", "- $1 ")  # pre- and post-war
    joined = joined.str.replace_all(rf"(\p{{L}}){_BREAK}(\p{{Ll}})", "$1$2")
    joined = joined.str.replace_all(rf"(\p{{L}}){_BREAK}([\p{{Lu}}\d])", "$1-$2")
    return pl.coalesce(joined, text)


def prepared(texts: pl.Series, lexicon: Lexicon) -> pl.Series:
    """Return the texts without sound cues and stop phrases, and with the kept phrases marked."""
    if len(cued := texts.str.contains(CUE).arg_true()):  # so that the others are not copied
        texts = texts.clone().scatter(
            cued, pl.select(without_cues(pl.lit(texts[cued]))).to_series()
        )
    text = pl.lit(texts)
    if lexicon.version > 1:
        text = with_broken_words_joined(text)
    for phrase in filter(is_phrase, lexicon.keep_words):
        words = phrase.split()
        inner = {at for at, word in enumerate(words[1:-1], 1) if word.lower() in lexicon.links}
        marked = [
            f"${{{at + 1}}}" + KEPT * (word.lower() in lexicon.stop_words and at not in inner)
            for at, word in enumerate(words)
        ]
        case = "(?i)" if phrase.islower() else ""
        text = text.str.replace_all(case + _pattern(phrase), " ".join(marked))
    if lexicon.stop_phrases:
        longest_first = sorted(lexicon.stop_phrases, key=len, reverse=True)
        text = text.str.replace_all(f"(?i){'|'.join(map(_pattern, longest_first))}", " | ")
    return pl.select(text).to_series()


def _pattern(phrase: str) -> str:
    """Match the phrase as whole words, with a group for each."""
    words = [re.sub("['’]", "['’]", pl.escape_regex(word)) for word in phrase.split()]
    start, end = (
        r"\b" if edge.isalnum() and not is_unspaced(edge, _CHARACTER_WORDS) else ""
        for edge in (phrase[0], phrase[-1])
    )
    return start + r"[\s-]+".join(f"({word})" for word in words) + end
