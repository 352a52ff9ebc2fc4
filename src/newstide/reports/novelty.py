"""What the current model explains poorly among the articles that came after its fit."""

import logging
from pathlib import Path

import numpy as np
import polars as pl

from newstide.analysis.unexplained import POOR_QUANTILE, poorly_explained
from newstide.errors import EmptyVocabularyError
from newstide.numeric.arrays import Ints
from newstide.stores.artifacts import Facts, fingerprint
from newstide.text.cleaning import modelled_text
from newstide.topics.terms import distinct_phrases
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores

log = logging.getLogger(__name__)

_VERSION = 2  # raise it whenever the same scores would give another report
_NEWEST = 2000
_LEAST_ARTICLES = 3


def report_novelty(workspace: Workspace, scored: str) -> str | None:
    """Say, and return, how the newest articles fit. None if the model has seen them all."""
    scores = Scores(workspace.artifacts, scored)

    def write(_: Path) -> Facts:
        return {"report": _report(scores)}

    key = workspace.artifacts.make(fingerprint("novelty", _VERSION, scored), write)
    report: str | None = workspace.artifacts.facts(workspace.finish("novelty", key))["report"]
    if report:
        log.info(report)
    return report


def _report(scores: Scores) -> str | None:
    articles = scores.selection.columns("id", "copy_of")
    is_new = ~articles["id"].is_in(scores.model.known_ids.implode()).to_numpy()
    new = np.flatnonzero(is_new & articles["copy_of"].is_null().to_numpy())[-_NEWEST:]
    if not len(new):
        return None
    fit = scores.explained
    poor = new[poorly_explained(fit[new], fit[~is_new])] if (~is_new).any() else new
    summary = (
        f"The model explains {len(poor):,} of the newest {len(new):,} articles poorly "
        f"({len(poor) / len(new):.0%}, against {POOR_QUANTILE:.0%} of those it was fitted with)."
    )
    terms = _rising_terms(scores, poor) if len(poor) else []
    if not terms:
        return summary
    return (
        f"{summary} Rising terms there: {', '.join(terms)}. `newstide fit --extend 5` adds five "
        "topics for them, and keeps the ones you have."
    )


def _rising_terms(scores: Scores, rows: Ints) -> list[str]:
    from newstide.text.vocabulary import learn_vocabulary

    model, articles = scores.model, scores.selection.texts(rows)
    texts = [modelled_text(articles, model.repeated_lines)]
    try:
        found, _ = learn_vocabulary(
            texts, model.lexicon, (1, 2), min_df=_LEAST_ARTICLES, cased=True
        )
    except EmptyVocabularyError:
        return []
    # Both IDFs are 1 - log(share of articles); a term that the model lacks is its rarest.
    rise = pl.col("idf_then").fill_null(model.terms["idf"].max()) - pl.col("idf")
    rising = (
        found.terms.join(model.terms, "words", "left", suffix="_then")
        .filter(rise > np.log(4))
        .select(term="whole", score=rise * (-pl.col("idf")).exp())
        .sort("score", "term", descending=[True, False])
        .head(50)
    )
    return distinct_phrases(rising["term"].to_list(), rising["score"].to_list(), 10)
