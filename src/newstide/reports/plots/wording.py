"""How a chart's periods, measure and marks are put into words, as the site puts them."""

from datetime import date

import polars as pl

from newstide.files.plurals import counted
from newstide.reports.plots.chart import Chart, Crest
from newstide.reports.plots.typeface import isolated
from newstide.workspace.events import Event

# Not `strftime`, which would follow the machine's language.
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_COUNTED = {
    "topic": "with the topic in their top three",
    "subject": "on the subject",
    "category": "in the category",
    "query": "that match the query",
}
_COUNTED_WHOLE = {"category", "query"}  # an article is in or out, whatever the measure


def period_name(period: str) -> str:
    """Of a period as the tables write it: 2001, 2001-Q3, 2001-09 or 2001-09-11."""
    match period.split("-"):
        case [year, quarter] if quarter.startswith("Q"):
            return f"{quarter} {year}"
        case [year, month]:
            return f"{MONTHS[int(month) - 1]} {year}"
        case [year, month, day]:
            return f"{MONTHS[int(month) - 1]} {int(day)}, {year}"
    return period


def event_date(event: Event) -> str:
    first, months = event.first, event.last.month - event.first.month + 1
    if first == event.last:
        return period_name(first.isoformat())
    parts = {1: f"-{first.month}", 3: f"-Q{first.month // 3 + 1}", 12: ""}
    return period_name(f"{first.year}{parts[months]}")


def spike_label(crest: Crest, terms: int) -> str:
    about = ", ".join(isolated(shortened(term, 22)) for term in crest.terms[:terms])
    return ": ".join(filter(None, [period_name(crest.peak), about]))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def axis_label(chart: Chart) -> str:
    """It names the denominator, so that a figure without its note still does."""
    if chart.settings.denominator == "none":
        counts = "Articles" if _counts_whole_articles(chart) else "Weighted articles"
        return f"{counts} each {chart.settings.period}"
    if chart.settings.denominator == "outlet":
        return "Share of the outlet’s output"
    if chart.by:
        return f"Share of each {_group_noun(chart)}’s articles"
    return "Share of the chosen articles" if chart.only.where else "Share of all articles"


def volume_label(chart: Chart) -> str:
    counts = "The outlet’s output" if chart.settings.denominator == "outlet" else "Articles"
    return f"{counts} each {chart.settings.period}"


def caption(chart: Chart, is_cut: bool) -> str:
    """What the lines measure, what each mark means, and what is left out."""
    curves = [curve for panel in chart.panels for curve in panel.curves]
    around = " around the faint, unsmoothed values" if chart.settings.smooth > 1 else ""
    changes = " and ".join(
        f"of {of} ({'; '.join(_when(chart, day) for day in days)})"
        for of, days in chart.changes.items()
        if days
    )
    gaps = pl.concat(curve.points.filter(pl.col("share").is_null())["status"] for curve in curves)
    unknown = ", or no known total" if (gaps != "empty").any() else ""
    hidden = {"with no usable date": chart.undated, "dated outside these periods": chart.cropped}
    left_out = ", and ".join(f"{counted(n, 'article')} {why}" for why, n in hidden.items() if n)
    said = {
        _measure(chart): True,
        _narrowing(chart): bool(chart.only.where),
        f"Bands are 95% intervals{around}.": chart.intervals,
        "Triangles mark spikes.": any(curve.crests for curve in curves),
        "Hatched periods are partial.": "partial" in chart.periods["status"],
        f"Gaps have no articles{unknown}.": len(gaps) > 0,
        f"Dashed uprights mark changes {changes}.": bool(changes),
        "Some values run off the top.": is_cut,
        f"Not shown: {left_out}.": bool(left_out),
    }
    return " ".join(sentence for sentence, holds in said.items() if holds)


def _when(chart: Chart, day: date) -> str:
    return period_name(chart.periods.filter(pl.col("start") <= day)["period"][-1])


def _group_noun(chart: Chart) -> str:
    """A column of the user's may have a name that fits no sentence."""
    return chart.by if chart.by in ("source", "section", "speaker") else "group"


def _counts_whole_articles(chart: Chart) -> bool:
    return chart.settings.measure == "top3" or chart.kinds <= _COUNTED_WHOLE


def _measure(chart: Chart) -> str:
    settings, (noun, *more) = chart.settings, sorted(chart.kinds)
    noun = "line" if more else noun
    articles = f"each {_group_noun(chart)}’s" if chart.by else "all"
    whole = {
        "corpus": f"{articles} articles in the corpus",
        "outlet": "the outlet’s whole output",
    }.get(settings.denominator)
    if chart.only.where and not chart.by and settings.denominator == "corpus":
        whole = "the chosen articles"
    if not _counts_whole_articles(chart):
        each = "the" if chart.lines == 1 else "each"
        what = f"{each} {noun}’s share of {whole}" if whole else f"articles weighted by {noun}"
    else:
        which = ", or ".join(said for kind, said in _COUNTED.items() if kind in chart.kinds)
        what = f"articles {which}" + (f", as a share of {whole}" if whole else "")
    what += "" if whole else " (counts, no denominator)"
    what += f", by {settings.period}"
    if chart.by and _group_noun(chart) == "group":
        what += f" and {isolated(chart.by)}"
    if settings.smooth > 1:
        what += f"; {settings.smooth}-{settings.period} trailing mean"
    return f"{what[0].upper()}{what[1:]}."


def _narrowing(chart: Chart) -> str:
    conditions = (
        f"{isolated(column)} is {' or '.join(isolated(value) or 'blank' for value in values)}"
        for column, values in chart.only.values.items()
    )
    return f"Only articles where {', and '.join(conditions)}."
