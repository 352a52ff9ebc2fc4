"""What the `curate` page sees of a study, and how its edits reach topics.csv."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from newstide.curate.evidence import evidence
from newstide.curate.lost_names import lost_names
from newstide.curate.requests import (
    Attachment,
    Dropping,
    Edit,
    PageRequest,
    Restoration,
    Settlement,
    StaleEditError,
)
from newstide.curate.server import Routes
from newstide.errors import NewstideError
from newstide.reports.current import current_scores, current_series, series_of
from newstide.robust.results import read_robustness
from newstide.robust.stored import find_refits
from newstide.topics.curation import Entry, attach, reconcile
from newstide.workspace.curation import (
    Curation,
    curation_digest,
    read_curation,
    read_history,
    save_curation,
    update_sheets,
)
from newstide.workspace.curation_messages import ConflictError
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model, current_model
from newstide.workspace.sheet import TOPICS_FILE
from newstide.workspace.topics_history import Cause

_NAMES_SHOWN = 3


class Curator:
    """Answers the page. It reads the study anew each time, since anything may have changed it."""

    command = "curate"

    def __init__(self, folder: Path, build_site: Callable[[], Path]) -> None:
        self.folder, self._build_site = folder, build_site

    def routes(self) -> Routes:
        return {
            "GET evidence": lambda _: self.evidence(),
            "GET robustness": lambda _: self.robustness(),
            "GET sheet": lambda _: self.sheet(),
            "GET history": lambda _: self.history(),
            "POST edit": lambda body: self.edit(Edit.model_validate_json(body)),
            "POST drop": lambda body: self.drop(Dropping.model_validate_json(body)),
            "POST attach": lambda body: self.attach(Attachment.model_validate_json(body)),
            "POST settle": lambda body: self.settle(Settlement.model_validate_json(body)),
            "POST restore": lambda body: self.restore(Restoration.model_validate_json(body)),
            "POST build": lambda _: self.build(),
        }

    def start(self) -> str:
        self.sheet()  # fails with no model, or a broken topics.csv
        return "Curate the topics"

    def stop(self) -> str:
        return "Stopped. `newstide build` brings the site up to date."

    def evidence(self) -> dict[str, Any]:
        """Describe each topic as it was fitted, before any merge or drop."""
        workspace = Workspace(self.folder)
        scores = current_scores(workspace)
        series = series_of(workspace, scores, scores.model.entries)
        return {
            "title": workspace.settings.title,
            "model": scores.model.key,
            "changes": _changes(scores.model),
            **evidence(series),
        }

    def robustness(self) -> dict[str, Any]:
        """Give the verdict on each topic as it is merged now, or None if `robust` was not run."""
        workspace = Workspace(self.folder)
        was_run = find_refits(workspace, current_model(workspace).key) is not None
        if not (was_run and (found := read_robustness(workspace, current_series(workspace)))):
            return {"topics": None}
        verdicts, notes = found.table.select("topic", "verdict").rows(), found.notes
        return {"topics": {t: {"verdict": verdict, "note": notes[t]} for t, verdict in verdicts}}

    def sheet(self) -> dict[str, Any]:
        """Return the merged topics.csv, its conflicts, and the names that have no topic."""
        workspace = Workspace(self.folder)
        model = current_model(workspace)
        # The version is read first, so that a change in between makes it stale and not the rows.
        version = _version(workspace, model)
        curation = read_curation(workspace, model)
        return {
            "version": version,
            "model": model.key,
            "entries": list(map(asdict, curation.entries)),
            "lost": lost_names(model, curation.unmatched),
            "conflicts": list(map(asdict, curation.conflicts)),
        }

    def history(self) -> dict[str, Any]:
        """List the versions, newest first, each with the topics in which it differs."""
        history = read_history(Workspace(self.folder))
        versions = []
        before: list[Entry] = []
        for version in history.versions:
            rows = history.rows(version)
            changed, before = _changed_names(before, rows), rows
            versions.append(
                version.model_dump(mode="json", include={"number", "time", "cause"})
                | {"changed": len(changed), "names": changed[:_NAMES_SHOWN]}
            )
        return {"versions": versions[::-1]}

    def edit(self, request: Edit) -> dict[str, Any]:
        change = request.change
        cells = change.model_dump(exclude_unset=True, exclude={"topic"})
        if "name" in cells:
            cells["name"] = " ".join(change.name.split())

        def edited(now: Curation, workspace: Workspace, _: Model) -> Curation:
            _require_topic(now, change.topic)
            # An undo may bring back a merge into a topic that is gone.
            if change.merge_into not in (None, *range(workspace.state.next_topic)):
                raise NewstideError("The model has no such topic.")
            entries = [e.with_cells(cells) if e.topic == change.topic else e for e in now.entries]
            return replace(now, entries=entries)

        return self._save(request, "page", edited)

    def drop(self, request: Dropping) -> dict[str, Any]:
        def dropped(now: Curation, *_: object) -> Curation:
            cells = {"keep": False}
            entries = [e.with_cells(cells) if e.topic in request.topics else e for e in now.entries]
            return replace(now, entries=entries)

        return self._save(request, "page", dropped)

    def attach(self, request: Attachment) -> dict[str, Any]:
        def attached(now: Curation, *_: object) -> Curation:
            if request.lost not in range(len(now.unmatched)):
                raise NewstideError("There is no such lost name.")
            rest = list(now.unmatched)
            lost = rest.pop(request.lost)
            if request.topic is None:
                return Curation(now.entries, rest)
            _require_topic(now, request.topic)
            return Curation(*attach(now.entries, rest, lost, request.topic))

        return self._save(request, "page", attached)

    def restore(self, request: Restoration) -> dict[str, Any]:
        def restored(_: Curation, workspace: Workspace, model: Model) -> Curation:
            if request.number is None:
                return Curation(model.entries, [])
            history = read_history(workspace)
            for version in history.versions:
                if version.number == request.number:
                    rows, unmatched = history.rows(version), history.unmatched(version)
                    return Curation(*reconcile(model.entries, rows, unmatched))
            raise NewstideError(f"The history no longer has version {request.number}.")

        return self._save(request, "reset" if request.number is None else "restore", restored)

    def settle(self, request: Settlement) -> dict[str, Any]:
        with self._locked(request) as (workspace, model):
            cells = [(c.topic, c.column) for c in read_curation(workspace, model).conflicts]
            update_sheets(workspace, model, dict(zip(cells, request.file_wins, strict=False)))
            return self.sheet()

    def build(self) -> dict[str, Any]:
        return {"page": str(self._build_site())}

    def _save(
        self,
        request: PageRequest,
        cause: Cause,
        change: Callable[[Curation, Workspace, Model], Curation],
    ) -> dict[str, Any]:
        """Return the new sheet, and as `before` the number of the version that it replaced."""
        with self._locked(request) as (workspace, model):
            try:
                now = update_sheets(workspace, model)
            except ConflictError:
                raise NewstideError("First choose between the values that disagree.") from None
            before = save_curation(workspace, change(now, workspace, model), cause)
            return self.sheet() | {"before": before}

    @contextmanager
    def _locked(self, request: PageRequest) -> Iterator[tuple[Workspace, Model]]:
        workspace = Workspace(self.folder)
        with workspace.lock():
            model = current_model(workspace)
            if request.version != _version(workspace, model):
                raise StaleEditError(
                    f"{TOPICS_FILE} was changed elsewhere, and is shown as it is now."
                )
            yield workspace, model


def _version(workspace: Workspace, model: Model) -> str:
    return f"{model.key}-{curation_digest(workspace)}"


def _require_topic(curation: Curation, topic: int) -> None:
    if all(entry.topic != topic for entry in curation.entries):
        raise NewstideError("The model has no such topic.")


def _changed_names(before: list[Entry], after: list[Entry]) -> list[str]:
    """Name the topics whose edits differ between two versions."""
    old, new = ({row.topic: row.edits for row in rows} for rows in (before, after))
    names = {row.topic: row.name for row in (*before, *after)}
    return [name for topic, name in names.items() if old.get(topic, {}) != new.get(topic, {})]


def _changes(model: Model) -> dict[int, dict[str, Any]]:
    """Return what the model's fit did to each topic that it did not simply keep."""
    changes = model.facts["changes"]
    if all(change["change"] == "new" for change in changes):  # the first fit
        return {}
    return {c["topic"]: c for c in changes if c["change"] in ("new", "split", "returned")}
