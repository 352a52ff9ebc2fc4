"""The build stage: the site.

Its files are kept in artifacts, in two lots: those that an edit to topics.csv changes, and those
that it cannot. Only the files that site/ lacks are written there.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from newstide.analysis.sections import topics_by_section
from newstide.explorer import assets
from newstide.explorer.assets import Asset
from newstide.explorer.catalogue import catalogue_assets
from newstide.explorer.contract import Contents
from newstide.explorer.themes import Themes
from newstide.stages.categories import categories_stamp, category_weights
from newstide.stages.methods import methods_record
from newstide.stages.site_neighbours import read_neighbours, store_neighbours
from newstide.stages.timeseries import Series
from newstide.stages.workspace import Workspace
from newstide.stores.artifacts import Artifacts, Facts, fingerprint
from newstide.stores.files import claim, write_atomically

ENTRY_PAGE = "index.html"


def build(workspace: Workspace, series: str) -> Path:
    """Returns the entry page."""
    site, artifacts = claim(workspace.site), workspace.artifacts
    stored = Series(artifacts, series)
    record, program = methods_record(workspace, stored), assets.program()
    version = assets.FORMAT, [part.file for part in program]
    catalogue = fingerprint("catalogue", version, stored.scores.key)
    key = fingerprint("build", version, series, record, categories_stamp(workspace))
    if not artifacts.exists(key):
        model = stored.scores.model
        of_articles = catalogue_assets(stored.articles, model.terms, model.facts["articles"])
        _keep(artifacts, catalogue, of_articles)
        contents = _contents(workspace, stored, record)
        neighbours = store_neighbours(workspace, stored.scores, contents.recommended_rows)
        of_topics = contents.assets(
            read_neighbours(artifacts, neighbours), _file_names(artifacts, catalogue)
        )
        _keep(artifacts, key, [*program, *of_topics], [catalogue, neighbours])
    settings = workspace.settings
    pages = {
        "methods.json": assets.as_json(record),
        ENTRY_PAGE: assets.entry_page(
            settings.title, settings.description, _file_names(artifacts, key)
        ),
    }
    _install(site, artifacts, [catalogue, key], pages)
    workspace.finish("build", key)
    return site / ENTRY_PAGE


def _contents(workspace: Workspace, series: Series, record: Facts) -> Contents:
    articles, clarity = series.articles, series.scores.projections.max(1)
    themes = Themes.of_topics(series.topics, series.weights, series.leading, series.top3)
    if categories := category_weights(workspace, articles["id"].to_list()):
        themes = themes.with_categories(*categories, clarity)
    if sections := topics_by_section(series.weights, articles["section"]):
        sections = replace(sections, shares=sections.shares[series.topics["keep"].to_numpy()])
    return Contents(
        articles, series.periods, series.period_of, themes, series.spikes, sections, clarity, record
    )


def _keep(
    artifacts: Artifacts, key: str, files: Iterable[Asset], parts: Sequence[str] = ()
) -> None:
    def write(folder: Path) -> Facts:
        table = pl.DataFrame(list(files), Asset._fields, orient="row")
        table.with_columns(size=pl.col("content").bin.size()).write_parquet(
            folder / "files.parquet", compression="lz4", statistics=False, row_group_size=64
        )
        return {"files": len(table)}

    artifacts.make(key, write, parts)


def _files(artifacts: Artifacts, key: str) -> pl.LazyFrame:
    return pl.scan_parquet(artifacts.path(key) / "files.parquet", glob=False)


def _file_names(artifacts: Artifacts, key: str) -> dict[str, str]:
    return dict(_files(artifacts, key).select("name", "file").collect().rows())


def _install(site: Path, artifacts: Artifacts, keys: list[str], pages: dict[str, bytes]) -> None:
    """Until the last of `pages` is replaced, the previous site is whole."""
    folder = site / assets.FOLDER
    folder.mkdir(exist_ok=True)
    present = {path.name: path.stat().st_size for path in folder.iterdir() if path.is_file()}
    files = pl.concat(_files(artifacts, key) for key in keys)
    sizes = dict(files.select("file", "size").collect().rows())
    if lacking := [file for file, size in sizes.items() if present.get(file) != size]:
        wanted = files.filter(pl.col("file").is_in(lacking)).select("file", "content")
        for file, content in wanted.collect().iter_rows():
            write_atomically(folder / file, content)
    for name, content in pages.items():
        if not (site / name).is_file() or (site / name).read_bytes() != content:
            write_atomically(site / name, content)
    for file in present.keys() - sizes:
        (folder / file).unlink()
