"""The articles most like, and least like, an article or a text."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from newstide.errors import NewstideError
from newstide.numeric.arrays import Floats, Ints
from newstide.numeric.ranking import top_positions
from newstide.recommend.index import Index, Queries, index_key, kept_index
from newstide.recommend.keywords import KEYWORDS
from newstide.recommend.similarity import Ranked, rank
from newstide.recommend.titles import Titles, plain_titles
from newstide.reports.current import current_scores, current_series
from newstide.stages.score import Scorer
from newstide.topics.curation import Entry, merge_targets
from newstide.workspace.curation import curated, curation_digest
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from newstide.workspace.scores import Scores

log = logging.getLogger(__name__)

METHODS = ("blend", "js")
_TOPIC = pl.Schema({"topic": pl.Int64(), "name": pl.String()})
_SHOWN = ("id", "date", "title", "speaker", "source", "summary", "tags", "url")
_MOST_OPEN = 2


@dataclass(frozen=True)
class Recommendation:
    document: dict[str, Any]  # id, date, title, speaker, source, summary, tags and url
    topics: pl.DataFrame  # topic, name and weight of its kept topics, heaviest first
    similar: pl.DataFrame  # as `document`, with `topic`, `name`, `distance` and `similarity`
    dissimilar: pl.DataFrame


def recommend(
    workspace: Workspace,
    article: str | None = None,
    *,
    text: str | None = None,
    topic: int | str | None = None,
    random: bool = False,
    seed: int | None = None,
    count: int = 5,
    method: str = "blend",
) -> Recommendation:
    """Find the articles most and least like an article, a text, or an article of a topic.

    `article` is an id or a title. `topic` picks its best article, or with `random` a typical one.
    """
    if (article is not None) + (text is not None) + (topic is not None or random) != 1:
        raise NewstideError("Give one of: a title or an id, --text, --topic or --random.")
    if method not in METHODS or count < 1:
        raise NewstideError(f"--method is {' or '.join(METHODS)}, and --count is 1 or more.")
    opened = _open_index(workspace)
    if text is not None:
        with ThreadPoolExecutor(1) as pool:
            asked = pool.submit(_text_query, opened.scorer(workspace), text)
            topics = opened.topics(workspace)
            opened.load()
        document, query = {"id": None, "text": text}, asked.result()
    else:
        topics = opened.topics(workspace)
        if article is not None:
            row, document = _find_article(workspace, opened, str(article))
        else:
            rng = np.random.default_rng(seed) if random else None
            row = _pick_article(workspace, opened, topics, topic, rng)
            document = opened.describe([row]).row(0, named=True)
        query = opened.index.queries(np.array([row]))
    if not (query.mixtures.nnz or (query.keywords.nnz and method == "blend")):
        raise NewstideError(
            f"{'The text' if text is not None else 'Article ' + str(document['id'])} has no topic: "
            "none of its words is a term of the model. `newstide topics` lists some that are."
        )
    ends = rank(opened.index, query, count, method == "js")[:2]
    similar, dissimilar = (_listed(opened, topics, end) for end in ends)
    return Recommendation(document, topics.table(query.mixtures.toarray()[0]), similar, dissimilar)


@dataclass(frozen=True)
class _Topics:
    """The model's topics as topics.csv names, merges and drops them."""

    entries: list[Entry]
    targets: list[int]

    @cached_property
    def _kept(self) -> Ints:
        return np.array([entry.keep for entry in self.entries], int)

    def merged(self, mixture: Floats) -> Floats:
        summed = np.bincount(self.targets, mixture, len(self.targets))
        return np.asarray(summed * self._kept, np.float64)

    def table(self, mixture: Floats) -> pl.DataFrame:
        weights = self.merged(mixture)
        rows = [
            (self.entries[at].topic, self.entries[at].name, weights[at])
            for at in top_positions(weights, len(weights))
        ]
        return pl.DataFrame(rows, {**_TOPIC, "weight": pl.Float32}, orient="row")

    def dominant(self, mixture: Floats) -> tuple[int | None, str | None]:
        weights = self.merged(mixture)
        entry = self.entries[weights.argmax()]
        return (entry.topic, entry.name) if weights.any() else (None, None)

    def position(self, topic: int | str) -> int:
        """Return the position of the topic with this id or name, after following merges."""
        ids, wanted = [str(entry.topic) for entry in self.entries], str(topic).strip()
        names = pl.select(plain_titles(pl.lit(pl.Series([e.name for e in self.entries]))))
        if wanted in ids:
            return self.targets[ids.index(wanted)]
        if not wanted.isdecimal() and (found := Titles(names.to_series()).find(wanted)):
            return self.targets[found[0]]
        raise NewstideError(f"There is no topic {wanted!r}. `newstide topics` lists them.")


