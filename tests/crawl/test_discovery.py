"""`init --site`."""

# ruff: noqa: F811

import logging
from datetime import date

import pytest

from newstide import Study
from newstide.crawl import discovery, site_probe
from newstide.errors import NewstideError
from newstide.stages.crawl import crawl
from newstide.workspace.folder import Workspace
from support.newspaper import collect, days_ago, paper, stored  # noqa: F401
from support.pages import CHALLENGE, FETCH_SETTINGS, Reply, serving_pages, story
from support.processes import in_process
from support.studies import new_study
from support.wordpress import blog, real_wordpress  # noqa: F401


@pytest.fixture(autouse=True)
def _quick(monkeypatch, caplog):
    monkeypatch.setattr(discovery, "_DELAY", 0)
    caplog.set_level(logging.INFO)


@pytest.fixture
def init(paper, tmp_path):
    for ago in (400, 200, 100, 3, 2, 1):
        paper.publish(days_ago(ago))
    paper.feed_length = 3

    def source(url=None, **options):
        study = Study.init(tmp_path / "town", site=url or paper.url("/"), **options)
        return Workspace(study.folder).settings.sources[0]

    return source


@pytest.mark.parametrize(
    ("offers", "kind", "path", "reach"),
    [
        ({"feed", "sitemap", "news"}, "sitemap", "/robots.txt", 400),
        ({"sitemap"}, "sitemap", "/index.xml", 400),
        ({"feed", "news"}, "feed", "/latest.rss", 3),
        ({"news"}, "sitemap", "/news.xml", 1),
    ],
)
def test_the_best_way_is_chosen_and_its_reach_is_told(
    paper, init, caplog, offers, kind, path, reach
):
    paper.offers = offers
    source = init()
    assert (source.kind, source.url, source.first) == (kind, paper.url(path), None)
    assert f"back to {days_ago(reach)}" in caplog.text


def test_a_wordpress_api_comes_first(blog, tmp_path, caplog):
    blog.add(date(2019, 5, 6))
    study = Study.init(tmp_path, site=blog.server.url(""))
    assert "1 post in full text, back to 2019-05-06" in caplog.text
    assert collect(study) == 1


def test_a_sitemap_of_refused_pages_yields_to_a_feed(paper, init):
    paper.full_text = True
    for one in paper.stories:
        paper.server.add(one.path, Reply(CHALLENGE))
    assert init().kind == "feed"


def test_an_abandoned_sitemap_yields_to_a_feed(paper, init):
    paper.offers = {"feed", "sitemap"}
    for one in paper.stories:
        one.edited = min(one.day, days_ago(100))
    assert init().kind == "feed"


def test_the_reach_comes_from_pages_when_lastmod_is_always_today(paper, init, caplog):
    paper.offers = {"sitemap"}
    for one in paper.stories:
        one.edited = date.today()
    init()
    assert f"back to {days_ago(400)}" in caplog.text


def test_a_large_archive_begins_with_its_latest_pages(init, monkeypatch):
    monkeypatch.setattr(site_probe, "FIRST_PAGES", 4)
    assert init().first == days_ago(199)


def test_a_feeds_own_address_is_taken_as_it_is(paper, init):
    assert (init(paper.url("/latest.rss")).kind, paper.server.asked.count("/")) == ("feed", 0)


def test_the_sites_name_stays_text(paper, init, tmp_path):
    name = 'The "Courier" \\1 [fetch] é'
    paper.server.add("/", f"<title>{name}\x1b\n | News</title>")
    said = in_process("init", "town", "--site", paper.url("/"), cwd=tmp_path).stderr
    assert "Next: newstide serve --study town" in said
    assert Workspace(tmp_path / "town").settings.title == name


def test_a_site_cannot_point_at_another_private_address(paper, init):
    with serving_pages() as inside:
        link = f'<link rel="alternate" type="application/rss+xml" href="{inside.url("/f")}">'
        paper.server.add(
            "/", Reply(link, 200, {"Link": f'<{inside.url("/")}>; rel="https://api.w.org/"'})
        )
        paper.server.add("/robots.txt", f"Sitemap: {inside.url('/map.xml')}")
        with pytest.raises(NewstideError, match="no open WordPress API, sitemap or feed"):
            init()
        assert inside.requests == []


@pytest.mark.parametrize(
    ("path", "reply", "message"),
    [
        ("/robots.txt", "User-agent: *\nDisallow: /", "robots.txt"),
        ("/", Reply(status=403), "403"),
        ("/", Reply(status=503, headers={"Retry-After": 999}), "try again later"),
    ],
)
def test_a_closed_site_makes_no_study(paper, init, tmp_path, path, reply, message):
    paper.offers = set()
    paper.server.add(path, reply)
    with pytest.raises(NewstideError, match=message):
        init()
    assert not (tmp_path / "town").exists()


@pytest.mark.parametrize(
    "site", ["", "ftp://127.0.0.1", "http://me:secret@127.0.0.1", "the courier"]
)
def test_what_is_no_sites_address(tmp_path, site):
    with pytest.raises(NewstideError, match="takes an address"):
        Study.init(tmp_path, site=site)


@pytest.mark.large
def test_a_real_wordpress_is_found_and_its_feed_and_sitemap_list_every_post(tmp_path, caplog):
    posts = [
        {
            "post_title": f"Ward {n}",
            "post_content": "\n\n".join(story(f"ward {n}")),
            "post_date": f"{days_ago(5 + 3 * n)} 12:00:00",
            "post_status": "publish",
            "tags_input": ["Town"],
        }
        for n in range(35)
    ]
    with real_wordpress(tmp_path / "wordpress") as site:
        site.run(
            "update_option('permalink_structure', '/%postname%/'); update_option('blog_public', 1);"
        )
        site.run("flush_rewrite_rules(false);")
        publish = (
            "echo json_encode(array_map(fn($p) => get_permalink(wp_insert_post($p)), $given));"
        )
        links = site.run(publish, posts)
        assert (
            Workspace(Study.init(tmp_path / "api", site=site.url).folder).settings.sources[0].kind
            == "wordpress"
        )
        assert all(f"Found a {kind}" in caplog.text for kind in ("WordPress", "sitemap", "feed"))
        for kind, path in [("sitemap", "/wp-sitemap.xml"), ("feed", "/feed/")]:
            source = f'[[sources]]\nkind = "{kind}"\nurl = "{site.url}{path}"\n'
            crawl(Workspace((study := new_study(tmp_path / kind, source + FETCH_SETTINGS)).folder))
            assert sorted(stored(study)["url"]) == sorted(links)
    assert set(stored(study)["text"]) == {post["post_content"] for post in posts}
