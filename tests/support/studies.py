"""Studies for tests that are not about Prefect: the real flows, with no server."""

import asyncio
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock, patch
from uuid import uuid4

from newstide import Study
from newstide.workspace.folder import Workspace
from support.corpus import THEMES

SETTINGS = f'[model]\ntopics = {len(THEMES)}\n[timeline]\nperiod = "month"\n'
EMBEDDING = '[text]\nlanguage = "en"\n' + SETTINGS.replace("[model]", '[model]\nkind = "embedding"')


def new_study(folder, settings=SETTINGS):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text(settings)
    return Study(folder)


def add(study, articles, **options):
    articles.write_parquet(path := study.folder / "articles.parquet")
    return study.import_files(path, **options)


@contextmanager
def without_prefect():
    """Flows that `Study` launches run their own code, with each task as a plain call."""
    from prefect import State

    def call(task, *arguments, wait_for, return_state, **keywords):
        result = task.fn(*arguments, **keywords)
        return ended(result) if task.isasync else state_of(result)

    def state_of(result):
        if isinstance(result, State):
            return SimpleNamespace(name=result.name, result=lambda: result.data)
        return SimpleNamespace(name="Completed", result=lambda: result)

    async def ended(work):
        """As under Prefect, a task's failure stays in its state, and stops no task beside it."""
        task = asyncio.ensure_future(work)
        await asyncio.gather(task, return_exceptions=True)
        return task if task.exception() else state_of(task.result())

    def launch(name, **parameters):
        flow = getattr(import_module(f"newstide.flows.{name}"), name)
        run.id = uuid4()
        return state_of(flow.fn(**parameters)).result()

    with (
        patch("prefect.Task.__call__", call),
        patch("newstide.study.launch", launch),
        patch("newstide.flows.pipeline.reporting", lambda _: nullcontext(Mock())),
        patch("newstide.flows.label.reporting", lambda _: nullcontext(Mock())),
        patch("newstide.flows.summary.create_markdown_artifact"),
        patch("newstide.flows.pipeline.flow_run", SimpleNamespace(name="a run")) as run,
        patch("newstide.flows.pipeline.deployment", SimpleNamespace(id=None)),
    ):
        yield launch


def run_stages(study, refit=False):
    """The `run` or `fit` flow from select onwards, so nothing is crawled or fetched."""
    with without_prefect() as launch:
        if refit:
            return study.fit()
        return Path(launch("run", study=str(study.folder), start="select"))


def build_study(folder, articles, settings=SETTINGS):
    study = new_study(folder, settings)
    add(study, articles)
    run_stages(study)
    return study


def topic_of(study, theme):
    """The id of the topic that a theme's words fall into."""
    return study.classify(THEMES[theme])["topic"][0]


def forget_imports(study):
    """Leave the store as version 0.1 would have, with no record of any file."""
    store = Workspace(study.folder).articles
    for kind in ("import-exclusions", "import-ids", "outputs"):
        store.write_notes(kind, dict.fromkeys(store.notes(kind)))
