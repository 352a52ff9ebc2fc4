"""Studies for tests that are not about Prefect: the same stages, called directly."""

from newstide import Study
from newstide.reports.current import update_site
from newstide.stages.fit import fit
from newstide.stages.score import score
from newstide.stages.select import select
from newstide.stages.vectorize import vectorize
from newstide.workspace.folder import Workspace
from support.corpus import THEMES

SETTINGS = f'[model]\ntopics = {len(THEMES)}\n[timeline]\nperiod = "month"\n'


def new_study(folder, settings=SETTINGS):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text(settings)
    return Study(folder)


def add(study, articles, **options):
    articles.write_parquet(path := study.folder / "articles.parquet")
    return study.import_files(path, **options)


def run_stages(study, refit=False):
    workspace = Workspace(study.folder)
    selection = select(workspace, refit)
    score(workspace, selection, fit(workspace, vectorize(workspace, selection, refit)))
    return update_site(workspace)


def build_study(folder, articles, settings=SETTINGS):
    study = new_study(folder, settings)
    add(study, articles)
    run_stages(study)
    return study


def topic_of(study, theme):
    """The id of the topic that a theme's words fall into."""
    return study.classify(THEMES[theme])["topic"][0]
