"""The Articles view, and one article."""

import numpy as np
import pytest
from playwright.sync_api import expect

from newstide.recommend.index import Index
from newstide.recommend.site_neighbours import neighbours
from newstide.reports.current import current_scores
from newstide.workspace.folder import Workspace
from support.browser import go, site_of
from support.sites import MARKUP


def test_markup_stays_text_and_only_web_addresses_are_links(visit, study):
    page = visit(site_of(study, "articles?q=onerror"))
    assert page.locator(".headline").all_text_contents() == [MARKUP]
    assert page.locator(".card .out, main img").count() == 0
    page.locator(".headline").click()
    expect(page.locator("main h2")).to_have_text(MARKUP)
    assert page.evaluate("window.ran") is None

    go(page, "article?id=odd00001")
    assert page.locator(".piece .out").get_attribute("href") == "https://news.example/odd"


def test_an_article_shows_its_mixture_tags_and_recommendations(visit, study):
    page = visit(site_of(study, "article?id=a00000"))
    weight = study.export("weights").filter(id="a00000", rank=1)["weight"].item()
    assert page.locator(".bars .what").first.inner_text() == "Anthrax"
    shown = float(page.locator(".bars .value").first.inner_text().rstrip("%"))
    assert shown == pytest.approx(100 * weight, abs=0.55)
    assert page.locator(".piece .terms li").all_inner_texts() == ["health", "Local news"]

    scores = current_scores(Workspace(study.folder))
    ids = scores.selection.articles["id"]
    similar, _, dissimilar = neighbours(Index(scores))
    rows = np.hstack([similar, dissimilar])[ids.index_of("a00000")]
    links = page.locator(".card .headline").evaluate_all("all => all.map(a => a.hash)")
    assert [link.rpartition("id=")[2] for link in links] == ids.gather(rows).to_list()
