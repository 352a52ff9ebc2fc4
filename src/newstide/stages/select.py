"""The select stage: which articles count, and why each of the others does not."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from newstide.analysis.outliers import outlying
from newstide.analysis.periods import default_period
from newstide.analysis.spellings import GROUP_COLUMNS, with_commonest_spellings
from newstide.analysis.text_gaps import groups_without_texts, in_depleted_period
from newstide.analysis.text_kinds import KIND_NAMES, has, richest_kind
from newstide.crawl.matching import matches_current_queries
from newstide.errors import NewstideError
from newstide.numeric.arrays import Ints
from newstide.settings.schema import TextKind, TextSettings
from newstide.stages import stage_key
from newstide.stores.articles import digest, text_kind
from newstide.stores.artifacts import Facts
from newstide.workspace import shards
from newstide.workspace.findings import Findings, examine, hash_lines
from newstide.workspace.folder import Workspace
from newstide.workspace.selection import ROW_GROUP, Selection, checksum

log = logging.getLogger(__name__)

_NAMED = 10
_TEXTS = ("digest", "summary", "title")  # the columns whose nulls tell the kinds of text


@dataclass(frozen=True)
class _Candidates:
    """What the articles' fields decide, before any text is read."""

    kind: TextKind
    usable: pl.DataFrame  # the catalogue's rows, in date order
    left_out: pl.DataFrame  # id, reason and cause
    coverage: pl.DataFrame
    digest: str  # of every article and its reason
    checksum: int


def select(workspace: Workspace, model: str | None = None) -> str:
    """The articles that `model` will score or, without one, those that suit a new fit."""
    artifacts = workspace.artifacts
    # A model keeps its own rules, whatever has been written under [text] since its fit.
    text = TextSettings(**artifacts.facts(model)["text"]) if model else workspace.settings.text
    found = _candidates(workspace, text, model)
    kind, usable = found.kind, found.usable
    last = workspace.state.latest.get("select")
    earlier = Selection(artifacts, last).shards if last and artifacts.exists(last) else []
    parts = shards.partition(artifacts, earlier, usable, kind, stage_key)
    keys, rules = list(parts), (kind, text.drop_duplicates, text.drop_repeated_lines)
    content = stage_key("select", found.digest, rules)
    key = stage_key("select", content, keys, pl.__version__)
    if artifacts.exists(key):
        return workspace.finish("select", key)

    drop_lines = text.drop_repeated_lines and kind == "full"

    def copy(shard: str) -> str | None:
        texts = shards.copy(workspace, shard, parts[shard], kind)
        return hash_lines(artifacts, stage_key, shard, texts) if drop_lines else None

    hashed = list(filter(None, shards.for_each("select", copy, keys)))
    places = pl.concat(parts.values())["place"]
    read = usable.select("source", "title", "date", "summary")
    findings = examine(artifacts, keys, read[places], hashed, stage_key)

    def write(folder: Path) -> Facts:
        articles = usable.select(places.arg_sort().alias("row"), pl.all())
        articles = with_commonest_spellings(articles)
        with ThreadPoolExecutor(1) as pool:
            finding = pool.submit(_duplicates, articles, findings, text, kind)
            repeated, snippets = findings.repeated_lines, findings.snippets[articles["row"]]
        articles = articles.with_columns(text_kind(), snippets, *finding.result())
        copies = articles.select("id", "reason", "cause", "original").drop_nulls("reason")
        excluded = pl.concat([found.left_out, copies], how="diagonal").rename({"id": "where"})
        counts = pl.col("reason").is_null()
        tables: dict[str, pl.DataFrame | pl.LazyFrame] = {
            "articles": articles.lazy().filter(counts).drop("reason", "cause", "original"),
            "excluded": excluded,
            "repeated-lines": repeated,
            "text-coverage": found.coverage,
        }
        for name, table in tables.items():
            table.lazy().sink_parquet(
                folder / f"{name}.parquet",
                compression="lz4",
                statistics=False,
                row_group_size=ROW_GROUP,
            )
        copy_of = articles.select(pl.col("copy_of").filter(counts)).to_series()
        causes = dict(excluded["cause"].value_counts().sort("cause").rows())
        details = "".join(f"; {count:,} left out: {cause}" for cause, count in causes.items())
        log.info(f"Modelling the {KIND_NAMES[kind]} of {len(copy_of):,} articles{details}.")
        if absent := groups_without_texts(found.coverage):
            log.warning(f"Left out wholly, for want of text: {', '.join(absent[:_NAMED])}.")
        return {
            "content": content,  # the same, however the articles lie in shards
            "stored": len(usable) + len(found.left_out),
            "checksum": found.checksum,
            "selected": len(copy_of),
            "copies": copy_of.count(),  # among the selected, and not fitted
            "excluded": causes,
            "text_kind": kind,
            "repeated_lines": len(repeated),
        }

    return workspace.finish(
        "select", artifacts.make(key, write, [*keys, *findings.keys, *findings.lines])
    )


