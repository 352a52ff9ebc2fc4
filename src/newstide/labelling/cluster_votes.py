"""Find, by repeated clustering, which texts belong to each category and which to none.

A classifier that knows only the categories must put a missing subject somewhere, and soon learns it
as part of that category. So the categories first compete for the texts with groups that have no
seeds. A group joins a category if it uses its seeds or shares its vocabulary. This is repeated with
more and more unseeded groups, and each text gets a vote from each repeat.
"""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from newstide.labelling.mixtures import Corpus, dot, log_ratios, sampled_rows
from newstide.numeric.arrays import Floats, Ints, unit_rows
from newstide.numeric.gram import gram
from newstide.numeric.threads import serial_blas

# How many unseeded groups each repeat has. Short or few texts get the coarse list, since small
# groups of them form around single words.
_FINE, _COARSE = (1, 2, 3, 4, 6, 8, 12, 16), (1, 1, 1, 2, 2)
_LEAST_GROUP, _LEAST_FINE_GROUP = 4, 15  # texts for each group, on average
_ROUNDS = 6
_CLUSTERED_DIMENSIONS, _MOST_CLUSTERED = 50, 10_000
_CORE_PENALTY = 1 / 300  # of the ridge regression that smooths the seed scores, per text

# A group joins a category if it uses its seeds at this share of the highest rate of any group,
# or else if their `_directions` have such a cosine.
_CLAIMING_RATE = 0.5
_MIN_SIMILARITY, _COARSE_MIN_SIMILARITY = 0.15, -0.05
# Centring gives groups a mean cosine of about -1 / categories. A group is part of a category if
# their cosine is so far above that, or is at least _ALWAYS_PART.
_COARSE_PART, _PART, _ALWAYS_PART = 0.2, 0.3, 0.2
# Each rate below is that at which the unseeded group uses a category's seeds, as a share of the
# category's own rate.
_FEW_CATEGORIES, _PART_RATE = 3, 0.3  # with so few, a higher rate makes it part of one
_BULK, _BULK_RATE = 0.55, 0.2  # the share of all texts that makes it the bulk of the corpus
_RARE_SEEDS, _RARE_RATE = 0.38, 0.12  # seeds are rare if a smaller share of texts has one
_MAX_DECISIVENESS_IF_SHORT = 0.26


def one_hot(labels: Ints, count: int) -> Floats:
    """Return a row for each label, with a 1 in its column. The label -1 gives only zeros."""
    rows: Floats = np.eye(count + 1, count, dtype=np.float32).take(labels, 0)
    return rows


def margins(scores: Floats) -> Floats:
    """Return how far each row's best score is ahead of its second."""
    if scores.shape[1] == 1:
        return scores[:, 0]
    best, second = scores[:, 0], np.full_like(scores[:, 0], -np.inf)
    for column in scores.T[1:]:  # sorting each short row takes several times as long
        best, second = np.maximum(best, column), np.maximum(second, np.minimum(best, column))
    lead: Floats = best - second
    return lead


def cluster_votes(
    corpus: Corpus,
    features: Floats,
    seed_scores: Floats,
    given: Ints,
    rng: np.random.Generator,
) -> Floats | None:
    """Return each text's share of votes for each category and, in the last column, for none.

    The result is None if there are too few texts to form groups.
    """
    texts, categories = seed_scores.shape
    centred = features - features.mean(0)
    cores = _core_texts(centred, seed_scores)
    rest = np.flatnonzero(~cores.any(1))
    if len(rest) < 2 or texts < _LEAST_GROUP * (categories + 1):
        return None
    points = unit_rows(centred[rest, :_CLUSTERED_DIMENSIONS])
    fine = [unseeded for unseeded in _FINE if texts >= _LEAST_FINE_GROUP * (categories + unseeded)]
    is_fine = bool(fine) and not (corpus.is_small or corpus.is_short)
    coarse = _COARSE_MIN_SIMILARITY
    if not corpus.is_short:
        coarse = min(max(coarse, _COARSE_PART - 1 / categories), _MIN_SIMILARITY)
    similarity, groupings, votes = _MIN_SIMILARITY if is_fine else coarse, [], []
    for unseeded in fine if is_fine else _COARSE:
        starts = np.full(texts, -1)
        starts[rest] = _k_means(points, min(unseeded, len(rest)), rng)
        groupings.append(np.hstack([cores, one_hot(starts, unseeded)]))
    for members in corpus.mixtures(groupings, _ROUNDS):
        best = members.argmax(1)
        is_used = np.bincount(best) > 0
        group_of = (np.cumsum(is_used) - 1)[best]
        owners = _owners(corpus, one_hot(group_of, is_used.sum()), seed_scores, given, similarity)
        votes.append(one_hot(owners[group_of], categories + 1))
    shares: Floats = np.mean(votes, axis=0)
    return shares


