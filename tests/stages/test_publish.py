"""Publishing to a real S3 server."""

import hashlib
import json
import shutil
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

import pytest

from newstide.cloud.bucket import Bucket
from newstide.cloud.publishing import PublishedSite
from newstide.cloud.releases import RECORD, Release
from newstide.errors import NewstideError
from newstide.stages import stage_key
from newstide.stages.publish import publish
from newstide.stores.files import claim
from newstide.stores.identity import identity
from newstide.workspace.folder import Workspace
from support.browser import go, serving, settle
from support.corpus import articles, news
from support.processes import newstide
from support.studies import add, new_study, run_stages, topic_of


def write_site(workspace, version):
    """One asset that every version shares, and two of its own. Returns the files."""
    shutil.rmtree(workspace.site, ignore_errors=True)
    assets = {"app.js": "shared", "data.js": f"data {version}", "look.css": f"css {version}"}
    files = {
        f"assets/{name.replace('.', f'.{hashlib.sha256(text.encode()).hexdigest()[:12]}.')}": text
        for name, text in assets.items()
    }
    files |= {"index.html": "\n".join(files), "methods.json": json.dumps(version)}
    (claim(workspace.site) / "assets").mkdir()
    for name, text in files.items():
        (workspace.site / name).write_text(text)
    workspace.finish("build", stage_key("build", version))
    return {name: text.encode() for name, text in files.items()}


def assets_of(files):
    return {name: content for name, content in files.items() if name.startswith("assets/")}


def visible(s3):
    return {name: s3.read(name) for name in s3.listing() if not name.startswith(".newstide/")}


@pytest.fixture
def study(s3, tmp_path):
    settings = f'[publish]\nto = "{s3.url}/"\nkeep_days = 0\n'
    return Workspace(new_study(tmp_path / "study", settings).folder)


class Writes(list):
    """The names written, in order. The write after the first `allowed` is interrupted."""

    allowed = float("inf")


@pytest.fixture
def writes(monkeypatch):
    names, replace = Writes(), Bucket.replace

    def recorded(bucket, name, *arguments, **keywords):
        if len(names) >= names.allowed:
            raise KeyboardInterrupt
        names.append(name)
        return replace(bucket, name, *arguments, **keywords)

    monkeypatch.setattr(Bucket, "replace", recorded)
    return names


def test_files_arrive_with_their_types_and_cache_headers_and_the_entry_page_last(study, s3, writes):
    files = write_site(study, 1)
    assert publish(study).address == f"{s3.url}/index.html"

    assert visible(s3) == files
    assert writes[-2:] == ["methods.json", "index.html"]
    heads = {name.rpartition(".")[2]: s3.s3.head_object(**s3.at(name)) for name in files}
    forever = "public, max-age=31536000, immutable"
    assert {kind: (head["ContentType"], head["CacheControl"]) for kind, head in heads.items()} == {
        "html": ("text/html; charset=utf-8", "no-cache"),
        "json": ("application/json", "no-cache"),
        "js": ("text/javascript; charset=utf-8", forever),
        "css": ("text/css; charset=utf-8", forever),
    }


def test_only_what_changed_or_went_missing_is_uploaded(study, s3, writes):
    first = write_site(study, 1)
    publish(study)
    writes.clear()
    assert publish(study).changes.unchanged == len(first)
    assert writes == []

    s3.s3.delete_object(**s3.at(lost := next(iter(first))))
    assert publish(study).changes.uploads == [lost] == writes

    second = write_site(study, 2)
    assert set(publish(study).changes.uploads) == set(second) - {lost}


def test_an_interruption_at_any_write_leaves_one_whole_site(study, s3, writes):
    old = write_site(study, 1)
    publish(study)
    new = write_site(study, 2)
    interruptions = 0
    while s3.read("index.html") == old["index.html"]:
        assert assets_of(old).items() <= visible(s3).items()
        writes.clear()
        writes.allowed = 2  # the record, and one file
        assert interruptions < 10
        try:
            publish(study)
        except KeyboardInterrupt:
            interruptions += 1
    assert interruptions >= 4
    assert visible(s3) == assets_of(old) | new

    writes.allowed = float("inf")
    publish(study, rollback=True)
    assert visible(s3) == assets_of(new) | old


def test_what_an_abandoned_publish_left_is_removed(study, s3, writes):
    first = write_site(study, 1)
    publish(study)
    write_site(study, 2)
    writes.allowed = len(writes) + 5
    with pytest.raises(KeyboardInterrupt):
        publish(study)
    assert len(visible(s3)) > len(first)

    writes.allowed = float("inf")
    third = write_site(study, 3)
    publish(study)
    assert visible(s3) == assets_of(first) | third


