"""`newstide curate`: its page in Chromium, and its server."""

import json
import re
import signal
import socket
import struct

import httpx
import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from newstide.curate.curator import Curator
from newstide.curate.server import PageServer
from newstide.workspace.folder import Workspace
from support.browser import findings, serving
from support.corpus import THEMES, news, text_about
from support.curation import Spreadsheet, edit
from support.processes import NEWSTIDE, newstide, running, wait_until
from support.studies import SETTINGS, build_study, new_study, run_stages, topic_of


@pytest.fixture
def server(built):
    with serving(PageServer(Curator(built.folder, built.build))) as server:
        yield server


@pytest.fixture
def page(visit, server):
    return visit(server.url, ready=".evidence")


def _sheet(study):
    return pl.read_csv(study.folder / "topics.csv", infer_schema=False).drop(
        "auto_revision", strict=False
    )


def _row(study, topic):
    return _sheet(study).filter(topic=topic).row(0, named=True)


def _press(page, *keys):
    """Returns the topic that the keys began on."""
    topic = page.evaluate("location.hash.slice(1)")
    for key in keys:
        page.keyboard.press(key) if len(key) == 1 or key.isalpha() else page.keyboard.type(key)
    expect(page.locator("#status")).not_to_have_text("Saving…")
    return topic


def _edit(server, change, version=None, **options):
    version = version or httpx.get(f"{server.url}sheet").json()["version"]
    return httpx.post(f"{server.url}edit", json={"version": version, "change": change}, **options)


def test_the_keyboard_names_drops_merges_and_undoes(page, built):
    untouched = _sheet(built)
    assert page.locator(".sparkline").count() == 1
    assert page.locator(".headlines li").count() == 8

    first = _press(page, "n", "=Dúd, <b>my</b> pick", "Enter", "p", "j")
    dropped = _press(page, "d")
    merged = _press(page, "m", "my</b> pick", "Enter")
    assert (_row(built, first)["kind"], _row(built, dropped)["keep"]) == ("person", "false")
    assert _row(built, merged)["merge_into"] == first
    assert built.topics().filter(topic=int(first))["name"].item() == "=Dúd, <b>my</b> pick"
    assert page.locator("#tally").inner_text() == "4 kept · 1 dropped · 1 merged · 1 named"
    assert findings(page) == []

    _press(page, "b")
    expect(page.locator("#status")).to_contain_text("The site is at")
    assert "Dúd" in next((built.folder / "site" / "assets").glob("study.*")).read_text()

    _press(page, "u", "u", "u", "u")
    assert _sheet(built).equals(untouched)


def test_escape_cancels_a_name_and_a_click_elsewhere_saves_it(page, built):
    before = _sheet(built)
    _press(page, "n", "second thoughts", "Escape", "j")
    assert _sheet(built).equals(before)

    topic = _press(page, "n", "My name")
    page.locator("#list button").nth(3).click()
    expect(page.locator(".kicker")).to_contain_text("4 of 6")
    _press(page)
    assert _sheet(built).filter(name="My name")["topic"].to_list() == [topic]


@pytest.mark.parametrize("button", ["d Drop", "p Person"])
def test_enter_after_a_click_names_the_topic_and_presses_nothing_again(page, built, button):
    page.get_by_role("button", name=button, exact=True).click()
    topic = _press(page)
    before = _sheet(built)
    _press(page, "Space", "Enter", "My name", "Enter")
    assert _row(built, topic)["name"] == "My name"
    assert _sheet(built).drop("name").equals(before.drop("name"))


def test_a_button_is_pressed_by_enter_only_until_another_key_is_used(page, built):
    page.get_by_role("button", name="d Drop").focus()
    _press(page, "Enter", "Enter", "j", "Enter", "My name", "Enter")
    assert page.locator("#tally").inner_text() == "4 kept · 2 dropped · 0 merged · 1 named"

    page.get_by_role("button", name="m Merge").click()
    _press(page, "Enter", "Enter")
    expect(page.get_by_label("Name", exact=True)).to_be_focused()


def test_a_held_key_and_a_double_click_edit_once(page):
    for _ in range(3):
        page.keyboard.down("d")
    assert page.locator("#tally").inner_text().startswith("5 kept")
    page.get_by_role("button", name="d Drop").dblclick()
    assert page.locator("#tally").inner_text().startswith("4 kept")


def test_undo_takes_back_the_last_action_even_if_that_changed_nothing(page, built):
    dropped = _press(page, "d")
    edited = _sheet(built)
    kept = _press(page, "y", "u")
    assert _press(page) == kept
    _press(page, "k", "d", "u")
    with Workspace(built.folder).lock():
        _press(page, "p")
    _press(page, "u")
    assert _sheet(built).equals(edited)

    _press(page, "u")
    assert _row(built, dropped)["keep"] == "true"
    _press(page, "u")
    expect(page.locator("#status")).to_have_text("Nothing is left to undo.")


