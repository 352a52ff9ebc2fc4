"""The arithmetic of the fit stage. It needs nothing but artifacts, so any worker can run it."""

from pathlib import Path

import numpy as np

from newstide.progress import report
from newstide.stores.artifacts import Artifacts, Facts, fingerprint
from newstide.workspace.model import Model


def factors_key(vectors: str, kind: str, topics: int, seed: int) -> str:
    return fingerprint("fit", vectors, kind, topics, seed)


def make_factors(artifacts: Artifacts, vectors: str, kind: str, topics: int, seed: int) -> str:
    """Writes the topics, largest first, and the training articles' weights."""

    def write(folder: Path) -> Facts:
        from scipy import sparse

        from newstide.models.kinds import Weigher, fit_topics
        from newstide.text.tfidf import tfidf

        counts = sparse.load_npz(artifacts.path(vectors) / "counts.npz")
        idf = Model(artifacts, vectors).terms["idf"].to_numpy()
        fitted = fit_topics(kind, counts, idf, topics, seed, lambda step, _: report("fit", step))
        weights, _ = Weigher(kind, fitted.H.T)(counts, tfidf(counts, idf))
        sizes = np.asarray(weights.sum(0)).ravel()
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1e-3)]
        np.save(folder / "basis.npy", np.ascontiguousarray(fitted.H[order].T))
        sparse.save_npz(folder / "weights.npz", weights[:, order].tocsc(), compressed=False)
        facts = {"error": fitted.error, "iterations": fitted.iterations}
        return facts | {"kind": kind, "topics": len(order), "seed": seed}

    return artifacts.make(factors_key(vectors, kind, topics, seed), write)
