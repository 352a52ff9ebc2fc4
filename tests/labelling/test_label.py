import io
import logging
import re
import shlex
import signal
import threading
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from newstide import Study
from newstide.errors import NewstideError
from newstide.labelling.classifier_files import read_classifier
from newstide.labelling.job import LabelJob, import_list
from newstide.labelling.label import label
from newstide.labelling.lines import categories_stamp, category_lines, category_timeline
from newstide.labelling.options import LabelOptions
from newstide.reports.current import current_series
from newstide.stages.fetch import fetch
from newstide.stores.articles import digest
from newstide.workspace.folder import Workspace
from support.corpus import articles, news
from support.pages import FETCH_SETTINGS, Reply, article_page, serving_pages
from support.processes import NEWSTIDE, in_process, newstide, running, wait_until
from support.studies import add, run_stages

CATEGORIES = 'health = ["vaccine", "zebra"]\ncourts = ["jury"]\nfinance = ["bond"]\n'
NAMES = ["health", "courts", "finance"]
MANUAL = (Path(__file__).parents[2] / "docs" / "labelling.md").read_text()


def stories(each=10, seed=0, themes=(*NAMES, "sport")):
    plan = [(date(2001, 1 + n % 2, 9), theme) for n in range(each) for theme in themes]
    return articles(plan, seed, f"s{seed}-")


def expected(table):
    return [theme if theme in NAMES else "other" for theme in table["section"]]


def serve(site, table):
    rows = table.select("id", "text", "title", "date").rows()
    return [site.add(f"/{id_}", article_page(*page)) for id_, *page in rows]


def run(folder, name=None, **options):
    """The flow's stages, without Prefect."""
    job = LabelJob(folder, LabelOptions(urls=name and folder / name, **options))
    job.check()
    if name:
        import_list(job)
        fetch(job.workspace)
    return pl.read_parquet(label(job))


@pytest.fixture
def site():
    with serving_pages() as server:
        yield server


@pytest.fixture
def folder(tmp_path, caplog):
    caplog.set_level(logging.INFO, "newstide")
    (tmp_path / "categories.toml").write_text(CATEGORIES)
    (tmp_path / "study.toml").write_text(FETCH_SETTINGS)
    return tmp_path


def test_every_row_comes_back_with_a_category_or_a_reason(folder, site, caplog):
    table = stories()
    urls = serve(site, table)
    broken = [site.url("/gone"), site.add("/shut", Reply(status=403)), "no such thing", None]
    given = pl.DataFrame({"Link": [*broken, *urls, urls[0]], "title": "vaccine", "words": "007"})
    given.write_csv(folder / "urls.csv")
    found = run(folder, "urls.csv")
    assert found[:, :3].equals(given.fill_null(""))
    assert found.columns[3:] == [
        *("category", "confidence", *(f"score_{name}" for name in (*NAMES, "other"))),
        *("newstide_words", "decided_by", "reason"),
    ]
    assert found["category"].to_list() == [None] * 4 + [*expected(table), "health"]
    assert found[:4, 3:-1].null_count().row(0) == (4,) * 8
    reasons = [reason and reason.partition(":")[0] for reason in found["reason"]]
    assert reasons == ["gone", "blocked", "bad address", "no address"] + [None] * 41
    assert re.search(r"seeds of health never occur.*: zebra\.", caplog.text)
    assert re.search(r"health +11 .*anthrax", caplog.text)
    assert "Accuracy is unknown" in caplog.text


def test_a_list_of_dead_pages_gets_reasons(folder, site):
    (folder / "urls.csv").write_text(site.url("/gone"))
    found = run(folder, "urls.csv", review=5)
    assert found["category"].to_list() == [None]
    assert "404" in found["reason"][0]


def test_a_list_stays_out_of_the_study(built, site):
    (built.folder / "categories.toml").write_text(CATEGORIES)
    with (built.folder / "study.toml").open("a") as settings:
        settings.write(FETCH_SETTINGS)
    before = built.export("articles")
    (built.folder / "urls.csv").write_text("\n".join(serve(site, stories())))
    assert run(built.folder, "urls.csv")["category"].count() == 40
    assert built.export("articles").equals(before)
    assert categories_stamp(Workspace(built.folder)) is None


