"""The lists of a large study, which come from a graph and are kept up to date, against a scan."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from newstide.recommend import graph, site_neighbours
from newstide.recommend.index import Index
from newstide.recommend.site_neighbours import neighbours
from newstide.reports.current import current_scores, rescore
from newstide.workspace.folder import Workspace
from support.corpus import THEMES, articles, news
from support.studies import SETTINGS, add, build_study


def test_the_kernels_agree_with_dense_products():
    rng = np.random.default_rng(0)
    A, B = (sparse.random(90, 90, 0.1, "csr", np.float32, rng) for _ in range(2))
    A.data -= 0.2
    product = (A @ B).toarray() * (1 - np.eye(90))
    found = graph._top_products(A, B, 6)
    cut = np.sort(product)[:, -7:-6].clip(0)
    np.testing.assert_allclose(found.toarray(), product * (product > cut), atol=1e-6)
    np.testing.assert_allclose(
        graph._products(found, B), (B @ B.T).toarray()[found.nonzero()], atol=1e-6
    )


@pytest.mark.slow
def test_the_graph_finds_nearly_the_lists_of_a_scan_and_never_a_copy(tmp_path, monkeypatch):
    copy = news()[3].with_columns(id=pl.lit("copy"), url=None, date=date(2003, 1, 1))
    blank = pl.DataFrame({"id": "blank", "date": date(2003, 1, 2), "text": "and the of"})
    corpus = pl.concat([news(), copy, blank], how="diagonal_relaxed")
    build_study(tmp_path, corpus, f"{SETTINGS}[text]\ndrop_duplicates = false\n")
    index = Index(current_scores(Workspace(tmp_path)))
    exact = neighbours(index)
    monkeypatch.setattr(site_neighbours, "ALL_COMPARED_UP_TO", 100)
    found = neighbours(index)

    assert np.all(np.array(found)[:, -1] == -1)
    assert np.isclose(found.scores, exact.scores, atol=1e-5).mean() > 0.9
    listed = np.hstack([found.similar, found.dissimilar])[:-1]
    assert not index.eligible[-2:].any()
    assert index.eligible[listed].all()
    assert (listed != index.original[:-1, None]).all()
    assert all(len(set(rows)) == 10 for rows in listed)
    sections = index.scores.selection.articles["section"].to_numpy()
    assert (sections[found.dissimilar[:-1]] != sections[:-1, None]).all()


@pytest.mark.slow
def test_a_refresh_scans_few_articles_and_gives_the_lists_of_a_full_scan(built, monkeypatch):
    workspace = Workspace(built.folder)
    add(built, articles([(date(2001, 3, 2), theme) for theme in THEMES], seed=1, prefix="late"))
    built.remove("a00100")
    scores = rescore(workspace)
    exact = neighbours(Index(scores))
    asked, queries = [], Index.queries
    monkeypatch.setattr(Index, "queries", lambda *of: asked.extend(of[1]) or queries(*of))
    monkeypatch.setattr(site_neighbours, "ALL_COMPARED_UP_TO", 100)
    found = site_neighbours.site_neighbours(workspace, scores)

    assert len(THEMES) < len(asked) < len(found) / 4
    assert found["similar"].to_list() == exact.similar.tolist()
    is_late = scores.selection.articles["id"].str.starts_with("late").to_numpy()
    assert is_late[exact.similar[~is_late]].any()