def _candidates(workspace: Workspace, text: TextSettings, model: str | None) -> _Candidates:
    revision, catalogue = workspace.articles.revision(), workspace.articles.read()
    if catalogue.is_empty():
        raise NewstideError("The study has no articles. Add some with `newstide import FILE...`.")
    workspace.record_store()
    hashes = shards.row_hashes(catalogue)
    workspace.record(checksums={revision: checksum(hashes)})
    # The whole table is large, so it is put in order only once, when its rows have been chosen.
    marked = (
        catalogue.with_row_index("place")
        .select(
            *("place", "id", "date", "precision", *GROUP_COLUMNS, "words"),
            *(pl.when(pl.col(name).is_not_null()).then(True).alias(name) for name in _TEXTS),
            hash=hashes,
            sought=matches_current_queries(workspace.settings.sources),
        )
        .sort("date", "id", nulls_last=True)
    )
    kind = _kind(workspace, marked.filter("sought"), model)
    marked = marked.with_columns(
        reason=pl.when(~pl.col("sought"))
        .then(pl.lit("no query of the study covers it"))
        .when(~has(kind))
        .then(pl.lit(f"no {KIND_NAMES[kind]}"))
        .when(pl.col("words") < (text.min_words if kind == "full" else 0))
        .then(pl.lit(f"fewer than {text.min_words} words (min_words)"))
    )
    coverage = marked.filter("sought").select(
        "id", "date", "precision", *GROUP_COLUMNS, usable=pl.col("reason").is_null()
    )
    if text.kind == "auto":
        marked = _without_depleted_periods(workspace, marked, coverage, kind)
    usable = catalogue[marked["place"].filter(marked["reason"].is_null())]
    if usable.is_empty():
        raise NewstideError(
            f"None of the {len(catalogue):,} articles can be modelled: {marked['reason'][0]}. "
            "Change `min_words` or `kind` under [text], or import articles that have text. "
            "`newstide fetch --list` says why a page gave none."
        )
    left_out = marked.select("id", "reason", cause="reason").drop_nulls()
    decided = digest(shards.row_hashes(marked.select("hash", "reason")).tobytes())
    return _Candidates(kind, usable, left_out, coverage, decided, checksum(hashes))


def _kind(workspace: Workspace, catalogue: pl.DataFrame, model: str | None) -> TextKind:
    chosen = workspace.settings.text.kind
    best = richest_kind(catalogue) if chosen == "auto" else chosen
    if model is None:
        return best
    frozen: TextKind = workspace.artifacts.facts(model)["text_kind"]
    if frozen != best:
        log.warning(
            f"The model was fitted on each article's {KIND_NAMES[frozen]}, but the "
            f"{KIND_NAMES[best]} now suits the corpus better. Switch with `newstide fit`."
        )
    return frozen


def _without_depleted_periods(
    workspace: Workspace, marked: pl.DataFrame, coverage: pl.DataFrame, kind: TextKind
) -> pl.DataFrame:
    """Give a `reason` to the few articles with a text in a period where most have none.

    They cannot stand for their period. This happens when such a period arrives after the fit.
    """
    depleted = in_depleted_period(coverage, workspace.period or default_period(coverage))
    ids = coverage.filter(depleted, "usable")["id"]
    if ids.is_empty():
        return marked
    reason = f"most articles of its period have no usable {KIND_NAMES[kind]}"
    log.warning(f"{len(ids):,} articles are left out, each because {reason}.")
    return marked.with_columns(
        reason=pl.when(pl.col("id").is_in(ids.implode())).then(pl.lit(reason)).otherwise("reason")
    )


def _duplicates(
    articles: pl.DataFrame, findings: Findings, settings: TextSettings, kind: TextKind
) -> pl.DataFrame:
    """For each of the articles, which are in date order, what it repeats.

    A story's first appearance in each outlet counts, and names the earliest of all as `copy_of`.
    A later one in the same outlet gets a `reason` to be left out, and names that `original`.
    An outlying date counts as none, so a mistyped year does not make a copy the earliest.
    """
    from newstide.text.duplicates import originals, share_a_band

    day = pl.when(pl.Series(~outlying(articles["date"]))).then("date")
    articles = articles.select("id", "row", "source", "words", day=day).with_row_index("place")
    articles = articles.sort("day", "id", nulls_last=True)
    original: Ints = np.arange(len(articles))
    if settings.drop_duplicates:
        days = articles["day"].to_physical().cast(pl.Int64).fill_null(2**40).to_numpy()
        words = articles["words"].to_numpy() * (kind == "full")
        rows = articles["row"].to_numpy()
        near = np.flatnonzero(share_a_band(findings.shard_signatures())[rows])
        original[near] = near[originals(findings.signatures(rows[near]), days[near], words[near])]
    id_, story = pl.col("id"), pl.col("story")
    # A copy that names no outlet is no sign that a further outlet ran the story.
    earliest = pl.coalesce(id_.filter(pl.col("source").is_not_null()).first(), id_.first())
    earliest = earliest.over(story)
    in_outlet = id_.first().over(story, "source")
    counted = pl.when(pl.col("source").is_null()).then(earliest).otherwise(in_outlet)
    repeated = pl.when(counted != id_).then(counted)
    stories = articles.with_columns(story=original).filter(story.is_duplicated())
    copies = stories.select(
        "place", copy_of=pl.when(earliest != id_).then(earliest), original=repeated
    )
    return (
        articles.select(pl.col("place").sort())
        .join(copies, "place", "left", maintain_order="left")
        .select(
            "copy_of",
            "original",
            reason="duplicate of " + pl.col("original"),
            cause=pl.when(pl.col("original").is_not_null()).then(pl.lit("duplicate")),
        )
    )
