"""Macro-F1 of SeedClassifier from three seed words a class, beside two simpler methods.

    python benchmarks/labelling.py DATA [RUN...]

A category is named after its first seed, so that it has three in all. `other` counts as a miss.
"""

import argparse
import tomllib
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from harness import clock
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize
from sklearn.semi_supervised import SelfTrainingClassifier

from newstide import SeedClassifier
from newstide.labelling import seed_classifier

SEEDS = tomllib.loads(Path(__file__).with_name("labelling_seeds.toml").read_text())
Categories = dict[str, list[str]]

# Each run's seed sets, and the files that it reads.
RUNS = {
    "bbc": ("bbc", "bbc.parquet"),
    "bbc-871": ("bbc", "bbc.parquet"),
    "bbc-names": ("bbc", "bbc.parquet"),
    "bbc-left-out": ("bbc", "bbc.parquet"),
    "sections": ("sections", "news-general-*.parquet"),
    "ag-news": ("ag-news", "ag-news.parquet"),
    "ag-news-embed": ("ag-news", "ag-news.parquet"),
    "other-sections": ("other-sections", "news-general-*.parquet"),
    "other-sections-left-out": ("other-sections", "news-general-*.parquet"),
    "more-sections": ("more-sections", "news-general-*.parquet"),
    "more-sections-left-out": ("more-sections", "news-general-*.parquet"),
    "small-sections-left-out": ("small-sections", "news-general-*.parquet"),
    "ted": ("ted", "ted-talks.parquet"),
}


def read(data: Path, run: str) -> tuple[list[str], np.ndarray]:
    seeds, files = RUNS[run]
    table, classes = pl.read_parquet(data / files), list(SEEDS[seeds])
    if "tags" in table.columns and "section" not in table.columns:  # talks with one of the tags
        tags = pl.col("tags").list.set_intersection(classes)
        table = table.filter(tags.list.len() == 1).with_columns(section=tags.list.first())
    table = table.filter(pl.col("section").is_in(classes))
    table = table.sample(871, seed=1) if run == "bbc-871" else table
    texts = table.select(pl.concat_str("title", "text", separator="\n", ignore_nulls=True))
    return texts.to_series().to_list(), table["section"].to_numpy()


def keyword_scores(texts: list[str], categories: Categories) -> np.ndarray:
    words = sorted({word for name, seeds in categories.items() for word in (name, *seeds)})
    longest = max(len(word.split()) for word in words)
    counter = TfidfVectorizer(
        vocabulary=words, ngram_range=(1, longest), token_pattern=r"\w[\w-]*", norm=None
    )
    owners = [[word in (name, *seeds) for name, seeds in categories.items()] for word in words]
    return counter.fit_transform(texts) @ np.array(owners, float)


def keywords(texts: list[str], categories: Categories) -> np.ndarray:
    scores = keyword_scores(texts, categories)
    return np.where(scores.any(1), np.array(list(categories))[scores.argmax(1)], "other")


def scikit_learn(texts: list[str], categories: Categories) -> np.ndarray:
    """Self-training on latent semantic features, which never answers `other`."""
    terms = TfidfVectorizer(stop_words="english", sublinear_tf=True, min_df=2).fit_transform(texts)
    features = normalize(TruncatedSVD(100, random_state=0).fit_transform(terms))
    scores = keyword_scores(texts, categories)
    weak = np.where(scores.max(1) > 0.7 * scores.sum(1), scores.argmax(1), -1)
    model = SelfTrainingClassifier(LogisticRegression(class_weight="balanced")).fit(features, weak)
    return np.array(list(categories))[model.predict(features)]


def measure(data: Path, run: str, method: str, sets: list[int]) -> str:
    texts, truth = read(data, run)
    written = SEEDS[RUNS[run][0]]
    available = min(map(len, written.values()))
    scores, others, seconds = [], [], []
    for number in sets[:1] if run == "bbc-names" else [n for n in sets if n < available]:
        for absent in written if run.endswith("left-out") else [None]:
            seeds = {
                name: [name] if run == "bbc-names" else lines[number].split(", ")
                for name, lines in written.items()
                if name != absent
            }
            categories = {words[0]: words[1:] for words in seeds.values()}
            with clock() as figures:
                if method == "newstide":
                    model = SeedClassifier(categories, embed=run.endswith("embed"))
                    found = model.fit_predict(texts)
                else:
                    found = PEERS[method](texts, categories)
            wanted = [seeds.get(name, ["other"])[0] for name in truth]
            scores.append(f1_score(wanted, found, labels=list(categories), average="macro"))
            others.append(np.mean((found[truth == absent] if absent else found) == "other"))
            seconds.append(figures["seconds"])
    return (
        f"{run:24}{method:13}{len(texts):6} texts  F1 mean {np.mean(scores):.3f} worst "
        f"{min(scores):.3f}  other mean {np.mean(others):.3f} least {min(others):.3f}  "
        f"seconds median {np.median(seconds):.1f} first {seconds[0]:.1f}"
    )


PEERS = {"keywords": keywords, "scikit-learn": scikit_learn}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", nargs="*", default=list(RUNS), help=", ".join(RUNS))
    parser.add_argument("--sets", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    parser.add_argument("--methods", nargs="+", default=["newstide", *PEERS])
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "No text has these seeds")
    seed_classifier.Embedder = cache(seed_classifier.Embedder)  # only the first seed set embeds
    for run in arguments.runs:
        for method in arguments.methods:
            if method == "newstide" or not run.endswith(("embed", "left-out")):
                print(measure(arguments.data, run, method, arguments.sets), flush=True)


if __name__ == "__main__":
    main()
