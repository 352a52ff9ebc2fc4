"""What is new in a study: the site's Latest view and feed, and the same for a run's summary."""

from datetime import date
from uuid import NAMESPACE_OID, uuid5

from newstide.analysis.latest import Recent
from newstide.analysis.lines import Lines
from newstide.explorer.assets import Asset, asset, data_asset
from newstide.explorer.built_site import read_data_asset
from newstide.explorer.bulletins import Bulletin, bulletins, leading
from newstide.explorer.cards import Cards
from newstide.explorer.details import junk
from newstide.explorer.feed import Feed
from newstide.explorer.redaction import redact
from newstide.workspace.folder import Workspace
from newstide.workspace.series import Series


def recent(series: Series, lines: Lines, cards: Cards) -> Recent:
    return Recent(
        lines=lines,
        ignored=junk(lines).to_numpy(),
        settings=series.settings,
        periods=series.periods,
        period_of=series.period_of,
        tested_in=series.tested_in,
        query_changes=[date.fromisoformat(day) for day, _ in series.facts["query_changes"]],
        articles=series.scores.selection.columns("id", "copy_of", "source", "title", "date"),
        texts=cards.texts,
        fit=series.scores.explained,
    )


def feed_of(workspace: Workspace) -> Feed:
    """Its id follows the study's articles, so it outlasts a refit, a new title and a move."""
    settings = workspace.settings
    id_ = uuid5(NAMESPACE_OID, f"newstide {workspace.state.store_id}")
    return Feed(id_, redact(settings.title), redact(settings.description), settings.publish.url)


def latest_assets(feed: Feed, series: Series, lines: Lines, cards: Cards) -> list[Asset]:
    every = bulletins(recent(series, lines, cards), cards)
    shown = {"bulletins": every, "leading": [one["period"] for one in leading(every)]}
    written = feed.written(every, series.settings.period or "")
    return [asset("feed", "xml", written), *([data_asset("latest", shown)] if every else [])]


def read_latest(workspace: Workspace) -> list[Bulletin]:
    """The bulletins that the built site's Latest view opens on."""
    latest = read_data_asset(workspace.page, "latest")
    return leading(latest["bulletins"]) if latest else []
