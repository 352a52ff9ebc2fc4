"""Studies for tests that are not about Prefect: the real flows, with no server."""

import asyncio
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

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

    def call(task, *arguments, wait_for, return_state, **keywords):
        result = task.fn(*arguments, **keywords)
        return ended(result) if task.isasync else SimpleNamespace(result=lambda: result)

    async def ended(work):
        """As under Prefect, a task's failure stays in its state, and stops no task beside it."""
        state = asyncio.ensure_future(work)
        await asyncio.gather(state, return_exceptions=True)
        return state

    def launch(name, **parameters):
        return getattr(import_module(f"newstide.flows.{name}"), name).fn(**parameters)

    with (
        patch("prefect.Task.__call__", call),
        patch("newstide.study.launch", launch),
        patch("newstide.flows.pipeline.reporting", nullcontext),
        patch("newstide.flows.label.reporting", nullcontext),
        patch("newstide.flows.summary.create_markdown_artifact"),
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
