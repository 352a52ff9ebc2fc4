"""Spikes, and news that the model has not seen."""

from datetime import date

import numpy as np
import polars as pl
from scipy import sparse

from newstide.analysis.spikes import find_spikes
from newstide.analysis.weights import top_three
from newstide.reports.novelty import report_novelty
from newstide.workspace.folder import Workspace
from support.corpus import articles, news
from support.studies import add, run_stages, topic_of


def spikes_of(counts, seed=0):
    """`counts` is (periods, topics); each article is mostly one topic."""
    rng = np.random.default_rng(seed)
    period_of, topic = (
        np.repeat(axis.ravel(), counts.ravel()) for axis in np.indices(counts.shape)
    )
    weights = rng.dirichlet(np.full(counts.shape[1], 0.05), len(topic)) * 0.25
    weights[np.arange(len(topic)), topic] += 0.75
    matrix = sparse.csr_matrix(weights.astype(np.float32))
    return find_spikes(matrix, top_three(matrix), period_of, len(counts))


def test_planted_bursts_are_found_with_their_extent():
    counts = np.full((60, 40), 10)
    counts[20:23, 0] = 30, 45, 30
    counts[np.arange(1, 40), np.arange(1, 40)] = 30
    found = [(spike.column, spike.start, spike.peak, spike.end) for spike in spikes_of(counts)]
    assert found == [(0, 20, 21, 22), *((n, n, n, n) for n in range(1, 40))]


def test_chance_and_a_busy_month_make_no_spikes():
    volume = np.where(np.arange(100) == 50, 100, 10)[:, None]
    counts = np.random.default_rng(0).poisson(volume, (100, 40))
    assert len({spike.column for spike in spikes_of(counts)}) <= 2


def test_a_spike_lists_articles_from_its_own_time_and_topic(built):
    spike = built.export("spikes").row(0, named=True)
    assert len(built.export("spikes")) == 1
    assert (spike["topic"], spike["start"], spike["end"]) == (
        topic_of(built, "health"),
        *["2001-10"] * 2,
    )
    listed = news().filter(pl.col("id").is_in(spike["articles"]))
    assert listed.select("section", pl.col("date").dt.month()).rows() == [("health", 10)] * 5


def test_a_new_story_is_reported_with_its_terms(built):
    workspace = Workspace(built.folder)
    assert report_novelty(workspace, workspace.latest("score")) is None

    usual = articles([(date(2003, 1, 1 + n), "sport") for n in range(20)], seed=1, prefix="b")
    story = usual[:8].with_columns(
        id="c" + pl.col("id"),
        title=pl.lit("Shuttle Columbia"),
        text=pl.format("Shuttle Columbia. Debris {}. Item {} kaba lode.", "id", "id"),
    )
    add(built, pl.concat([usual, story.drop("url")], how="diagonal"))
    run_stages(built)
    assert "shuttle columbia" in report_novelty(workspace, workspace.latest("score"))
