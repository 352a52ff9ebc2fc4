"""Sound cues in transcripts."""

import polars as pl
import pytest

from newstide.text.transcripts import without_cues


@pytest.mark.parametrize(
    "cue",
    [
        *("(Applause)", "(Laughter)", "(Music)", "[APPLAUSE]", "(Laughter and applause.)"),
        *("(Music ends)", "(Marimba sounds)", '(Music: "Moon River")', "[inaudible]"),
    ],
)
def test_cues_are_dropped(cue):
    assert pl.select(without_cues(pl.lit(f"Well.{cue}Then"))).item() == "Well. Then"


@pytest.mark.parametrize(
    "aside",
    ["(I love music)", "(which drew applause)", "(Sony Music)", "401(k)", "Music, laughter"],
)
def test_spoken_asides_stay(aside):
    assert pl.select(without_cues(pl.lit(aside))).item() == aside