class _OpenIndex:
    """A study's index, and what queries have read so far of its articles, topics and model."""

    def __init__(self, scores: Scores) -> None:
        self.index, self._selection = Index(scores), scores.selection
        self._curated: tuple[str, _Topics] | None = None
        self._scorer: Scorer | None = None
        self._titles: tuple[pl.DataFrame, Titles] | None = None

    def load(self) -> None:
        """Read now what every query needs, so that it can be done while a text is scored."""
        _ = self._articles, self.index.eligible, self.index.shards

    @cached_property
    def ids(self) -> pl.Series:
        return self._articles["id"]

    @cached_property
    def copies(self) -> pl.DataFrame:
        """The `id` of each duplicate that was left out, and the `row` of its original."""
        copies = self._selection.excluded.select(id="where", kept="original").drop_nulls()
        rows = self.ids.to_frame("kept").with_row_index("row")
        return copies.join(rows, "kept").sort("row", "id").drop("kept")

    def titles(self, workspace: Workspace) -> tuple[pl.DataFrame, Titles]:
        """The `id`, `title` and `row` of every article and then of every copy, and their finder."""
        if not self._titles:
            own = self._articles.select("id", "title").with_row_index("row")
            stored = workspace.articles.read(self.copies["id"].to_list())["id", "title"]
            copies = self.copies.join(stored, "id", maintain_order="left")
            names = pl.concat([own, copies.select(own.columns)])
            plain = names.lazy().select(plain_titles(pl.col("title"))).collect(engine="streaming")
            self._titles = names, Titles(plain.to_series())
        return self._titles

    @cached_property
    def _articles(self) -> pl.DataFrame:
        return self._selection.columns(*_SHOWN)

    def describe(self, rows: Ints | list[int]) -> pl.DataFrame:
        return self._articles[rows]

    def topics(self, workspace: Workspace) -> _Topics:
        sheets = curation_digest(workspace)
        if not self._curated or self._curated[0] != sheets:
            entries = curated(workspace, current_model(workspace))
            self._curated = sheets, _Topics(entries, merge_targets(entries))
        return self._curated[1]

    def scorer(self, workspace: Workspace) -> Scorer:
        self._scorer = self._scorer or Scorer(current_model(workspace))
        return self._scorer


_open_indexes: dict[tuple[Path, str | None, str | None], _OpenIndex] = {}


def _open_index(workspace: Workspace) -> _OpenIndex:
    """The last few indexes stay open, so that a program's later queries are quick."""
    state, artifacts = workspace.state, workspace.artifacts
    key = workspace.data, state.model, state.latest.get("score")
    opened = _open_indexes.pop(key, None)
    if not (opened and artifacts.exists(opened.index.key)):
        scores = current_scores(workspace)
        if not artifacts.exists(index_key(scores.key)):
            with workspace.lock():
                kept_index(workspace, scores)
        key, opened = (workspace.data, scores.model.key, scores.key), _OpenIndex(scores)
    _open_indexes[key] = opened
    for earlier in list(_open_indexes)[:-_MOST_OPEN]:
        _open_indexes.pop(earlier, None)
    return opened


def _find_article(
    workspace: Workspace, opened: _OpenIndex, article: str
) -> tuple[int, dict[str, Any]]:
    id_ = article.strip()
    rows = (opened.ids == id_).arg_true().to_list() or opened.copies.filter(id=id_)["row"].to_list()
    if rows:
        row = rows[0]
    elif len(workspace.articles.read([article])):
        raise NewstideError(
            f"Article {article} is not modelled. `newstide export excluded` says why; if it is "
            "not listed there, it is new, and `newstide run` takes it in."
        )
    else:
        row, id_ = _with_title(*opened.titles(workspace), article)
    document = opened.describe([row]).row(0, named=True)
    if id_ != document["id"]:
        own = workspace.articles.read([id_]).row(0, named=True)
        document = {name: own[name] for name in document} | {"duplicate_of": document["id"]}
    return row, document


def _with_title(names: pl.DataFrame, titles: Titles, typed: str) -> tuple[int, str]:
    if not (found := titles.find(typed)):
        nearest = names["title"].gather(titles.nearest(typed, 3, 1))
        raise NewstideError(
            f"No article has the id or title {typed!r}. "
            + "".join(f"Is it {title!r}? " for title in nearest)
            + "To search by keywords, use --text."
        )
    if len(found) > 1:
        others = ", ".join(names["id"].gather(found[1:6]))
        log.info(f"{len(found):,} titles match. For another, give its id: {others}.")
    return names["row"][found[0]], names["id"][found[0]]


def _pick_article(
    workspace: Workspace,
    opened: _OpenIndex,
    topics: _Topics,
    topic: int | str | None,
    rng: np.random.Generator | None,
) -> int:
    rows = np.flatnonzero(opened.index.eligible)
    if topic is not None:
        position = topics.position(topic)
        if rng is None:
            table = current_series(workspace).topics.filter(topic=topics.entries[position].topic)
            if not len(best := table["best"][0]):
                raise NewstideError(f"No article has the topic {topic!r}.")
            return int(best[0])
        weights = (opened.index.weights @ np.equal(topics.targets, position))[rows]
        rows = rows[weights >= weights.max(initial=0) / 2]
    return int(rng.choice(rows)) if rng and len(rows) else 0


def _text_query(scorer: Scorer, text: str) -> Queries:
    scored = scorer([text])
    X = scored.X
    top = np.sort(top_positions(X.data, KEYWORDS))
    values = X.data[top] / np.linalg.norm(X.data[top])
    keywords = sparse.csr_matrix((values, X.indices[top], [0, len(top)]), X.shape)
    return Queries(scored.weights, keywords, np.array([-1]))


def _listed(opened: _OpenIndex, topics: _Topics, ranked: Ranked) -> pl.DataFrame:
    rows = ranked.rows[found := ranked.rows >= 0]
    dominant = [topics.dominant(mixture) for mixture in opened.index.weights[rows].toarray()]
    measures = {"distance": ranked.distances[found], "similarity": ranked.scores[found]}
    described = opened.describe(rows).hstack(pl.DataFrame(dominant, _TOPIC, orient="row"))
    return described.hstack(pl.DataFrame(measures).cast(pl.Float64))