def test_a_half_typed_name_outlasts_a_reload(page, built):
    _press(page, "j")
    topic = _press(page, "n", "Half a na")
    for _ in range(2):
        page.reload()
        expect(page.get_by_label("Name", exact=True)).to_have_value("Half a na")
    _press(page, "m", "e", "Enter")
    assert _row(built, topic)["name"] == "Half a name"
    page.reload()
    page.wait_for_selector(".evidence")
    _press(page, "n", "Second thoughts", "Escape")
    page.reload()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Half a name")
    expect(page.locator("#notices")).to_be_empty()


def test_a_name_on_its_way_outlasts_a_reload(page, built):
    page.route("**/edit", lambda route: None)
    page.on("dialog", lambda dialog: dialog.accept())
    page.keyboard.type("nMy name\n")
    page.reload()
    expect(page.locator("#notices")).to_contain_text("“My name” is not saved")


def test_a_name_typed_for_another_model_is_offered_and_not_applied(page, built):
    _press(page, "n", "Half a na")
    new_study(built.folder, SETTINGS.replace("[model]", "[model]\nseed = 1"))
    run_stages(built)
    expect(page.locator("#notices")).to_contain_text("“Half a na” is not saved")


def test_undo_restores_a_name_too_long_to_type(visit, server, built):
    _sheet(built).with_columns(name=pl.lit("x" * 300)).write_csv(built.folder / "topics.csv")
    page = visit(server.url, ready=".evidence")
    topic = _press(page, "n", "Short name", "Enter", "u")
    assert _row(built, topic)["name"] == "x" * 300


def test_the_next_topic_opens_at_its_name(visit, server):
    page = visit(server.url, ready=".evidence", viewport={"width": 375, "height": 700})
    page.locator("#topic").evaluate("main => main.scrollTop = 300")
    _press(page, "j")
    assert page.locator("#topic").evaluate("main => main.scrollTop") == 0


def test_an_edit_made_elsewhere_is_shown_and_kept(page, built):
    topic = _press(page, "p", "n")
    elsewhere = _sheet(built).with_columns(name=pl.lit("Sheet ") + pl.col("topic"), remark="topic")
    elsewhere.reverse().write_csv(built.folder / "topics.csv")

    expect(page.get_by_label("Name", exact=True)).to_have_value(f"Sheet {topic}")
    expect(page.locator("#status")).to_contain_text("changed elsewhere")
    _press(page, "Enter", "u", "d")
    dropped = pl.when(topic=topic).then(pl.lit("false")).otherwise("keep")
    assert _sheet(built).equals(elsewhere.reverse().with_columns(keep=dropped))


def test_an_edit_that_cannot_be_saved_says_so_and_is_taken_back(page, built):
    with Workspace(built.folder).lock():
        _press(page, "d")
        expect(page.locator("#status")).to_contain_text("Not saved: The study is in use")
    assert page.locator("#tally").inner_text().startswith("6 kept")


def test_a_refused_name_outlasts_a_reload_and_can_be_saved_later(page, built):
    with Workspace(built.folder).lock():
        topic = _press(page, "n", "My name", "Enter")
    page.reload()
    expect(page.locator("#notices")).to_contain_text("“My name” is not saved")
    _press(page, "r")
    assert _row(built, topic)["name"] == "My name"
    expect(page.locator("#notices")).to_be_empty()


@pytest.mark.parametrize(
    ("noticed", "key", "kept"), [(True, "x", "Newer"), (False, "r", "My name")]
)
def test_a_name_being_typed_does_not_overwrite_a_newer_one(page, built, noticed, key, kept):
    topic = _press(page, "n", "My name")
    edit(built, topic, name="Newer")
    if noticed:
        expect(page.locator("#list")).to_contain_text("Newer")
    page.keyboard.press("Enter")
    expect(page.locator("#notices")).to_contain_text(f"Topic {topic} is called “Newer”")
    assert _row(built, topic)["name"] == "Newer"
    _press(page, key)
    assert _row(built, topic)["name"] == kept


def test_an_edit_to_another_cell_refuses_nothing(page, built):
    topic = _press(page, "n", "My name")
    edit(built, topic, keep="false")
    _press(page, "Enter")
    assert (_row(built, topic)["name"], _row(built, topic)["keep"]) == ("My name", "false")


