"""Find a title as a person types it: in any case, in part, or with typing errors."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

_CLOSE_MATCH, _WHOLE_MATCH, _PART_MATCH = 90, 78, 82  # of 100
_SHORTEST_PART = 8  # characters; anything shorter nearly matches a part of some title


def plain_titles(titles: pl.Expr) -> pl.Expr:
    bare = titles.fill_null("").str.normalize("NFKD").str.replace_all(r"[\p{Mn}'’]", "")
    return bare.str.to_lowercase().str.replace_all(r"\W+", " ").str.strip_chars()


@dataclass(frozen=True)
class Titles:
    plain: pl.Series  # from `plain_titles`

    def find(self, typed: str) -> list[int]:
        """Return the positions of the titles that match, best first."""
        if not (wanted := _plain(typed)):
            return []
        return (
            (self.plain == wanted).arg_true().to_list()
            or self.nearest(typed, 1, _CLOSE_MATCH)
            or self._containing(wanted)
            or self.nearest(typed, 1, _WHOLE_MATCH)
            or self._nearly_containing(wanted)
        )

    def nearest(self, typed: str, count: int, least: int = 0) -> list[int]:
        from rapidfuzz import fuzz, process

        found = process.extract(
            _plain(typed), self._listed, scorer=fuzz.ratio, limit=count, score_cutoff=least
        )
        return [position for _, _, position in found]

    def _containing(self, wanted: str) -> list[int]:
        found = self.plain.str.contains(wanted, literal=True).arg_true()
        titles = self.plain.gather(found)
        whole_words = (" " + titles + " ").str.contains(f" {wanted} ", literal=True)
        table = pl.DataFrame({"at": found, "length": titles.str.len_chars()}).filter(whole_words)
        return table.sort("length", "at")["at"].to_list()

    def _nearly_containing(self, wanted: str) -> list[int]:
        from rapidfuzz import fuzz, process

        if len(wanted) < _SHORTEST_PART:
            return []
        longer = [title if len(title) > len(wanted) else "" for title in self._listed]
        best = process.extractOne(
            wanted, longer, scorer=fuzz.partial_ratio, score_cutoff=_PART_MATCH
        )
        return [best[2]] if best else []

    @cached_property
    def _listed(self) -> list[str]:
        return self.plain.to_list()


def _plain(typed: str) -> str:
    return str(pl.select(plain_titles(pl.lit(typed))).item())
