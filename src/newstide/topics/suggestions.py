"""Reasons to drop a topic. They are advice: only a person drops one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from newstide.numeric.arrays import Floats

_BOILERPLATE_WORDS = frozenset(
    (
        "advertisement advertisements afp caption click comments content continued contributed "
        "copyright courtesy credit download editing embed getty hide iframe images inbox "
        "javascript loading newsletter newsletters photo photos podcast read replay reporting "
        "reserved reuters sign subscribe subscriber subscription toggle transcript video videos "
        "watch watched"
    ).split()
)
_FEW_ARTICLES = 4
_COMMON_SHARE = 0.2


def suggestion(
    terms: Sequence[str],
    term_weights: Floats,
    term_shares: Floats,
    article_weights: Floats,
    outlets: Sequence[str],
    outlet_shares: dict[str, float],
    about_a_name: bool = False,
) -> str:
    """`term_shares` is the share of all articles that use each top term.

    `outlets` published the topic's strongest articles, and `outlet_shares` covers the corpus.
    """
    mass = term_weights[:12] ** 2 / np.sum(term_weights[:12] ** 2)
    is_boilerplate = [not _BOILERPLATE_WORDS.isdisjoint(term.split()) for term in terms[:12]]
    boilerplate = mass @ is_boilerplate if sum(is_boilerplate) >= 3 else 0
    outlet, articles = Counter(outlets).most_common(1)[0]
    one_outlet = articles >= 0.95 * len(outlets) and outlet_shares[outlet] < 0.25
    if boilerplate > (0.15 if one_outlet else 0.5):
        return f"drop: boilerplate{f' of {outlet}' if one_outlet and outlet else ''}"
    if one_outlet and outlet and outlet_shares[outlet] < 0.1 and len(outlets) >= 20:
        return f"drop: only in {outlet}, so perhaps its boilerplate"
    effective_articles = np.sum(article_weights**2) ** 2 / np.sum(article_weights**4)
    if effective_articles < _FEW_ARTICLES:
        return f"drop: rests on about {max(round(effective_articles), 1)} articles".replace(
            "1 articles", "1 article"
        )
    usual = mass @ term_shares[:12]
    diffuse = np.sum(term_weights[:12] ** 2) < 0.2
    if usual > _COMMON_SHARE / (2 if diffuse else 1) and not about_a_name:
        return f"drop: too generic, its top terms are in {usual:.0%} of all articles"
    return ""
