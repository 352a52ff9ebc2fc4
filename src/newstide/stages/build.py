"""The build stage: the site.

Its assets come in two lots: those that an edit to topics.csv changes, and those that it cannot.
A lot's artifact lists its files, and the lot is made again only if site/ lacks one of them.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from newstide.analysis.lines import Lines
from newstide.analysis.sections import topics_by_section
from newstide.explorer import assets
from newstide.explorer.assets import Asset
from newstide.explorer.catalogue import catalogue_assets
from newstide.explorer.contract import Contents
from newstide.labelling.lines import categories_stamp, category_weights
from newstide.recommend.index import index_scores
from newstide.recommend.site_neighbours import read_neighbours, store_neighbours
from newstide.reports.methods import methods_record
from newstide.stores.artifacts import Artifacts, Facts, fingerprint
from newstide.stores.files import claim, write_atomically
from newstide.workspace.folder import Workspace
from newstide.workspace.series import Series

ENTRY_PAGE = "index.html"
_WRITERS = 8  # each spends most of its time waiting for the disk


def build(workspace: Workspace, series: str) -> Path:
    """Returns the entry page. Until that is replaced, the previous site is whole."""
    site, artifacts = claim(workspace.site), workspace.artifacts
    lots, stored = _Lots(artifacts, site / assets.FOLDER), Series(artifacts, series)
    record, program, scores = methods_record(workspace, stored), assets.program(), stored.scores
    index_scores(workspace, scores)

    version = assets.FORMAT, [part.file for part in program]
    catalogue = fingerprint("catalogue", version, scores.key)
    if not lots.is_whole(catalogue):
        terms, fitted = scores.model.terms, scores.model.facts["articles"]
        lots.add(catalogue, catalogue_assets(stored.articles, terms, fitted))

    key = fingerprint(
        "build", version, series, record, categories_stamp(workspace), lots.files(catalogue)
    )
    if not lots.is_whole(key):
        contents = _contents(workspace, stored, record)
        neighbours = store_neighbours(workspace, scores, contents.recommended_rows)
        of_topics = contents.assets(read_neighbours(artifacts, neighbours), lots.files(catalogue))
        lots.add(key, [*program, *of_topics], [catalogue, neighbours])

    settings = workspace.settings
    page = assets.entry_page(settings.title, settings.description, lots.files(key))
    for name, content in {"methods.json": assets.as_json(record), ENTRY_PAGE: page}.items():
        if not (site / name).is_file() or (site / name).read_bytes() != content:
            write_atomically(site / name, content)
    lots.keep_only(catalogue, key)
    workspace.finish("build", key)
    return site / ENTRY_PAGE


def _contents(workspace: Workspace, series: Series, record: Facts) -> Contents:
    articles, clarity = series.articles, series.scores.projections.max(1)
    themes = Lines.of_topics(series.topics, series.weights, series.leading, series.top3)
    if categories := category_weights(workspace, articles["id"].to_list()):
        themes = themes.with_categories(*categories, clarity)
    if sections := topics_by_section(series.weights, articles["section"]):
        sections = replace(sections, shares=sections.shares[series.topics["keep"].to_numpy()])
    return Contents(
        articles, series.periods, series.period_of, themes, series.spikes, sections, clarity, record
    )


class _Lots:
    def __init__(self, artifacts: Artifacts, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.artifacts, self.folder = artifacts, folder
        self.found = {path.name: path.stat().st_size for path in folder.iterdir() if path.is_file()}

    def files(self, key: str) -> dict[str, str]:
        return dict(self.artifacts.facts(key)["files"])

    def is_whole(self, key: str) -> bool:
        exists = self.artifacts.exists(key)
        return exists and self.artifacts.facts(key)["sizes"].items() <= self.found.items()

    def add(self, key: str, lot: Iterable[Asset], parts: Sequence[str] = ()) -> None:
        facts: Facts = {"files": {}, "sizes": {}}
        with ThreadPoolExecutor(_WRITERS) as writers:
            writes = []
            for name, file, content in lot:
                facts["files"][name], facts["sizes"][file] = file, len(content)
                if self.found.get(file) != len(content):
                    writes.append(writers.submit(write_atomically, self.folder / file, content))
        for write in writes:
            write.result()
        if self.artifacts.exists(key) and self.artifacts.facts(key) != facts:
            self.artifacts.delete(key)
        self.artifacts.make(key, lambda _: facts, parts)

    def keep_only(self, *keys: str) -> None:
        for file in self.found.keys() - {file for key in keys for file in self.files(key).values()}:
            (self.folder / file).unlink()
