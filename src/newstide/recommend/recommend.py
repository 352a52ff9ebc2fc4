"""The articles most like, and least like, an article or a text."""

import logging
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from newstide.errors import NewstideError
from newstide.numeric.arrays import Floats, Ints
from newstide.numeric.ranking import top_positions
from newstide.recommend.index import index_key, index_scores, read_index
from newstide.recommend.similarity import KEYWORDS, Query, Ranked, rank
from newstide.recommend.titles import Titles, plain_titles
from newstide.reports.current import current_scores
from newstide.stages.score import Scorer
from newstide.topics.curation import Entry, merge_targets
from newstide.workspace.curation import curated, curation_digest
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model

log = logging.getLogger(__name__)

METHODS = ("blend", "js")
_TOPIC = pl.Schema({"topic": pl.Int64(), "name": pl.String()})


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
    stored = _opened(workspace.artifacts.path(_current_index(workspace)))
    topics = stored.topics(workspace)
    if text is not None:
        document, query = {"id": None, "text": text}, _text_query(stored.scorer(workspace), text)
    else:
        if article is not None:
            row, document = _find(workspace, stored, str(article))
        else:
            row = _pick(stored, topics, topic, np.random.default_rng(seed) if random else None)
            document = stored.describe([row]).row(0, named=True)
        query = stored.index.query(row)
    if not query.mixture.any():
        raise NewstideError(
            f"{'The text' if text is not None else 'Article ' + str(document['id'])} has no topic: "
            "none of its words is a term of the model. `newstide topics` lists some that are."
        )
    (ends,) = rank(stored.index, [query], count, method == "js")
    similar, dissimilar = (_listed(stored, topics, end) for end in ends)
    return Recommendation(document, topics.table(query.mixture), similar, dissimilar)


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
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index = read_index(folder)
        self._curated: tuple[str, _Topics] | None = None
        self._scorer: Scorer | None = None

    @cached_property
    def names(self) -> pl.DataFrame:
        return self._table("names")

    @cached_property
    def titles(self) -> Titles:
        return Titles(self.names["plain"])

    @cached_property
    def _articles(self) -> pl.DataFrame:
        return self._table("articles")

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

    def _table(self, name: str) -> pl.DataFrame:
        with (self.folder / f"{name}.arrow").open("rb") as file:
            return pl.read_ipc(file)


@lru_cache(maxsize=2)
def _opened(folder: Path) -> _OpenIndex:
    return _OpenIndex(folder)


def _current_index(workspace: Workspace) -> str:
    scores = current_scores(workspace)
    if workspace.artifacts.exists(key := index_key(scores.key)):
        return key
    with workspace.lock():
        return index_scores(workspace, scores)


def _find(workspace: Workspace, stored: _OpenIndex, article: str) -> tuple[int, dict[str, Any]]:
    names = stored.names
    found = (names["id"] == article.strip()).arg_true().to_list()
    if not found and len(workspace.articles.read([article])):
        raise NewstideError(
            f"Article {article} is not modelled. `newstide export excluded` says why; if it is "
            "not listed there, it is new, and `newstide run` takes it in."
        )
    if not (found := found or stored.titles.find(article)):
        nearest = names["title"].gather(stored.titles.nearest(article, 3, 1))
        raise NewstideError(
            f"No article has the id or title {article!r}. "
            + "".join(f"Is it {title!r}? " for title in nearest)
            + "To search by keywords, use --text."
        )
    if len(found) > 1:
        others = ", ".join(names["id"].gather(found[1:6]))
        log.info(f"{len(found):,} titles match. For another, give its id: {others}.")
    match = names.row(found[0], named=True)
    document = stored.describe([match["row"]]).row(0, named=True)
    if match["is_copy"]:
        own = workspace.articles.read([match["id"]]).row(0, named=True)
        document = {name: own[name] for name in document} | {"duplicate_of": document["id"]}
    return match["row"], document


def _pick(
    stored: _OpenIndex, topics: _Topics, topic: int | str | None, rng: np.random.Generator | None
) -> int:
    rows = np.flatnonzero(stored.index.eligible)
    if topic is not None:
        position = topics.position(topic)
        if rng is None:
            return int(np.load(stored.folder / "best.npy")[position])
        parts = np.flatnonzero(np.equal(topics.targets, position))
        weights = np.square(stored.index.roots[parts][:, rows], dtype=float).sum(0)
        rows = rows[weights >= weights.max(initial=0) / 2]
    return int(rng.choice(rows)) if rng and len(rows) else 0


def _text_query(scorer: Scorer, text: str) -> Query:
    scored = scorer([text])
    X, weights = scored.X, scored.weights.toarray()[0]
    top = top_positions(X.data, KEYWORDS)
    return Query(weights, X.indices[top], X.data[top] / np.linalg.norm(X.data[top]))


def _listed(stored: _OpenIndex, topics: _Topics, ranked: Ranked) -> pl.DataFrame:
    dominant = [topics.dominant(mixture) for mixture in stored.index.weights[ranked.rows]]
    measures = {"distance": ranked.distances, "similarity": ranked.scores}
    described = stored.describe(ranked.rows).hstack(pl.DataFrame(dominant, _TOPIC, orient="row"))
    return described.hstack(pl.DataFrame(measures).cast(pl.Float64))
