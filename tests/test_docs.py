"""The manual's examples run, and its links and lists are true."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest

from newstide import Study
from newstide.export import TABLES
from newstide.settings.schema import Settings
from support.corpus import THEMES, news
from support.processes import in_process, newstide
from support.studies import new_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.fixture
def folder(tmp_path, prefect_server):
    news().write_csv(tmp_path / "articles.csv")
    more = news(1)[:30].with_columns(id="more" + pl.col("id"))
    more.write_csv(tmp_path / "more-articles.csv")
    return tmp_path


def printed_by(page, folder):
    """What each command of a page's examples prints, by the words before `--study`."""
    results = {}
    for line in "".join(blocks(page, "sh")).splitlines():
        words = shlex.split(line, comments=True)[1:]
        name = " ".join(words[: words.index("--study")])
        results.setdefault(name, []).append(in_process(*words, cwd=folder))
    return results


def test_the_commands_of_a_study_and_its_curation(folder):
    page, said = (
        folder / "harbour" / "site" / "index.html",
        printed_by("docs/your-own-study.md", folder),
    )
    first, second = said["run"][:2]
    assert f"Imported {len(news())} new articles" in first.stderr
    assert "Fitted 22 topics" in first.stderr
    assert f"The site is at {page}" in first.stderr
    assert "Imported 30 new articles" in second.stderr
    assert "Fitted" not in second.stderr

    header, *topics = said["topics"][0].stdout.splitlines()
    assert header.split() == documented_columns("topics")
    assert len(topics) == 22
    heaviest = said["classify"][0].stdout.splitlines()[1].split()[0]
    (row,) = (row for row in topics if row.split()[0] == heaviest)
    assert {"jury", "witness"} & set(re.findall(r"\w+", row))

    assert said["export timeline"][0].stdout == ""
    timeline = pl.read_csv(folder / "timeline.csv")
    assert timeline.columns == documented_columns("timeline")
    assert timeline["period"].n_unique() == 24

    said = printed_by("docs/curation.md", folder)
    assert f"The site is at {page}" in said["build"][0].stderr
    assert re.search(r"Fitted \d+ topics to \d+ articles: \d+ kept", said["fit"][0].stderr)
    changes = pl.read_csv(said["export changes"][0].stdout.encode())
    assert changes.columns == documented_columns("changes")
    assert "kept" in changes["change"]


def test_a_question_becomes_a_figure(folder):
    study = new_study(folder / "floods", "".join(blocks("docs/subjects.md", "toml")))
    said = printed_by("docs/subjects.md", folder)
    hits = said["search"][0].stdout.splitlines()[1:]
    assert len(hits) == len(study.export("matches")) > 100
    assert all(re.search("(?i)flood|levee", hit) for hit in hits)
    assert "levees" in said["contrast"][0].stdout
    assert set(pl.read_csv(folder / "floods.csv")["source"]) == {"Courier", "Ledger"}


@pytest.mark.slow
def test_the_figures_of_the_manual(built, monkeypatch):
    monkeypatch.chdir(built.folder.parent)
    study = built.folder.rename("harbour")
    (study / "events.csv").write_text("".join(blocks("docs/figures.md", "csv")))
    printed_by("docs/figures.md", ".")
    exec("".join(blocks("docs/figures.md", "python")), {})
    assert len(list(Path().glob("*.[ps][dvn][fg]"))) == 4
    assert ">Anthrax letters, first death<" in Path("floods.svg").read_text()


def documented_columns(table):
    (row,) = re.findall(
        rf"^\| `{table}` \| ([a-z_, ]+)[;|]", (ROOT / "docs/commands.md").read_text(), re.M
    )
    return row.strip().split(", ")


@pytest.mark.parametrize("table", TABLES)
def test_each_table_has_the_columns_that_the_manual_gives(built, table):
    if table in ("robustness", "envelopes"):
        built.robust(1, [6])
    assert built.export(table).columns == documented_columns(table)


def test_the_python_examples(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    exec("".join(blocks("docs/python.md", "python")), names := {})
    printed = capsys.readouterr().out
    assert names["page"] == folder / "port" / "site" / "index.html"
    assert names["timeline"]["source"].unique().sort().to_list() == ["Courier", "Ledger"]
    assert re.search("topic.*name.*weight", printed)
    tops = [set(re.findall(r"\w+", line)) for line in printed.splitlines()[-len(THEMES) :]]
    assert all(any(top <= set(words.split()) for top in tops) for words in THEMES.values())


def test_every_method_of_study_is_in_the_manual():
    manual = (ROOT / "docs/python.md").read_text()
    public = [name for name in vars(Study) if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"[`.]{name}\b", manual)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_command_and_setting_is_in_the_manual():
    overview = newstide("--help").stdout
    assert re.findall(r"^  [a-z]+  .*\.\.\.$", overview, re.M) == [], "summaries are cut short"
    commands = re.findall(r"^  ([a-z]+)  ", overview, re.M)
    assert len(commands) > 20
    assert [c for c in commands if f"`{c}" not in (ROOT / "docs/commands.md").read_text()] == []

    manual = "".join(page.read_text() for page in PAGES)
    schema = Settings.model_json_schema()
    keys = {
        key for table in (schema, *schema["$defs"].values()) for key in table.get("properties", ())
    }
    assert [key for key in keys if not re.search(rf"(?:[`\[]|\] ){key}\b|\b{key} =", manual)] == []