def test_the_page_offers_both_values_of_each_conflict(page, built):
    sheet = Spreadsheet(built)
    first = _press(page, "n", "Page one", "Enter", "j")
    second = _press(page, "n", "Page two", "Enter")
    sheet.set(first, name="Sheet one").set(second, name="Sheet two").save()
    expect(page.locator("#notices")).to_contain_text("2 cells")
    _press(page, "d")
    expect(page.locator("#status")).to_contain_text("Not saved: First choose")
    page.keyboard.press("c")
    page.get_by_label("Sheet one").check()
    page.get_by_label("Page two").check()
    assert findings(page) == []
    page.keyboard.press("Enter")
    expect(page.locator("#notices")).to_be_empty()
    assert [_row(built, topic)["name"] for topic in (first, second)] == ["Sheet one", "Page two"]


def test_the_history_starts_again_and_gives_a_version_back(page, built):
    untouched = _sheet(built)
    _press(page, "n", "My name", "Enter", "d")
    edited = _sheet(built)
    for keys, expected in ((["start again"], untouched), (["ArrowDown"], edited)):
        page.keyboard.press("h")
        page.wait_for_selector("dialog")
        assert findings(page) == []
        _press(page, *keys, "Enter")
        assert _sheet(built).equals(expected)


def test_after_a_refit_a_lost_name_is_offered_its_likeliest_topic(visit, server, built):
    sport, courts = topic_of(built, "sport"), topic_of(built, "courts")
    Spreadsheet(built).set(sport, name="Baseball").set(courts, merge_into=sport).save()
    words = THEMES["sport"].split()
    new_study(built.folder, f"[text]\nstop_words = {json.dumps(words[:6])}\n{SETTINGS}")
    run_stages(built)
    successor = topic_of(built, "sport")

    page = visit(f"{server.url}#{courts}", ready=".evidence")
    expect(page.locator(".standing")).to_contain_text("merge into “Baseball” does not hold")
    assert page.locator("#tally").inner_text() == "6 kept · 0 dropped · 0 merged · 0 named"
    assert page.locator("#list .check").all_inner_texts().count("split") == 1
    _press(page, "l", "Enter")
    assert findings(page) == []
    _press(page, "Enter")
    expect(page.locator(".standing")).to_contain_text(f"Split from topic {sport}")
    assert _row(built, str(successor))["name"] == "Baseball"
    assert _row(built, str(courts))["merge_into"] == str(successor)
    assert not (built.folder / "unmatched-names.csv").exists()

    _press(page, "u")
    assert _row(built, str(courts))["merge_into"] == str(sport)
    _press(page, "l", "Enter", "discard this", "Enter")
    assert "Baseball" not in "".join(path.read_text() for path in built.folder.glob("*.csv"))


class _Advised(Curator):
    """Calls topics 0 and 1 junk, and 3 and 4 the same as 2."""

    def evidence(self):
        found = super().evidence()
        return found | {"topics": [t | {"junk": t["topic"] < 2} for t in found["topics"]]}

    def sheet(self):
        sheet = super().sheet()
        for entry in sheet["entries"]:
            if entry["topic"] in (3, 4):
                entry["suggestion"] = "merge into 2 (Old (name)): the same terms"
        return sheet


@pytest.fixture
def advised(built):
    with serving(PageServer(_Advised(built.folder, built.build))) as server:
        yield server


def test_junk_is_folded_last_and_dropped_in_one_edit(visit, advised, built):
    page, before = visit(advised.url, ready=".evidence"), _sheet(built)
    assert page.locator("#list li").count() == 4
    _press(page, "a", *"jjjjjj")
    assert _press(page) not in ("0", "1")
    assert _sheet(built).equals(before)

    _press(page, "f")
    expect(page.locator(".kicker")).to_contain_text("5 of 6")
    assert findings(page) == []
    named = _press(page, "n", "Not junk", "Enter", "a")
    assert _sheet(built).filter(keep="false")["topic"].to_list() == [str(1 - int(named))]
    _press(page, "u", "u")
    assert _sheet(built).equals(before)
    kept = _press(page, "y", "a")
    assert _sheet(built).filter(keep="false")["topic"].to_list() == [str(1 - int(kept))]


def test_kept_junk_stays_kept_after_a_reload_until_that_is_undone(visit, advised, built):
    page = visit(advised.url, ready=".evidence")
    _press(page, "f", "y")
    page.reload()
    expect(page.locator("#junk")).to_contain_text("Drop all 1")
    _press(page, "y", "u")
    expect(page.locator("#junk")).to_contain_text("Drop all 1")

    _press(page, "p")
    marked = _sheet(built)
    _press(page, "a", "u")  # before the first is saved
    assert _sheet(built).equals(marked)


