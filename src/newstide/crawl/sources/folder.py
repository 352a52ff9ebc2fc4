"""A folder of files, such as a newsroom's exports. New and changed ones are imported."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from newstide.crawl.protocol import Api, Reader
from newstide.errors import NewstideError, OutageError, refuse_newer
from newstide.files.options import ImportOptions
from newstide.files.output import file_kind
from newstide.files.plurals import counted
from newstide.settings.schema import SourceSettings
from newstide.stores.articles import digest
from newstide.stores.imports import read_imports
from newstide.stores.removals import read_removals

if TYPE_CHECKING:
    from newstide.files.articles import Incoming
    from newstide.workspace.folder import Workspace

log = logging.getLogger(__name__)

# Stores files' articles by their paths, under a rule for conflicts. Returns how many are new.
Importer = Callable[["Workspace", dict[str, "Incoming"], str], int]

FORMAT = 1
_NOTES = "folder-files"
_FAULTS_SHOWN = 5
# Each of these is an import of its own. Other files are mostly one article, and go in together.
_TABLES = ".csv .tsv .tab .xlsx .xls .ods .parquet .pq .jsonl .ndjson .zip".split()
_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp")


def import_folder(workspace: "Workspace", source: SourceSettings, importer: Importer) -> int:
    """Returns how many articles are new. A file that cannot be read stops no other."""
    return _FolderImport(workspace, source).run(importer)


def due_files(workspace: "Workspace", source: SourceSettings) -> int:
    """Count the files that are new or changed."""
    return len(_FolderImport(workspace, source).due)


def folder_status(workspace: "Workspace", source: SourceSettings) -> list[str]:
    """Say how many of the folder's files have been seen, and which were kept out."""
    notes = workspace.articles.notes(_notes_of(source))
    faults = [f"{place}: {note['fault']}" for place, note in sorted(notes.items()) if note["fault"]]
    return [
        f"{source.path}: {counted(len(notes), 'file')} seen, {len(faults):,} held back",
        *faults[:_FAULTS_SHOWN],
    ]


def _notes_of(source: SourceSettings) -> str:
    return f"{_NOTES} {source.path}"


class _FolderImport:
    def __init__(self, workspace: "Workspace", source: SourceSettings) -> None:
        self._workspace, self._store = workspace, workspace.articles
        self._root = (workspace.folder / Path(source.path or "").expanduser()).resolve()
        if not self._root.is_dir():
            raise NewstideError(f"{self._root} is not a folder. Check `path` under [[sources]].")
        if workspace.folder.is_relative_to(self._root) or self._root.is_relative_to(workspace.data):
            raise NewstideError(
                f"{self._root} holds the study's own files. Under [[sources]], set `path` to a "
                "folder that holds only articles."
            )
        self._options = ImportOptions(
            **source.model_dump(include=set(ImportOptions.model_fields), exclude_none=True)
        )
        # By a file's path within the folder: its `stamp`, and any `fault` that kept it out.
        self._kind = _notes_of(source)
        self._notes = self._store.notes(self._kind)
        for note in self._notes.values():
            refuse_newer("The record of a folder", note["format"], FORMAT)
        self._stamps = self._stamped_files()
        self.due = [
            place
            for place, stamp in self._stamps.items()
            if self._notes.get(place, {}).get("stamp") != stamp
        ]

    def run(self, importer: Importer) -> int:
        tables = [[place] for place in self.due if _is_table(place)]
        others = [place for place in self.due if not _is_table(place)]
        changed = [place for place in others if self._was_imported(place)]
        new = [place for place in others if not self._was_imported(place)]
        added = sum(self._import(some, importer) for some in [*tables, changed, new] if some)
        gone = [p for p, note in self._notes.items() if note["fault"] and p not in self._stamps]
        self._store.write_notes(self._kind, dict.fromkeys(gone))
        self._warn_of_faults()
        return added

    def _stamped_files(self) -> dict[str, str]:
        """A file that changes while it is read gets another stamp, and is read again next time."""
        from newstide.files.folders import files_in

        stamps, options = {}, self._options.model_dump_json()
        for place in sorted(files_in(self._root)):
            if place.isprintable() and (path := self._root / place).is_file():
                status = path.stat()
                stamps[place] = digest(f"{status.st_size} {status.st_mtime_ns} {options}")
        return {place: stamp for place, stamp in stamps.items() if not place.endswith(_UNFINISHED)}

    def _was_imported(self, place: str) -> bool:
        return bool(self._notes.get(place, {}).get("imported"))

    def _import(self, places: Sequence[str], importer: Importer) -> int:
        added, fault = 0, None
        try:
            added = self._store_articles(places, importer)
        except OutageError:
            raise
        except NewstideError as error:
            if half := len(places) // 2:
                return self._import(places[:half], importer) + self._import(places[half:], importer)
            fault = str(error)
        notes = {
            place: {
                "format": FORMAT,
                "stamp": self._stamps[place],
                "imported": not fault or self._was_imported(place),
                "fault": fault,
            }
            for place in places
        }
        self._store.write_notes(self._kind, notes)
        self._notes |= notes
        return added

    def _store_articles(self, places: Sequence[str], importer: Importer) -> int:
        from newstide.files.articles import read_articles

        path, only = (
            (self._root / places[0], None) if _is_table(places[0]) else (self._root, places)
        )
        read = read_articles(path, self._options, self._workspace.settings.text.language, only)
        for level, message in read.notes:
            log.log(level, message)
        kept = read.articles.filter(~pl.col("id").is_in(list(read_removals(self._store))))
        if kept.is_empty() and len(read.articles):
            return 0
        corrects = self._was_imported(places[0]) and not self._contradicts_others(path, kept)
        rule = "replace" if corrects else self._options.on_conflict
        return importer(self._workspace, {str(path): replace(read, articles=kept)}, rule)

    def _contradicts_others(self, path: Path, articles: pl.DataFrame) -> bool:
        """A file corrects only its own articles: two tables may both number their rows from 1."""
        from newstide.files.ids import compared_with_stored

        records = read_imports(self._store)
        own = {id_ for record in records if record.file == str(path) for id_ in record.articles}
        others = self._store.read([id_ for id_ in articles["id"] if id_ not in own])
        return bool(compared_with_stored(articles, others)["differs"].any())

    def _warn_of_faults(self) -> None:
        faults = [(p, fault) for p in self._stamps if (fault := self._notes[p]["fault"])]
        for place, fault in faults[:_FAULTS_SHOWN]:
            log.warning(f"{place} in {self._root} is not imported. {fault}")
        if len(faults) > _FAULTS_SHOWN:
            log.warning(f"{len(faults) - _FAULTS_SHOWN:,} more files there are not imported.")
        if any(" --" in fault for _, fault in faults):
            log.warning(
                'For a folder, such an option goes under [[sources]], as in date_format = "dmy", '
                'on_conflict = "keep-both" or columns = { text = "Story" }.'
            )


def _is_table(place: str) -> bool:
    return file_kind(Path(place)) in _TABLES


API = Api(
    name="folder",
    reader=Reader,
    has_days=False,
    needs=("path",),
    takes=tuple(ImportOptions.model_fields),
    poll_minutes=15,
)
