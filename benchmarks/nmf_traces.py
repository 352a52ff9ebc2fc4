"""Each NMF solver, with its default settings, giving its topics at intervals as it fits."""

import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import Figures
from scipy import sparse

from newstide.models.nmf.least_squares import relative_error

_SPACING = 1.3  # each point comes this much later than the one before


class OutOfTimeError(Exception):
    pass


class Trace:
    """One scorer serves every solver: the error of its H with the best W. It is off the clock."""

    def __init__(self, X: sparse.csr_matrix, budget: float) -> None:
        self.X, self.budget = X, budget
        self.points: list[Figures] = []
        self.started = time.perf_counter()

    def add(self, seconds: float, H: np.ndarray) -> None:
        error = relative_error(self.X, (H / H.max()).astype(np.float32))
        self.points.append({"seconds": seconds, "error": error})
        if seconds >= self.budget:
            raise OutOfTimeError

    def see(self, H: np.ndarray, final: bool = False) -> None:
        seconds = time.perf_counter() - self.started
        due = min(_SPACING * self.points[-1]["seconds"], self.budget) if self.points else 0
        if final or seconds >= due:
            self.add(seconds, H)
            self.started = time.perf_counter() - seconds


def _newstide(trace: Trace, k: int) -> None:
    """A whole fit for each point, the last ones past the default tolerance."""
    from newstide import NMF

    NMF(8).fit(trace.X[:200])  # loads the compiled kernels
    for iterations in (1, 2, 3, 5, 8, 12, 20):
        start = time.perf_counter()
        model = NMF(k, max_iter=iterations, tol=0, random_state=0).fit(trace.X)
        trace.add(time.perf_counter() - start, model.components_)


def _scikit_learn(trace: Trace, k: int) -> None:
    from sklearn.decomposition import NMF, _nmf

    sweep = _nmf._update_coordinate_descent

    def watched(X: sparse.spmatrix, factor: np.ndarray, *others: object) -> float:
        violation = sweep(X, factor, *others)
        if X.format == "csc":  # the transpose, so this sweep was over H
            trace.see(factor.T)
        return violation

    _nmf._update_coordinate_descent = watched
    trace.see(NMF(k, random_state=0).fit(trace.X).components_, final=True)


def _mini_batch(trace: Trace, k: int) -> None:
    from sklearn.decomposition import MiniBatchNMF

    class Watched(MiniBatchNMF):
        def _minibatch_convergence(self, X: object, cost: float, H: np.ndarray, *rest: object):
            trace.see(H)
            return super()._minibatch_convergence(X, cost, H, *rest)

    trace.see(Watched(k, random_state=0).fit(trace.X).components_, final=True)


def _gensim(trace: Trace, k: int) -> None:
    """Its default is one pass. It is given five."""
    from gensim.models.nmf import Nmf

    class Watched(Nmf):
        def _solve_w(self) -> None:
            super()._solve_w()
            trace.see(self._W.T)

    words = dict(enumerate(map(str, range(trace.X.shape[1]))))
    model = Watched(trace.X.T, k, words, passes=5, eval_every=None, random_state=0)
    trace.see(model._W.T, final=True)


_RCPPML = """
library(Matrix)
n <- as.integer(commandArgs(TRUE))  # terms, articles, non-zeros, topics, iterations
A <- new("dgCMatrix", Dim = n[1:2],
  p = readBin("p", "integer", n[2] + 1), i = readBin("i", "integer", n[3]),
  x = readBin("x", "double", n[3], size = 4))
RcppML::setRcppMLthreads(parallel::detectCores())
took <- system.time(fit <- RcppML::nmf(A, n[4], maxit = n[5], seed = 1, verbose = FALSE))
writeBin(as.vector(fit$w), "H")
cat(took[["elapsed"]], fit$iter)
"""


def _rcppml(trace: Trace, k: int) -> None:
    """It cannot be watched, so it starts again for each point, until it stops by itself."""
    X = trace.X.sorted_indices()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, array in {"p": X.indptr, "i": X.indices, "x": X.data}.items():
            array.tofile(folder / name)
        (folder / "fit.R").write_text(_RCPPML)
        affordable = 100
        for wanted in (1, 3, 8, 100):
            iterations = min(wanted, affordable)
            command = ["Rscript", "fit.R", *map(str, (*X.shape[::-1], X.nnz, k, iterations))]
            seconds, done = subprocess.check_output(command, cwd=folder).split()
            trace.add(float(seconds), np.fromfile(folder / "H").reshape(k, -1))
            if int(done) < wanted:
                break
            affordable = 1 + int(trace.budget / float(seconds) * iterations)


SOLVERS: dict[str, Callable[[Trace, int], None]] = {
    "newstide": _newstide,
    "RcppML": _rcppml,
    "gensim Nmf": _gensim,
    "scikit-learn MiniBatchNMF": _mini_batch,
    "scikit-learn NMF": _scikit_learn,
}


def traced(solver: str, matrix: Path, k: int, budget: float) -> list[Figures]:
    trace = Trace(sparse.load_npz(matrix), budget)
    with suppress(OutOfTimeError):
        SOLVERS[solver](trace, k)
    return trace.points
