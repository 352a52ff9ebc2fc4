"""Which sources a poll asks, and whether it builds the site."""

import time
from datetime import date

from newstide.crawl.sources import find_api
from newstide.settings.schema import Settings, SourceSettings
from newstide.workspace.folder import Workspace

FORMAT = 1
_NOTES, _SITE = "polls", "site"
_MINUTES_BETWEEN_POLLS = 15  # as deployments/prefect.yaml schedules them
_SLACK_MINUTES = 5  # so that a run which began late does not put the next one off


def polled_sources(settings: Settings) -> list[SourceSettings]:
    return [source for source in settings.sources if _minutes(source)]


def _minutes(source: SourceSettings) -> int:
    written = source.poll_minutes
    return find_api(source.kind).poll_minutes if written is None else written


class Pacing:
    """A scheduled poll keeps to the study's intervals. One that a person starts does it all now."""

    def __init__(self, workspace: Workspace, is_scheduled: bool) -> None:
        self._store, self._settings = workspace.articles, workspace.settings
        self._workspace, self._is_scheduled = workspace, is_scheduled

    @property
    def articles_since_build(self) -> int:
        artifacts, key = self._workspace.artifacts, self._workspace.state.latest.get("select")
        selected_from: int = artifacts.facts(key)["stored"] if key and artifacts.exists(key) else 0
        return max(self._store.count() - selected_from, 0)

    def due_sources(self) -> list[str]:
        sources = polled_sources(self._settings)
        return [
            source.name for source in sources if self._claim_if_due(source.name, _minutes(source))
        ]

    def should_build(self) -> bool:
        """A new day counts as a change too: it completes periods, and failed pages are due."""
        is_built = self._store.notes(_NOTES).get(_SITE) == self._content
        if is_built or not (polled_sources(self._settings) and self._store.count()):
            return False
        return self._claim_if_due("build", self._settings.site.rebuild_minutes)

    def note_build(self) -> None:
        self._store.write_notes(_NOTES, {_SITE: self._content})

    @property
    def _content(self) -> dict[str, int | str]:
        return {"format": FORMAT, "revision": self._store.revision(), "day": str(date.today())}

    def _claim_if_due(self, name: str, minutes: int) -> bool:
        """Say whether so long has passed since this was last tried, and if so note the time."""
        if not self._is_scheduled or minutes <= _MINUTES_BETWEEN_POLLS:
            return True
        last = self._store.notes(_NOTES).get(name, {}).get("at", 0)
        if 0 <= (time.time() - last) / 60 < minutes - _SLACK_MINUTES:
            return False
        self._store.write_notes(_NOTES, {name: {"format": FORMAT, "at": time.time()}})
        return True
