"""The build stage: the site.

Its files are kept in artifacts, in two lots: those that an edit to topics.csv changes, and those
that it cannot. Only the files that site/ lacks are written there.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import polars as pl

from newstide.arrays import Floats
from newstide.explorer import assets
from newstide.explorer.assets import Asset
from newstide.explorer.catalogue import catalogue_assets
from newstide.explorer.contract import Contents
from newstide.explorer.themes import Themes
from newstide.stages.categories import categories_stamp, category_weights
from newstide.stages.methods import methods_record
from newstide.stages.timeseries import Series
from newstide.stages.workspace import Workspace
from newstide.stores.artifacts import Artifacts, Facts, fingerprint
from newstide.stores.files import claim, write_atomically

ENTRY_PAGE = "index.html"


def build(workspace: Workspace, series: str) -> Path:
    """Returns the entry page."""
    site, artifacts = claim(workspace.site), workspace.artifacts
    stored = Series(artifacts, series)
    record, scores = methods_record(workspace, stored), stored.scores

    def of_articles() -> Iterable[Asset]:
        return catalogue_assets(stored.articles, scores.model.terms, scores.model.facts["articles"])

    def of_topics() -> Iterable[Asset]:
        clarity = scores.projections.max(1)
        contents = Contents(
            stored.articles,
            stored.periods,
            stored.period_of,
            _themes(workspace, stored, clarity),
            stored.spikes,
            clarity,
            record,
        )
        return [*program, *contents.assets(_file_names(artifacts, catalogue))]

    program = assets.program()
    version = assets.FORMAT, [part.file for part in program]
    catalogue = _keep(artifacts, fingerprint("catalogue", version, scores.key), of_articles)
    key = fingerprint("build", version, series, record, categories_stamp(workspace))
    _keep(artifacts, key, of_topics, [catalogue])
    settings = workspace.settings
    page = assets.entry_page(settings.title, settings.description, _file_names(artifacts, key))
    methods = json.dumps(record, indent=2, ensure_ascii=False).encode()
    _install(site, artifacts, [catalogue, key], {"methods.json": methods, ENTRY_PAGE: page})
    workspace.finish("build", key)
    return site / ENTRY_PAGE


def _themes(workspace: Workspace, series: Series, clarity: Floats) -> Themes:
    themes = Themes.of_topics(series.topics, series.weights, series.leading, series.top3)
    categories = category_weights(workspace, series.articles["id"].to_list())
    return themes.with_categories(*categories, clarity) if categories else themes


def _keep(
    artifacts: Artifacts, key: str, make: Callable[[], Iterable[Asset]], parts: Sequence[str] = ()
) -> str:
    def write(folder: Path) -> Facts:
        table = pl.DataFrame(list(make()), Asset._fields, orient="row")
        table.with_columns(size=pl.col("content").bin.size()).write_parquet(
            folder / "files.parquet", compression="lz4", statistics=False, row_group_size=64
        )
        return {"files": len(table)}

    return artifacts.make(key, write, parts)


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
    for path in [*(folder / file for file in present.keys() - sizes), *site.glob(".*.draft")]:
        path.unlink()
