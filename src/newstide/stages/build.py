"""The build stage: the site.

Its assets come in two lots: those that an edit to topics.csv changes, and those that it cannot.
A lot's artifact lists its files, and the lot is made again only if site/ lacks one of them.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from newstide.analysis.lines import Lines
from newstide.analysis.sections import topics_by_section
from newstide.explorer import assets
from newstide.explorer.assets import Asset
from newstide.explorer.catalogue import catalogue_assets
from newstide.explorer.contract import Contents
from newstide.numeric.arrays import Ints
from newstide.stages import stage_key
from newstide.stores.artifacts import Artifacts, Facts
from newstide.stores.files import claim, write_atomically
from newstide.workspace.folder import Workspace
from newstide.workspace.series import Series

_WRITERS = 8  # each spends most of its time waiting for the disk


@dataclass(frozen=True)
class SiteInputs:
    """What the features add to a site. The functions are called only if it must be made again."""

    methods: Facts
    stamp: object  # changes whenever, for one series, the functions' results would
    lines: Callable[[], Lines]
    # For these articles' rows: the artifact that lists their recommendations, and that list.
    neighbours: Callable[[Ints], tuple[str, pl.DataFrame]]


def build(workspace: Workspace, series: Series, inputs: SiteInputs) -> Path:
    """Returns the entry page. Until that is replaced, the previous site is whole."""
    site, scores, program = claim(workspace.site), series.scores, assets.program()
    lots = _Lots(workspace.artifacts, site / assets.FOLDER)

    version = assets.FORMAT, [part.file for part in program]
    catalogue = stage_key("catalogue", version, scores.key)
    if not lots.is_whole(catalogue):
        terms, fitted = scores.model.terms, scores.model.facts["articles"]
        lots.add(catalogue, catalogue_assets(series.articles, terms, fitted))

    key = stage_key(
        "build", version, series.key, inputs.methods, inputs.stamp, lots.files(catalogue)
    )
    if not lots.is_whole(key):
        contents = _contents(series, inputs)
        neighbours, listed = inputs.neighbours(contents.recommended_rows)
        of_lines = contents.assets(listed, lots.files(catalogue))
        lots.add(key, [*program, *of_lines], [catalogue, neighbours])

    settings = workspace.settings
    page = assets.entry_page(settings.title, settings.description, lots.files(key))
    for name, content in {
        "methods.json": assets.as_json(inputs.methods),
        workspace.page.name: page,
    }.items():
        if not (site / name).is_file() or (site / name).read_bytes() != content:
            write_atomically(site / name, content)
    lots.keep_only(catalogue, key)
    workspace.finish("build", key)
    return workspace.page


def _contents(series: Series, inputs: SiteInputs) -> Contents:
    articles = series.articles
    if sections := topics_by_section(series.weights, articles["section"]):
        sections = replace(sections, shares=sections.shares[series.topics["keep"].to_numpy()])
    return Contents(
        articles,
        series.periods,
        series.period_of,
        inputs.lines(),
        series.spikes,
        sections,
        series.scores.clarity,
        inputs.methods,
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
