"""The rules for what a word is, as Polars expressions over distinct strings."""

import polars as pl

from newstide.text.lexicon import Lexicon

# Bits that tell the kernel where a phrase ends.
CAPITALISED, ENDS_BEFORE_CAPITAL, ENDS_PHRASE, INITIAL = 1, 2, 4, 8

_TITLES = "mr|mrs|ms|dr|prof|sen|rep|gov|gen|lt|col|maj|sgt|capt|adm|rev|st|mt|ft|vs"
_SHORTENED = "jan|feb|aug|sep|sept|oct|nov|dec|inc|corp|co|ltd|jr|sr"
_CASED = r"[\p{Lu}\p{Ll}]"
_LETTER = r"[\p{L}\p{M}\p{N}--\p{Han}\p{Hiragana}\p{Katakana}]"
_PART = rf"(?:\d+(?:[.,/:]\d+)+{_LETTER}*|{_LETTER}+)"
# Terms are published, and these may hold a key, a password or a user's name.
_ADDRESS = "|".join(
    [
        r"(?:[A-Za-z]{2,12}://|www\.)\S+",
        r"[A-Za-z0-9._+-]+@[A-Za-z0-9-]+\.[A-Za-z0-9.-]+",
        r"[?&][A-Za-z0-9_-]+=\S+",  # the query of an address that names no scheme
        r"(?:[A-Za-z]:\\|\\\\|~/|/(?:home|Users|Volumes|root|mnt|tmp)/)\S+",  # a local path
    ]
)
_TOKEN = "|".join(
    [
        _ADDRESS,
        r"[A-Za-z0-9-]+\.(?:com|org|net|gov|edu)(?-u:\b)",
        rf"{_CASED}(?:\.{_CASED})+(?:\.|(?-u:\b))",  # U.S.
        rf"(?i:{_TITLES}|{_SHORTENED})\.|\p{{Lu}}\.",
        rf"{_PART}(?:['&-]{_PART})*",  # 9/11, 1,000, al-Qaeda, Cross's, AT&T
        r"\p{Katakana}[\p{Katakana}ー]*|\p{Hiragana}+",
        r"[\S\n\u{85}\u{2028}\u{2029}]",  # one Chinese character, or a mark that ends a phrase
    ]
)
_DOTTED = r"^\p{L}(?:\.\p{L})+\.?$"
_ENGLISH_ENDING = r"'(?:s|d|ll|m|re|ve)$"
_ELISION = r"^(?:\p{L}{1,2}|\p{L}*qu|\p{L}*ll)'"
_ELIDING_LANGUAGES = {"ca", "fr", "it"}


def normalise(text: pl.Expr) -> pl.Expr:
    """Unify the variants of letters, apostrophes and hyphens, and remove invisible marks."""
    return text.str.normalize("NFKC").str.replace_many(
        ["’", "ʼ", "‐", "\u00ad", "\u200c", "\u200d", "\ufeff"], ["'", "'", "-", "", "", "", ""]
    )


def fold(text: pl.Expr) -> pl.Expr:
    return normalise(text).str.to_lowercase()


def tokens_of(chunk: pl.Expr) -> pl.Expr:
    return normalise(chunk).str.extract_all(_TOKEN)


def describe(tokens: pl.Series, lexicon: Lexicon) -> pl.DataFrame:
    """Return each token's `flags`, its `form` as a reader sees it, and the `word` it counts as.

    A linking word, such as "of", has a form but no word. Punctuation and other stop words have
    neither.
    """
    token, form, word, dotted = pl.col("token"), pl.col("form"), pl.col("word"), pl.col("dotted")
    lower = token.replace("US", "U.S.").str.to_lowercase()
    bare = form.str.replace(_ENGLISH_ENDING, "").str.strip_suffix(".")
    if lexicon.language in _ELIDING_LANGUAGES:
        bare = bare.str.replace(_ELISION, "")
    initial = token.str.contains(r"^\p{Lu}\.$")
    flags = (
        token.str.contains(r"^\p{Lu}") * CAPITALISED
        + (token.str.ends_with(".") & ~initial & ~form.str.contains(rf"^(?:{_TITLES})\.$"))
        * ENDS_BEFORE_CAPITAL
        + form.str.contains(_ENGLISH_ENDING) * ENDS_PHRASE
        + initial * INITIAL
    )
    is_stop = ~dotted & (form.is_in(lexicon.stop_words) | word.is_in(lexicon.stop_words))
    is_word = (
        form.str.contains(r"^(?:[\p{L}\p{N}].|\p{Han})")
        & ~token.str.contains(rf"^(?:{_ADDRESS})")
        & ~form.str.ends_with("n't")
        & ~is_stop
        & ~(dotted & form.is_in(lexicon.stop_words))
    )
    # "F.B.I." is "FBI", "e-mail" is "email", and "1,000" is "1000".
    joined = (
        pl.when(dotted)
        .then(word.str.replace_all(".", "", literal=True))
        .otherwise(word.str.replace_all(r"-(\p{L})|,(\d{3})", "$1$2"))
    )
    return (
        tokens.to_frame("token")
        .lazy()
        .with_columns(form=lower, dotted=lower.str.contains(_DOTTED))
        .with_columns(
            flags=flags.cast(pl.Int8),
            form=pl.when(dotted).then(form.str.strip_suffix(".") + ".").otherwise(bare),
        )
        .with_columns(word=form.replace(lexicon.lemmas["word"], lexicon.lemmas["lemma"]))
        .with_columns(word=pl.when(is_word).then(joined))
        .select(
            "flags",
            "word",
            form=pl.when(word.is_not_null() | initial | form.is_in(lexicon.links)).then(form),
        )
        .collect()
    )
