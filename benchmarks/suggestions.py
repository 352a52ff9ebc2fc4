"""Precision and recall of junk and people: python benchmarks/suggestions.py DATA [--only bbc ted]

suggestion_labels.toml has the top terms of the topics that are junk, or about one person. They are
model-labelled. A topic with no label counts as neither, so label again when the topics change.
"""

import argparse
import tempfile
import tomllib
from pathlib import Path

import polars as pl
from corpora import REFERENCE_SETTINGS, reference
from long_texts import addresses
from studies import run_stages

from newstide.topics.matching import pair, term_similarity
from newstide.topics.terms import split_terms
from newstide.workspace.model import current_model

_LABELS = tomllib.loads(Path(__file__).with_name("suggestion_labels.toml").read_text("utf-8"))
_TERMS, _SAME_TOPIC = 5, 0.6


def held_out(data: Path, name: str) -> tuple[pl.DataFrame, str]:
    """Return a slice of the data whose topics played no part in making the rules."""

    def read(stem: str) -> pl.DataFrame:
        return pl.read_parquet(data / f"{stem}.parquet")

    if name == "nyt":
        return read("nyt-terrorism-headlines").gather_every(14, 10), ""
    if name == "titles":
        return read("news-business").select("id", "date", "title", "source").gather_every(7, 4), ""
    if name == "ted":
        return read("ted-talks").tail(700), ""
    if name == "outlets":
        articles = read("news-general-1").filter(~pl.col("source").str.contains("CNN|Politico|USA"))
    else:
        articles = read("news-business" if name == "business" else "news-general-2")
    return articles.tail(4000), "[model]\ntopics = 100"


def corpus(data: Path, name: str) -> tuple[pl.DataFrame, str]:
    """Return the articles, and the settings to fit them with."""
    if name.startswith("held-out-"):
        return held_out(data, name.removeprefix("held-out-"))
    if name == "reference":
        return reference(data), REFERENCE_SETTINGS
    if name == "allsides":
        return pl.read_parquet(data / "news-general-*.parquet"), "[model]\ntopics = 200"
    if name == "titles":
        articles = pl.read_parquet(data / "news-general-1.parquet").gather_every(3)
        return articles.select("id", "date", "title", "source"), ""
    if name == "ted":
        return pl.read_parquet(data / "ted-talks.parquet"), "[model]\ntopics = 60"
    return addresses() if name == "addresses" else pl.read_parquet(data / f"{name}.parquet"), ""


def report(name: str, topics: pl.DataFrame) -> None:
    terms = topics["terms"].list.head(_TERMS).to_list()
    flags = {"junk": topics["junk"], "people": topics["kind"] == "person"}
    for what, labels in _LABELS[name].items():
        _, paired = pair(term_similarity(list(map(split_terms, labels)), terms), _SAME_TOPIC)
        true, found = set(paired.tolist()), set(flags[what].arg_true())
        print(
            f"{name:18}{what:7}{len(found):3} flagged, {len(true):3} labelled, "
            f"{len(true & found):3} both; {len(labels) - len(true)} labels fit no topic",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(_LABELS), default=list(_LABELS))
    options = parser.parse_args()
    for name in options.only:
        articles, settings = corpus(options.data, name)
        with tempfile.TemporaryDirectory() as folder:
            articles.write_parquet(path := Path(folder, "articles.parquet"))
            settings = f"[fetch]\nenabled = false\n{settings}"
            report(name, current_model(run_stages(Path(folder, "study"), settings, [path])).topics)


if __name__ == "__main__":
    main()