def _k_means(points: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Return each point's cluster. The centres of many points are found from a sample."""
    sample = points[sampled_rows(len(points), _MOST_CLUSTERED, rng)]
    with warnings.catch_warnings(action="ignore"):  # an empty group does no harm
        centres, clusters = kmeans2(sample, count, minit="++", rng=rng)
    return np.asarray(clusters if len(sample) == len(points) else vq(points, centres)[0])


def _core_texts(centred: Floats, seed_scores: Floats) -> Floats:
    """Mark the texts that use a category's seeds and resemble the other texts that do."""
    with serial_blas():
        squares = gram(centred) + len(centred) * _CORE_PENALTY * np.eye(centred.shape[1])
    weights = np.linalg.solve(squares, centred.T @ seed_scores).astype(np.float32)
    smooth = centred @ weights + seed_scores.mean(0)
    seeded = seed_scores > 0
    for column, rows in zip(smooth.T, seeded.T, strict=True):
        column /= max(np.quantile(column[rows], 0.9), 1e-9) if rows.any() else 1
    cores: Floats = one_hot(smooth.argmax(1), seeded.shape[1]) * (seeded & (smooth > 0.5))
    return cores


def _owners(
    corpus: Corpus, groups: Floats, seed_scores: Floats, given: Ints, min_similarity: float
) -> Ints:
    """Return each group's category, or one past the last category if it has none."""
    categories, sizes = seed_scores.shape[1], groups.sum(0)
    rates = groups.T @ seed_scores / sizes[:, None]
    rates /= np.maximum(rates.max(0), 1e-9)
    owners: Ints = np.where(rates.max(1) >= _CLAIMING_RATE, rates.argmax(1), categories)
    pooled = one_hot(owners, categories + 1) * sizes[:, None]
    totals = pooled.sum(0)
    centroids = corpus.centroids(groups)
    wholes = centroids @ (pooled / np.maximum(totals, 1))
    # Square roots keep one large category from dominating the average use of words.
    usual = wholes @ np.sqrt(totals) / np.sqrt(totals).sum()
    similarity = _directions(centroids, sizes, usual) @ _directions(wholes, totals, usual)[:-1].T
    similarity[:, totals[:-1] == 0] = -1
    adopted = (owners == categories) & (similarity.max(1) > min_similarity)
    owners = np.where(adopted, (similarity + rates).argmax(1), owners)
    user_votes = groups.T @ one_hot(given, categories + 1)
    overruled = user_votes.max(1) >= np.maximum(2, 0.7 * user_votes.sum(1))
    owners[overruled] = user_votes.argmax(1)[overruled]
    return owners


def _sampling_noise(centroids: Floats, sizes: Floats) -> Floats:
    """Estimate how much of each centroid's squared length is due to its small sample."""
    squares: Floats = (1 - np.square(centroids).sum(0)) / np.maximum(sizes - 1, 1) * (sizes > 1)
    return squares


def _directions(centroids: Floats, sizes: Floats, usual: Floats) -> Floats:
    """Return each centroid's direction from the `usual` one, corrected for sampling noise.

    The product of two rows estimates the cosine that large groups of the same kinds would have.
    """
    rows = centroids.T - usual
    squares = np.square(rows).sum(1)
    real = np.maximum(squares - _sampling_noise(centroids, sizes), squares / 4) + 1e-12
    directions: Floats = rows / np.sqrt(real)[:, None]
    return directions


def is_separate_subject(corpus: Corpus, members: Floats, seed_scores: Floats) -> bool:
    """Tell whether the last group is a subject of its own, and not part of a category."""
    sizes = members.sum(0)
    rates = members.T @ seed_scores / np.maximum(sizes, 1)[:, None]
    if not (sizes[-1] and rates.diagonal().all()):
        return False
    centroids = corpus.centroids(members)
    centring = np.eye(len(sizes)) - 1 / len(sizes)
    products = centroids.T @ centroids - np.diag(_sampling_noise(centroids, sizes))
    products = centring @ products @ centring
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    similarity = (products[-1, :-1] / lengths[:-1] / lengths[-1]).max()
    rate = (rates[-1] / rates.diagonal()).max()
    if sizes[-1] > _BULK * len(members) and rate < _BULK_RATE and not corpus.is_small:
        # Where the categories are a small part of the corpus, the rest is a little like everything.
        return bool(similarity < _MIN_SIMILARITY)
    if _is_part_of_a_category(corpus, len(sizes) - 1, similarity, rate):
        return False
    if corpus.is_short:
        # Most short texts hold no seed, so the group must also favour no category.
        return len(sizes) == 2 or _decisiveness(corpus, members) < _MAX_DECISIVENESS_IF_SHORT
    # A rare seed may cover only part of its category, whose rest then looks like another subject.
    is_rare = seed_scores[members[:, -1] == 0].any(1).mean() < _RARE_SEEDS
    return bool(not is_rare or rate < _RARE_RATE)


def _is_part_of_a_category(corpus: Corpus, categories: int, similarity: float, rate: float) -> bool:
    """Judge a group by its highest cosine with a category, and its highest rate of one's seeds."""
    if corpus.is_short:
        return similarity > 0
    if categories <= _FEW_CATEGORIES:
        # So few groups all point away from their centre, and only the seeds can tell.
        return similarity > 0 or (rate > _PART_RATE and not corpus.is_small)
    return similarity > min(_PART - 1 / categories, _ALWAYS_PART)


def _decisiveness(corpus: Corpus, members: Floats) -> float:
    """Return the last group's mean margin between categories, relative to the other groups'."""
    leads = np.zeros(len(members))
    for half in (even := np.arange(len(members)) % 2 == 0, ~even):
        sums = corpus.sums(members * half[:, None])
        usual = (sums / np.maximum(sums.sum(0), 1e-9)).mean(1)
        ratios = log_ratios(sums[:, :-1], usual)
        leads[~half] = margins(dot(corpus.X, ratios))[~half]
    apart = members[:, -1] > 0
    return float(leads[apart].mean() / max(leads[~apart].mean(), 1e-9))
