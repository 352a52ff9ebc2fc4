"""Timeline fidelity, coherence and diversity: python benchmarks/validity.py DATA [--peers]

On news-general-* with 200 topics and otherwise default settings. Fidelity: for each section of 200
or more articles, take the topic whose weights correlate best with it; correlate their monthly
shares over the months of 30 or more articles; average over sections. It also reports how much of
the coronavirus topic lies before 2020, and how often intervals cover the true share.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from studies import run_stages

from newstide.analysis.timeline import by_period, interval
from newstide.reports.current import current_scores
from newstide.tuning.evaluation import diversity, npmi


def fidelity(articles: pl.DataFrame, weights: np.ndarray) -> float:
    sections = articles["section"].value_counts().filter(pl.col("count") >= 200)["section"]
    months = articles["date"].dt.strftime("%Y-%m")
    busy = months.drop_nulls().value_counts().filter(pl.col("count") >= 30)["date"]
    by_month = np.array([(months == month).fill_null(False) for month in busy], np.float32)
    by_month /= by_month.sum(1, keepdims=True)
    standard = (weights - weights.mean(0)) / (weights.std(0) + 1e-12)
    scores = []
    for section in sections:
        member = (articles["section"] == section).to_numpy().astype(np.float32)
        topic = np.argmax(member @ standard)
        scores.append(np.corrcoef(by_month @ member, by_month @ weights[:, topic])[0, 1])
    return float(np.mean(scores))


def report(system: str, articles: pl.DataFrame, weights: np.ndarray, top: list[list[str]]) -> None:
    """Every system's top ten words are judged on the same plain counts of the same texts."""
    from sklearn.feature_extraction.text import CountVectorizer

    words = sorted({word for terms in top for word in terms})
    counter = CountVectorizer(vocabulary=words, token_pattern=r"(?u)\b\w[\w./'&-]*\w\b|\w")
    counts = counter.transform(texts_of(articles))
    columns = np.searchsorted(words, top)
    print(
        f"{system:14}fidelity {fidelity(articles, weights):.3f}  "
        f"NPMI {npmi(columns, counts):.3f}  diversity {diversity(columns):.3f}",
        flush=True,
    )


def before_its_time(articles: pl.DataFrame, weights: np.ndarray, top: list[list[str]]) -> float:
    """The share of the coronavirus topic's dated weight that lies before 2020."""
    topics = [topic for topic, words in enumerate(top) if "coronavirus" in words[:3]]
    years, own = articles["date"].dt.year().to_numpy(), weights[:, topics].sum(1)
    return float(own[years < 2020].sum() / own[years > 0].sum())


def coverage(weights: sparse.csr_matrix, size: int, periods: int = 120) -> float:
    """Draw periods of `size` articles. How often does an interval hold its topic's mean weight?"""
    drawn = weights[np.random.default_rng(size).integers(0, weights.shape[0], periods * size)]
    period_of = np.repeat(np.arange(periods), size)
    sums, squares = (by_period(drawn.power(power), period_of, periods) for power in (1, 2))
    low, high = interval(sums, squares, np.full((periods, 1), float(size)))
    truth = np.asarray(weights.mean(0))
    return float(((low <= truth) & (truth <= high)).mean())


def texts_of(articles: pl.DataFrame) -> list[str]:
    joined = pl.concat_str("title", "text", separator="\n", ignore_nulls=True)
    return articles.select(joined).to_series().to_list()


def top_words(components: np.ndarray, terms: np.ndarray) -> list[list[str]]:
    single = np.array([" " not in term for term in terms])
    names = np.array([term.removesuffix(".") for term in terms[single]])
    return names[np.argsort(-components[:, single])[:, :10]].tolist()


def own(files: list[Path], articles: pl.DataFrame, seed: int, sublinear: bool) -> None:
    settings = "[text]\nsublinear_tf = true\n" * sublinear + f"[model]\ntopics = 200\nseed = {seed}"
    with tempfile.TemporaryDirectory() as folder:
        scores = current_scores(run_stages(Path(folder), settings, files))
        kept = scores.selection.articles.select("id").join(articles, "id", maintain_order="left")
        top = top_words(np.array(scores.model.basis).T, scores.model.terms["term"].to_numpy())
        weights = scores.weights.toarray()
        report("newstide", kept, weights, top)
        print(f"coronavirus before 2020: {before_its_time(kept, weights, top):.1%}")
        for size in (3, 10, 30, 100, 300, 1000):
            print(f"intervals in periods of {size}: {coverage(scores.weights, size):.1%} cover")


def scikit_learn(articles: pl.DataFrame) -> None:
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(stop_words="english", max_features=20_000, dtype=np.float32)
    model = NMF(200, random_state=0, max_iter=60)
    W = model.fit_transform(sparse.csr_matrix(vectorizer.fit_transform(texts_of(articles))))
    W *= np.linalg.norm(model.components_, axis=1)
    top = top_words(model.components_, vectorizer.get_feature_names_out())
    report("scikit-learn", articles, W / (W.sum(1, keepdims=True) + 1e-12), top)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", action="store_true", help="also scikit-learn, which is slow")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--sublinear", action="store_true", help="set `sublinear_tf`")
    options = parser.parse_args()
    files = sorted(options.data.glob("news-general-*.parquet"))
    articles = pl.read_parquet(files)
    for seed in options.seeds:
        own(files, articles, seed, options.sublinear)
    if options.peers:
        scikit_learn(articles)


if __name__ == "__main__":
    main()
