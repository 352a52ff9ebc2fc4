"""The build stage: the site.

Its assets are in three groups. The catalogue is about articles, and the words about terms; only
the rest change with topics.csv. Each group has an artifact that lists its files, and is made again
only if site/ lacks one of them.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from newstide.analysis.lines import Lines
from newstide.analysis.sections import topics_by_section
from newstide.explorer import assets
from newstide.explorer.assets import Asset
from newstide.explorer.cards import public_cards, public_groups
from newstide.explorer.catalogue import catalogue_assets
from newstide.explorer.contract import Contents
from newstide.explorer.redaction import redact_record
from newstide.explorer.refits import Refits
from newstide.explorer.words import word_assets
from newstide.numeric.arrays import Ints
from newstide.stages import stage_key
from newstide.stores.artifacts import Artifacts, Facts
from newstide.stores.files import claim, write_atomically
from newstide.workspace.best_passages import best_passages
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model
from newstide.workspace.robustness import Robustness
from newstide.workspace.series import Series

_WRITERS = 8  # each spends most of its time waiting for the disk
_CARDS = "cards.parquet"
_NOTES, _SECRET = "site", "id_secret"


@dataclass(frozen=True)
class SiteInputs:
    """What the features add to a site. The functions are called only if it must be made again."""

    methods: Facts
    stamp: object  # changes whenever, for one series, the functions' results would
    lines: Callable[[], Lines]
    # For these articles' rows: the artifact that lists their recommendations, and that list.
    neighbours: Callable[[Ints], tuple[str, pl.DataFrame]]
    robustness: Robustness | None
    latest: Callable[[Lines, pl.DataFrame], list[Asset]]  # from the lines and the public cards


def build(workspace: Workspace, series: Series, inputs: SiteInputs) -> Path:
    """Build the site and return its entry page. Until that is replaced, the old site is whole."""
    site, scores, static = claim(workspace.site), series.scores, assets.static_assets()
    settings, methods = workspace.settings, redact_record(inputs.methods)
    folder = _AssetFolder(workspace.artifacts, site / assets.FOLDER)

    version = assets.FORMAT, [part.file for part in static]
    catalogue = stage_key("catalogue", version, scores.key, settings.site)
    placed = hashlib.sha256(series.period_of.tobytes()).hexdigest()
    words = stage_key("catalogue", "words", catalogue, placed)
    with ThreadPoolExecutor(1) as beside:
        counting = None
        if not folder.has(words):
            counted = _word_assets(series) if settings.site.words else ()
            counting = beside.submit(folder.add, words, counted)
        if not folder.has(catalogue):
            articles, model = series.articles, scores.model
            cards = public_cards(articles, settings.site.snippets, partial(_id_secret, workspace))
            fitted = model.facts["texts" if model.passage_words else "articles"]
            unit = "passages" if model.passage_words else "articles"
            made = catalogue_assets(cards, articles["text_kind"], _terms(model), fitted, unit)
            folder.add(catalogue, made, cards=cards)
        if counting:
            counting.result()

    about_articles = folder.files(catalogue) | folder.files(words)
    key = stage_key("build", catalogue, about_articles, series.key, methods, inputs.stamp)
    if not folder.has(key):
        cards = pl.read_parquet(workspace.artifacts.path(catalogue) / _CARDS, glob=False)
        contents = _contents(series, cards, inputs, methods, settings.site.snippets)
        neighbours, listed = inputs.neighbours(contents.recommended_rows)
        latest = inputs.latest(contents.lines, cards)
        about_lines = contents.assets(listed, about_articles | {a.name: a.file for a in latest})
        folder.add(key, [*static, *latest, *about_lines], [catalogue, words, neighbours])

    page = assets.entry_page(settings.title, settings.description, folder.files(key))
    for name, content in {
        assets.METHODS_FILE: assets.as_json(methods),
        assets.FEED_FILE: (folder.folder / folder.files(key)["feed"]).read_bytes(),
        workspace.page.name: page,
    }.items():
        if not (site / name).is_file() or (site / name).read_bytes() != content:
            write_atomically(site / name, content)
    folder.keep_only(catalogue, words, key)
    workspace.finish("build", key)
    return workspace.page


def _id_secret(workspace: Workspace) -> bytes:
    """The key behind the stand-ins for private ids. It is kept for as long as the articles are."""
    if _SECRET not in workspace.articles.notes(_NOTES):
        workspace.articles.write_notes(_NOTES, {_SECRET: secrets.token_hex(32)})
    return bytes.fromhex(workspace.articles.notes(_NOTES)[_SECRET])


def _terms(model: Model) -> pl.DataFrame:
    return model.terms.with_columns(term=model.written_terms)


def _word_assets(series: Series) -> Iterator[Asset]:
    scores, shards = series.scores, series.scores.tfidf_shards()
    rows, stories = series.articles["row"].to_numpy(), scores.selection.stories
    model = scores.model
    return word_assets(_terms(model), model.lexicon, shards, rows, series.period_of, stories)


def _contents(
    series: Series, cards: pl.DataFrame, inputs: SiteInputs, methods: Facts, snippets: bool
) -> Contents:
    if sections := topics_by_section(series.weights, cards["section"]):
        sections = replace(sections, shares=sections.shares[series.topics["keep"].to_numpy()])
    split_by = dict.fromkeys([*series.settings.groups, "source", "section"])
    found, has_passages = inputs.robustness, snippets and series.scores.model.passage_words
    return Contents(
        cards,
        pl.DataFrame([public_groups(series.groups(name)) for name in split_by]),
        series.articles.select("date", "precision", "source"),
        series.periods,
        series.period_of,
        inputs.lines(),
        sections,
        series.scores.clarity,
        methods,
        snippets,
        partial(best_passages, series.scores) if has_passages else None,
        Refits(found.table, found.notes, found.envelope, found.spikes) if found else None,
    )


class _AssetFolder:
    """site/assets, with an artifact for each group of files in it."""

    def __init__(self, artifacts: Artifacts, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.artifacts, self.folder = artifacts, folder
        self.found = {path.name: path.stat().st_size for path in folder.iterdir() if path.is_file()}

    def files(self, key: str) -> dict[str, str]:
        return dict(self.artifacts.facts(key)["files"])

    def has(self, key: str) -> bool:
        """Whether every file of the group is there, at its full size."""
        exists = self.artifacts.exists(key)
        return exists and self.artifacts.facts(key)["sizes"].items() <= self.found.items()

    def add(
        self,
        key: str,
        group: Iterable[Asset],
        parts: Sequence[str] = (),
        cards: pl.DataFrame | None = None,
    ) -> None:
        """Write the group's files, and then its artifact, which keeps any `cards`."""
        facts: Facts = {"files": {}, "sizes": {}}
        with ThreadPoolExecutor(_WRITERS) as writers:
            writes = []
            for name, file, content in group:
                facts["files"][name], facts["sizes"][file] = file, len(content)
                if self.found.get(file) != len(content):
                    writes.append(writers.submit(write_atomically, self.folder / file, content))
        for write in writes:
            write.result()
        if self.artifacts.exists(key) and self.artifacts.facts(key) != facts:
            self.artifacts.delete(key)

        def describe(artifact: Path) -> Facts:
            if cards is not None:
                cards.write_parquet(artifact / _CARDS, compression="lz4", statistics=False)
            return facts

        self.artifacts.make(key, describe, parts)

    def keep_only(self, *keys: str) -> None:
        for file in self.found.keys() - {file for key in keys for file in self.files(key).values()}:
            (self.folder / file).unlink()
