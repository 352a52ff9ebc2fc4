"""The study's articles under a model other than the current one. Nothing is stored."""

from dataclasses import dataclass

from scipy import sparse

from newstide.analysis.weights import heaviest
from newstide.numeric.arrays import Sparse
from newstide.stages.score import Scorer
from newstide.workspace.model import Model
from newstide.workspace.selection import Selection
from newstide.workspace.shards import for_each

_NEAREST = 12  # leaves an article three topics, even if several of its nearest are dropped


@dataclass(frozen=True)
class ArticleWeights:
    """Both matrices are (articles, topics)."""

    weights: Sparse
    nearest: Sparse  # each article's highest projections, for the `top3` measure


def weigh(model: Model, selection: Selection) -> ArticleWeights:
    """Score each of `selection.articles` with the model."""
    scorer = Scorer(model, selection.facts["content"])

    def of_shard(shard: str) -> tuple[Sparse, Sparse]:
        scored = scorer.of_shard(shard)
        return scored.weights, heaviest(scored.projections, _NEAREST)

    parts = zip(*for_each("score", of_shard, selection.shards), strict=True)
    rows = selection.articles["row"].to_numpy()
    return ArticleWeights(*(sparse.vstack(part, "csr")[rows] for part in parts))
