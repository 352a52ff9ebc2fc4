"""The search index of every stored article, one Tantivy index for each shard."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

import polars as pl
import tantivy

from newstide.errors import NewstideError, StudyInUseError
from newstide.settings.schema import TextKind
from newstide.stores.artifacts import Facts, fingerprint
from newstide.subjects.folding import analyzer, folded, index_pattern
from newstide.subjects.query import AllOf, Near, Not, Phrase, Query
from newstide.workspace import shards
from newstide.workspace.folder import Workspace
from newstide.workspace.reader import ArtifactReader

log = logging.getLogger(__name__)

_VERSION = 2  # raise it when `folding` changes
_KIND, _SHARD_KIND = "search", "postings"
_WRITER_BYTES = 256_000_000  # enough for a shard to be one segment
# The parts of an article that a query reads, in a study that models each kind of text.
PARTS: dict[TextKind, tuple[str, ...]] = {
    "full": ("title", "summary", "text"),
    "abstract": ("title", "summary"),
    "headline": ("title",),
}
PART_NAMES: dict[TextKind, str] = {
    "full": "headline, abstract or text",
    "abstract": "headline or abstract",
    "headline": "headline",
}


class SearchIndex(ArtifactReader):
    def matching(self, query: Query, kind: TextKind = "full") -> pl.Series:
        """The ids of the articles that match, in the parts that this kind of text has."""
        compiled, found = _compiled(_schema(), query, PARTS[kind]), []
        for key, searcher in self._searchers.items():
            try:
                result = searcher.search(compiled, searcher.num_docs, False, order_by_field="row")
            except ValueError as error:
                raise NewstideError(
                    f"The query cannot be searched ({error}). Give each * more letters."
                ) from None
            if rows := [row for row, _ in result.hits]:
                found.append(shards.read_shard(self.artifacts, key, ["id"])["id"].gather(rows))
        return pl.concat(found) if found else pl.Series("id", [], pl.String)

    @cached_property
    def shards(self) -> list[str]:
        return self.artifacts.parts(self.key, _SHARD_KIND)

    @cached_property
    def _searchers(self) -> dict[str, tantivy.Searcher]:
        folders = {key: str(self.artifacts.path(key)) for key in self.shards}
        return {key: tantivy.Index.open(folder).searcher() for key, folder in folders.items()}


def current_index(workspace: Workspace) -> SearchIndex:
    """The index of the articles that are stored now, or the last one while a run is under way."""
    artifacts, key = workspace.artifacts, workspace.state.latest.get(_KIND)
    last = SearchIndex(artifacts, key) if key and artifacts.exists(key) else None
    if last and last.facts["of"] == _stamp(workspace):
        return last
    with suppress(*([StudyInUseError] if last else [])), workspace.lock():
        return _updated(workspace, last.shards if last else [])
    assert last
    log.warning("A run is under way, so the search leaves out the articles that it has added.")
    return last


def keep_index(workspace: Workspace) -> None:
    """Bring the index up to date if there is one, so that it holds no removed article's words."""
    if _KIND in workspace.state.latest:
        current_index(workspace)


def _stamp(workspace: Workspace) -> list[object]:
    return [_VERSION, version("tantivy"), workspace.unchecked_articles.revision()]


def _updated(workspace: Workspace, earlier: list[str]) -> SearchIndex:
    artifacts, stamp = workspace.artifacts, _stamp(workspace)
    if not earlier:
        log.info("Indexing the articles. Later searches will be quick.")
    catalogue = workspace.articles.read().sort("date", "id", nulls_last=True)
    if catalogue.is_empty():
        raise NewstideError("The study has no articles. Add some with `newstide import FILE...`.")

    def shard_key(_: str, *content: object) -> str:
        return fingerprint(_SHARD_KIND, stamp[:2], content)

    parts = shards.partition(artifacts, earlier, catalogue, "full", shard_key)
    jobs = [(key, part["id"].to_list()) for key, part in parts.items()]
    shards.for_each(
        "index", lambda job: artifacts.make(job[0], partial(_write, workspace, job[1])), jobs
    )
    key = artifacts.make(fingerprint(_KIND, stamp, list(parts)), lambda _: {"of": stamp}, parts)
    return SearchIndex(artifacts, workspace.finish(_KIND, key))


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder().add_unsigned_field("row", fast=True)
    for part in PARTS["full"]:
        builder.add_text_field(part, tokenizer_name="folded")
    return builder.build()


def _write(workspace: Workspace, ids: list[str], folder: Path) -> Facts:
    articles = workspace.articles.read(ids, with_text=True)
    articles.select("id").write_parquet(folder / shards.FILE)
    index = tantivy.Index(_schema(), str(folder))
    index.register_tokenizer("folded", analyzer())
    writer = index.writer(_WRITER_BYTES, num_threads=1)
    texts = [folded(articles[part].fill_null("")) for part in PARTS["full"]]
    for row, parts in enumerate(zip(*texts, strict=True)):
        document = tantivy.Document()
        document.add_unsigned("row", row)
        for part, text in zip(PARTS["full"], parts, strict=True):
            document.add_text(part, text)
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    return {}


def _compiled(schema: tantivy.Schema, query: Query, parts: Sequence[str]) -> tantivy.Query:
    join, occur = tantivy.Query.boolean_query, tantivy.Occur
    if isinstance(query, Phrase | Near):
        phrase = query if isinstance(query, Phrase) else query.one
        searched = [
            p for p in parts if not phrase.field or (p == "title") == (phrase.field == "title")
        ]
        ways = [_placed(schema, p, way, phrase.slop) for p in searched for way in _layouts(query)]
        return join([(occur.Should, way) for way in ways])
    if isinstance(query, Not):
        unwanted = _compiled(schema, query.part, parts)
        return join([(occur.Must, tantivy.Query.all_query()), (occur.MustNot, unwanted)])
    how = occur.Must if isinstance(query, AllOf) else occur.Should
    return join([(how, _compiled(schema, part, parts)) for part in query.parts])


def _layouts(query: Phrase | Near) -> list[list[tuple[int, str]]]:
    """Each way to place the words. Tantivy's own slop would let the phrases come apart."""
    if isinstance(query, Phrase):
        return [list(enumerate(query.words))]
    return [
        [*enumerate(first.words), *enumerate(second.words, len(first.words) + gap)]
        for first, second in ((query.one, query.other), (query.other, query.one))
        for gap in range(query.gap + 1)
    ]


def _placed(
    schema: tantivy.Schema, part: str, words: list[tuple[int, str]], slop: int
) -> tantivy.Query:
    patterns = [(place, index_pattern(word)) for place, word in words]
    plain, make = patterns == words, tantivy.Query
    if len(words) == 1:
        return (make.term_query if plain else make.regex_query)(schema, part, patterns[0][1])
    return (make.phrase_query if plain else make.regex_phrase_query)(
        schema, part, [*patterns], slop
    )
