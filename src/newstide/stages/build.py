"""The build stage: the site.

Its assets are in groups, by what they rest on, so that a refresh or an edit of topics.csv makes
few again. Each group has an artifact that lists its files, and is made only if site/ lacks one.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl

from newstide.analysis.lines import Lines
from newstide.analysis.sections import topics_by_section
from newstide.explorer import assets
from newstide.explorer.assets import Asset
from newstide.explorer.cards import Cards, public_groups
from newstide.explorer.catalogue import BLOCK_ROWS, block_assets, corpus_asset, neighbour_assets
from newstide.explorer.contract import Contents
from newstide.explorer.redaction import redact_record
from newstide.explorer.refits import Refits
from newstide.explorer.words import word_assets
from newstide.numeric.threads import blocks, serial_blas, thread_map
from newstide.stages import stage_key
from newstide.stages.carried import carried_links, carried_passages, forget_passages
from newstide.stores.artifacts import Artifacts, Facts
from newstide.stores.files import claim, write_atomically, write_exclusively
from newstide.workspace.folder import Workspace
from newstide.workspace.model import Model
from newstide.workspace.robustness import Robustness
from newstide.workspace.series import Series
from newstide.workspace.term_totals import forget_term_totals, term_totals

_WRITERS = 8  # each spends most of its time waiting for the disk
_NOTES, _SECRET = "site", "id_secret"


@dataclass(frozen=True)
class SiteInputs:
    """What the features add to a site. The functions are called only if it must be made again."""

    methods: Facts
    stamp: object  # changes whenever, for one series, the functions' results would
    lines: Callable[[], Lines]
    neighbours_stamp: str
    neighbours: Callable[[], pl.DataFrame]  # each article's `similar` and `dissimilar` rows
    robustness: Robustness | None
    latest: Callable[[Lines, Cards], list[Asset]]


def build(workspace: Workspace, series: Series, inputs: SiteInputs) -> Path:
    """Build the site and return its entry page. Until that is replaced, the old site is whole."""
    site, settings = claim(workspace.site), workspace.settings
    methods = redact_record(inputs.methods)
    folder = _AssetFolder(workspace.artifacts, site / assets.FOLDER)
    key = _add_assets(workspace, folder, series, replace(inputs, methods=methods))

    page = assets.entry_page(settings.title, settings.description, folder.files(key))
    for name, content in {
        assets.METHODS_FILE: assets.as_json(methods),
        assets.FEED_FILE: (folder.folder / folder.files(key)["feed"]).read_bytes(),
        workspace.page.name: page,
    }.items():
        if not (site / name).is_file() or (site / name).read_bytes() != content:
            write_atomically(site / name, content)
    folder.keep_only(key)
    workspace.finish("build", key)
    return workspace.page


def _add_assets(
    workspace: Workspace, folder: "_AssetFolder", series: Series, inputs: SiteInputs
) -> str:
    """Write the groups that the folder lacks. Returns the key of the one that includes them all."""
    settings, static, secret = workspace.settings, assets.static_assets(), _id_secret(workspace)
    version, smooth = (assets.FORMAT, [a.file for a in static]), settings.timeline.chosen_smooth
    catalogue = stage_key("catalogue", version, series.scores.key, settings.site, secret.hex())
    placed = hashlib.sha256(series.period_of.tobytes()).hexdigest()
    words = stage_key("catalogue", "words", catalogue, placed)
    similar = stage_key("catalogue", "neighbours", version, inputs.neighbours_stamp)
    key = stage_key("build", words, similar, series.key, inputs.methods, inputs.stamp, smooth)
    if folder.has(key):
        return key

    def add_lines(lines: Lines) -> tuple[Contents, list[str]]:
        links = carried_links(workspace, series.scores.selection)
        cards = Cards(series.scores.selection.scan(), links, settings.site.snippets, secret)
        if not folder.has(catalogue):
            _add_catalogue(folder, catalogue, version, cards, series.scores.model)
        contents = _contents(workspace, series, cards, lines, inputs)
        weights = stage_key("catalogue", "weights", words, contents.weights_stamp)
        folder.ensure(weights, contents.weight_assets)
        about_lines = stage_key("catalogue", "lines", key)
        folder.ensure(about_lines, lambda: chain(inputs.latest(lines, cards), contents.assets()))
        return contents, [weights, about_lines]

    add_words = partial(folder.ensure, words, partial(_word_assets, workspace, series))
    # The search for neighbours mostly releases the GIL, so the other groups are made meanwhile.
    with serial_blas(), ThreadPoolExecutor(1) as pool:
        adding_lines = pool.submit(add_lines, inputs.lines())
        adding_words = pool.submit(add_words)
        folder.ensure(similar, lambda: neighbour_assets(inputs.neighbours()))
        # Whichever thread is free first takes the words.
        if adding_words.cancel():
            add_words()
        else:
            adding_words.result()
        contents, of_lines = adding_lines.result()
    groups = [catalogue, words, similar, *of_lines]
    study = contents.study_asset(folder.files(*groups))
    folder.add(key, [*static, study], groups)
    return key


def _id_secret(workspace: Workspace) -> bytes:
    """The key behind the stand-ins for private ids. It is kept for as long as the articles are."""
    if _SECRET not in workspace.articles.notes(_NOTES):
        workspace.articles.write_notes(_NOTES, {_SECRET: secrets.token_hex(32)})
    return bytes.fromhex(workspace.articles.notes(_NOTES)[_SECRET])


def _terms(model: Model) -> pl.DataFrame:
    return model.terms.with_columns(term=model.written_terms)


def _add_catalogue(
    folder: "_AssetFolder", key: str, version: object, cards: Cards, model: Model
) -> None:
    """Each block of rows is a group, which stands for as long as its articles keep their rows."""

    def add_block(rows: slice) -> str:
        block = stage_key("catalogue", version, cards.stamp(rows))
        folder.ensure(block, partial(block_assets, cards, rows))
        return block

    fitted = model.facts["texts" if model.passage_words else "articles"]
    corpus = corpus_asset(
        cards, _terms(model), fitted, "passages" if model.passage_words else "articles"
    )
    folder.add(key, [corpus], thread_map(add_block, blocks(len(cards), BLOCK_ROWS)))


def _word_assets(workspace: Workspace, series: Series) -> Iterator[Asset]:
    if not workspace.settings.site.words:
        forget_term_totals(workspace)
        return iter(())
    scores, model = series.scores, series.scores.model
    count, stories = partial(term_totals, workspace, scores), scores.selection.stories
    return word_assets(_terms(model), model.lexicon, count, series.period_of, stories)


def _contents(
    workspace: Workspace, series: Series, cards: Cards, lines: Lines, inputs: SiteInputs
) -> Contents:
    snippets = workspace.settings.site.snippets
    if sections := topics_by_section(series.weights, cards.sections):
        sections = replace(sections, shares=sections.shares[series.topics["keep"].to_numpy()])
    split_by = dict.fromkeys([*series.settings.groups, "source", "section"])
    found, has_passages = inputs.robustness, snippets and series.scores.model.passage_words
    if not has_passages:
        forget_passages(workspace)
    return Contents(
        cards,
        pl.DataFrame([public_groups(series.groups(name)) for name in split_by]),
        series.scores.selection.columns("date", "precision", "source"),
        series.periods,
        series.period_of,
        lines,
        sections,
        series.scores.clarity,
        inputs.methods,
        snippets,
        partial(carried_passages, workspace, series.scores) if has_passages else None,
        Refits(found.table, found.notes, found.envelope, found.spikes) if found else None,
        dict(series.model_topics.select("topic", "target").rows()),
        workspace.settings.timeline.chosen_smooth,
    )


class _AssetFolder:
    """site/assets, with an artifact for each group of files in it."""

    def __init__(self, artifacts: Artifacts, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.artifacts, self.folder = artifacts, folder
        self.found = {path.name: path.stat().st_size for path in folder.iterdir() if path.is_file()}

    def files(self, *keys: str) -> dict[str, str]:
        return {
            name: file for key in keys for name, file in self.artifacts.facts(key)["files"].items()
        }

    def has(self, key: str) -> bool:
        """Whether every file of the group is there, at its full size."""
        exists = self.artifacts.exists(key)
        return exists and self.artifacts.facts(key)["sizes"].items() <= self.found.items()

    def ensure(self, key: str, make: Callable[[], Iterable[Asset]]) -> None:
        if not self.has(key):
            self.add(key, make())

    def add(self, key: str, group: Iterable[Asset], parts: Sequence[str] = ()) -> None:
        """Write the group's files, and then its artifact. It includes the groups in `parts`."""
        facts: Facts = {"files": self.files(*parts), "sizes": {}}
        for part in parts:
            facts["sizes"] |= self.artifacts.facts(part)["sizes"]
        with ThreadPoolExecutor(_WRITERS) as writers:
            writes = []
            for name, file, content in group:
                facts["files"][name], facts["sizes"][file] = file, len(content)
                if self.found.get(file) != len(content):
                    writes.append(writers.submit(write_exclusively, self.folder / file, content))
        for write in writes:
            write.result()
        if self.artifacts.exists(key) and self.artifacts.facts(key) != facts:
            self.artifacts.delete(key)
        self.artifacts.make(key, lambda _: facts, parts)

    def keep_only(self, key: str) -> None:
        for file in self.found.keys() - self.files(key).values():
            (self.folder / file).unlink(missing_ok=True)  # a crash's draft may have been used again
