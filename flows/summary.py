"""What a run's tasks found, and the table of it in the Prefect UI."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from prefect.artifacts import create_markdown_artifact

from newstide.crawl.report import Crawled
from newstide.flows.latest import latest_markdown
from newstide.models.protocol import topic_model
from newstide.progress import ARTICLES_ADDED
from newstide.refit import WAITING_FOR_CRAWL
from newstide.stages import STAGES
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import RunRecord


@dataclass(frozen=True)
class Summary:
    results: Mapping[str, Any]  # by the task's name
    record: RunRecord  # its counts include those of the run's earlier tries
    idle: Collection[str]  # the tasks that found nothing to do

    @property
    def page(self) -> str | None:
        """The site's entry page, if the run came as far as building it."""
        return self.results.get("build")

    @property
    def added(self) -> int:
        return self.record.counts.get(ARTICLES_ADDED, 0)

    @property
    def pauses(self) -> list[str]:
        """Why a later run must go on from this one."""
        waits = "decide" in self.results and self.results["decide"].action == "wait"
        return [why for why in (self.crawl_pause, WAITING_FOR_CRAWL if waits else None) if why]

    @property
    def crawl_pause(self) -> str | None:
        """An earlier try's pause stands if this one did not crawl."""
        crawled: Crawled | None = self.results.get("crawl")
        return crawled.pause if crawled else self.record.pause

    @property
    def _skipped(self) -> list[str]:
        """The stages whose earlier results stand."""
        is_kept = "decide" in self.results and self.results["decide"].action == "keep"
        unfitted = {"vectorize", "fit"} - self.results.keys() if is_kept else set()
        return [stage for stage in STAGES if stage in self.idle or stage in unfitted]

    def show(self, workspace: Workspace) -> None:
        rows = {ARTICLES_ADDED: f"{self.added:,}"}
        rows |= {name: f"{n:,}" for name, n in self.record.counts.items() if n}
        if self.record.state == "failed":
            rows["Failed in"] = self.record.stage or "its start"
        if self._skipped:
            rows["Stages skipped"] = ", ".join(self._skipped)
        if self.page and (model := workspace.state.model):
            selected = workspace.artifacts.facts(self.results["select"])
            fitted = workspace.artifacts.facts(model)
            rows["Articles modelled"] = f"{selected['selected']:,} of {selected['stored']:,}"
            rows |= {f"Excluded: {why}": f"{n:,}" for why, n in selected["excluded"].items()}
            rows["Topics"] = str(fitted["topics"])
            rows[topic_model(fitted["kind"]).error_label] = f"{fitted['error']:.4f}"
            rows["Site"] = self.results.get("publish", self.page)
        table = [f"| {_as_text(name)} | {_as_code(value)} |" for name, value in rows.items()]
        notes = map(
            _as_text, filter(None, [self.record.error, *self.pauses, self.results.get("novelty")])
        )
        parts = ["\n".join(["| Summary | |", "|---|---|", *table]), *notes]
        parts += latest_markdown(workspace, _as_text) if self.page else []
        name = re.sub(r"[^a-z0-9]+", "-", f"summary {workspace.folder.name}".lower()).strip("-")
        create_markdown_artifact("\n\n".join(parts), key=name, description="Summary")


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*_<>\[\]|&~])", r"\\\1", " ".join(text.split()))


def _as_code(text: str) -> str:
    return "`" + " ".join(text.replace("`", "'").replace("|", r"\|").split()) + "`"
