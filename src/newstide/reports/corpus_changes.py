"""Changes of queries and outlets, which move lines without any news."""

from datetime import date

from newstide.numeric.arrays import Bools
from newstide.workspace.series import Series


def corpus_changes(series: Series, chosen: Bools, first: date, last: date) -> dict[str, list[date]]:
    """List the days after `first`, and up to `last`, on which "queries" and "outlets" changed.

    If the `chosen` articles are all from one outlet, the others' coming and going is left out.
    """
    listed = {"queries": series.facts["query_changes"]}
    if series.articles["source"].filter(chosen).n_unique() > 1:
        listed["outlets"] = series.facts["outlet_changes"]
    days = {of: {date.fromisoformat(str(day)) for day, _ in own} for of, own in listed.items()}
    return {of: sorted(day for day in own if first < day <= last) for of, own in days.items()}
