"""Stop words and lemmas from spaCy's data files. Importing spaCy itself would cost a second."""

import gzip
import json
import re
import runpy
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from newstide.calendar_names import MONTHS, WEEKDAYS, calendar_names
from newstide.errors import NewstideError
from newstide.text.language_names import LANGUAGE_NAMES
from newstide.text.lexicon import VERSION, Languages, Lexicon
from newstide.text.phrases import is_phrase
from newstide.text.words import fold, normalise

_LINKS = {"of", "on", "for", "in", "and", "de", "du", "del", "di", "da", "von", "van", "der"}

# Their capitals show politeness, house style or emphasis, and never a name.
_NEVER_NAMES = {
    "en": "mr mrs ms all any are be but did do get had has his no not now off our out "
    "the too two via was we why yes you",
    "de": "sie ihr ihre ihrem ihren ihrer ihres ihnen du dich dir dein deine der die das nicht",
    "da": "de dem deres",
    "ru": "вы вас вам вами ваш ваша ваше ваши",
    "uk": "ви вас вам вами ваш ваша ваше ваші",
}
# Only the forms of these English stop words are stopped with them: "Downing" is not "down".
_ENGLISH_VERBS = "be become do get give go have make put say seem take".split()

# Entries of spaCy's English table that join unrelated words, or hide a noun behind a stop word.
_ENGLISH_CORRECTIONS = {
    "ai": "ai",
    "aids": "aids",
    "bases": "base",
    "beings": "beings",
    "data": "data",
    "fed": "fed",
    "leaves": "leaves",
    "media": "media",
    "mine": "mining",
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


def _lookup_tables(language: str) -> dict[str, Path]:
    """Return the files that spacy-lookups-data registers with spaCy for a language, by name."""
    points = distribution("spacy-lookups-data").entry_points
    return {
        name: Path(f"{path}.gz")
        for point in points.select(group="spacy_lookups", name=language)
        for name, path in point.load().items()
    }


@cache
def languages() -> list[str]:
    """Return the codes of the languages that have a list of function words."""
    lists = _package_folder("spacy").glob("lang/*/stop_words.py")
    return sorted(path.parent.name for path in lists)


def check_language(language: str) -> None:
    if language not in LANGUAGE_NAMES:
        codes = ", ".join(sorted(LANGUAGE_NAMES))
        raise NewstideError(f'Unknown language {language!r}. Use "auto" or one of: {codes}.')


def _folded(words: Iterable[str]) -> frozenset[str]:
    return frozenset(pl.select(fold(pl.lit(pl.Series(list(words), dtype=pl.String)))).to_series())


@cache
def _content_words(language: str) -> frozenset[str]:
    lists = tomllib.loads(Path(__file__).with_name("content_words.toml").read_text("utf-8"))
    return _folded(lists.get("id" if language == "ms" else language, "").split())  # one list


def spacy_stop_words(language: str) -> set[str]:
    """Return the language's `Defaults.stop_words`, without importing spaCy."""
    path = _package_folder("spacy") / "lang" / language / "stop_words.py"
    return set(runpy.run_path(str(path))["STOP_WORDS"])


@cache
def function_words(language: str) -> frozenset[str]:
    """Return spaCy's stop words without those that can be a subject. Some languages have none."""
    if language not in languages():
        return frozenset()
    titles = {"mr", "mrs", "ms"} if language == "en" else set()  # house style, not subject matter
    return _folded(spacy_stop_words(language) | titles) - _content_words(language)


def calendar_words(language: str) -> list[str]:
    """Return dateparser's names of weekdays and months. Short ones are often other words too."""
    info = calendar_names(language)
    names = _folded(name for key in WEEKDAYS + MONTHS for name in info.get(key, ()))
    return sorted(name for name in names if len(name) > 3 and name.isalpha())


@cache
def dictionary(language: str) -> frozenset[str]:
    """Return the words that the language's table of lemmas knows."""
    return frozenset(_lemmas(language)["word"]) | frozenset(_lemmas(language)["lemma"])


@cache
def _lemmas(language: str) -> pl.DataFrame:
    path = _lookup_tables(language).get("lemma_lookup")
    table = json.loads(gzip.decompress(path.read_bytes())) if path else {}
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
    # Spanish "estado" is a state, and must not be stopped as a form of "estar".
    stopped = lemma.is_in(list(function_words(language)))
    pairs = pairs.filter(~(stopped & word.is_in(list(_content_words(language)))))
    if language == "en":
        pairs = pairs.filter(~stopped | lemma.is_in(_ENGLISH_VERBS))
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
    keep_words: Iterable[str] = (),
    detected: Languages | None = None,
) -> Lexicon:
    """Return a language's rules, before any corpus has shown its names.

    `detected` is what `detect` found in the corpus. With it, `language` may be "auto".
    """
    language = detected.main if detected else language
    if not detected:
        check_language(language)
    usual = function_words(language) | set(detected.common_words if detected else ())
    usual = usual if usual_stop_words else frozenset()
    more = _folded(" ".join(word.split()) for word in more_stop_words) - {""}
    written = pl.Series([" ".join(word.split()) for word in keep_words], dtype=pl.String)
    kept = set(pl.select(normalise(pl.lit(written))).to_series()) - {""}
    kept_parts = _folded(word for phrase in kept for word in phrase.split())
    phrases = {phrase for phrase in more if is_phrase(phrase)}
    table = _lemmas(language) if lemmas else _lemmas(language).clear()
    foreign = detected.foreign_words if detected and usual_stop_words else {}
    return Lexicon(
        language,
        sorted((usual | more) - phrases - kept),
        sorted((usual & _LINKS) - more - kept),
        table.filter(~pl.col("word").is_in(list(kept_parts))),
        VERSION,
        stop_phrases=sorted(phrases - _folded(kept)),
        keep_words=sorted(kept),
        never_names=sorted(more - phrases | usual & set(_NEVER_NAMES.get(language, "").split())),
        names=None,
        foreign_words={code: sorted(set(words) - kept_parts) for code, words in foreign.items()},
        foreign_markers=detected.foreign_markers if detected else {},
    )


@cache
def _commonest_english() -> dict[str, tuple[str, str]]:
    """Return each common English word's commonest spelling, and the Brown cluster of that."""
    path = _lookup_tables("en")["lexeme_cluster"]
    # The table runs from the commonest word down. Its head has the names, and is quick to scan.
    with gzip.open(path) as file:
        entries = re.findall(
            r'"([A-Za-z][a-z]+)":(\d+)', file.read(1 << 22).decode(errors="ignore")
        )
    return {word.lower(): (word, cluster) for word, cluster in reversed(entries)}


@cache
def lower_case_english() -> list[str]:
    """Return the common English words that are mostly written without a capital."""
    return [word for word, (written, _) in _commonest_english().items() if word == written]


@cache
def given_names() -> frozenset[str]:
    """Return first names: the words in spaCy's English Brown clusters of "John" and "Mary"."""
    commonest = _commonest_english()
    clusters = {commonest[name][1] for name in ("john", "mary")}
    return frozenset(
        name
        for name, (word, cluster) in commonest.items()
        if cluster in clusters and word != name and name not in ("al", "el", "los", "st")
    )
