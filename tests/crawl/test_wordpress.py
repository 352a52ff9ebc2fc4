"""The wordpress source, against a stand-in with faults and against WordPress itself."""

from collections import Counter
from datetime import date

import numpy as np
import polars as pl
import pytest

from newstide.crawl.coverage import coverage
from newstide.crawl.days import DAY
from newstide.crawl.estimate import estimates, plan_table
from newstide.crawl.plan import CrawlPlan
from newstide.errors import NewstideError, OutageError
from newstide.reports.status import status
from newstide.stages.crawl import counted_plan, crawl
from support.corpus import THEMES, text_about
from support.crawling import BY_OUTLET, is_missing, stored, workspace_with
from support.nyt import days
from support.pages import FETCH_SETTINGS, Reply, redirect, serving_pages
from support.studies import new_study, without_prefect
from support.wordpress import real_wordpress, wordpress_source

SPRING = "2021-03-01", "2021-05-31"


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr("newstide.crawl.sources.wordpress.PAGE_SIZE", 20)


def _fill(blog):
    """Posts at both ends of each day, whose ids do not follow their dates."""
    for time in ("23:59:59", "00:00:00"):
        for day in days(*SPRING):
            blog.add(day, time=time)


def _links(blog):
    return sorted(post["link"] for post in blog.posts.values())


def _urls(workspace):
    return sorted(workspace.articles.read()["url"])


def test_a_post_has_plain_text_and_its_terms_by_name(blog, tmp_path):
    html = (
        "<p>The wall &amp; the <em>har</em>bour,\nsaid [the mayor].</p><p>[photogallery]</p>"
        '<figure><img src="a.jpg"><figcaption>Photo: the desk</figcaption></figure>'
        '[box type="a"]<h2>Next</h2>[/box]<script>track()</script><ul><li>One</li><li>Two</li></ul>'
    )
    title = {"rendered": "Mayor&#8217;s <i>plan</i>"}
    terms = {"categories": ["Uncategorized", "Town &amp; Port", "Money"], "tags": ["sea wall"]}
    blog.add("2021-03-04", html, "23:30:00", title=title, **terms)
    blog.add("2021-03-05", "<p>The council met.</p><p>Subscribe now to continue reading.</p>")
    blog.add("2021-03-06", content={"rendered": "", "protected": True})
    crawl(workspace := workspace_with(tmp_path, blog.settings()))

    whole, teaser = stored(workspace).to_dicts()
    assert whole["text"] == "The wall & the harbour, said [the mayor].\n\nNext\n\nOne\n\nTwo"
    assert (whole["title"], whole["date"]) == ("Mayor\u2019s plan", date(2021, 3, 4))
    assert (whole["section"], whole["tags"]) == ("Town & Port", ["sea wall", "Money"])
    assert (teaser["text"], teaser["summary"]) == (None, "The council met.")


@pytest.mark.parametrize("counts", [True, False])
def test_no_post_is_lost_or_doubled(blog, tmp_path, small_pages, monkeypatch, counts):
    monkeypatch.setattr("newstide.crawl.sources.wordpress._WINDOW", 70)
    _fill(blog)
    blog.counts, blog.script = counts, ["500", "cut", "warning", None, "429", *["empty"] * counts]
    workspace = workspace_with(tmp_path, blog.settings().replace("retries = 0", "retries = 2"))
    assert crawl(workspace).added == 184
    assert (_urls(workspace), blog.script) == (_links(blog), [])
    assert not CrawlPlan(workspace).is_open
    assert [is_missing(workspace, day) for day in ("2021-02-28", "2021-03-01")] == [True, False]


@pytest.mark.parametrize(("page", "deleted"), [(3, 1), (3, 30), (10, 5)])
def test_a_deletion_during_the_crawl_hides_no_other_post(
    blog, tmp_path, small_pages, page, deleted
):
    _fill(blog)
    everything = _links(blog)
    blog.before_page = lambda n: n == page and [blog.posts.pop(i + 1, 0) for i in range(deleted)]
    crawl(workspace := workspace_with(tmp_path, blog.settings()))
    assert _urls(workspace) == everything


def test_a_site_alone_gives_a_site_that_follows_new_posts_and_edits(blog, tmp_path):
    _fill(blog)
    study = new_study(tmp_path, blog.settings() + '[timeline]\ndenominator = "outlet"\n')
    with without_prefect() as launch:
        assert launch("resume", study=str(tmp_path))  # as `serve` begins
        assert not CrawlPlan(study._workspace).is_open
        blog.edit(1, content={"rendered": "<p>Corrected.</p>"}, link=f"{blog.url}/moved/")
        for day in (date.today() - DAY, "2021-04-06", "2021-02-02"):
            blog.edit(blog.add(day))
        blog.add(date.today(), modified="2021-01-01T00:00:00")  # as a scheduled post is
        blog.asked.clear()
        study.refresh()

    articles = stored(workspace := study._workspace)
    assert sorted(articles["url"]) == _links(blog)
    assert articles.filter(url=f"{blog.url}/moved/")["text"].to_list() == ["Corrected."]
    assert sum(asked["per_page"] == "100" for asked in blog.asked) == 3
    assert sum(total for *_, total in coverage(workspace).totals) == 188
    totals = dict(study.export("timeline").select("period", "total").unique().rows())
    assert (totals["2021-03-29"], totals["2021-04-05"]) == (14, 15)


