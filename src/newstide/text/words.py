"""The rules for what a word is, as Polars expressions over distinct strings."""

import polars as pl

from newstide.text.capitals import shape
from newstide.text.lexicon import Lexicon
from newstide.text.phrases import KEPT
from newstide.unspaced import CHINESE_JAPANESE

# Bits that tell the kernel where a phrase ends.
CAPITALISED, ENDS_BEFORE_CAPITAL, ENDS_PHRASE, INITIAL = 1, 2, 4, 8
# Bits for a token's capitals. A NAME counts only inside a sentence, an ACRONYM unless shouted.
HAS_CAPITAL, NAME, ACRONYM = 16, 32, 64
FLAG_BITS = 7

_TITLES = "mr|mrs|ms|dr|prof|sen|rep|gov|gen|lt|col|maj|sgt|capt|adm|rev|st|mt|ft|vs"
_SHORTENED = "jan|feb|aug|sep|sept|oct|nov|dec|inc|corp|co|ltd|jr|sr"
_CASED = r"[\p{Lu}\p{Ll}]"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--{CHINESE_JAPANESE}]"
_NUMBER = rf"\d+(?:[.,/:]\d+)+{_LETTER}*"
_NUMBERED_WORD = rf"[A-Za-z]+\d+(?:\.\d+)+{_LETTER}*"  # web2.0
# Terms are published, and these may hold a key, a password or a user's name.
_ADDRESS = "|".join(
    [
        r"(?:[A-Za-z]{2,12}://|www\.)\S+",
        r"[A-Za-z0-9._+-]+@[A-Za-z0-9-]+\.[A-Za-z0-9.-]+",
        r"[?&][A-Za-z0-9_-]+=\S+",  # the query of an address that names no scheme
        r"(?:[A-Za-z]:\\|\\\\|~/|/(?:home|Users|Volumes|root|mnt|tmp)/)\S+",  # a local path
    ]
)
_DOTTED = r"^\p{L}(?:\.\p{L})+\.?$"
_ENGLISH_ENDING = r"'(?i:s|d|ll|m|re|ve)$"
ELISION = r"^(?i:\p{L}{1,2}|\p{L}*qu|\p{L}*ll)'"
_ELIDING_LANGUAGES = {"ca", "fr", "it"}


def normalise(text: pl.Expr) -> pl.Expr:
    """Unify the variants of letters, apostrophes and hyphens, and remove invisible marks."""
    return text.str.normalize("NFKC").str.replace_many(
        ["’", "ʼ", "‐", "\u00ad", "\u200c", "\u200d", "\ufeff"], ["'", "'", "-", "", "", "", ""]
    )


def fold(text: pl.Expr) -> pl.Expr:
    return normalise(text).str.to_lowercase()


def tokens_of(chunk: pl.Expr, lexicon: Lexicon) -> pl.Expr:
    parts = [_NUMBER, *([_NUMBERED_WORD] if lexicon.version > 1 else []), f"{_LETTER}+"]
    part = f"(?:{'|'.join(parts)})"
    patterns = [
        _ADDRESS,
        r"[A-Za-z0-9-]+\.(?:com|org|net|gov|edu)(?-u:\b)",
        rf"{_CASED}(?:\.{_CASED})+(?:\.|(?-u:\b))",  # U.S.
        rf"(?i:{_TITLES}|{_SHORTENED})\.|\p{{Lu}}\.",
        rf"{part}(?:['&-]{part})*",  # 9/11, 1,000, al-Qaeda, Cross's, AT&T
        r"\p{Katakana}[\p{Katakana}ー]*|\p{Hiragana}+",
        r"[\S\n\u{85}\u{2028}\u{2029}]",  # one Chinese character, or a mark that ends a phrase
    ]
    return normalise(chunk).str.extract_all("|".join(patterns))


