"""Similar articles for all of a large study, without comparing every pair.

Articles that share their strongest keywords are compared first. Then, as in NN-descent, each is
compared with its neighbours' neighbours.
"""

import numpy as np
from scipy import sparse

from newstide.numeric.arrays import Floats, Ints, Sparse
from newstide.numeric.row_tops import top_of_rows
from newstide.numeric.threads import blocks, thread_map
from newstide.recommend.index import Index, Queries
from newstide.recommend.kernels import dots, largest_sums
from newstide.recommend.similarity import TOPIC_WEIGHT, Pairs, blend, hellinger, jensen_shannon

_STRONGEST = 32  # of an article's keywords, which find its first candidates
_POSTINGS, _USUAL_ARTICLES = 2400, 64_000  # read for each article, up to a study of this size
_COMPARED_TERMS = 2400  # in each round, so that short texts get more candidates
_MOST_CANDIDATES, _LINKS, _ROUNDS = 48, 8, 2
_SAMPLE = 64  # articles, among which the least similar are sought


def similar_pairs(index: Index, every: Queries) -> Pairs:
    """Some near neighbours of each article that has a topic or a keyword, with exact scores."""
    articles, roots = len(every.own_rows), every.mixtures.sqrt()
    terms = 1 + (every.keywords.nnz + roots.nnz) // articles
    count = int(np.clip(_COMPARED_TERMS // terms, _LINKS, _MOST_CANDIDATES))

    def linked(known: Sparse, candidates: Sparse) -> Sparse:
        """Each article's best links, among those it has, its candidates, and theirs to it."""
        apart = np.sqrt(np.abs(1 - _products(candidates, roots)))
        cosines = _products(candidates, every.keywords)
        candidates.data = cosines + np.float32(TOPIC_WEIGHT) * (1 - apart)
        found = top_of_rows(candidates, _LINKS)
        return top_of_rows(_allowed(found.maximum(found.T.tocsr()), index).maximum(known), _LINKS)

    links = linked(sparse.csr_matrix((articles, articles), dtype="f4"), _first(index, every, count))
    # This keeps an article's own links from being compared again.
    own = -2 * _LINKS * sparse.identity(articles, np.float32, "csr")
    for _ in range(_ROUNDS):
        links = linked(links, _top_products(links + own, links, count))
    cosines = _products(links, every.keywords)

    def exact(block: slice) -> Pairs:
        pairs = links[block].tocoo()
        distances = jensen_shannon(every.mixtures[block], pairs.row, index.weights[pairs.col])
        scores = blend(cosines[links.indptr[block.start] : links.indptr[block.stop]], distances)
        return Pairs(pairs.row + block.start, pairs.col, scores.astype(np.float32))

    return Pairs(*map(np.concatenate, zip(*thread_map(exact, blocks(articles)), strict=True)))


def dissimilar_rows(index: Index, every: Queries, similar: Ints) -> Ints:
    """For each article, the least similar of a sample that is spread evenly over the study."""
    eligible = np.flatnonzero(index.eligible)
    sample = eligible[:: 1 + len(eligible) // _SAMPLE]
    keywords, mixtures = every.keywords[sample].T.tocsr(), every.mixtures[sample]

    def least(block: slice) -> Ints:
        distances = hellinger(every.mixtures[block], mixtures)
        scores = blend((every.keywords[block] @ keywords).toarray(), distances)
        for taken in (every.own_rows[block], *similar[block].T):
            scores[taken[:, None] == sample] = np.inf
        order = np.argsort(scores, kind="stable")[:, : similar.shape[1]]
        return np.where(np.take_along_axis(scores, order, 1) < np.inf, sample[order], -1)

    return np.concatenate(thread_map(least, blocks(len(similar))))


def _first(index: Index, every: Queries, count: int) -> Sparse:
    # Topics count for next to nothing here, so they find candidates only where keywords do not.
    topics = np.float32(1e-3) * top_of_rows(every.mixtures, 2)
    probes = sparse.hstack([top_of_rows(every.keywords, _STRONGEST), topics], "csr")
    postings = probes.T.tocsr()
    postings.data *= index.eligible[postings.indices]
    # In a larger study, a term's few strongest uses include an article's neighbours less often.
    articles = probes.shape[0]
    read = _POSTINGS * max(articles / _USUAL_ARTICLES, 1) ** 0.5
    longest = int(read * articles / max(probes.nnz, 1))
    return _top_products(probes, top_of_rows(postings, longest), count)


def _allowed(links: Sparse, index: Index) -> Sparse:
    """Make zero the links to an article's own original, and to any that is not eligible."""
    own = np.repeat(index.original, np.diff(links.indptr))
    links.data *= index.eligible[links.indices] & (links.indices != own)
    return links


def _top_products(A: Sparse, B: Sparse, count: int) -> Sparse:
    """The `count` largest positive values in each row of A @ B, but for its diagonal."""
    rows, columns = A.shape[0], B.shape[1]
    places, values = np.zeros((rows, count), np.int32), np.zeros((rows, count), np.float32)

    def multiply(block: slice) -> None:
        ours = A.indptr[block.start : block.stop + 1], A.indices, A.data
        scratch = np.zeros(columns, np.float32), np.empty(columns + 1, np.uint32)
        theirs = B.indptr, B.indices, B.data
        largest_sums(block.start, *ours, *theirs, *scratch, places[block], values[block])

    thread_map(multiply, blocks(rows))
    parts = values.ravel(), places.ravel(), np.arange(rows + 1) * count
    product = sparse.csr_matrix(parts, (rows, columns))
    product.eliminate_zeros()
    product.sort_indices()
    return product


def _products(pairs: Sparse, X: Sparse) -> Floats:
    """The dot product of the two rows of X that each entry of `pairs` names."""
    products = np.empty(pairs.nnz, np.float32)

    def multiply(block: slice) -> None:
        rows, dense = (X.indptr, X.indices, X.data), np.zeros(X.shape[1], np.float32)
        dots(block.start, block.stop, pairs.indptr, pairs.indices, *rows, dense, products)

    thread_map(multiply, blocks(pairs.shape[0]))
    return products
