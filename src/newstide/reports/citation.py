"""The paragraph to cite. It is written from the methods record alone, and claims nothing more."""

from collections.abc import Iterator
from typing import Any

from newstide.files.plurals import counted
from newstide.models.protocol import topic_model
from newstide.reports.counts import listed
from newstide.text.language_names import LANGUAGE_NAMES
from newstide.workspace.robustness import robustness_sentence

Record = dict[str, Any]

_DENOMINATORS = {
    "corpus": "the number of articles in the corpus in that period",
    "outlet": "the outlet's whole output in that period",
}
_MEASURES = {
    "share": "the sum of its article weights",
    "top3": "the number of articles that have it among their three nearest kept topics",
}
_CHARACTERS_AS_WORDS = ("zh", "ja")
_MOST_CHANGES = 5


def paragraph(record: Record) -> str:
    return " ".join([*_corpus(record), *_model(record), *_timeline(record), *_subjects(record)])


def _corpus(record: Record) -> Iterator[str]:
    counts, (*parts, last) = record["counts"], record["modelled_parts"]
    text = f"{', '.join(parts)} and {last}" if parts else last
    dates = (
        f" dated {record['first_date']} to {record['last_date']}" if record["first_date"] else ""
    )
    yield (
        f"We analysed the {text} of {counted(counts['modelled'], 'article')}{dates} with newstide "
        f"{record['versions']['newstide']}."
    )
    if 0 < counts["text_repeats_headline"] < counts["modelled"]:
        yield f"In {counts['text_repeats_headline']:,} of them, the text only repeats the headline."
    if record["exclusions"]:
        left_out, causes = counts["read"] - counts["modelled"], listed(record["exclusions"])
        yield f"Of {counts['read']:,} records read, we left out {left_out:,} ({causes})."
    if record["settings"]["text"]["drop_duplicates"]:
        copies = f" ({counted(counts['copies'], 'reprint')})" if counts["copies"] else ""
        yield f"A story was fitted once, and counted once in each outlet that ran it{copies}."
    for change in record["query_changes"]:
        yield f"The queries changed on {change['date']}: {change['change']}."
    if len(changes := record["outlet_changes"]) > _MOST_CHANGES:
        yield f"Outlets entered or left {len(changes):,} times; the methods record lists them."
    else:
        yield from (f"The outlets changed on {c['date']}: {c['change']}." for c in changes)


def _model(record: Record) -> Iterator[str]:
    counts, model, text = record["counts"], record["settings"]["model"], record["settings"]["text"]
    language = record["language"]
    unit = "character" if language in _CHARACTERS_AS_WORDS else "word"
    yield (
        f"We treated the texts as {LANGUAGE_NAMES.get(language, language)}, and counted "
        f"{counts['terms']:,} terms of {'up to ' if text['ngrams'] > 1 else ''}"
        f"{counted(text['ngrams'], unit)}{', lemmatised' if record['lemmatised'] else ''}."
    )
    window = "".join(
        f" {word} {model[f'train_{word}']}" for word in ("from", "to") if model[f"train_{word}"]
    )
    merged = f", merged {counts['topics_merged']} into others" if counts["topics_merged"] else ""
    fit = record["fit"]
    first = model["topics"] - sum(extension["topics"] for extension in fit["extensions"])
    added = "".join(
        f", added {extension['topics']} for what those left unexplained in "
        f"{counted(extension['articles'], 'article')}"
        for extension in fit["extensions"]
    )
    yield (
        f"We fitted {counted(first, 'topic')} to "
        f"{counted(counts['trained_on'], 'article')}{window} by "
        f"{topic_model(model['kind']).method} (seed {model['seed']}){added}{merged}, and kept "
        f"{counts['topics_kept']}."
    )
    if fit["sublinear_tf"]:
        yield "Term frequencies were sublinear (1 + log count)."
    if fit["idf_power"] not in (None, 1):
        yield f"The IDF was raised to the power of {fit['idf_power']:g}."
    if fit["embedding_model"]:
        yield f"The embeddings are those of {fit['embedding_model']}."
    if fit["passage_words"]:
        yield (
            f"Articles were modelled in passages of about {fit['passage_words']:,} words, and "
            "their passages' weights were summed."
        )
    if (fitted_with := record["fitted_with"]["newstide"]) != record["versions"]["newstide"]:
        yield f"The topics were fitted with newstide {fitted_with}."
    yield "An article's trace weights were dropped, and the rest scaled to add up to one."


def _timeline(record: Record) -> Iterator[str]:
    counts, timeline = record["counts"], record["settings"]["timeline"]
    if not counts["on_timeline"]:
        yield "No article has a usable date, so there is no timeline."
        return
    if counts["undated"]:
        yield f"The timeline omits {counted(counts['undated'], 'article')} without a usable date."
    if outlying := counts["outlying"]:
        yield f"The timeline omits {counted(outlying, 'article')} dated far from the rest."
    divided = _DENOMINATORS.get(timeline["denominator"])
    yield (
        f"A topic's value in a {timeline['period']} is {_MEASURES[timeline['measure']]}"
        + (f", divided by {divided}." if divided else ".")
    )
    if timeline["smooth"] > 1:
        yield (
            f"Lines are means over those of the last {timeline['smooth']} calendar "
            f"{timeline['period']}s that have data."
        )
    yield (
        "Intervals are 95% score intervals, scaled to the variance of the weights. They treat "
        "articles as independent, and cover their sampling but not the choice of model."
    )
    if counts["spikes"]:
        yield (
            "In a spike, a topic's weight, or its count of leading articles, is "
            "at least twice what nearby periods and the corpus's volume predict, and is "
            "significant at a false discovery rate of 10%."
        )
        if record["outlets_told_apart"] > 1:
            yield "It must also hold when each outlet is set against its own nearby periods."
    if record["robustness"]:
        yield robustness_sentence(record["robustness"])


def _subjects(record: Record) -> Iterator[str]:
    audits = {(audit["kind"], audit["line"]): audit for audit in record["accuracy"]}
    for subject in record["subjects"]:
        yield subject["statement"]
        yield audits["subject", subject["name"]]["statement"]
    topics = [audit for audit in audits.values() if audit["kind"] == "topic" and audit["audited"]]
    for audit in topics:
        yield f"We audited the topic “{audit['name']}”. {audit['statement']}"
    yield f"No {'other ' if topics else ''}topic has been audited."