def test_a_click_on_the_junk_button_saves_a_name_to_its_own_topic(visit, advised, built):
    page = visit(advised.url, ready=".evidence")
    topic = _press(page, "n", "My name")
    page.locator("#junk button").click()
    _press(page, "Enter", "Escape")
    assert _sheet(built).filter(name="My name")["topic"].to_list() == [topic]


def test_a_suggested_merge_is_offered_first_and_follows_other_merges(visit, advised, built):
    edit(built, 2, merge_into=5)
    edit(built, 5, name="Five")
    page = visit(f"{advised.url}#3", ready=".evidence")
    expect(page.locator(".standing")).to_contain_text("merge into “Five”: the same terms")
    assert page.locator("#list .check").all_inner_texts() == ["merge?", "merge?"]
    _press(page, "m", "Enter")
    assert _row(built, "3")["merge_into"] == "5"


def test_each_topic_shows_its_robustness(page, built):
    expect(page.locator(".evidence")).to_contain_text("Run `newstide robust`")
    built.robust(1, [6])
    page.reload()
    expect(page.locator(".verdict")).to_contain_text("Found in 1 of 1 other fit")
    assert page.locator("#list .sound").count() == page.locator("#list li").count()


def test_a_long_text_shows_the_topics_own_passage(visit, tmp_path):
    rng = np.random.default_rng(0)
    others = [theme for theme in THEMES if theme != "health"]
    themes = [[*rng.permutation(others)[:2], "health"] for _ in range(30)]
    texts = [" ".join(text_about(theme, rng, 200) for theme in three) for three in themes]
    corpus = news().head(30).drop("title").with_columns(text=pl.Series(texts))
    study = build_study(tmp_path, corpus, f"[text]\npassages = 100\n{SETTINGS}")
    with serving(PageServer(Curator(study.folder, study.build))) as server:
        page = visit(f"{server.url}#{topic_of(study, 'health')}", ready=".evidence")
        passages = page.locator(".passage").all_inner_texts()
    assert len(passages) == 8
    assert all(set(passage.split()) & set(THEMES["health"].split()) for passage in passages)


def test_stale_and_impossible_edits_change_nothing(server, built):
    stale = httpx.get(f"{server.url}sheet").json()["version"]
    assert _edit(server, {"topic": 0, "merge_into": 1}).status_code == 200
    before = _sheet(built)

    assert _edit(server, {"topic": 2, "keep": False}, stale).status_code == 409
    assert "circle" in _edit(server, {"topic": 1, "merge_into": 0}).json()["error"]
    assert "no such topic" in _edit(server, {"topic": 1, "merge_into": 99}).json()["error"]
    assert _edit(server, {"topic": 1, "terms": "mine"}).status_code == 400
    assert _edit(server, {"topic": 1, "name": "x" * 20_000}).status_code == 413
    assert _sheet(built).equals(before)


def test_only_its_own_page_is_answered(server, built):
    before = _sheet(built)
    assert server.server_address[0] == "127.0.0.1"
    for headers in (
        {"Origin": "https://news.example"},
        {"Origin": "null"},
        {"Host": f"news.example:{server.server_port}"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert _edit(server, {"topic": 0, "keep": False}, headers=headers).status_code == 403
        assert httpx.get(f"{server.url}sheet", headers=headers).status_code == 403
    assert httpx.get(server.url.replace(server.secret, "other") + "sheet").status_code == 403
    assert httpx.get(f"{server.url}study.toml").status_code == 404
    assert _sheet(built).equals(before)


def test_a_page_closed_before_its_answer_leaves_no_traceback(built, capsys):
    with PageServer(Curator(built.folder, built.build)) as server:
        with socket.create_connection(server.server_address) as page:
            page.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            page.sendall(f"GET /{server.secret}/ HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
            accepted = server.get_request()
        server.process_request_thread(*accepted)
    assert "Traceback" not in capsys.readouterr().err


@pytest.mark.slow
def test_the_command_prints_its_address_and_stops_on_ctrl_c(built, tmp_path):
    log = tmp_path / "log"
    command = [*NEWSTIDE, "curate", "--study", built.folder, "--no-browser"]

    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with running(command, log, preexec_fn=hear_ctrl_c) as process:
        address = wait_until(lambda: re.search(r"http://\S+/\n", log.read_text()), "the address")
        assert "Curate topics" in httpx.get(address[0].strip(), timeout=60).text
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert "newstide build" in log.read_text()


@pytest.mark.slow
def test_a_study_with_no_model_names_the_next_step(tmp_path):
    new_study(tmp_path)
    assert "newstide run" in newstide("curate", "--study", tmp_path, ok=False).stderr