def test_old_files_go_but_never_a_strangers(study, s3):
    strangers = {"notes.txt": b"mine", "assets/logo.0123456789ab.js": b"mine too"}
    first = write_site(study, 1)
    publish(study)
    _, replaced, removed = assets_of(first)
    for name, content in (strangers := strangers | {replaced: b"now mine"}).items():
        s3.write(name, content)
    second = write_site(study, 2)
    publish(study)
    third = write_site(study, 3)

    assert publish(study).changes.removals == [removed]
    assert visible(s3) == strangers | assets_of(second) | third
    assert len(s3.listing()) - len(visible(s3)) == 5  # the record, and two files of two releases


@pytest.mark.parametrize("name", ["index.html", "methods.json"])
@pytest.mark.parametrize("published_before", [False, True])
def test_a_strangers_file_is_never_replaced(study, s3, name, published_before):
    write_site(study, 1)
    if published_before:
        publish(study)
    s3.write(name, b"someone else's")
    before = s3.listing()

    for take_over in (False, True):
        with pytest.raises(NewstideError, match=f"{name} was not published by this study"):
            publish(study, take_over=take_over)
    assert s3.listing() == before


def test_a_page_that_appears_in_mid_publish_is_not_replaced(study, s3):
    files = write_site(study, 1)
    site = PublishedSite(s3.url, "study", 7)
    s3.write("index.html", b"someone else's")
    with pytest.raises(NewstideError, match="changed just now"):
        site.publish(study.site, files)
    assert s3.read("index.html") == b"someone else's"


def test_of_two_publishers_at_once_the_second_writes_nothing(study, s3):
    write_site(study, 1)
    publish(study)
    first, second = (PublishedSite(s3.url, identity(study.data).id, 7) for _ in range(2))
    first.publish(study.site, write_site(study, 2))
    before = s3.listing()
    with pytest.raises(NewstideError, match="changed just now"):
        second.publish(study.site, write_site(study, 3))
    assert s3.listing() == before


def test_a_copy_must_take_the_site_over_and_a_moved_study_need_not(study, s3, tmp_path):
    first = write_site(study, 1)
    publish(study)
    copy = Workspace(shutil.copytree(study.folder, tmp_path / "copy"))
    moved = Workspace(study.folder.rename(tmp_path / "moved"))
    publish(moved)
    second = write_site(copy, 2)
    with pytest.raises(NewstideError, match="--take-over"):
        publish(copy)
    assert visible(s3) == first

    publish(copy, take_over=True)
    assert visible(s3) == first | second
    with pytest.raises(NewstideError, match="--take-over"):
        publish(moved, rollback=True)


def test_dry_run_and_rollback_from_the_command_line(study, s3):
    first = write_site(study, 1)
    publish(study)
    assert "no earlier" in newstide("publish", "--rollback", cwd=study.folder, ok=False).stderr
    second, before = write_site(study, 2), s3.listing()

    (study.folder / "topics.csv").touch()
    dry_run = newstide("publish", s3.url, "--dry-run", cwd=study.folder)
    assert "`newstide build`" in dry_run.stderr
    listed = dry_run.stdout.splitlines()
    assert sorted(listed) == sorted(f"upload {name}" for name, _ in second.items() - first.items())
    assert s3.listing() == before

    publish(study)
    shutil.rmtree(study.site)
    newstide("publish", "--rollback", cwd=study.folder)
    assert visible(s3) == second | first
    publish(study, rollback=True)
    assert visible(s3) == first | second


def test_a_rollback_whose_files_are_gone_changes_no_page(study, s3):
    first = write_site(study, 1)
    publish(study)
    second = write_site(study, 2)
    publish(study)
    s3.s3.delete_object(**s3.at(list(assets_of(first))[1]))
    with pytest.raises(NewstideError, match="is gone"):
        publish(study, rollback=True)
    assert second.items() <= visible(s3).items()


def test_a_damaged_record_can_be_deleted_as_the_message_says(study, s3):
    files = write_site(study, 1)
    publish(study)
    s3.write(RECORD, b"{")
    with pytest.raises(NewstideError, match="Delete it"):
        publish(study)
    s3.s3.delete_object(**s3.at(RECORD))
    assert publish(study).changes.unchanged == len(files)


@pytest.mark.parametrize(
    ("settings", "to", "cause"),
    [
        ("", None, "Say where"),
        ("", "bucket/site", "s3://bucket/prefix"),
        ("", "s3://tests/site", "no site yet"),
        ('[store]\nartifacts = "s3://tests/site/data"', "s3://tests/site", "article's text"),
    ],
)
def test_mistakes_are_named_before_s3_is_asked(tmp_path, settings, to, cause):
    with pytest.raises(NewstideError, match=cause):
        publish(Workspace(new_study(tmp_path, settings).folder), to)


