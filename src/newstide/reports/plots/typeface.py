"""Fonts that have a text's characters, and the room that text takes in them."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path

from newstide.errors import NewstideError
from newstide.files.output import printable

log = logging.getLogger(__name__)

SIZE, LEADING = 7.0, 9.0  # points; journals ask for 6 to 8 or more
_BUNDLED = "DejaVu Sans"  # it comes with Matplotlib, so it is the same on every machine
_LEFT_TO_RIGHT, _ISOLATE, _END_ISOLATE = "\u200e", "\u2068", "\u2069"


def plain(text: str) -> str:
    """On one line, and without the characters that XML forbids."""
    return " ".join(re.sub("[\ufffe\uffff]", "", printable(text)).split())


def isolated(text: str) -> str:
    """A person's text for use within a sentence, which a right-to-left script must not reorder."""
    is_reversed = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text)
    return f"{_ISOLATE}{plain(text)}{_END_ISOLATE}" if is_reversed else plain(text)


@dataclass(frozen=True)
class Typeface:
    families: tuple[str, ...]  # a character is taken from the first that has it
    has_bold: bool  # fonts for other scripts often have none, and a name would be bold in parts

    @classmethod
    def for_texts(cls, texts: Iterable[str], font: str | None = None) -> Self:
        families = [_installed(font), _BUNDLED] if font else [_BUNDLED]
        missing = {ord(c) for c in "".join(texts) if c.isprintable() and not c.isspace()}
        missing = missing.difference(*map(_characters, families))
        if needs_others := bool(missing):
            offers = {name: _characters(name) & missing for name in _system_families()}
            # A Sans goes best with the rest.
            ranked = sorted(offers, key=lambda name: (-len(offers[name]), "Sans" not in name, name))
            for name in ranked:
                if offers[name] & missing:
                    families.append(name)
                    missing -= offers[name]
        if missing:
            log.warning(
                f"No installed font has {' '.join(map(chr, sorted(missing)[:10]))}, so a PDF or "
                "PNG shows boxes there. Install a font for that script, such as one of Noto Sans."
            )
        return cls(tuple(dict.fromkeys(families)), not needs_others)

    def font(self, bold: bool = False) -> FontProperties:
        weight = "bold" if bold and self.has_bold else "normal"
        return FontProperties(family=[*self.families, "sans-serif"], size=SIZE, weight=weight)

    def width(self, text: str, bold: bool = False) -> float:
        """In points."""
        return _width(text, self.font(bold))

    def wrapped(self, text: str, width: float, bold: bool = False) -> list[str]:
        """Lines that fit. A word that does not, as in scripts without spaces, is broken."""
        lines = [""]
        for word in plain(text).split():
            fits = self.width(word, bold) <= width
            for at, piece in enumerate([word] if fits else _clusters(word)):
                longer = f"{lines[-1]}{' ' * (at == 0)}{piece}".lstrip()
                if lines[-1] and self.width(longer, bold) > width:
                    lines.append(piece)
                else:
                    lines[-1] = longer
        if _ISOLATE in text:  # each line takes its direction from its first letter
            return [_LEFT_TO_RIGHT + line for line in lines]
        return lines


@lru_cache(4096)
def _width(text: str, font: FontProperties) -> float:
    return float(text_to_path.get_text_width_height_descent(text, font, False)[0])


def _clusters(word: str) -> list[str]:
    """Each letter, with the marks that sit on it."""
    clusters: list[str] = []
    for letter in word:
        if clusters and unicodedata.category(letter).startswith("M"):
            clusters[-1] += letter
        else:
            clusters.append(letter)
    return clusters


def _installed(font: str) -> str:
    families = {name.casefold(): name for name in _system_families()}
    if font.casefold() not in families:
        some = ", ".join(sorted(families.values())[:20])
        raise NewstideError(f"The font {font!r} is not installed. Some that are: {some}.")
    return families[font.casefold()]


def _system_families() -> set[str]:
    """Matplotlib's own list lacks any font that was installed after its first run."""
    for path in sorted(
        set(font_manager.findSystemFonts()) - {f.fname for f in fontManager.ttflist}
    ):
        with suppress(OSError, RuntimeError, NotImplementedError):  # such as bitmaps of emoji
            fontManager.addfont(path)
    upright = (f for f in fontManager.ttflist if (f.style, f.weight) == ("normal", 400))
    # Last Resort has a box for every character, and Computer Modern has symbols in their place.
    return {f.name for f in upright if not re.match(r"Last ?Resort|\.|cm\w+10$", f.name)}


def _characters(family: str) -> set[int]:
    return set(
        font_manager.get_font(fontManager.findfont(FontProperties(family=[family]))).get_charmap()
    )
