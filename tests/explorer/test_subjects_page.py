"""Subjects on the site, in Chromium."""

import json
import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from polars.testing import assert_frame_equal

from support.browser import download, downloaded_table, go, serious_findings, site_of
from support.corpus import news
from support.studies import SETTINGS, build_study

SUBJECTS = """
[subjects."<b>Anthrax</b>"]
query = "anthrax AND spores"
[subjects.flying]
about = "airport"
[subjects.unchecked]
about = "baseball"
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = build_study(tmp_path_factory.mktemp("subjects"), news(), SETTINGS + SUBJECTS)
    flying = set(news().filter(section="aviation")["id"])
    for count, audit in ((30, False), (40, True)):
        asked = study.to_check("flying", count, audit)["id"]
        study.check("flying", {id_: id_ in flying for id_ in asked})
    study.build()
    return study


def test_the_site_opens_on_the_subjects_and_says_what_each_counts(visit, study):
    page = visit(site_of(study))
    assert page.locator(".chip").all_inner_texts() == ["<b>Anthrax</b>", "flying"]
    assert page.locator(".picker legend").first.text_content() == "Subjects"
    assert page.locator(".spike").count() == 1
    picture = " ".join(" ".join(ElementTree.fromstring(download(page, "SVG")).itertext()).split())
    assert "<b>Anthrax</b>: articles that match anthrax AND spores; not audited." in picture
    assert re.search(r"flying: learnt from 30 checks; 40 audited, precision \d+% \(\d", picture)

    page.locator(".spike").click()
    expect(page.locator(".reading h2")).to_have_text("Oct 2001")
    october = study.export("subjects").filter(period="2001-10", subject="<b>Anthrax</b>")
    assert f"of {october['articles'].item()} articles" in page.locator(".reading").inner_text()


@pytest.mark.parametrize(("by", "measure"), [(None, "top3"), ("source", "share")])
def test_the_numbers_are_those_of_the_export(visit, study, by, measure):
    page = visit(site_of(study, f"timeline?split={by}&measure={measure}"))
    exported = study.export("subjects", by=by)
    shown = downloaded_table(page, exported)
    order = [*filter(None, [by]), "period", "subject"]
    assert_frame_equal(shown.sort(order), exported.sort(order), rel_tol=1e-4, abs_tol=2e-5)


def test_a_subjects_page_and_the_methods_state_its_audit(visit, study):
    record = json.loads((study.folder / "site" / "methods.json").read_bytes())
    statements = [row["statement"] for row in record["accuracy"]]
    page = visit(site_of(study, "topics"))
    page.locator(".tile", has_text="flying").click()
    expect(page.locator(".standing")).to_contain_text(statements[1])
    assert serious_findings(page) == []

    go(page, "corpus")
    methods = page.locator("main").inner_text()
    assert all(statement in methods for statement in statements)
    assert "No topic has been audited" in methods
    assert "unchecked" not in methods
