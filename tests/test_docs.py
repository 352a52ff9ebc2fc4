"""The manual's examples run, and its links and lists are true."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from newstide.settings.schema import Settings
from support.corpus import news
from support.processes import newstide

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


def test_the_commands_of_a_study_and_its_curation(folder):
    for page in ("docs/your-own-study.md", "docs/curation.md"):
        for line in "".join(blocks(page, "sh")).splitlines():
            newstide(*shlex.split(line)[1:], cwd=folder)
    assert pl.read_csv(folder / "timeline.csv")["period"].n_unique() == 24


def test_the_python_examples(folder):
    script = "".join(blocks("docs/python.md", "python"))
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True)
    assert "anthrax" in printed
    assert (folder / "port" / "site" / "index.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_command_and_setting_is_in_the_manual():
    commands = re.findall(r"^  ([a-z]+)  ", newstide("--help").stdout, re.M)
    assert len(commands) > 20
    assert [c for c in commands if f"`{c}" not in (ROOT / "docs/commands.md").read_text()] == []

    manual = "".join(page.read_text() for page in PAGES)
    schema = Settings.model_json_schema()
    keys = {
        key for table in (schema, *schema["$defs"].values()) for key in table.get("properties", ())
    }
    assert [key for key in keys if not re.search(rf"(?:[`\[]|\] ){key}\b|\b{key} =", manual)] == []
