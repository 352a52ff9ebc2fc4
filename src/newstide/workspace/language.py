"""The language of a study's texts: set under [text], or detected on a sample of them."""

import logging

import polars as pl

from newstide.text.cleaning import modelled_text
from newstide.text.language_names import LANGUAGE_NAMES
from newstide.text.lexicon import Languages
from newstide.workspace.selection import Selection
from newstide.workspace.shards import read_texts

log = logging.getLogger(__name__)


def languages_of(selection: Selection, setting: str) -> Languages:
    """Return the selection's main language, and the function words of any others in it."""
    from newstide.text.detection import SAMPLED_CHARACTERS, detect, evenly_sampled

    ids = evenly_sampled(selection.column("id"))
    body = pl.col("body").str.head(4 * SAMPLED_CHARACTERS)  # some of it may be boilerplate
    texts = read_texts(selection.artifacts, selection.shards, ids).with_columns(body)
    found = detect(modelled_text(texts.sort("id"), selection.repeated_lines), setting)
    if setting == "auto" and found.main != "en":
        log.info(f"The texts are in {_name(found.main)}. If not, set `language` under [text].")
    if found.foreign_words:
        others = ", ".join(map(_name, found.foreign_words))
        log.info(f"Some texts are in {others}, and so lose the function words of their own.")
    return found


def _name(code: str) -> str:
    return LANGUAGE_NAMES.get(code, code)
