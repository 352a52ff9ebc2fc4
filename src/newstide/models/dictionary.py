"""The step of dictionary learning that moves some topics while the weights stay fixed."""

import numpy as np

from newstide.numeric.arrays import Floats


def update_topics(topics: Floats, WW: Floats, WX: Floats, non_negative: bool) -> None:
    """Give each topic in turn the unit vector that least leaves of  X - W topics , in place.

    This is block coordinate descent (Mairal et al., 2010). `WW` is W'W and `WX` is W'X. A topic
    that no text uses stays as it is.
    """
    for j, topic in enumerate(topics):
        target = WX[j] - WW[j] @ topics + WW[j, j] * topic
        if non_negative:
            target = np.maximum(target, 0)
        if WW[j, j] > 0 and (length := np.linalg.norm(target)) > 0:
            topic[:] = target / length