@pytest.mark.slow
def test_accuracy_counts_only_checked_random_rows_kept_out_of_training(folder, caplog):
    table = stories(30)
    table.write_csv(folder / "list.csv")
    run(folder, "list.csv", review=20)
    path = folder / "newstide-labels" / "list" / "review.csv"
    review = pl.read_csv(path)
    assert review["sample"].value_counts()["count"].to_list() == [10, 10]
    assert review["label"].null_count() == review["id"].n_unique() == 20

    is_random = pl.col("sample") == "random"
    slip = is_random & (is_random.cum_sum() <= 2)
    wrong = pl.col("category").replace_strict({"health": "courts"}, default="health")
    review = review.with_columns(label=pl.when(slip).then(wrong).otherwise("category"), note=1)
    review.write_csv(path, separator=";")
    caplog.clear()
    run(folder, "list.csv", classifier=path.with_name("classifier.npz"))
    assert "10 checked random rows were among" in caplog.text
    assert "Accuracy is unknown" in caplog.text

    found = run(folder, "list.csv", review=6)
    assert "Accuracy: 80.0% (95% interval 49.0% to 94.3%): 8 of 10 checked" in caplog.text
    assert "Training on 110 texts, 10 with your labels" in caplog.text
    confusion = caplog.text.partition("checked \\ answered")[2].splitlines()[1:5]
    assert sum(int(cell) for line in confusion for cell in line.split()[1:]) == 10
    trained_on = read_classifier(path.with_name("classifier.npz")).trained_on
    checked = review.join(found, "id")
    for sample, title, text in checked.select("sample", "title", "text").rows():
        assert (digest(f"{title}\n{text}") in trained_on) == (sample != "random")
    assert (checked["category_right"] == checked["label"]).all()
    assert set(checked["decided_by"]) == {"you"}
    longer = pl.read_csv(path)
    assert longer[:20].equals(review)
    assert longer["id"].n_unique() == 26


def test_the_informative_rows_are_the_close_calls(folder):
    table = stories(30)
    mixed = table[0].with_columns(id=pl.lit("mixed"), text=pl.lit(" ".join(table["text"][:2])))
    pl.concat([table, mixed.with_columns(title=None, url=None)]).write_csv(folder / "list.csv")
    run(folder, "list.csv", review=4)
    assert "mixed" in pl.read_csv(folder / "newstide-labels" / "list" / "review.csv")["id"]


def test_own_labels_are_used_and_checked(folder, caplog):
    (folder / "categories.toml").write_text(CATEGORIES + "games = []\n")
    table = stories()
    table.write_csv(folder / "list.csv")
    sport = table.filter(section="sport")["url"]
    rows = [f"{url.replace('https', 'http')}/,Games" for url in [*sport[:3], "https://x.example"]]
    (labels := folder / "mine.csv").write_text("\n".join(["url,label", *rows]))
    found = run(folder, "list.csv", labels=[labels])
    assert found.filter(category="games")["url"].equals(sport)
    assert "1 labels match no row" in caplog.text
    assert "Accuracy is unknown" in caplog.text
    labels.write_text("\n".join(["url,label", *rows, f"{sport[0]},health"]))
    with pytest.raises(NewstideError, match=r"line 2 and mine.csv, line 6 give one text two"):
        run(folder, "list.csv", labels=[labels])


def test_a_misspelt_label_column_does_not_fall_back_on_another(folder):
    (table := stories()).write_csv(folder / "list.csv")
    table.select("url", category=pl.lit("health"), verdict=pl.lit("courts")).write_csv(
        labels := folder / "mine.csv"
    )
    with pytest.raises(NewstideError, match="no column 'verdcit'"):
        run(folder, "list.csv", labels=[labels], columns={"label": "verdcit"})


def test_with_other_off_only_the_user_says_other(folder):
    (folder / "study.toml").write_text("[label]\nother = false\n")
    said = pl.when(pl.col("section") == "sport", pl.int_range(pl.len()) < 20).then(pl.lit("other"))
    stories().with_columns(label=said).write_csv(folder / "list.csv")
    found = run(folder, "list.csv").filter(category="other")
    assert found["decided_by"].to_list() == ["you"] * 5


def test_a_lists_timeline_counts_rows_that_share_an_id_but_no_repeat(folder):
    table = stories().with_columns(id=pl.lit("1"))
    pl.concat([table, table[:3]]).write_csv(folder / "list.csv")
    run(folder, "list.csv")
    timeline = category_timeline(LabelJob(folder, LabelOptions(urls=folder / "list.csv")))
    assert timeline.select("articles", "total").rows() == [(5, 20)] * 6


@pytest.mark.parametrize("name", ["categories.toml", "study.toml", "newstide-labels/a/review.csv"])
def test_the_output_replaces_no_input(folder, name):
    stories().write_csv(folder / "a.csv")
    with pytest.raises(NewstideError, match="one of the inputs"):
        Study(folder).label(folder / "a.csv", output=folder / name)


