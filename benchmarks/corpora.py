"""The inputs of the speed benchmarks, made from the corpora in DATA with fixed seeds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

from newstide.text.languages import load_lexicon

REFERENCE_SETTINGS = "[text]\nngrams = 3\nmax_terms = 100000\n[model]\ntopics = 200\n"
_NEARBY = 5000  # paragraphs, in order of section and date


def reference(data: Path) -> pl.DataFrame:
    return pl.concat(pl.read_parquet(path) for path in sorted(data.glob("news-*.parquet")))


def recombined(articles: pl.DataFrame, copy: int) -> pl.DataFrame:
    """Each article with most of its paragraphs swapped for those of articles near it."""
    # The business articles have lost their paragraph breaks, so a sentence stands for one.
    broken = pl.col("text").str.replace_all(r"([a-z]{3}[.?!]) +([A-Z])", "$1\n$2")
    articles = articles.sort("source", "section", "date", "id").with_row_index("row")
    paragraphs = articles.select("row", text=broken.str.split("\n")).explode("text")
    rng, places = np.random.default_rng(copy), np.arange(len(paragraphs))
    swapped = (rng.random(len(places)) < 0.6) | paragraphs["row"].is_first_distinct().to_numpy()
    picks = (places + swapped * rng.integers(-_NEARBY, _NEARBY, len(places))) % len(places)
    texts = (
        paragraphs.with_columns(pl.col("text").gather(picks))
        .group_by("row", maintain_order=True)
        .agg(pl.col("text").str.join("\n"))
    )
    named = {name: pl.col(name) + f"?copy={copy}" for name in ("id", "url")}
    return articles.with_columns(texts["text"], **named).drop("row")


def _small(data: Path) -> Iterator[pl.DataFrame]:
    yield reference(data).sample(2000, seed=0)


def _usual(data: Path) -> Iterator[pl.DataFrame]:
    yield from map(pl.read_parquet, sorted(data.glob("news-*.parquet")))


def _large(data: Path) -> Iterator[pl.DataFrame]:
    articles = reference(data)
    yield from (recombined(articles, copy) for copy in range(10))
    yield recombined(articles, 10).sample(640_000 - 10 * len(articles), seed=0)


def _headlines(data: Path) -> Iterator[pl.DataFrame]:
    yield pl.read_parquet(data / "nyt-terrorism-headlines.parquet", columns=["id", "date", "title"])


def _long(data: Path) -> Iterator[pl.DataFrame]:
    """Documents of about 80,000 words: a hundred articles each."""
    articles = reference(data).drop_nulls("date").sort("section", "date", "id")
    yield (
        articles.group_by(book=pl.int_range(pl.len()) // 100, maintain_order=True)
        .agg(pl.first("id", "date", "title"), pl.col("text").str.join("\n\n"))
        .drop("book")
    )


def _russian(data: Path) -> Iterator[pl.DataFrame]:
    """Each English word becomes some form of one Russian word: inflected, but senseless."""
    articles = reference(data).sample(20_000, seed=0).with_row_index("row")
    lexicon = load_lexicon("ru")
    forms = lexicon.lemmas.group_by("lemma").agg("word").sort("lemma")["word"].shuffle(0)
    forms = pl.concat([pl.Series([[word] for word in lexicon.stop_words]), forms])

    def translated(column: str) -> pl.Series:
        words = articles.select("row", word=pl.col(column).str.to_lowercase().str.split(" "))
        words = words.explode("word")
        word = pl.col("word").str.strip_chars(".,")
        commonest = words.select(word).group_by("word").len().sort("len", "word", descending=True)
        rank = words.select(word.replace_strict(commonest["word"], range(len(commonest))))["word"]
        choices = forms.gather(rank % len(forms))
        draws = np.random.default_rng(0).integers(0, choices.list.len().fill_null(1).to_numpy())
        marks = pl.col("word").str.extract(r"([.,]*)$")
        words = words.with_columns(word=pl.lit(choices.list.get(pl.Series(draws))) + marks)
        joined = words.group_by("row", maintain_order=True).agg(pl.col("word").str.join(" "))
        return joined["word"].alias(column)

    yield articles.with_columns(translated("title"), translated("text")).drop("row")


@dataclass(frozen=True)
class Corpus:
    frames: Callable[[Path], Iterator[pl.DataFrame]]
    settings: str = ""
    language: str = "en"


CORPORA = {
    "small": Corpus(_small),
    "usual": Corpus(_usual, REFERENCE_SETTINGS),
    "large": Corpus(_large, REFERENCE_SETTINGS),
    "headlines": Corpus(_headlines),
    "long": Corpus(_long),
    "russian": Corpus(_russian, '[text]\nlanguage = "ru"\n', "ru"),
}


def write_corpus(name: str, data: Path, folder: Path) -> None:
    """`articles-N.parquet`, and in `late.parquet` up to 500 articles of the next day."""
    folder.mkdir(parents=True, exist_ok=True)
    last, largest = None, pl.DataFrame()
    for number, frame in enumerate(CORPORA[name].frames(data)):
        frame.write_parquet(folder / f"articles-{number}.parquet", compression="lz4")
        last = max(filter(None, [last, frame["date"].max()]))
        largest = max(largest, frame, key=len)
    late = largest.sample(min(500, len(largest) // 10), seed=1)
    # Their words are shuffled, or they would be left out as duplicates.
    shuffled = pl.col("^(title|text)$").str.split(" ").list.eval(pl.element().shuffle(0))
    late.drop("url", strict=False).with_columns(
        shuffled.list.join(" "), id="late-" + pl.col("id"), date=last + timedelta(1)
    ).write_parquet(folder / "late.parquet")
