"""What `tune` and `compare` share: default counts of topics, and checks."""

from datetime import date

import numpy as np
import pytest

from newstide.errors import NewstideError
from newstide.tuning.compare import compare
from newstide.tuning.tune import tune
from newstide.workspace.folder import Workspace
from support.corpus import articles, news
from support.studies import add, new_study


@pytest.mark.slow
def test_trials_on_the_first_articles_do_not_settle_the_number_of_topics(tmp_path):
    add(new_study(tmp_path, ""), news()[:40])
    workspace = Workspace(tmp_path)
    assert tune(workspace).table["topics"].to_list() == [2, 4, 5, 8, 10]
    assert compare(workspace, "nmf", "als:3").fits["topics"].to_list() == [5, 3]
    assert workspace.state.default_topics is None


@pytest.mark.slow
def test_counts_that_are_given_outrank_an_impossible_setting(tmp_path):
    add(new_study(tmp_path, "[model]\ntopics = 200\n"), news()[:40])
    workspace = Workspace(tmp_path)
    assert compare(workspace, "nmf:3", "als:2:1").fits["topics"].to_list() == [3, 2]
    assert tune(workspace, np.arange(2, 4)).table["topics"].to_list() == [2, 3]


def test_bad_requests_name_their_cause(built, tmp_path):
    workspace = Workspace(built.folder)
    add(new_study(tmp_path / "few"), articles([(date(2001, 1, 1), "sport")] * 3))
    for request, cause in [
        (lambda: tune(workspace, [5000]), "Ask for 1 to"),
        (lambda: tune(workspace, [3], seeds=1), "--seeds"),
        (lambda: tune(workspace, [3], plot=tmp_path / "study.toml"), ".png"),
        (lambda: tune(Workspace(tmp_path / "few"), [2]), "80:20"),
        (lambda: compare(workspace, "current", "previous"), "no previous"),
        (lambda: compare(workspace, "nmf:x"), "nmf:20"),
    ]:
        with pytest.raises(NewstideError, match=cause):
            request()
