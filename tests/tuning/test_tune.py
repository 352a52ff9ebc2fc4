"""Trying several numbers of topics."""

import pytest

from newstide.tuning.tune import tune
from newstide.workspace.folder import Workspace
from support.corpus import news
from support.studies import add, new_study


@pytest.mark.parametrize(("kind", "fit"), [("nmf", "error"), ("lda", "perplexity")])
@pytest.mark.slow
def test_tune_recommends_the_planted_number_before_any_fit(tmp_path, kind, fit):
    add(new_study(tmp_path, "[text]\nngrams = 1\n"), news())
    found = tune(Workspace(tmp_path), [12, 3, 6], kind)
    assert found.recommended == 6
    assert found.table["topics"].to_list() == [3, 6, 12]
    assert found.table[f"test_{fit}"][1] < found.table[f"test_{fit}"][0]
    assert found.table[f"train_{fit}"][2] < found.table[f"test_{fit}"][2]
    assert found.plot.read_bytes().startswith(b"\x89PNG")
    assert Workspace(tmp_path).state.model is None
