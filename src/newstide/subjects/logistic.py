"""Logistic regression in its dual form, which is quick with fewer examples than features.

Newton's method as in Rasmussen and Williams, Gaussian Processes for Machine Learning, section 3.4.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import expit

from newstide.numeric.arrays import Floats

_MOST_STEPS = 50
_LONGEST_STEP, _CLOSE = 4.0, 0.05  # in log odds; the error after a step is about its square


@dataclass(frozen=True)
class Logistic:
    kernel: Floats
    dual: Floats  # an example's log odds are its row of the kernel times these
    sqrt_curvature: Floats  # of the loss, at each example
    cholesky: Floats  # of the identity plus the kernel scaled by `sqrt_curvature`

    def left_out(self, count: int) -> Floats:
        """The log odds that each of the first examples would have if the fit had not seen it."""
        columns = self.kernel[:, :count]
        solved = linalg.solve_triangular(
            self.cholesky, self.sqrt_curvature[:, None] * columns, lower=True
        )
        variance = np.diag(self.kernel)[:count] - np.square(solved).sum(0)
        pull = variance * self.dual[:count] / (1 - variance * self.sqrt_curvature[:count] ** 2)
        odds: Floats = self.dual @ columns - pull
        return odds


def fit_logistic(
    kernel: Floats, targets: Floats, weights: Floats, start: Floats | None = None
) -> Logistic:
    """`kernel` is the prior covariance of the examples' log odds. Targets lie from 0 to 1."""
    dual = np.zeros(len(targets)) if start is None else start
    for _ in range(_MOST_STEPS):
        odds = kernel @ dual
        chances = expit(odds)
        curvature = weights * chances * (1 - chances)
        sqrt_curvature = np.sqrt(curvature)
        scaled = kernel * sqrt_curvature[:, None] * sqrt_curvature
        scaled[np.diag_indices_from(scaled)] += 1
        factor = linalg.cholesky(scaled, lower=True, overwrite_a=True, check_finite=False)
        wanted = curvature * odds + weights * (targets - chances)
        solved = linalg.cho_solve(
            (factor, True), sqrt_curvature * (kernel @ wanted), check_finite=False
        )
        step = wanted - sqrt_curvature * solved - dual
        length = np.abs(kernel @ step).max()
        dual = dual + step * _LONGEST_STEP / max(length, _LONGEST_STEP)
        if length < _CLOSE:
            break
    return Logistic(kernel, dual, sqrt_curvature, factor)