def spell(tokens: pl.Series, lexicon: Lexicon) -> pl.DataFrame:
    """Return what does not depend on the word lists: each token's spelling, `flags` and `shape`.

    `written` has its capitals but no ending such as "'s", and `form` is that in lower case.
    """
    token, form, written = pl.col("token"), pl.col("form"), pl.col("written")
    dotted, initial, closes = pl.col("dotted"), pl.col("initial"), pl.col("closes")
    bare = written.str.replace(_ENGLISH_ENDING, "")
    if lexicon.language in _ELIDING_LANGUAGES:
        bare = bare.str.replace(ELISION, "")
    flags = (
        token.str.contains(r"^\p{Lu}") * CAPITALISED
        + closes * ENDS_BEFORE_CAPITAL
        + token.str.contains(_ENGLISH_ENDING) * ENDS_PHRASE
        + initial * INITIAL
        + (written.str.to_lowercase() != written) * HAS_CAPITAL
    )
    marked = token.str.contains(KEPT, literal=True) & (lexicon.version > 1)
    unmarked = token.str.replace(KEPT, "", literal=True)
    return (
        tokens.to_frame("token")
        .lazy()
        .with_columns(marked=marked, token=pl.when(marked).then(unmarked).otherwise(token))
        .with_columns(
            written=token.replace("US", "U.S."), initial=token.str.contains(r"^\p{Lu}\.$")
        )
        .with_columns(
            form=written.str.to_lowercase(),
            closes=token.str.ends_with(".")
            & ~initial
            & ~token.str.contains(rf"^(?i:{_TITLES})\.$"),
        )
        .with_columns(dotted=form.str.contains(_DOTTED))
        .with_columns(
            written=pl.when(dotted).then(written.str.strip_suffix(".") + ".").otherwise(bare)
        )
        .with_columns(form=written.str.to_lowercase())
        .select(
            "written",
            "dotted",
            "initial",
            "marked",
            form=pl.when(dotted).then(form).otherwise(form.str.strip_suffix(".")),
            address=token.str.contains(rf"^(?:{_ADDRESS})"),
            flags=flags.cast(pl.Int8),
            shape=shape(token, written, closes),
        )
        .collect()
    )


def describe(spelled: pl.DataFrame, lexicon: Lexicon) -> pl.DataFrame:
    """Return each token's `flags`, its `form` as a reader sees it, and the `word` it counts as.

    A linking word, such as "of", has a form but no word. Punctuation and other stop words have
    neither.
    """
    form, word, written, dotted = map(pl.col, ("form", "word", "written", "dotted"))
    stopped, named, kept = map(pl.col, ("stopped", "named", "kept"))
    lower_case = [word for word in lexicon.keep_words if word == word.lower()]
    is_word = kept | (
        form.str.contains(r"^(?:[\p{L}\p{N}].|\p{Han})")
        & ~pl.col("address")
        & ~form.str.ends_with("n't")
        & (named | ~stopped)
    )
    # "F.B.I." is "FBI", "e-mail" is "email", and "1,000" is "1000".
    joined = (
        pl.when(dotted)
        .then(word.str.replace_all(".", "", literal=True))
        .otherwise(word.str.replace_all(r"-(\p{L})|,(\d{3})", "$1$2"))
    )
    kind = pl.when(written == written.str.to_uppercase()).then(ACRONYM).otherwise(NAME)
    lemmas = lexicon.lemmas.filter(word.is_in(spelled["form"].implode()))  # quicker for few tokens
    return (
        spelled.lazy()
        .with_columns(word=form.replace(lemmas["word"], lemmas["lemma"]))
        .with_columns(
            stopped=form.is_in(lexicon.stop_words) | ~dotted & word.is_in(lexicon.stop_words),
            kept=pl.col("marked") | written.is_in(lexicon.keep_words) | form.is_in(lower_case),
        )
        .with_columns(named=stopped & ~kept & written.is_in(lexicon.names or []))
        .with_columns(word=pl.when(named).then(form).otherwise(word))
        .with_columns(word=pl.when(is_word).then(joined))
        .select(
            "word",
            flags=pl.col("flags") + named * kind,
            form=pl.when(word.is_not_null() | pl.col("initial") | form.is_in(lexicon.links)).then(
                form
            ),
        )
        .collect()
    )
