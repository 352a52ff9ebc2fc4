"""The template's eight queries, against a stand-in that enforces the limits and keeps failing."""

import random
import re
from datetime import date

import pytest

from newstide import Study
from newstide.crawl import quota
from newstide.crawl.coverage import coverage
from newstide.stages.crawl import crawl
from newstide.workspace.folder import Workspace
from support.nyt import days
from support.studies import run_stages

PHRASES = {
    "the World Trade Center": 15,
    "a terrorist": 20,
    "terror": 10,
    "terrorism": 15,
    "Sept. 11": 20,
    "September 11": 3,
    "Al Qaeda": 9,
    "Osama bin Laden": 5,
    "Homeland Security": 5,
    "Guantanamo": 1,
    "Guantánamo": 2,
    "the Patriot Act": 1,
}
FAULTS = {"429": 0.01, "500": 0.005, "503": 0.005, "null": 0.01, "outage": 0.005, "garbage": 0.002}


def _publish(nyt, articles):
    """A trickle through the 1990s, then a flood that ebbs. A third mention two phrases."""
    rng, attack = random.Random(11), date(2001, 9, 11)
    calendar = days("1990-01-01", "2014-10-31")
    weights = [1 if day < attack else 5 + 150 / (1 + (day - attack).days / 20) for day in calendar]
    for day in rng.choices(calendar, weights, k=articles):
        known = list(PHRASES.items())[: 4 if day < attack else None]
        mentioned = rng.choices(*zip(*known, strict=True), k=rng.choice([1, 1, 2]))
        nyt.add(day, " and ".join(mentioned), time=f"{rng.randrange(24):02}:00:00")
    for day in calendar[::5]:
        nyt.add(day, "other news")


@pytest.mark.parametrize("articles", [600, pytest.param(60_000, marks=pytest.mark.large)])
def test_no_article_is_lost_or_doubled(nyt, tmp_path, monkeypatch, hasty, articles):
    _publish(nyt, articles)
    study = Study.init(tmp_path, "september11")
    file = tmp_path / "study.toml"
    # Time runs faster: a minute lasts half a second, and a day until the crawl pauses.
    pace = f'api_url = "{nyt.url}"\nper_minute = 12_000'
    settings = file.read_text().replace("# per_minute = 5", pace)
    topics = "topics = 200" if articles > 600 else "topics = 6"
    file.write_text(re.sub(r"(?m)^topics = 200", topics, settings))
    nyt.minute, nyt.per_minute, nyt.per_day, nyt.faults = 0.5, 100, 500, FAULTS
    workspace, now, day = Workspace(tmp_path), quota.now_ms, 0
    monkeypatch.setattr(quota, "now_ms", lambda: now() + day * 86_400_000)
    while crawl(workspace).pause:
        assert nyt.used_today == 500
        day, nyt.used_today = day + 1, 0

    expected, hits = {}, 0
    for query in workspace.settings.sources[0].queries:
        for record in nyt.matching(query.any, query.first, query.last):
            expected.setdefault(record["uri"], set()).add(query.label)
            hits += 1
    stored = workspace.articles.read()
    assert len(stored) == len(expected) == articles
    assert {id_: set(found) for id_, found in stored.select("id", "queries").rows()} == expected
    assert "over the limit" not in nyt.served_faults
    assert {"429", "null", "outage"} <= nyt.served_faults.keys()
    known = coverage(workspace)
    assert sum(total for *_, total in known.totals) == len(nyt.records)
    assert [str(day) for day, _ in known.changes] == ["2001-09-11"]
    searches = sum("q" in request or "fq" in request for request in nyt.requests)
    print(f"{day + 1} days, {len(nyt.requests)} requests, {searches} searches for {hits} hits")
    print(f"{searches / hits * 10:.3f} for ten hits, with {dict(nyt.served_faults)}")
    if articles > 600:
        assert searches <= 1.15 * hits / 10

    assert run_stages(study).exists()
    assert set(study.export("timeline")["status"]) <= {"ok", "empty"}
