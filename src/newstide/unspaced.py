"""The scripts that put no spaces between words, each as the inside of a character class."""

import polars as pl

CHINESE_JAPANESE = r"\p{Han}\p{Hiragana}\p{Katakana}"
LONG_VOWEL_MARKS = "ーｰ"  # Unicode gives them to no script, since both kana use them
SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
TIBETAN = r"\p{Tibetan}"
UNSPACED = CHINESE_JAPANESE + SOUTHEAST_ASIAN + TIBETAN


def is_unspaced(text: str, scripts: str = UNSPACED) -> bool:
    """Say whether the text has any character of these scripts."""
    # Python's own regular expressions know no scripts.
    return not text.isascii() and pl.Series([text]).str.contains(f"[{scripts}]").any()
