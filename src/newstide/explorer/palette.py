"""The lines' colours. The first on a chart has its own, and the rest keep far from it."""

import numpy as np

from newstide.numeric.arrays import Floats

# On light paper and on dark. Any two lie at least 0.08 apart in Oklab.
COLOURS = (
    ("#1f6fc0", "#5aa2f5"),
    ("#d9442a", "#f9714f"),
    ("#00948a", "#2ec7b7"),
    ("#cc8500", "#f2b134"),
    ("#8647c2", "#b183f0"),
    ("#3f8f23", "#67bd4a"),
    ("#db55a0", "#f58ac6"),
    ("#80522a", "#b98a62"),
    ("#2b9fe0", "#9adcff"),
    ("#971b47", "#dd5580"),
    ("#2c3480", "#7276e8"),
    ("#5f6b78", "#a9b2bd"),
)

# Björn Ottosson's matrices: from linear sRGB to cone responses, and from their cube roots to Oklab.
_CONES = (
    (0.4122214708, 0.5363325363, 0.0514459929),
    (0.2119034982, 0.6806995451, 0.1073969566),
    (0.0883024619, 0.2817188376, 0.6299787005),
)
_OKLAB = (
    (0.2104542553, 0.7936177850, -0.0040720468),
    (1.9779984951, -2.4285922050, 0.4505937099),
    (0.0259040371, 0.7827717662, -0.8086757660),
)


def distances() -> Floats:
    """How far apart each two colours lie in Oklab, on the paper that has them closer."""
    rgb = np.array([[list(bytes.fromhex(code[1:])) for code in pair] for pair in COLOURS]) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    places = np.cbrt(linear @ np.transpose(_CONES)) @ np.transpose(_OKLAB)
    apart: Floats = np.linalg.norm(places[:, None] - places, axis=-1).min(-1).round(4)
    return apart


def far_apart(first: int) -> list[int]:
    """Every place in `COLOURS`, from `first`, each as far as it can be from all those before."""
    order, apart = [first % len(COLOURS)], distances()
    while len(order) < len(COLOURS):
        order.append(int(apart[order].min(0).argmax()))
    return order
