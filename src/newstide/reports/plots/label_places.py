"""Find room for a label near its mark, clear of the lines and of other labels."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from newstide.numeric.arrays import Floats

Spot = tuple[float, float]

_TAKEN, _MOST_INK = 1e4, 1.5
_DISTANCES = (4, 9, 16, 26, 38)
_DIRECTIONS = ((0, 1), (1, 0), (-1, 0), (0.7, 0.7), (-0.7, 0.7))  # across and up, the best first
_LEAST_LEADER = 7


@dataclass(frozen=True)
class Place:
    left: float
    bottom: float
    leader: Spot | None  # where a line from the mark meets the label, if it stands apart


class LabelPlaces:
    """A panel's ink, on a grid of points from its lower left corner."""

    def __init__(self, width: float, height: float) -> None:
        self._ink = np.zeros((int(width) + 1, int(height) + 1))
        self._marks: list[Spot] = []

    def avoid_line(self, x: Floats, y: Floats, weight: float = 1) -> None:
        for start, end in pairwise(zip(x, y, strict=True)):
            if np.isfinite([start, end]).all():
                cells = self._along(start, end)
                self._ink[cells] = np.maximum(self._ink[cells], weight)

    def avoid_mark(self, spot: Spot, radius: float) -> None:
        self._marks.append(spot)
        self._box(spot[0] - radius, spot[1] - radius, 2 * radius, 2 * radius)[:] += 2 * _MOST_INK

    def place(self, spot: Spot, width: float, height: float) -> Place | None:
        """The clearest place, which is then taken; or None if every one would hide something."""
        room_x, room_y = self._ink.shape[0] - 1 - width, self._ink.shape[1] - 1 - height
        others, found = np.array([mark for mark in self._marks if mark != spot]).reshape(-1, 2), []
        for rank, (distance, (across, up)) in enumerate(product(_DISTANCES, _DIRECTIONS)):
            left = spot[0] + across * distance + (np.sign(across) - 1) * width / 2
            bottom = spot[1] + up * distance + (np.sign(up) - 1) * height / 2
            left, bottom = min(max(left, 2), room_x), min(bottom, room_y)
            corners = (left, bottom), (left + width, bottom + height)
            near = np.clip(spot, *corners)
            if (np.hypot(*(np.clip(others, *corners) - others).T) < _LEAST_LEADER).any():
                continue  # it would seem to be that mark's label
            ink = self._box(left - 1, bottom, width + 2, height).sum()
            crossed = self._ink[self._along(spot, tuple(near))][5:].sum()
            if min(left, bottom) >= 0 and ink <= _MOST_INK and crossed < _TAKEN:
                leader = tuple(near) if np.hypot(*(near - spot)) > _LEAST_LEADER else None
                found.append((rank + 8 * ink + 3 * crossed, rank, Place(left, bottom, leader)))
        if not found:
            return None
        best = min(found)[2]
        self._box(best.left - 3, best.bottom, width + 6, height)[:] += _TAKEN
        if best.leader:
            self._ink[self._along(spot, best.leader)] += 2 * _MOST_INK
        return best

    def _box(self, left: float, bottom: float, width: float, height: float) -> Floats:
        x, y = (
            slice(max(round(start), 0), max(round(start + size), 0))
            for start, size in ((left, width), (bottom, height))
        )
        return self._ink[x, y]

    def _along(self, start: Spot, end: Spot) -> tuple[np.ndarray, ...]:
        ends = np.clip([start, end], 0, np.array(self._ink.shape) - 1)
        steps = int(np.ptp(ends, axis=0).max()) + 2
        return tuple(np.linspace(ends[0], ends[1], steps).astype(int).T)
