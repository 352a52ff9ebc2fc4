"""Stories that no topic explains: words that burst out, in articles that the model fits poorly.

The words are those of headlines and snippets, and not the model's terms, since a frozen model has
no term for what is new.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse, special

from newstide.analysis.movers import FALSE_ALARMS
from newstide.numeric.arrays import Bools, Floats, Ints, Sparse
from newstide.numeric.ranking import column_of, top_positions
from newstide.topics.terms import distinct_phrases

POOR_QUANTILE = 0.2
LEAST_RISE = 4
_LEAST_ARTICLES, _TERMS = 4, 5
_CANDIDATES = 200
_ALPHA_POOR = 1e-4  # the p-value of a large story's excess of poorly explained articles
# Chinese has no spaces, and most of its words have two characters.
_WORD = r"\p{Han}{2}|\p{Katakana}[\p{Katakana}ー]+|[\w&&[^\p{Han}\p{Hiragana}\p{Katakana}]]{3,}"


def poorly_explained(fit: Floats, usual: Floats) -> Bools:
    """Which articles fit their topics no better than the worst fifth of the `usual` ones."""
    poor: Bools = fit <= np.quantile(usual, POOR_QUANTILE)
    return poor


@dataclass(frozen=True)
class Story:
    terms: list[str]
    rows: Ints  # its articles
    typical: Floats  # how much of its wording each has


@dataclass(frozen=True)
class WordUses:
    """Which articles use which words."""

    texts: pl.Series
    uses: Sparse  # (articles, words), one where the article has the word
    spellings: pl.Series  # each word's commonest

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        """Index the texts, leaving out words that are too rare to make a story."""
        written = pl.col("written")
        found = texts.str.extract_all(_WORD).to_frame("written").with_row_index("row")
        found = found.explode("written").drop_nulls()
        spellings = (
            found.group_by("written")
            .agg("row", uses=pl.len())
            .filter(written.str.contains(r"\p{L}"))
            .with_columns(word=written.str.to_lowercase())
            .filter(pl.sum("uses").over("word") >= _LEAST_ARTICLES)
            .sort("word", "uses", "written", descending=[False, True, True])
        )
        cells = spellings.select("row", column=pl.col("word").rle_id()).explode("row").drop_nulls()
        commonest = spellings.filter(pl.col("word").is_first_distinct())["written"]
        entries = np.ones(len(cells), np.float32), tuple(cells.to_numpy().T)
        uses = sparse.csr_matrix(entries, (len(texts), len(commonest))).sign()
        return cls(texts, uses, commonest)

    def stories(self, now: Bools, before: Bools, outlet_of: Ints, fit: Floats) -> list[Story]:
        """The stories of the articles of `now`, the clearest first."""
        rows = np.flatnonzero(now)
        bursts, uses = self._burst_scores(now, before, outlet_of), self.uses[rows]
        poor = poorly_explained(fit[rows], fit[before])
        found, by_word, covered = (
            uses.T @ np.ones(len(rows)),
            uses.tocsc(),
            np.zeros(len(rows), bool),
        )
        rarity = np.log((1 + before.sum()) / (1 + self.uses.T @ before))
        stories = []
        for word in top_positions(bursts * _is_unexplained(uses.T @ poor, found), _CANDIDATES):
            own = column_of(by_word, word)[0]
            if covered[own].mean() >= 1 / 3:  # its articles belong to a story that is already found
                continue
            covered[own] = True
            shared = np.asarray(uses[own].sum(0)).ravel()
            weights = np.where(shared > 1, shared**2 / found.clip(1) * rarity, 0)
            top = top_positions(weights * (weights >= weights[word] / 8), 3 * _TERMS)
            words = dict(zip(self.spellings.gather(top), weights[top].tolist(), strict=True))
            terms = _phrases(words, self.texts.gather(rows[own]))
            stories.append(Story(terms, rows[own], uses[own] @ weights))
        return stories

    def _burst_scores(self, now: Bools, before: Bools, outlet_of: Ints) -> Floats:
        """-log of each word's p-value, or 0 unless it burst out beyond chance.

        By chance, an article that uses a word lies in `now` as often as its outlet's others do.
        """
        pooled = now | before
        part = (np.bincount(outlet_of, now) / np.bincount(outlet_of, pooled).clip(1))[outlet_of]
        counts = pooled & (part > 0) & (part < 1)
        total, found, expected = (self.uses.T @ (counts * each) for each in (1.0, now * 1.0, part))
        tested = total >= _LEAST_ARTICLES
        probability = expected / total.clip(1)
        p = special.betainc(
            found.clip(1), total - found + 1, probability
        )  # the binomial's upper tail
        rose = found * (1 - probability) >= LEAST_RISE * (total - found) * probability
        burst = rose & (found >= _LEAST_ARTICLES) & (p * tested.sum() <= FALSE_ALARMS)
        return np.where(burst, -np.log(p.clip(1e-300)), 0)


def _is_unexplained(poor: Floats, articles: Floats) -> Bools:
    """Whether most of a word's articles are poorly explained, or clearly more than is usual."""
    p = special.betainc(poor.clip(1), articles - poor + 1, POOR_QUANTILE)
    many = (poor >= 1.5 * POOR_QUANTILE * articles) & (p <= _ALPHA_POOR)
    unexplained: Bools = many | (2 * poor > articles)
    return unexplained


def _phrases(words: dict[str, float], texts: pl.Series) -> list[str]:
    """The weightiest words, joined where the texts mostly have them as one name or phrase."""
    weight_of = {word.lower(): weight for word, weight in words.items()}
    pairs = Counter(
        p for text in texts for p in dict.fromkeys(re.findall(r"(?=\b(\w+ \w+))", text))
    )
    lower = [text.lower() for text in texts]
    weighted = dict(words)
    for pair, count in pairs.most_common(_CANDIDATES):
        known = [word for word in pair.lower().split() if word in weight_of]
        if count > 1 and (len(known) == 2 or (known and pair.istitle())):
            word = max(known, key=weight_of.__getitem__)
            weighted[pair] = weight_of[word] * count / max(sum(word in t for t in lower), count)
    ranked = sorted(weighted, key=weighted.__getitem__, reverse=True)
    return distinct_phrases(ranked, [weighted[term] for term in ranked], _TERMS)
