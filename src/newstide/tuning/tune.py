"""Try several numbers of topics on an 80:20 split. The study's model is left as it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.ticker import MaxNLocator

from newstide.errors import NewstideError
from newstide.files.figures import PrintFigure, figure_style
from newstide.models.protocol import TextFeatures, TopicModel, TopicSet, topic_model
from newstide.numeric.arrays import Floats
from newstide.progress import tracked
from newstide.settings.schema import MOST_TOPICS
from newstide.topics.matching import pair
from newstide.tuning.choice import choose_topics
from newstide.tuning.evaluation import diversity, npmi
from newstide.tuning.trials import check_topics, default_topics, training_corpus
from newstide.workspace.folder import Workspace
from newstide.workspace.outputs import check_figure, write_figure

_TEST_SHARE, _LEAST_ARTICLES, _TOP_TERMS = 0.2, 10, 10


@dataclass(frozen=True)
class Tuning:
    table: pl.DataFrame  # a row for each number of topics; measures are means over the seeds
    recommended: int
    reason: str
    plot: Path


def tune(
    workspace: Workspace,
    topics: Sequence[int] | None = None,
    kind: str | None = None,
    seeds: int = 3,
    plot: str | Path | None = None,
) -> Tuning:
    settings = workspace.settings.model
    plot = Path(plot or workspace.data / "tune.png").expanduser()
    if seeds < 2:
        raise NewstideError("Stability compares fits, so --seeds must be 2 or more.")
    check_figure(workspace, plot)
    corpus = training_corpus(workspace, kind)
    model = topic_model(corpus.kind)
    train, test = _split(corpus.texts, settings.seed)
    if topics is None or not len(topics):
        around = default_topics(workspace, corpus) * np.array([0.5, 0.75, 1, 1.5, 2])
        topics = list(around.clip(1, min(*train.counts.shape, MOST_TOPICS)).round())
    for k in (counts := sorted(set(map(int, topics)))):
        check_topics(k, train.counts)
    rows = []
    for k in tracked("tune", counts):
        fits = [model.fit(train, k, settings.seed + n) for n in range(seeds)]
        measured = pl.DataFrame([_measure(model, fit, train, test) for fit in fits]).mean()
        stable = stability([fit.H for fit in fits])
        rows.append({"topics": k, **measured.row(0, named=True), "stability": stable})
    table = pl.DataFrame(rows)
    recommended, reason = choose_topics(table, f"test_{model.error_name}")
    write_figure(workspace, _plot(table, recommended), plot, dpi=120)
    table = table.with_columns(recommended=pl.col("topics") == recommended)
    return Tuning(table, recommended, reason, plot)


def stability(fits: Sequence[Floats]) -> float:
    """Return the mean cosine between matched topics, over every pair of fits."""
    cosines = (one @ other.T for one, other in combinations(fits, 2))
    return min(float(np.mean([matrix[pair(matrix)].mean() for matrix in cosines])), 1.0)


def _split(texts: TextFeatures, seed: int) -> tuple[TextFeatures, TextFeatures]:
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(texts.counts.getnnz(axis=1)))
    if len(rows) < _LEAST_ARTICLES:
        raise NewstideError(
            f"An 80:20 split needs {_LEAST_ARTICLES} articles or more, and the training window has "
            f"{len(rows)}. Import more, or widen `train_from` and `train_to` under [model]."
        )
    cut = round(_TEST_SHARE * len(rows))
    return texts.take(np.sort(rows[cut:])), texts.take(np.sort(rows[:cut]))


def _measure(
    model: TopicModel, topics: TopicSet, train: TextFeatures, test: TextFeatures
) -> dict[str, float]:
    measures = {
        f"{part}_{name}": value
        for part, texts in {"train": train, "test": test}.items()
        for name, value in model.held_out_errors(texts, topics).items()
    }
    shown = min(_TOP_TERMS, topics.H.shape[1])
    top = np.argpartition(-topics.H, shown - 1)[:, :shown]
    return measures | {"coherence": npmi(top, train.counts), "diversity": diversity(top)}


@figure_style()
def _plot(table: pl.DataFrame, recommended: int) -> PrintFigure:
    """Draw a panel for each measure, with its training and test values."""
    panels: dict[str, list[str]] = {}
    for column in table.columns[1:]:
        panels.setdefault(column.removeprefix("train_").removeprefix("test_"), []).append(column)
    # The two log-likelihoods sum over different numbers of tokens, so they share no axis.
    panels = {column: [column] for column in panels.pop("log_likelihood", [])} | panels
    across = len(panels) // 2
    figure = PrintFigure((4 * across, 6))
    figure.set_layout_engine("constrained")
    figure.suptitle(f"Recommended: {recommended} topics (dotted line)")
    for axes, (title, columns) in zip(figure.subplots(2, across).flat, panels.items(), strict=True):
        for column in columns:
            colour = "#999999" if column.startswith("train") else "#0072b2"
            axes.plot(table["topics"], table[column], "o-", c=colour, label=column.split("_")[0])
        axes.axvline(recommended, color="#d55e00", linestyle=":")
        axes.set(title=title.replace("_", " ").capitalize(), xlabel="Topics")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        if len(columns) > 1:
            axes.legend(frameon=False)
    return figure
