"""The methods record: how a build's numbers were made, in a form fit to cite."""

from collections import Counter
from typing import Any

import polars as pl

from newstide.crawl.coverage import coverage
from newstide.models.protocol import topic_model
from newstide.stores.exclusions import read_exclusions
from newstide.workspace.folder import Workspace
from newstide.workspace.model import installed_versions
from newstide.workspace.series import Series

DENOMINATORS = {
    "corpus": "the number of articles in the corpus in that period",
    "outlet": "the outlet's whole output in that period",
}
_TEXTS = {
    "full": "headline and full text",
    "abstract": "headline, abstract and keywords",
    "headline": "headline",
}


def methods_record(workspace: Workspace, series: Series) -> dict[str, Any]:
    """Returns plain JSON values, with no path, key or address of a server among them."""
    selection, model, articles = series.scores.selection.facts, series.scores.model, series.articles
    at_import = Counter(read_exclusions(workspace.articles)["cause"])
    sources = (
        articles["source"]
        .fill_null("(not given)")
        .value_counts()
        .sort("count", "source", descending=[True, False])
    )
    first, last = articles.select(pl.min("date"), last=pl.max("date")).cast(pl.String).row(0)
    fit = {name: value for name, value in model.facts.items() if name not in ("changes", "factors")}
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
        "text_kind": selection["text_kind"],
        "counts": {
            "stored": selection["stored"],
            "modelled": selection["selected"],
            "trained_on": fit["articles"],
            "undated": series.facts["undated"],
            "on_timeline": selection["selected"] - series.facts["undated"],
            "without_topic": int((series.weights.getnnz(axis=1) == 0).sum()),
            "repeated_lines": len(model.repeated_lines),
            "terms": fit["terms"],
            "topics_fitted": fit["topics"],
            "topics_merged": fit["topics"] - len(series.topics),
            "topics_kept": int(series.topics["keep"].sum()),
            "spikes": len(series.spikes),
        },
        "exclusions": dict(at_import + Counter(selection["excluded"])),
        "settings": {
            "text": fit.pop("text"),
            "model": {n: fit[n] for n in ("kind", "topics", "seed", "train_from", "train_to")},
            "timeline": series.settings.model_dump(exclude={"totals"}),
        },
        "fit": {
            topic_model(fit["kind"]).error_name: round(fit["error"], 5),
            "iterations": fit["iterations"],
        },
        "fitted_with": model.versions,
        "versions": installed_versions(),
    }
    return record | {"paragraph": _paragraph(record)}


def _paragraph(record: dict[str, Any]) -> str:
    counts, (text, model, timeline) = record["counts"], record["settings"].values()
    dates = (
        f" dated {record['first_date']} to {record['last_date']}" if record["first_date"] else ""
    )
    left_out = "; ".join(f"{reason}: {count:,}" for reason, count in record["exclusions"].items())
    window = "".join(
        f" {word} {model[f'train_{word}']}" for word in ("from", "to") if model[f"train_{word}"]
    )
    method = topic_model(model["kind"]).method
    release, fitted_with = (record[name]["newstide"] for name in ("versions", "fitted_with"))
    measure = {
        "share": "the sum of its article weights, which add up to one for each article",
        "top3": "the number of articles that have it among their three nearest kept topics",
    }[timeline["measure"]]
    divided = DENOMINATORS.get(timeline["denominator"])
    sentences = [
        f"We analysed the {_TEXTS[record['text_kind']]} of {counts['modelled']:,} articles{dates} "
        f"with newstide {release}.",
        left_out and f"Others were left out ({left_out}).",
        counts["undated"] and f"{counts['undated']:,} undated articles are off the timeline.",
        *(f"The queries changed on {c['date']}: {c['change']}." for c in record["query_changes"]),
        f"We fitted {model['topics']} topics to {counts['trained_on']:,} articles{window} by "
        f"{method} (seed {model['seed']}), over {counts['terms']:,} terms of up to "
        f"{text['ngrams']} words{', lemmatised' if text['lemmas'] else ''}, and kept "
        f"{counts['topics_kept']}.",
        fitted_with != release and f"The topics were fitted with newstide {fitted_with}.",
        f"A topic's value in a {timeline['period']} is {measure}"
        + (f", divided by {divided}." if divided else "."),
        timeline["smooth"] > 1 and f"Lines are trailing means of {timeline['smooth']} periods.",
        "Intervals are 95% score intervals; they cover the sampling of articles, not the model.",
        "A spike is a period in which a topic's weight, or its count of leading articles, is at "
        "least twice what nearby periods and the corpus's volume predict, and is "
        "significant at a false discovery rate of 10%.",
    ]
    return " ".join(filter(None, sentences))