STRAYS = ["texts.csv", "old/index.html", "assets/texts.csv", "assets/study.0123456789ab.js", ".env"]


def add_strays(site):
    for name in STRAYS:
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).write_text("licensed")


def test_only_what_the_build_made_is_uploaded(built, s3, caplog):
    workspace = Workspace(built.folder)
    made = {"index.html", "methods.json", "feed.xml"}
    made |= {f"assets/{path.name}" for path in workspace.site.glob("assets/*")}
    add_strays(workspace.site)
    publish(workspace, s3.url)

    assert set(visible(s3)) == made
    assert [name for name in STRAYS if name not in caplog.text] == []


@pytest.mark.parametrize("key", ["build-v1-0", None])
def test_a_site_that_an_earlier_version_may_have_built_is_not_published(tmp_path, key):
    workspace = Workspace(new_study(tmp_path / "study", "").folder)
    (claim(workspace.site) / "index.html").write_text("?apikey=hunter2")
    if key:
        workspace.finish("build", key)
    with pytest.raises(NewstideError, match=r"may have left keys.*Run `newstide build`"):
        publish(workspace, "s3://tests/site")


def test_strays_that_were_once_published_go_and_no_rollback_brings_them_back(study, s3):
    first = write_site(study, 1)
    add_strays(study.site)
    with patch.object(Release, "without_strays", lambda release: release):
        site = PublishedSite(s3.url, identity(study.data).id, 7)
        site.publish(study.site, [*first, "texts.csv", "assets/texts.csv"])
        earlier = {name: s3.read(name) for name in s3.listing()}
    assert list(earlier.values()).count(b"licensed") == 4

    write_site(study, 2)
    for rollback in (False, True):
        publish(study, rollback=rollback)
        assert b"licensed" not in map(s3.read, s3.listing())
    assert s3.read("index.html") == first["index.html"]


@pytest.mark.parametrize("name", ["assets/articles-0.*", "methods.json"])
def test_a_built_file_that_was_overwritten_stops_the_publish(built, name):
    next((built.folder / "site").glob(name)).write_text("licensed")
    with pytest.raises(NewstideError, match="is not what the build wrote"):
        publish(Workspace(built.folder), "s3://tests/site")


@pytest.mark.parametrize("part", ["snippets", "words"])
def test_what_was_turned_off_since_the_build_is_not_published(built, part):
    with (built.folder / "study.toml").open("a") as settings:
        settings.write(f"[site]\n{part} = false\n")
    with pytest.raises(NewstideError, match=f"`{part} = false`. Run `newstide build`"):
        publish(Workspace(built.folder), "s3://tests/site")


def test_a_column_taken_out_of_groups_since_the_build_is_not_published(built):
    original = (settings := built.folder / "study.toml").read_text()
    settings.write_text(f'{original}groups = ["Text_Kind"]\n')
    built.build()
    settings.write_text(original)
    with pytest.raises(NewstideError, match="built with the column 'text_kind'"):
        publish(Workspace(built.folder), "s3://tests/site")


def cdn_for(s3):
    """What CloudFront does: hand on a private bucket's objects, with their headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            stored = s3.s3.get_object(**s3.at(self.path.removeprefix("/")))
            self.send_response(200)
            self.send_header("Content-Type", stored["ContentType"])
            self.send_header("Cache-Control", stored["CacheControl"])
            self.send_header("X-Content-Type-Options", "nosniff")
            self.end_headers()
            self.wfile.write(stored["Body"].read())

    return serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler))


def test_the_published_site_works_in_chromium_and_an_open_page_outlives_it(built, s3, visit):
    def publish_built():
        return publish(Workspace(built.folder), f"{s3.url}/s11")

    publish_built()
    topic, first = topic_of(built, "health"), set(s3.listing())
    with cdn_for(s3) as cdn:
        page = visit(f"http://127.0.0.1:{cdn.server_port}/s11/index.html#topics")
        assert page.locator("main svg path").count() > 0

        for year in (2003, 2004):
            add(built, articles([(date(year, 1, 9), "health")] * 30, seed=year, prefix=str(year)))
            run_stages(built)
            publish_built()
        current = {f"s11/assets/{path.name}" for path in built.folder.glob("site/assets/*")}
        loaded = set()
        page.on("response", lambda reply: loaded.add(reply.url.split("/", 3)[3]))
        go(page, f"topic?id={topic}")
        assert loaded & (first - current)
        assert "anthrax" in page.inner_text("main").lower()

        page.reload()
        settle(page)
        assert page.evaluate("document.getElementById('study').data.articles") == len(news()) + 60
