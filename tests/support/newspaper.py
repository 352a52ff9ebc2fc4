"""A newspaper on loopback, with article pages, a feed and sitemaps."""

import gzip
import hashlib
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from email.utils import format_datetime
from html import escape
from urllib.parse import parse_qs, urlsplit

import pytest

from newstide.crawl.coverage import coverage
from newstide.stages.crawl import crawl
from newstide.stages.fetch import fetch
from newstide.workspace.folder import Workspace
from support.pages import FETCH_SETTINGS, Reply, article_page, paragraphs, serving_pages, story
from support.studies import new_study

_SITEMAP = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
_NEWS = 'xmlns:news="http://www.google.com/schemas/sitemap-news/0.9"'
_CONTENT = 'xmlns:content="http://purl.org/rss/1.0/modules/content/"'


@dataclass
class Story:
    path: str
    day: date
    title: str
    text: str
    edited: date


def rss(items, head=""):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0" {_CONTENT} '
        'xmlns:atom="http://www.w3.org/2005/Atom">\n'
        f"<channel><title>The Courier</title>{head}\n{''.join(items)}</channel></rss>\n"
    )


def urlset(entries):
    return f'<?xml version="1.0"?>\n<urlset {_SITEMAP} {_NEWS}>\n{"".join(entries)}</urlset>\n'


def index(*urls, modified=None):
    entries = (
        f"<sitemap><loc>{escape(url)}</loc>{f'<lastmod>{day}</lastmod>' if day else ''}</sitemap>"
        for url, day in zip(urls, modified or [None] * len(urls), strict=True)
    )
    return f"<sitemapindex {_SITEMAP}>{''.join(entries)}</sitemapindex>"


def xml(body, kind="application/xml"):
    return Reply(body, headers={"Content-Type": kind})


class Newspaper:
    """`offers` has any of "feed", "sitemap" and "news". `server.pages` overrides a path."""

    def __init__(self, server):
        self.server, self.url, self.stories = server, server.url, []
        self.offers = {"feed", "sitemap", "news"}
        self.feed_length, self.full_text, self.paged, self.pinned = 20, False, False, []
        self.statuses = []
        server.default = self._answer

    def publish(self, day, count=1, title=None, text=None):
        for _ in range(count):
            number = len(self.stories)
            words = text or "\n\n".join(story(f"ward {number}"))
            self.stories.append(
                Story(
                    f"/story/s{number}", day, title or f"The council's story {number}", words, day
                )
            )
        return self.stories[-1]

    def study(self, folder, kind, path, source="", settings=""):
        table = f'[[sources]]\nkind = "{kind}"\nurl = "{self.url(path)}"\n{source}\n'
        return new_study(folder, table + FETCH_SETTINGS + settings)

    def item(self, one):
        moment = format_datetime(datetime.combine(one.day, time(12), UTC))
        content = paragraphs(one.text.split("\n\n")) if self.full_text else ""
        return (
            f"<item><title>{escape(one.title)}</title><link>{self.url(one.path)}</link>"
            f"<pubDate>{moment}</pubDate><category>Town</category>"
            f"<description>{escape(one.text[:120])} [&#8230;]</description>"
            f"<content:encoded>{escape(content)}</content:encoded></item>\n"
        )

    def entry(self, one, news=False):
        extra = (
            f"<news:news><news:publication_date>{one.day}T23:00:00-05:00</news:publication_date>"
            f"<news:title>{escape(one.title)}</news:title></news:news>"
        )
        return (
            f"<url><loc>{self.url(one.path)}</loc><lastmod>{one.edited}</lastmod>"
            f"{extra if news else ''}</url>\n"
        )

    def _answer(self, request):
        reply = self._reply(request.path)
        if reply.status == 200 and "Content-Type" in reply.headers:
            body = reply.body if isinstance(reply.body, bytes) else reply.body.encode()
            reply.headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()[:12]}"'
            if request.headers.get("If-None-Match") == reply.headers["ETag"]:
                reply = Reply(status=304)
        self.statuses.append(reply.status)
        return reply

    def _reply(self, asked):
        parts = urlsplit(asked)
        path, newest = parts.path, sorted(self.stories, key=lambda one: one.day)[::-1]
        if path.startswith("/story/") and (found := [s for s in newest if s.path == path]):
            return Reply(article_page(found[0].text, found[0].title, found[0].day))
        if path == "/":
            link = '<link rel="alternate" type="application/rss+xml" href="/latest.rss">'
            link *= "feed" in self.offers
            return Reply(f"<html><head><title>The Courier</title>{link}</head></html>")
        if path == "/robots.txt":
            files = {"sitemap": "/index.xml", "news": "/news.xml"}
            named = (f"Sitemap: {self.url(files[name])}\n" for name in files if name in self.offers)
            return Reply("User-agent: *\nDisallow: /private/\n" + "".join(named))
        if path == "/latest.rss" and "feed" in self.offers:
            return self._feed(newest, int(parse_qs(parts.query).get("paged", ["1"])[0]))
        if path == "/news.xml" and "news" in self.offers:
            recent = [one for one in newest if (date.today() - one.day).days < 2]
            return xml(urlset(self.entry(one, news=True) for one in recent))
        months = {}
        for one in newest if "sitemap" in self.offers else ():
            months.setdefault(f"/sitemap-{one.day:%Y-%m}.xml.gz", []).append(one)
        if path == "/index.xml" and "sitemap" in self.offers:
            edited = [max(one.edited for one in month) for month in months.values()]
            return xml(index(*map(self.url, months), modified=edited))
        if path in months:
            packed = gzip.compress(urlset(map(self.entry, months[path])).encode(), mtime=0)
            return xml(packed, "application/gzip")
        return Reply(status=404)

    def _feed(self, newest, page):
        start = (page - 1) * self.feed_length
        shown = newest[start : start + self.feed_length]
        if page > 1 and not (shown and self.paged):
            return Reply(status=404)
        head = "<generator>https://wordpress.org/?v=6.8</generator>" * self.paged
        return xml(rss(map(self.item, self.pinned + shown), head), "application/rss+xml")


@pytest.fixture
def paper():
    with serving_pages() as server:
        yield Newspaper(server)


def days_ago(days):
    return date.today() - timedelta(days)


def collect(study):
    """Crawl and fetch. Returns how many articles are new."""
    added = crawl(Workspace(study.folder)).added
    fetch(Workspace(study.folder))
    return added


def stored(study):
    return Workspace(study.folder).articles.read(with_text=True).sort("date", "title")


def is_missing(study, day):
    """Whether a period that holds this day is partial."""
    return any(first <= day <= last for first, last in coverage(Workspace(study.folder)).missing)
