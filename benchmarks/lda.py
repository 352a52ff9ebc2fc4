"""LDA beside tomotopy and scikit-learn: python benchmarks/lda.py DATA [--topics 25]..."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import Figures, clock, isolated, read_texts, remembered
from scipy import sparse

THREADS, SWEEPS = 2, 1000


def write_counts(data: Path, pattern: str, work: Path) -> None:
    """Unigram counts, split 80:20. They are kept, so that remembered figures stay comparable."""
    from newstide import Vectorizer
    from newstide.text.transcripts import without_cues

    texts = pl.select(without_cues(pl.lit(pl.Series(read_texts(data, pattern))))).to_series()
    counter = Vectorizer(min_df=4, max_df=0.7, use_idf=False, sublinear_tf=False, norm=None)
    counts = counter.fit_transform(texts)[np.random.default_rng(0).permutation(len(texts))]
    cut = round(0.8 * len(texts))
    sparse.save_npz(work / "train.npz", counts[:cut])
    sparse.save_npz(work / "test.npz", counts[cut:])


def tomotopy(X: sparse.csr_matrix, k: int) -> tuple[Figures, np.ndarray]:
    from tomotopy import LDAModel

    model = LDAModel(k=k, seed=0)
    for row in X:
        model.add_doc(list(map(str, np.repeat(row.indices, row.data.astype(int)))))
    with clock() as figures:
        model.train(SWEEPS, workers=THREADS)
    # A term that it never saw gets its prior, as in the other systems.
    topics = np.zeros((k, X.shape[1])) + model.eta
    columns = list(map(int, model.used_vocabs))
    topics[:, columns] = [model.get_topic_word_dist(t, normalize=False) for t in range(k)]
    return figures, topics


def scikit_learn(X: sparse.csr_matrix, k: int) -> tuple[Figures, np.ndarray]:
    from sklearn.decomposition import LatentDirichletAllocation

    model = LatentDirichletAllocation(k, random_state=0)
    with clock() as figures:
        model.fit(X.astype(np.float64))
    return figures, model.components_


def newstide(X: sparse.csr_matrix, k: int) -> tuple[Figures, np.ndarray]:
    from newstide.estimators.lda import LDA

    LDA(k, max_iter=2).fit(X[:50])  # loads the compiled kernels
    model = LDA(k, random_state=0)
    with clock() as figures:
        model.fit(X)
    return figures, model.components_


SYSTEMS = {"tomotopy": tomotopy, "scikit-learn": scikit_learn, "newstide": newstide}


def fit(system: str, k: int, work: Path) -> Figures:
    figures, topics = SYSTEMS[system](sparse.load_npz(work / "train.npz"), k)
    np.save(work / f"{system}-{k}.npy", topics)
    return figures


def quality(topics: np.ndarray, work: Path) -> Figures:
    """One scorer for every system: it sees only the topic-word matrix."""
    from newstide.models.lda.likelihood import completion
    from newstide.tuning.evaluation import npmi

    train, test = (sparse.load_npz(work / f"{name}.npz") for name in ("train", "test"))
    return {
        "perplexity": completion(test, topics, 0.1, np.random.default_rng(0)).perplexity,
        "coherence": npmi(np.argsort(-topics)[:, :10], train),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the Parquet files")
    parser.add_argument("--corpus", default="ted-talks", help="a file's name, without .parquet")
    parser.add_argument("--topics", type=int, action="append")
    parser.add_argument("--system", action="append", choices=SYSTEMS)
    parser.add_argument("--work", type=Path, default=Path(".benchmarks"))
    parser.add_argument("--reuse-peer", action="store_true", help="keep the peers' figures")
    options = parser.parse_args()
    work = options.work / f"lda-{options.corpus}"
    work.mkdir(parents=True, exist_ok=True)
    if not (options.reuse_peer and (work / "test.npz").exists()):
        for stale in work.glob("*.json"):
            stale.unlink()
        write_counts(options.data, f"{options.corpus}.parquet", work)
    for k in options.topics or (15, 25, 100):
        for system in options.system or SYSTEMS:
            figures = remembered(
                work / f"{system}-{k}.json",
                options.reuse_peer and system != "newstide",
                partial(isolated, fit, system, k, work),
            ) | quality(np.load(work / f"{system}-{k}.npy"), work)
            cells = (f"{key}={value:.5g}" for key, value in figures.items())
            print(f"{k:4} {system:14}", *cells, flush=True)


if __name__ == "__main__":
    main()
