"""Where a study stands. This reads no article's text and starts nothing."""

from copy import copy
from datetime import datetime

import polars as pl

from newstide.crawl.days import Days
from newstide.crawl.estimate import estimates, share_read, shortfalls
from newstide.crawl.plan import CrawlPlan
from newstide.crawl.sources.folder import folder_status
from newstide.crawl.streams import QueryStream
from newstide.reports.counts import left_out_by_cause, listed
from newstide.stages import STAGES, Stage, is_outdated
from newstide.stores.articles import text_kind
from newstide.stores.artifacts import kind_of
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import RunRecord, read_run_log

_SPANS_SHOWN = 3


def status(workspace: Workspace) -> str:
    workspace = copy(workspace)
    workspace.artifacts = workspace.artifacts.snapshot()
    plan, log = CrawlPlan(workspace), read_run_log(workspace)
    behind = _stages_behind(workspace)
    sections = {
        "Articles": _articles(workspace),
        "Coverage": [_coverage(stream) for stream in plan.streams],
        "Folders": [
            line
            for s in workspace.settings.sources
            if s.path
            for line in folder_status(workspace, s)
        ],
        "Failed sources": [job.failure for job in plan.jobs.values() if job.failure],
        "Shortfalls": shortfalls(plan),
        "Quota": _quota(plan),
        "Stages": [_stage(workspace, s, s.name in behind) for s in STAGES.values() if s.artifacts],
        "Last run": [_run(log.last) if log.last else "none"],
        "Last failure": _failure(log.last_failure, log.last),
    }
    blocks = ("\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines)
    return "\n".join([f"{workspace.settings.title} ({workspace.folder})", *blocks])


def _articles(workspace: Workspace) -> list[str]:
    articles = workspace.articles.read_columns(["date", "digest", "summary", "title"])
    if articles.is_empty():
        return ["none"]
    first, last = articles.select(pl.min("date"), last=pl.max("date")).row(0)
    kinds = articles.select(text_kind()).to_series().value_counts().sort("text_kind").rows()
    return [
        f"{len(articles):,} stored" + (f", dated {first} to {last}" if first else ""),
        "text: " + ", ".join(f"{count:,} {kind}" for kind, count in kinds),
        _rows_read(workspace, len(articles)),
    ]


def _rows_read(workspace: Workspace, stored: int) -> str:
    """Account for every row that was read: modelled, new, or left out and why."""
    key, artifacts = workspace.state.latest.get("select"), workspace.artifacts
    facts = artifacts.facts(key) if key and artifacts.exists(key) else {}
    if facts.get("stored", 0) > stored:
        facts = {}
    causes = left_out_by_cause(workspace.articles, facts)
    parts = {
        "modelled": facts.get("selected", 0),
        "new since the last run": stored - facts.get("stored", 0),
        f"left out ({listed(causes)})": sum(causes.values()),
    }
    said = ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)
    return f"{sum(parts.values()):,} read: {said}"


def _coverage(stream: QueryStream) -> str:
    wanted, left = stream.wanted, stream.left
    label = stream.label
    if stream.source.address and stream.period:
        label += f" at {stream.source.address}"
    if stream.range_unknown:
        return f"{label}: not read yet"
    if not wanted:
        polled = stream.job.polled
        return f"{label}: " + (
            f"last read on {polled}" if polled else "its dates have not come yet"
        )
    if not left:
        return f"{label}: complete, {_spans(wanted)}"
    share = int(100 * share_read([stream]))
    return f"{label}: {share}% of its days read; left: {_spans(left)}"


def _spans(days: Days) -> str:
    spans = [f"{first} to {last}" for first, last in days.spans()]
    return ", ".join(spans[:_SPANS_SHOWN]) + (", …" if len(spans) > _SPANS_SHOWN else "")


def _quota(plan: CrawlPlan) -> list[str]:
    lines = []
    for estimate in estimates(plan):
        key, per_day = plan.streams_of(estimate.name)[0].api.key, estimate.limits.per_day
        said = []
        if key and estimate.used is None:
            said.append(f"unknown, as {key.variable} is not set")
        elif per_day:
            said.append(f"{estimate.used:,} of {per_day:,} requests used in the last 24 hours")
        if estimate.spent_until:
            said.append(f"spent until {_time(estimate.spent_until)}")
        lines += [f"{estimate.name}: {'; '.join(said)}"] if said else []
        lines += [str(estimate)] if estimate.requests else []
    return lines


def _stages_behind(workspace: Workspace) -> set[str]:
    """The stages whose last result was made before the articles last changed."""
    artifacts, latest = workspace.artifacts, workspace.state.latest
    selections = {
        stage: {key for key in artifacts.with_parts([latest[stage]]) if kind_of(key) == "select"}
        for stage in latest.keys() & {"select", "score", "timeseries"}
    }
    stale = {
        key
        for key in set[str]().union(*selections.values())
        if not is_outdated(key) and artifacts.exists(key) and not _is_current(workspace, key)
    }
    behind = {stage for stage, keys in selections.items() if keys & stale}
    return behind | {"build"} if "timeseries" in behind else behind


def _is_current(workspace: Workspace, selection: str) -> bool:
    if workspace.artifacts.facts(selection)["checksum"] == workspace.known_checksum:
        return True
    from newstide.workspace.selection import Selection  # NumPy is slow to import

    return Selection(workspace.artifacts, selection).is_current(workspace)


def _stage(workspace: Workspace, stage: Stage, is_behind: bool) -> str:
    state, name = workspace.state, f"{stage.name:<11}"
    # After `fit --restore`, the current model is not the newest fit. It outlasts an upgrade.
    model = state.model if stage.name in ("vectorize", "fit") else None
    if not (key := model or state.latest.get(stage.name)):
        return f"{name}not run"
    if not workspace.artifacts.exists(key):
        return f"{name}missing or damaged; `newstide run` makes it again"
    if not model and is_outdated(key):
        return f"{name}made by another release of newstide; `newstide build` makes it again"
    if is_behind:
        return f"{name}behind the stored articles; `newstide build` or `run` takes them in"
    said = stage.status.format(**workspace.artifacts.facts(key), page=workspace.page)
    return f"{name}done" + (f": {said}" if said else "")


def _run(run: RunRecord) -> str:
    at = f" in {run.stage}" if run.stage and (run.broke_off or run.state == "running") else ""
    return f"{run.request.command}, begun {_time(run.started)}: {run.state}{at}"


def _failure(failure: RunRecord | None, last: RunRecord | None) -> list[str]:
    if failure is None:
        return ["none"]
    advice = "`newstide rerun` goes on from there." if failure == last else "A later run followed."
    return [_run(failure), *(failure.error or "").splitlines(), advice]


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"