@pytest.mark.slow
def test_a_study_is_labelled_and_late_articles_follow(built, monkeypatch):
    (built.folder / "categories.toml").write_text(CATEGORIES)
    workspace = Workspace(built.folder)
    assert category_lines(workspace, current_series(workspace)) is None
    found = run(built.folder)
    assert found["category"].to_list() == expected(found)
    assert len(found) == len(news())
    assert categories_stamp(workspace)

    timeline = category_timeline(LabelJob(built.folder, LabelOptions()))
    spike = timeline.filter(period="2001-10", category="health").row(0, named=True)
    assert (spike["articles"], spike["total"], spike["share"]) == (45, 70, pytest.approx(45 / 70))

    built.build()
    add(built, late := stories(1, seed=5).with_columns(pl.col("title").reverse()))
    run_stages(built)
    with monkeypatch.context() as patch:
        patch.delattr("newstide.labelling.lines._classified")  # the build kept the categories
        lines = category_lines(workspace, series := current_series(workspace))
    assert lines.table["name"].to_list() == NAMES
    health = lines.table.filter(name="health")["id"].item()
    assert lines.spikes.select("id", "start", "end").rows() == [(health, "2001-10", "2001-10")]
    rows = [series.articles["id"].index_of(id_) for id_ in late["id"]]
    by_text = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert lines.weights[rows].toarray().tolist() == by_text

    # Once most articles lack a text, all are labelled by their headlines, as `label` would do.
    add(built, stories(len(found) // 3, seed=6).drop("text"))
    assert category_lines(workspace, series).weights[rows].toarray().tolist() == by_text[::-1]


def test_the_command_draws_a_studys_categories(built, prefect_server):
    (built.folder / "categories.toml").write_text(CATEGORIES)
    before = (page := built.folder / "site" / "index.html").read_text()
    result = in_process("label", "--timeline", "--study", built.folder)
    assert pl.read_csv(io.StringIO(result.stdout))["category"].to_list() == NAMES * 24
    assert page.read_text() != before


@pytest.mark.slow
def test_slips_stop_the_command_before_any_fetch(folder, site):
    (folder / "urls.csv").write_text(site.url("/page"))
    result = newstide("label", "urls.csv", "-o", "urls.csv", cwd=folder, ok=False)
    assert "one of the inputs" in result.stderr
    result = newstide("label", "urls.csv", "--categories", "none.toml", cwd=folder, ok=False)
    assert "none.toml does not exist" in result.stderr
    assert not site.requests


def test_an_interrupted_run_resumes(folder, site, prefect_server):
    table = stories(5)
    urls = serve(site, table)
    released = threading.Event()
    last = site.pages[path := f"/{table['id'][-1]}"]
    site.pages[path] = lambda _: released.wait(300) and last
    (folder / "urls.csv").write_text("\n".join(urls))
    with running([*NEWSTIDE, "label", "urls.csv"], folder / "log", cwd=folder) as process:
        store = folder / "newstide-labels" / "urls" / "pages"
        wait_until(lambda: len(site.asked) == len(urls), "the requests")
        wait_until(lambda: Workspace(store).articles.read()["digest"].count() == 19, "the texts")
        process.send_signal(signal.SIGKILL)
    released.set()
    site.requests.clear()
    result = in_process("label", "urls.csv", cwd=folder)
    assert site.asked == [path]
    assert pl.read_csv(io.StringIO(result.stdout))["category"].to_list() == expected(table)


def test_the_manuals_example(tmp_path, site, prefect_server):
    """In a folder with no study, and with a `data` folder of the user's own."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "mine.txt").write_text("mine")
    (tmp_path / "categories.toml").write_text(re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1])
    old, new = stories(3), stories(1, seed=1)
    pl.DataFrame({"url": serve(site, old)}).write_csv(tmp_path / "urls.csv")
    pl.DataFrame({"url": serve(site, new)}).write_csv(tmp_path / "new.csv")
    first, second, third = re.findall(r"^newstide (label \S+\.csv .*)$", MANUAL, re.M)

    def command(line):
        return in_process(*shlex.split(line), "--allow-host", "127.0.0.1", cwd=tmp_path).stderr

    command(first)
    assert pl.read_csv(tmp_path / "labelled.csv")["category"].to_list() == expected(old)
    review = tmp_path / "newstide-labels" / "urls" / "review.csv"
    pl.read_csv(review).with_columns(label="category").write_csv(review)
    assert "of 6 checked random rows" in command(second)
    command(third)
    assert pl.read_csv(tmp_path / "new-labelled.csv")["category"][-1] == "other"
    assert len(site.asked) == len(old) + len(new)
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["mine.txt"]

    names = {"texts": stories()["text"].to_list()}
    code = re.search(r"```python\n(.*?)```", MANUAL, re.S)[1]
    exec(code.replace('"classifier.npz"', repr(str(tmp_path / "saved.npz"))), names)
    assert list(names["labels"]) == expected(stories())
