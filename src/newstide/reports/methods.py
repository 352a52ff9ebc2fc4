"""The methods record: how a build's numbers were made, in a form fit to cite."""

from typing import Any

import polars as pl

from newstide.crawl.coverage import coverage
from newstide.models.protocol import topic_model
from newstide.reports.citation import paragraph
from newstide.reports.counts import left_out_by_cause
from newstide.stores.articles import digest
from newstide.stores.word_counts import word_counts
from newstide.workspace.folder import Workspace
from newstide.workspace.model import installed_versions
from newstide.workspace.selection import Selection
from newstide.workspace.series import Series


def methods_record(
    workspace: Workspace, series: Series, features: dict[str, Any]
) -> dict[str, Any]:
    """Returns plain JSON values, with no path, key or address of a server among them.

    `features` is what `robust` and the subjects add to the record.
    """
    selection, model = series.scores.selection.facts, series.scores.model
    articles = series.scores.selection.columns("date", "source", "title", "tags")
    exclusions = left_out_by_cause(workspace.articles, selection)
    repeats = _repeats_headline(series.scores.selection)
    on_timeline, lexicon = articles.select("date").filter(series.period_of >= 0), model.lexicon
    sources = (
        articles["source"]
        .fill_null("(not given)")
        .value_counts()
        .sort("count", "source", descending=[True, False])
    )
    first, last = on_timeline.select(pl.min("date"), last=pl.max("date")).cast(pl.String).row(0)
    fit = model.facts
    record = {
        "format": 1,
        "title": workspace.settings.title,
        "first_date": first,
        "last_date": last,
        "sources": dict(sources.rows()),
        "queries": [
            {"query": label, "from": str(start), "to": end and str(end)}
            for label, start, end in coverage(workspace).queries
        ],
        "query_changes": [{"date": d, "change": c} for d, c in series.facts["query_changes"]],
        "outlets_told_apart": series.facts["outlets"],
        "outlet_changes": [{"date": d, "change": c} for d, c in series.facts["outlet_changes"]],
        "text_kind": selection["text_kind"],
        "modelled_parts": _modelled_parts(selection["text_kind"], articles, repeats),
        "language": lexicon.language,
        "lemmatised": not lexicon.lemmas.is_empty(),
        "counts": {
            "read": selection["selected"] + sum(exclusions.values()),
            "stored": selection["stored"],
            "modelled": selection["selected"],
            "text_repeats_headline": int(repeats.sum()),
            "copies": selection["copies"],
            "trained_on": fit["articles"],
            "undated": series.facts["undated"],
            "outlying": series.facts["outlying"],
            "on_timeline": len(on_timeline),
            "without_topic": int((series.weights.getnnz(axis=1) == 0).sum()),
            "repeated_lines": len(model.repeated_lines),
            "terms": fit["terms"],
            "topics_fitted": fit["topics"],
            "topics_merged": fit["topics"] - len(series.topics),
            "topics_kept": int(series.topics["keep"].sum()),
            "spikes": len(series.spikes),
        },
        "exclusions": exclusions,
        "settings": {
            "text": fit["text"],
            "model": {n: fit[n] for n in ("kind", "topics", "seed", "train_from", "train_to")},
            "timeline": series.settings.model_dump(exclude={"totals"}),
        },
        "fit": {
            topic_model(fit["kind"]).error_name: round(fit["error"], 5),
            "iterations": fit["iterations"],
            "embedding_model": model.embed_model,
            "passage_words": model.passage_words,
            "sublinear_tf": model.sublinear_tf if fit["kind"] == "nmf" else None,
            "idf_power": model.idf_power if fit["kind"] == "nmf" else None,
            "extensions": model.extensions,
        },
        **features,
        "fitted_with": model.versions,
        "versions": installed_versions(),
    }
    return record | {"paragraph": paragraph(record)}


def _repeats_headline(selection: Selection) -> pl.Series:
    """Whether each article's full text or abstract is only its headline over again."""
    kind = selection.facts["text_kind"]
    repeats = pl.repeat(False, selection.facts["selected"], eager=True)
    if kind == "headline":
        return repeats

    def letters(column: str) -> pl.Expr:
        return pl.col(column).str.to_lowercase().str.replace_all(r"[\W_]+", "")

    if kind == "abstract":
        articles = selection.columns("title", "summary").with_row_index("place")
        same = letters("summary") == letters("title")
    else:  # without an abstract, the snippet is the start of the text
        # Counting a headline's words is slow, and it has no more of them than it has characters.
        articles = (
            selection.scan()
            .with_row_index("place")
            .filter(pl.col("words") <= pl.col("title").str.len_chars())
            .select("place", "words", "title", "digest", "summary", "snippet")
            .collect(engine="streaming")
        )
        short = pl.col("words") <= pl.lit(word_counts(articles["title"]))
        exact = pl.col("digest") == pl.when(short).then("title").map_elements(digest, pl.String)
        same = exact | (
            short & pl.col("summary").is_null() & (letters("snippet") == letters("title"))
        )
    return repeats.scatter(articles.filter(same)["place"], True)


def _modelled_parts(kind: str, articles: pl.DataFrame, repeats: pl.Series) -> list[str]:
    """Returns the parts of an article that the model reads, and that some article really has."""
    present = {
        "headline": articles["title"].count() > 0,
        "full text": kind == "full" and not repeats.all(),
        "abstract": kind == "abstract" and not repeats.all(),
        "keywords": kind == "abstract" and articles["tags"].list.len().sum() > 0,
    }
    return [part for part, found in present.items() if found]