def test_queries_are_matched_again_and_shares_are_of_all_posts(blog, tmp_path):
    _fill(blog)
    blog.add("1970-01-01")
    texts = ["Since Sept. <b>11</b>", "Terror!", "counterterrorism", "11 days in Sept."]
    for text in texts:
        blog.add("2021-04-10", f"<p>{text}</p>")
    query = 'queries = [{ any = ["sept 11", "terror"] }]'
    crawl(workspace := workspace_with(tmp_path, blog.settings(query) + BY_OUTLET))

    assert stored(workspace)["text"].to_list() == ["Since Sept. 11", "Terror!"]
    totals = {str(start): total for start, _, total in coverage(workspace).totals if total}
    assert totals == {"1970-01-01": 1, "2021-03-01": 62, "2021-04-01": 64, "2021-05-01": 62}
    assert len(blog.asked) < 20
    blog.edit(1, content={"rendered": "<p>Terror, too</p>"})
    blog.edit(2, content={"rendered": "<p>Calm</p>"})
    assert crawl(workspace, "late").added == 1


def test_the_plan_and_a_backfill_keep_to_their_days(blog, tmp_path, small_pages):
    _fill(blog)
    workspace = workspace_with(tmp_path, blog.settings("from = 2021-04-01\nto = 2021-05-31"))
    plan = counted_plan(workspace)
    assert plan_table(plan).select("days", "hits").rows() == [(61, 122)]
    assert (workspace.articles.count(), estimates(plan)[0].requests) == (0, 8)
    assert crawl(workspace).added == 122
    blog.add("2021-04-05"), blog.add("2021-05-05")
    assert crawl(workspace, only=(date(2021, 4, 1), date(2021, 4, 30))).added == 1
    blog.edit(40, title={"rendered": "Corrected"})
    crawl(workspace, "late")
    assert "Corrected" in stored(workspace)["title"]


@pytest.mark.parametrize("root", ["/wp-json/", "/?rest_route=/"])
@pytest.mark.parametrize("is_linked", [True, False])
def test_the_api_is_found_wherever_it_is(blog, tmp_path, root, is_linked):
    blog.root, blog.links_root = root, is_linked
    blog.add("2021-03-04")
    assert crawl(workspace_with(tmp_path, blog.settings())).added == 1
    assert (
        crawl(workspace_with(tmp_path, blog.settings().replace(blog.url, blog.url + root))).added
        == 0
    )


def test_a_closed_api_and_robots_txt_are_obeyed(blog, tmp_path):
    blog.add("2021-03-04", tags=["sea"])
    workspace, blog.closed, blog.links_root = (
        workspace_with(tmp_path, blog.settings()),
        {"posts": 401},
        False,
    )
    with pytest.raises(NewstideError, match=r"answered 401.*API closed"):
        crawl(workspace)
    assert len(blog.asked) == 1

    blog.closed = {"tags": 403}
    blog.server.pages["/robots.txt"] = Reply("User-agent: *\nDisallow: /wp-json/")
    with pytest.raises(NewstideError, match=r"robots\.txt"):
        crawl(workspace)
    assert len(blog.asked) == 1
    assert "not read yet" in status(workspace)
    del blog.server.pages["/robots.txt"]
    assert crawl(workspace).added == 1


@pytest.mark.parametrize("by_redirect", [True, False])
def test_the_site_cannot_point_the_crawl_at_a_private_address(blog, tmp_path, by_redirect):
    with serving_pages() as private:
        link = Reply(headers={"Link": f'<{private.url("/wp-json/")}>; rel="https://api.w.org/"'})
        blog.server.default = redirect(private.url("/wp-json/")) if by_redirect else link
        blog.server.pages["/robots.txt"] = Reply(status=404)
        with pytest.raises(NewstideError, match="private or link-local"):
            crawl(workspace_with(tmp_path, wordpress_source(blog.url) + "[fetch]\ndelay = 0\n"))
    assert (private.requests, "/" in blog.server.asked) == ([], True)


