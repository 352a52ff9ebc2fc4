"""The Words view, and groups on one axis, in Chromium."""

from datetime import date
from urllib.parse import quote

import polars as pl
import pytest
from playwright.sync_api import expect
from polars.testing import assert_frame_equal

from newstide.explorer import words
from support.browser import downloaded_table, go, serious_findings, settle, site_of
from support.corpus import articles, news
from support.studies import SETTINGS, build_study, topic_of

ODD = '<b>Côte d’Ivoire</b>, "West" & more'
SENTENCES = ["The war on terror began.", "Storms hit Łódź.", "A storm passed.", "It rained."]
SPELLINGS = (
    "Straße İstanbul ılık ΟΔΟΣ λόγος йогурт Ærø O'Brien AT&T e-mail 9/11 web2.0 U.N. ﬁre "
    "भारत مـصر أمريكا שָׁלוֹם 서울 バス パス ไทย Việt"
)


@pytest.fixture(scope="module")
def corpus():
    """January to June 2003 have one article each."""
    thin = articles([(date(2003, month, 1), "sport") for month in range(1, 7)], 1, "thin")
    number = pl.int_range(pl.len())
    country = pl.format("Land {}", number % 70)
    return pl.concat([news(), thin]).with_columns(
        text=pl.col("text")
        + " "
        + (number % 7).clip(0, 3).replace_strict(range(4), SENTENCES)
        + pl.when(number % 9 == 0).then(pl.lit(f" {SPELLINGS}.")).otherwise(pl.lit("")),
        country=pl.when(number % 70 == 69).then(pl.lit(ODD)).otherwise(country),
        informant=pl.format("Deep Throat {}", number % 2),
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory, corpus):
    """Each file of spellings has about one, so that any slip in their order loses a term."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "_SPELLING_BYTES", 40)
        settings = f'[text]\nmax_terms = 400\n{SETTINGS}groups = ["Country"]\n'
        return build_study(tmp_path_factory.mktemp("words"), corpus, settings)


def test_a_terms_line_is_the_share_of_articles_that_use_it(visit, study, corpus):
    page = visit(site_of(study, "words?q=STORMS,war on terror,lodz&from=2001-01&to=2003-06"))
    shown = downloaded_table(page).with_columns(pl.col("term").str.to_lowercase())
    text = pl.concat_str("title", "text", separator=" ").str.to_lowercase()
    for term in ("storm", "war on terror", "łódź"):
        months = corpus.group_by(period=pl.col("date").dt.strftime("%Y-%m"))
        counted = months.agg(share=text.str.contains(term).mean()).sort("period")
        own = shown.filter(term=term)
        assert_frame_equal(own["period", "share"][:24], counted[:24], abs_tol=1e-6)
        assert own["share"][24:].to_list() == pytest.approx([counted["share"][24:].mean()] * 6)
        assert set(own["pooled"][24:]) == {"2003-01/2003-06"}
    assert "6 months pooled" in page.locator(".figure-foot").inner_text()


def test_a_term_in_any_script_is_found(visit, study):
    page = visit(site_of(study, f"words?q={quote(','.join(SPELLINGS.split()))}"))
    assert page.locator(".remarks p:not(.note)").all_inner_texts() == []
    assert page.locator(".plot .line").count() == len(SPELLINGS.split())


def test_terms_are_added_by_keyboard_and_a_missing_one_is_explained(visit, study):
    page = visit(site_of(study, "words"), viewport={"width": 360, "height": 800})
    page.get_by_role("combobox", name="Add words").fill("anthr")
    expect(page.get_by_role("option").first).to_contain_text("anthrax")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".plot .line")).to_have_count(1)
    page.keyboard.type("the, vacine, <img src=x>\n")
    expect(page.locator(".remarks p")).to_have_count(3)

    assert "“the” is a stop word" in page.locator(".remarks").inner_text()
    assert page.locator("main img").count() == 0
    assert serious_findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="vaccine", exact=True).click()
    expect(page.locator(".plot .line")).to_have_count(2)


def test_a_topics_page_overlays_its_top_words(visit, study):
    health = topic_of(study, "health")
    page = visit(site_of(study, f"topic?id={health}"))
    page.get_by_label("Overlay its top words").check()
    expect(page.locator(".plot .line")).to_have_count(4)
    top = page.locator(".bars .what").all_inner_texts()[:3]
    assert page.locator(".chip").all_inner_texts() == top
    assert set(downloaded_table(page)["term"]) == {None, *top}


def test_any_two_groups_share_an_axis_with_the_numbers_of_the_export(visit, study):
    health = topic_of(study, "health")
    page = visit(site_of(study, f"timeline?topics={health}&from=2001-01&to=2003-06"))
    page.get_by_label("Split by").select_option("country")
    for typed, lines in (("land 68", 1), ("cote", 2)):
        page.get_by_role("combobox", name="Compare on one axis").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(".plot .line")).to_have_count(lines)
    page.reload()
    settle(page)

    assert page.locator(".plot").count() == 1
    assert page.locator(".choosing .chip").all_inner_texts() == ["Land 68", ODD]
    exported = study.export("timeline", by="country")
    exported = exported.filter(pl.col("country").is_in(["Land 68", ODD]), topic=health)
    shown, order = downloaded_table(page, exported), ["country", "period"]
    assert_frame_equal(shown.sort(order), exported.sort(order), rel_tol=1e-4, abs_tol=2e-5)
    assert serious_findings(page) == []

    go(page, f"timeline?topics={health}&split=country&groups=Land 68&period=2001-01&until=2003-06")
    count = exported.filter(country="Land 68")["articles"].sum()
    assert f"of {count} article" in page.locator(".reading").inner_text()


def test_a_column_that_groups_does_not_name_is_in_no_file(study):
    files = [path for path in (study.folder / "site").rglob("*") if path.is_file()]
    everything = "".join(path.read_text() for path in files)
    assert "Land 68" in everything
    assert "Deep Throat" not in everything


def test_words_can_be_taken_off_the_site(visit, built):
    assets = built.folder / "site" / "assets"
    assert list(assets.glob("words*"))
    with (built.folder / "study.toml").open("a") as settings:
        settings.write("[site]\nwords = false\n")
    built.build()

    assert not list(assets.glob("words*"))
    page = visit(site_of(built, "topic?id=0&words=anthrax"))
    assert "Words" not in page.locator("nav").inner_text()
    assert page.locator(".plot .line").count() == 1
