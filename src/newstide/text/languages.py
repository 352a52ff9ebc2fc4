"""Stop words and lemmas from spaCy's data files. Importing spaCy itself would cost a second."""

import gzip
import json
import re
import runpy
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from newstide.errors import NewstideError
from newstide.text.lexicon import Lexicon
from newstide.text.words import fold

_LINKS = {"of", "on", "for", "in", "and", "de", "du", "del", "di", "da", "von", "van", "der"}

# Entries of spaCy's English table that join unrelated words, or hide a noun behind a stop word.
_ENGLISH_CORRECTIONS = {
    "aids": "aids",
    "bases": "base",
    "data": "data",
    "leaves": "leaves",
    "media": "media",
    "mined": "mining",
    "mines": "mining",
    "mining": "mining",
    "taxes": "tax",
    "united": "united",
    "wells": "wells",
}


def _package_folder(name: str) -> Path:
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise NewstideError(f"The package {name} is missing. Install newstide again.")
    return Path(spec.origin).parent


def languages() -> list[str]:
    lists = _package_folder("spacy").glob("lang/*/stop_words.py")
    return sorted(path.parent.name for path in lists)


@cache
def _stop_words(language: str) -> frozenset[str]:
    if language not in languages():
        raise NewstideError(f"Unknown language {language!r}. Use one of: {', '.join(languages())}.")
    path = _package_folder("spacy") / "lang" / language / "stop_words.py"
    titles = {"mr", "mrs", "ms"} if language == "en" else set()  # house style, not subject matter
    return frozenset(runpy.run_path(str(path))["STOP_WORDS"] | titles)


@cache
def _lemmas(language: str) -> pl.DataFrame:
    path = _package_folder("spacy_lookups_data") / "data" / f"{language}_lemma_lookup.json.gz"
    table = json.loads(gzip.decompress(path.read_bytes())) if path.exists() else {}
    lemmas = [lemma if isinstance(lemma, str) else lemma[0] for lemma in table.values()]
    word, lemma = pl.col("word"), pl.col("lemma")
    pairs = (
        pl.DataFrame([list(table), lemmas], {"word": pl.String, "lemma": pl.String}, orient="col")
        .sort(word != word.str.to_lowercase(), maintain_order=True)
        .select(fold(word), fold(lemma))
        .filter(word != lemma, ~lemma.str.contains(r"[\s\d]"))
        # A word that is the lemma of others stays itself: "number" is not a form of "numb".
        .filter(~word.is_in(lemma.implode()))
    )
    if language == "en":
        pairs = pl.concat(
            [pl.DataFrame(list(_ENGLISH_CORRECTIONS.items()), pairs.schema, orient="row"), pairs]
        )
    return pairs.unique("word", keep="first", maintain_order=True)


def load_lexicon(
    language: str = "en",
    *,
    lemmas: bool = True,
    usual_stop_words: bool = True,
    more_stop_words: Iterable[str] = (),
) -> Lexicon:
    usual = _stop_words(language) if usual_stop_words else frozenset()
    more = {word.strip().lower() for word in more_stop_words}
    stop_words = pl.select(fold(pl.lit(pl.Series([*usual, *more], dtype=pl.String)))).to_series()
    return Lexicon(
        language,
        stop_words.unique().sort().to_list(),
        sorted((usual & _LINKS) - more),
        _lemmas(language) if lemmas else _lemmas(language).clear(),
    )


@cache
def given_names() -> frozenset[str]:
    """Return first names: the words in spaCy's English Brown clusters of "John" and "Mary"."""
    path = _package_folder("spacy_lookups_data") / "data" / "en_lexeme_cluster.json.gz"
    # The table runs from the commonest word down. Its head has the names, and is quick to scan.
    with gzip.open(path) as file:
        entries = re.findall(
            r'"([A-Za-z][a-z]+)":(\d+)', file.read(1 << 22).decode(errors="ignore")
        )
    clusters = {cluster for word, cluster in entries if word in ("John", "Mary")}
    commonest = {word.lower(): (word, cluster) for word, cluster in reversed(entries)}
    return frozenset(
        name
        for name, (word, cluster) in commonest.items()
        if cluster in clusters and word != name and name not in ("al", "el", "los", "st")
    )
