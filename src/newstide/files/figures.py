"""Matplotlib figures that save with real text, and as the same bytes every time."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from newstide.errors import NewstideError

_MAKER = "newstide, with Matplotlib"
_METADATA: dict[str, dict[str, str | None]] = {
    "pdf": {"Creator": _MAKER, "CreationDate": None},
    "svg": {"Creator": _MAKER, "Date": None},
    "png": {"Software": _MAKER},
}
_STYLE = {
    "pdf.fonttype": 42,  # TrueType; journals refuse Type 3
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans", "Arial"],  # what an SVG falls back on
    "svg.hashsalt": "newstide",
    "savefig.dpi": 600,
    "text.parse_math": False,  # or "$5 to $10" would be a formula
    "text.hinting": "none",  # so that text is as wide in every format
    "path.simplify": False,
}
_SCREEN_DPI = 200


@contextmanager
def figure_style() -> Iterator[None]:
    """Draw within this, so that nobody's matplotlibrc changes the figure."""
    with style.context(["default", _STYLE]):
        yield


class PrintFigure(Figure):
    """It needs no pyplot, and a notebook shows it."""

    def __init__(self, size: tuple[float, float]) -> None:
        super().__init__(size, _SCREEN_DPI)
        FigureCanvasAgg(self)

    def savefig(self, fname: Any, **options: Any) -> None:
        named = Path(fname).suffix[1:] if isinstance(fname, str | Path) else None
        if metadata := _METADATA.get((options.get("format") or named or "png").lower()):
            options["metadata"] = metadata | (options.get("metadata") or {})
        with figure_style():
            super().savefig(fname, **options)

    def to_bytes(self, format: str, **options: Any) -> bytes:
        self.savefig(content := io.BytesIO(), format=format, **options)
        return content.getvalue()

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png", dpi=_SCREEN_DPI)


def figure_format(path: Path) -> str:
    if (format := path.suffix[1:].lower()) not in _METADATA:
        raise NewstideError(
            f"A figure cannot be written to {path}. End the name in .pdf, .svg or .png."
        )
    return format


def is_own_figure(path: Path) -> bool:
    """Whether the file's metadata names newstide as its maker."""
    with path.open("rb") as file:
        start = file.read(2048)
        file.seek(max(path.stat().st_size - (1 << 16), 0))  # a PDF has its metadata last
        return _MAKER.encode() in (file.read() if start.startswith(b"%PDF") else start)
