"""The worked examples in the docs, run as they are written."""

import json
import re
import shlex
from pathlib import Path

import polars as pl
from typer.testing import CliRunner

from newstide.cli.app import app
from support.corpus import THEMES, news
from support.processes import in_process

TITLE = "Do schools kill creativity?"


def blocks(language):
    docs = Path(__file__).parents[2] / "docs"
    pages = ((docs / f"{name}.md").read_text() for name in ("choosing-a-model", "recommendations"))
    return re.findall(rf"```{language}\n(.*?)```", "".join(pages), re.DOTALL)


def talks():
    first = pl.int_range(pl.len()) == 0
    cued = pl.col("text").str.replace(". ", ".(Laughter)", literal=True) + " (Applause)"
    return news()[::5].with_columns(
        title=pl.when(first).then(pl.lit(TITLE)).otherwise("title"),
        text=pl.when(pl.int_range(pl.len()) % 3 == 0).then(cued).otherwise("text"),
        summary="A talk on " + pl.col("section"),
        tags=pl.concat_list("section"),
        speaker=pl.lit("A speaker"),
    )


def test_the_examples_run(prefect_server, tmp_path, monkeypatch):
    talks().write_parquet(tmp_path / "talks.parquet")
    (tmp_path / "study.toml").write_text(blocks("toml")[0])
    run, *commands = (shlex.split(line)[1:] for line in "".join(blocks("sh")).splitlines())
    in_process(*run, cwd=tmp_path)
    monkeypatch.chdir(tmp_path)
    headlines, weights, tuned, compared, by_title, by_text, by_topic, at_random = (
        CliRunner().invoke(app, command, catch_exceptions=False) for command in commands
    )

    assert headlines.stdout.split()[:3] == ["topic", "name", "rank"]
    ranked = pl.read_csv(weights.stdout.encode())["id"].value_counts()["count"]
    assert len(ranked) == len(talks())
    assert (ranked >= 3).mean() > 0.9  # in a talk of sixty words, a third topic can be a trace
    assert "test_perplexity" in tuned.stdout
    assert "Recommended" in tuned.stderr
    assert "similarity" in compared.stdout
    for shown in (TITLE, "A talk on health", "A speaker", "https://news.example/a0", "dominant"):
        assert shown in by_title.stdout
    mixed = pl.read_csv(weights.stdout.encode()).filter(rank=3)["id"][0]
    assert "tertiary" in CliRunner().invoke(app, ["recommend", mixed]).stdout
    assert any(word in by_text.stdout.lower() for word in THEMES["weather"].split()[4:])
    assert "Most dissimilar" in by_topic.stdout
    assert len(json.loads(at_random.stdout)["similar"]) == 5
    terms = pl.read_parquet(next(tmp_path.glob("data/artifacts/model-*/terms.parquet")))["term"]
    assert "anthrax" in terms
    assert not {"laughter", "applause"} & set(terms)

    names = {}
    for code in blocks("python"):
        exec(code, names)
    assert names["mixtures"].shape == (len(talks()), 15)
    assert names["found"].similar["tags"].to_list() == [["health"]] * 5
