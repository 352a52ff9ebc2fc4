"""TF-IDF and NMF beside scikit-learn: python benchmarks/tfidf_nmf.py DATA [--shape NAME]..."""

import argparse
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from harness import Figures, clock, isolated, read_texts, remembered
from scipy import sparse


@dataclass(frozen=True)
class Shape:
    files: str
    sample: int | None
    terms: int
    topics: int


SHAPES = {
    "reference": Shape("news-*.parquet", None, 100_000, 200),
    "general-12k": Shape("news-general-*.parquet", 12_000, 50_000, 100),
    "business-15k": Shape("news-business.parquet", 15_000, 30_000, 100),
}


def relative_error(X: sparse.csr_matrix, W: np.ndarray, H: np.ndarray) -> float:
    X, W, H = X.astype(np.float64), W.astype(np.float64), H.astype(np.float64)
    norm = X.data @ X.data
    return float(np.sqrt(1 + (((W.T @ W) * (H @ H.T)).sum() - 2 * (X @ H.T * W).sum()) / norm))


def peer_tfidf(data: Path, shape: Shape, matrix: Path) -> Figures:
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = read_texts(data, shape.files, shape.sample)
    vectorizer = TfidfVectorizer(
        ngram_range=(1, 3),
        max_features=shape.terms,
        stop_words="english",
        sublinear_tf=True,
        dtype=np.float32,
    )
    with clock() as figures:
        X = vectorizer.fit_transform(texts)
    sparse.save_npz(matrix, X, compressed=False)
    return figures


def own_tfidf(data: Path, shape: Shape) -> Figures:
    from newstide import Vectorizer

    texts = read_texts(data, shape.files, shape.sample)
    vectorizer = Vectorizer(ngram_range=(1, 3), max_features=shape.terms)
    vectorizer.fit_transform(texts[:200])  # loads the compiled kernels
    with clock() as figures:
        vectorizer.fit_transform(texts)
    return figures


def nmf(own: bool, shape: Shape, matrix: Path) -> Figures:
    if own:
        from newstide import NMF
    else:
        from sklearn.decomposition import NMF

    X = sparse.load_npz(matrix)
    NMF(8, random_state=0).fit(X[:200])  # loads the compiled kernels
    model = NMF(shape.topics, random_state=0)
    with clock() as figures:
        W = model.fit_transform(X)
    return figures | {"error": relative_error(X, W, model.components_), "steps": model.n_iter_}


def report(step: str, peer: Figures, own: Figures) -> None:
    for system, figures in (("scikit-learn", peer), ("newstide", own)):
        print(f"{step:22}{system:14}", *(f"{key}={value:.5g}" for key, value in figures.items()))
    print(f"{step:22}{peer['seconds'] / own['seconds']:.1f}x faster", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds news-*.parquet")
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--work", type=Path, default=Path(".benchmarks"))
    parser.add_argument("--reuse-peer", action="store_true", help="keep scikit-learn's figures")
    parser.add_argument("--no-nmf", action="store_true", help="scikit-learn's takes half an hour")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.shape or SHAPES:
        shape, matrix = SHAPES[name], options.work / f"{name}.npz"
        peer_vectors = remembered(
            options.work / f"{name}-tfidf.json",
            options.reuse_peer,
            partial(isolated, peer_tfidf, options.data, shape, matrix),
        )
        report(f"{name} TF-IDF", peer_vectors, isolated(own_tfidf, options.data, shape))
        if options.no_nmf:
            continue
        peer_fit = remembered(
            options.work / f"{name}-nmf.json",
            options.reuse_peer,
            partial(isolated, nmf, False, shape, matrix),
        )
        report(f"{name} NMF", peer_fit, isolated(nmf, True, shape, matrix))


if __name__ == "__main__":
    main()