def test_an_outage_or_a_pause_keeps_the_place(blog, tmp_path, small_pages):
    _fill(blog)
    workspace, blog.script = (
        workspace_with(tmp_path, blog.settings()),
        [None, "500", "500", None, "tomorrow"],
    )
    with pytest.raises(OutageError, match="answered 500"):
        crawl(workspace)
    assert is_missing(workspace, "2021-04-01")
    assert f"after {date.today() + DAY}" in crawl(workspace).pause
    asked = len(blog.server.requests)
    assert crawl(workspace).pause
    assert (workspace.articles.count(), len(blog.server.requests)) == (40, asked)


def test_a_weak_site_is_read_in_small_pages(blog, tmp_path):
    _fill(blog)
    blog.before_page = lambda page: page == 2 and setattr(blog, "largest_page", 10)
    crawl(workspace := workspace_with(tmp_path, blog.settings()))
    assert (_urls(workspace), is_missing(workspace, "2021-04-01")) == (_links(blog), False)


def test_posts_that_the_site_keeps_back_are_a_shortfall(blog, tmp_path, small_pages):
    _fill(blog)
    blog.withheld = set(range(21, 61))
    workspace = workspace_with(tmp_path, blog.settings())
    assert crawl(workspace).added == 144
    assert "40 of 184 posts were not given" in status(workspace)
    blog.faults = {"first page": 1}
    with pytest.raises(NewstideError, match="same posts for every page"):
        crawl(workspace, only=(date(2021, 3, 1), date(2021, 5, 31)))


_PUBLISH = """
require_once ABSPATH . 'wp-admin/includes/taxonomy.php';
wp_defer_term_counting(true);
$ids = [];
foreach ($given as $post) {
    $post['post_category'] = [wp_create_category($post['section'])];
    $ids[] = wp_insert_post(wp_slash($post + ['post_status' => 'publish']), true);
}
echo json_encode(array_map('get_permalink', $ids));
"""


def _real_post(number, rng, moment):
    theme = list(THEMES)[number % len(THEMES)]
    text = f"{text_about(theme, rng, 150)} Guantánamo & more.\n\n{text_about(theme, rng, 150)}"
    return {
        "post_title": f"Story {number}",
        "post_content": text,
        "post_date": moment,
        "section": theme,
        "tags_input": [f"tag {number % 300}"],
    }


@pytest.mark.large
@pytest.mark.parametrize(("permalinks", "count"), [("/%year%/%postname%/", 5000), ("", 250)])
def test_a_real_wordpress_is_read_whole_and_followed(tmp_path, permalinks, count):
    rng, calendar = np.random.default_rng(0), days("2016-01-01", "2021-12-31")
    times = ["00:00:00", "12:00:00", "23:59:59"]
    posts = [
        _real_post(n, rng, f"{calendar[rng.integers(len(calendar))]} {times[n % 3]}")
        for n in range(count)
    ]
    hidden = [
        posts[0] | {"post_status": "draft"},
        posts[1] | {"post_status": "private"},
        posts[2] | {"post_date": "2099-01-01 00:00:00"},
    ]
    with real_wordpress(tmp_path / "wordpress") as site:
        site.run("update_option('permalink_structure', $given);", permalinks)
        links = site.run(_PUBLISH, posts + hidden)[:count]
        site.run("stick_post(url_to_postid($given));", links[7])
        study = new_study(
            tmp_path / "study", wordpress_source(site.url) + FETCH_SETTINGS + BY_OUTLET
        )
        assert study.plan_crawl()["hits"][0] == count
        with without_prefect():
            assert study.run().exists()
        columns = ["url", pl.col("date").cast(pl.String), "title", "text", "section", "tags"]
        assert sorted(stored(study._workspace).select(columns).rows()) == sorted(
            (
                link,
                p["post_date"][:10],
                p["post_title"],
                p["post_content"],
                p["section"],
                p["tags_input"],
            )
            for link, p in zip(links, posts, strict=True)
        )
        totals = {f"{start:%Y-%m}": n for start, _, n in coverage(study._workspace).totals if n}
        assert totals == Counter(post["post_date"][:7] for post in posts)
        print(f"{count} posts: {(site.folder / 'php.log').read_text().count('Accepted')} requests")

        edit = {"post_content": "Corrected.", "post_name": "corrected"}
        site.run(
            "wp_update_post(['ID' => url_to_postid($given[0])] + $given[1]);", [links[3], edit]
        )
        (new,) = site.run(_PUBLISH, [_real_post(count, rng, f"{date.today() - DAY} 12:00:00")])
        with without_prefect():
            study.refresh()
        articles = stored(study._workspace)
        assert (len(articles), articles["url"][-1]) == (count + 1, new)
        assert articles.filter(title="Story 3")["text"].to_list() == ["Corrected."]

        query = 'queries = [{ any = ["guantanamo more", "corrected"], to = 2016-12-31 }]'
        searching = workspace_with(
            tmp_path / "query", wordpress_source(site.url, query) + FETCH_SETTINGS
        )
        assert crawl(searching).added == sum(post["post_date"] < "2017" for post in posts)
