"""Which topics are junk, and why. It is advice: only a person drops one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from newstide.files.plurals import counted
from newstide.numeric.arrays import Floats, Sparse
from newstide.text.capitals import NOUNS_HAVE_CAPITALS
from newstide.topics.general_words import BOILERPLATE, GENERAL, HOME_COUNTRY, MARKERS
from newstide.topics.terms import whole_phrases

_FEW_ARTICLES, _FEW_OF_USUAL = 4, 0.2
JUDGED = 10  # top terms
_GENERIC = 0.56
_LEAST_SHARED = 0.1


@dataclass(frozen=True)
class TopicProfile:
    terms: pl.DataFrame  # the top ones: written, words, idf, residual_idf, weight
    article_weights: Floats
    outlets: Sequence[str]  # of its strongest articles
    shared: float  # the greatest share of those articles that use any one top term


def residual_idf(counts: Sparse, idf: Floats) -> Floats:
    """Return how much each term keeps to fewer texts than chance would have it.

    A text repeats the words of its subject, and uses other words once (Church and Gale, 1995).
    """
    rate = (counts.T @ np.ones(counts.shape[0], counts.dtype)).astype(float) / counts.shape[0]
    residual: Floats = np.log(1e-12 - np.expm1(-rate)) + idf - 1
    return residual


def junk_reasons(
    topics: Sequence[TopicProfile], outlet_shares: Mapping[str, float], language: str
) -> list[str]:
    """Say for each topic why it is about no subject, or give "" if it has one."""
    sizes = [_effective_articles(topic.article_weights) for topic in topics]
    few = min(_FEW_ARTICLES, _FEW_OF_USUAL * np.median(sizes))
    scores = generic_scores(topics, language)
    sole = [_sole_outlet(topic.outlets) for topic in topics]
    # An outlet that has many topics to itself has a beat of its own, or is most of the corpus.
    outlets = [
        own if own and outlet_shares[own] < 0.5 and sole.count(own) <= len(sole) / 4 else ""
        for own in sole
    ]
    return [
        _boilerplate(topic, outlet)
        or (f"rests on about {counted(max(round(size), 1), 'article')}" if size < few else "")
        or ("a mixture, its articles share no term" if topic.shared <= _LEAST_SHARED else "")
        or ("too generic, its top terms name no subject" if score > _GENERIC else "")
        for topic, outlet, size, score in zip(topics, outlets, sizes, scores, strict=True)
    ]


def generic_scores(topics: Sequence[TopicProfile], language: str) -> Floats:
    """Add the share of general words in a topic to how much less than usual its words recur.

    That shortfall only adds to the evidence of the words, since in a corpus of sharp stories any
    broad subject has one. The weights were chosen on model-labelled topics.
    """
    general, named, recurring = [], [], []
    for topic in topics:
        terms = topic.terms.head(JUDGED)
        if language == "en":
            own = list(map(_generality, terms["written"], terms["words"]))
        else:  # with no list, a word is as general as it is common
            own = list(np.minimum(1.5 * np.exp(1 - terms["idf"].to_numpy()), 0.45))
        general.append(np.average(own, weights=terms["weight"]))
        names = [not (term.islower() or term in HOME_COUNTRY) for term in terms["written"]]
        has_names = language not in NOUNS_HAVE_CAPITALS
        named.append(has_names * np.average(names, weights=terms["weight"]))
        # Phrases seldom recur, whatever they are about.
        single = ~terms["words"].str.contains(" ", literal=True).to_numpy()
        weights = terms["weight"].to_numpy() * (single + 1e-6)
        recurring.append(np.average(terms["residual_idf"], weights=weights))
    usual = np.median(recurring)
    # In headlines no word recurs, and so this says nothing.
    shortfall = (usual - np.array(recurring)) / max(usual, 0.3)
    shortfall *= np.where(shortfall > 0, 1 - np.array(named), 0.25)
    scores: Floats = general + np.minimum(0.55 * shortfall, general)
    return scores


def _generality(written: str, lemmas: str) -> float:
    if written in HOME_COUNTRY:
        return 1
    # A name is weak evidence: it may be an outlet's, a reporter's or a dateline.
    return float(np.mean([w in GENERAL for w in lemmas.split()])) if written.islower() else 0.2


def _sole_outlet(outlets: Sequence[str]) -> str:
    outlet, articles = Counter(outlets or [""]).most_common(1)[0]
    return outlet if articles >= 0.9 * len(outlets) else ""


def _boilerplate(topic: TopicProfile, outlet: str) -> str:
    terms, weights = topic.terms["written"].head(JUDGED), topic.terms["weight"].to_numpy()
    standard = [BOILERPLATE.intersection(term.lower().split()) for term in terms]
    share = np.average(list(map(bool, standard)), weights=weights[:JUDGED])
    if len(set().union(*standard)) >= 3 and share > (0.25 if outlet else 0.5):
        return f"boilerplate of {outlet}" if outlet else "boilerplate"
    for lead in (*whole_phrases(terms.to_list(), weights[:JUDGED].tolist(), 1), terms[0]):
        if lead.lower() in MARKERS or lead.lower().endswith((" briefing", "&gt", "&lt")):
            return f"its articles share the label “{lead}”, and no subject"
    # The words of a fixed passage always come together, so they all weigh much the same.
    if outlet and len(topic.outlets) >= 20 and weights[-1] > 0.6 * weights[len(weights) // 3]:
        return f"only in {outlet}, so perhaps its boilerplate"
    return ""


def _effective_articles(weights: Floats) -> float:
    return float(np.sum(weights**2) ** 2 / (np.sum(weights**4) + 1e-30))
