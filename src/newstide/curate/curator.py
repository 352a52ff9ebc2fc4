"""What the `curate` page sees of a study, and how its edits reach topics.csv."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from newstide.curate.evidence import evidence
from newstide.curate.server import CellChanges, Edit, StaleEditError
from newstide.errors import NewstideError
from newstide.reports.current import current_scores, series_of
from newstide.stores.files import write_atomically
from newstide.topics.curation import Entry, merge_targets
from newstide.workspace.curation import TOPICS_FILE, curated, update_sheets
from newstide.workspace.folder import Workspace
from newstide.workspace.model import current_model
from newstide.workspace.sheet import as_bytes, read_entries


class Curator:
    """Holds nothing of the study between calls, since anything may change it meanwhile."""

    def __init__(self, folder: Path, build_site: Callable[[], Path]) -> None:
        self.folder, self._build_site = folder, build_site
        self.file = self.folder / TOPICS_FILE

    def evidence(self) -> dict[str, Any]:
        """Each topic as it was fitted, before any merge or drop."""
        workspace = Workspace(self.folder)
        scores = current_scores(workspace)
        series = series_of(workspace, scores, scores.model.entries)
        return {
            "title": workspace.settings.title,
            "model": scores.model.key,
            **evidence(series.lines, series.articles, series.periods, series.period_of),
        }

    def sheet(self) -> dict[str, Any]:
        workspace = Workspace(self.folder)
        model = current_model(workspace)
        # The version comes first: were the file to change between the two, it would be stale.
        version = self._version(model.key)
        entries = [asdict(entry) for entry in curated(workspace, model)]
        return {"version": version, "model": model.key, "entries": entries}

    def edit(self, edit: Edit) -> dict[str, Any]:
        workspace = Workspace(self.folder)
        with workspace.lock():
            model = current_model(workspace)
            if edit.version != self._version(model.key):
                raise StaleEditError(
                    f"{TOPICS_FILE} was changed elsewhere, and is shown as it is now."
                )
            entries = {entry.topic: entry for entry in update_sheets(workspace, model)}
            change = edit.change
            if not {change.topic, change.merge_into} <= {*entries, None}:
                raise NewstideError("The model has no such topic.")
            entries[change.topic] = _changed(entries[change.topic], change)
            merge_targets(list(entries.values()))
            in_order = [entries[row.topic] for row in read_entries(self.file)]
            write_atomically(self.file, as_bytes(in_order))
            return self.sheet()

    def build(self) -> dict[str, Any]:
        return {"page": str(self._build_site())}

    def _version(self, model: str) -> str:
        content = self.file.read_bytes() if self.file.exists() else b""
        return hashlib.sha256(model.encode() + content).hexdigest()


def _changed(entry: Entry, change: CellChanges) -> Entry:
    entry = replace(entry, **change.model_dump(exclude_unset=True))
    return replace(entry, name=" ".join(entry.name.split()) or entry.auto_name)
