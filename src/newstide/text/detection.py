"""Which languages a corpus is in."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from threading import Lock

import polars as pl

from newstide.numeric.arrays import Ints
from newstide.text.foreign import is_among, is_foreign
from newstide.text.languages import check_language, dictionary, function_words, languages
from newstide.text.lexicon import Languages
from newstide.text.words import fold

SAMPLED_TEXTS, SAMPLED_CHARACTERS = 2000, 800
# The detector's codes for what spaCy lists under another, or has a close relative of.
_LISTED_AS = {
    "ary": "ar",
    "arz": "ar",
    "bs": "hr",
    "hbo": "he",
    "ku": "kmr",
    "nn": "nb",
    "no": "nb",
    "pcm": "en",
    "wuu": "zh",
    "yue": "zh",
}
_NO_LANGUAGE = "zxx"
_PLAINLY = 0.2  # the share of function words from which a text needs no detector
_LEAST_TEXTS, _COMMON_SHARE, _SHORT = 20, 0.35, 5
_detecting = Lock()


def evenly_sampled(values: pl.Series) -> pl.Series:
    return values.gather_every(max(1, -(-len(values) // SAMPLED_TEXTS)))


def detect(texts: Sequence[str] | pl.Series, language: str = "auto") -> Languages:
    """Find the languages in a sample of the texts. Unless "auto", `language` is the main one."""
    if language != "auto":
        check_language(language)
    sample = evenly_sampled(pl.Series(texts, dtype=pl.String)).str.head(SAMPLED_CHARACTERS)
    words = pl.select(fold(pl.lit(sample)).str.extract_all(r"[\p{L}\p{M}']+")).to_series()
    expected = "en" if language == "auto" else language
    # The detector takes most of a second to load, and most corpora leave no doubt.
    found = words.list.eval(pl.element().is_in(list(function_words(expected)))).list.sum()
    plain = (found > 1) & (found >= _PLAINLY * words.list.len())
    rows: dict[str, list[int]] = defaultdict(list)
    for row, (text, sure) in enumerate(zip(sample, plain, strict=True)):
        if re.search(r"[^\W\d_]", text or ""):
            rows[expected if sure else _classify(text)].append(row)
    rows.pop(_NO_LANGUAGE, None)
    main = _main(sample, words, rows) if language == "auto" else language

    foreign, markers = {}, {}
    for other in sorted(rows.keys() - {main}):
        own = words.gather(rows[other])
        listed = sorted(function_words(other)) or _common_words(own)
        if not _has_foreign_text(own, listed, listed):  # spares reading the dictionary
            continue
        telling = sorted(set(listed) - function_words(main) - dictionary(main))
        if _has_foreign_text(own, listed, telling):
            foreign[other], markers[other] = listed, telling
    in_main = words.gather(rows[main]) if rows[main] else words
    common = [] if main in languages() else _common_words(in_main)
    return Languages(main, common, foreign, markers)


def load_detector() -> None:
    _classify("It is loaded on first use.")


def _classify(text: str) -> str:
    import py3langid

    with _detecting:  # or a second thread would load the detector again
        code: str = py3langid.classify(text)[0]
    return _LISTED_AS.get(code, code)


def _main(sample: pl.Series, words: pl.Series, rows: dict[str, list[int]]) -> str:
    """Return the language of most texts. Texts too short to agree are judged together."""
    votes = Counter({language: len(own) for language, own in sorted(rows.items())})
    if not votes:
        return "en"
    language, count = votes.most_common(1)[0]
    is_clear = words.gather(rows[language]).list.len().sum() >= 100 and 3 * count >= votes.total()
    if is_clear or (len(votes) == 1 and language == "en"):
        return language
    language = _classify("\n".join(sample))
    return "en" if language == _NO_LANGUAGE else language


def _common_words(words: pl.Series) -> list[str]:
    """Return the short words that are in many of these texts: mostly their function words."""
    if len(words) < _LEAST_TEXTS:
        return []
    word, count = pl.col("word"), pl.col("count")
    counts = words.list.unique().explode().drop_nulls().alias("word").value_counts()
    common = counts.filter(count >= _COMMON_SHARE * len(words), word.str.len_chars() <= _SHORT)
    return common["word"].sort().to_list()


def _has_foreign_text(words: pl.Series, listed: list[str], markers: list[str]) -> bool:
    """Say whether the detector's finding holds. It takes some headlines for other languages."""

    def count(among: list[str]) -> Ints:
        return words.list.eval(is_among(pl.element(), among)).list.sum().to_numpy()

    # Twice the markers that a text needs later, as one text here speaks for a language.
    return bool(is_foreign(words.list.len().to_numpy(), count(listed), count(markers) // 2).any())
