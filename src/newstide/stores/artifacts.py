"""Stage results, each a folder of files under a fingerprint of all that went into it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from pydantic_core import to_jsonable_python

from newstide import progress
from newstide.errors import NewstideError, refuse_newer
from newstide.stores.files import locked_draft, remove_dead_draft

FORMAT = 1
MANIFEST = "manifest.json"
_DRAFT = "draft"

Facts = dict[str, Any]
MakeKey = Callable[..., str]  # takes what `fingerprint` does


def fingerprint(kind: str, *inputs: object) -> str:
    """An artifact's key, such as `score-1f0c…`. The inputs are anything that JSON can hold."""
    spelled = json.dumps([FORMAT, inputs], sort_keys=True, default=to_jsonable_python)
    return f"{kind}-{hashlib.sha256(spelled.encode()).hexdigest()[:20]}"


def kind_of(key: str) -> str:
    return key.partition("-")[0]


class Artifacts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def exists(self, key: str) -> bool:
        """Whether the artifact, and each one that it is made of, is whole."""
        manifest = self._manifest(key)
        return manifest is not None and all(map(self.exists, manifest["parts"]))

    def snapshot(self) -> Self:
        """Return a view that reads each manifest only once, and so misses later changes."""
        view = copy(self)
        vars(view)["_manifest"] = cache(self._manifest)
        return view

    def make(self, key: str, write: Callable[[Path], Facts], parts: Iterable[str] = ()) -> str:
        """Unless the artifact exists, have `write` fill an empty folder and return its facts.

        `parts` are the artifacts that this one is useless without.
        """
        if self.exists(key):
            return key
        with self._draft(key) as draft:
            facts = write(draft)
            sizes = {path.name: path.stat().st_size for path in draft.iterdir()}
            manifest = {"format": FORMAT, "files": sizes, "parts": list(parts), "facts": facts}
            (draft / MANIFEST).write_text(json.dumps(manifest, default=to_jsonable_python))
        self._made(key)
        progress.count({progress.RESULTS_MADE: 1})
        return key

    def path(self, key: str) -> Path:
        """The local folder that holds the artifact's files."""
        self._whole_manifest(key)
        return self.folder / key

    def facts(self, key: str) -> Facts:
        facts: Facts = self._whole_manifest(key)["facts"]
        return facts

    def parts(self, key: str, kind: str) -> list[str]:
        return [part for part in self._whole_manifest(key)["parts"] if kind_of(part) == kind]

    def keys(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("*") if path.is_dir())

    def delete(self, key: str) -> None:
        shutil.rmtree(self.folder / key, ignore_errors=True)

    def delete_kinds(self, kinds: Collection[str]) -> None:
        for key in self.keys():
            if kind_of(key) in kinds:
                self.delete(key)

    def prune(self, keep: Iterable[str]) -> None:
        """Delete all but these artifacts and their parts. A draft that is being written stays."""
        for key in set(self.keys()) - self.with_parts(keep):
            if kind_of(key) == _DRAFT:
                remove_dead_draft(self.folder / key)
            else:
                self.delete(key)

    def with_parts(self, keys: Iterable[str]) -> set[str]:
        found: set[str] = set()
        waiting = list(keys)
        while waiting:
            found.add(key := waiting.pop())
            if manifest := self._manifest(key):
                waiting += set(manifest["parts"]) - found
        return found

    @contextmanager
    def _draft(self, key: str) -> Iterator[Path]:
        """An empty folder that becomes the artifact in one step, unless the block fails."""
        self.folder.mkdir(exist_ok=True)
        with locked_draft(self.folder / f"{_DRAFT}-{uuid4().hex}") as draft:
            target = self.folder / key
            draft.mkdir()
            yield draft
            # One that another writer finished meanwhile stays: someone may be reading it.
            if target.exists() and not self._manifest_on_disk(key):
                shutil.rmtree(target, ignore_errors=True)
            try:
                draft.rename(target)
            except OSError:
                if not self._manifest_on_disk(key):
                    raise

    def _made(self, key: str) -> None:
        """A store that keeps a second copy of each new artifact makes it here."""

    def _manifest(self, key: str) -> Facts | None:
        return self._manifest_on_disk(key)

    def _manifest_on_disk(self, key: str) -> Facts | None:
        """Returns None if the artifact is missing, or one of its files is cut short."""
        folder = self.folder / key
        try:
            manifest: Facts = json.loads((folder / MANIFEST).read_bytes())
            refuse_newer(folder, manifest["format"], FORMAT)
            sizes = {name: (folder / name).stat().st_size for name in manifest["files"]}
        except (FileNotFoundError, ValueError):
            return None
        return manifest if sizes == manifest["files"] else None

    def _whole_manifest(self, key: str) -> Facts:
        if manifest := self._manifest(key):
            return manifest
        raise NewstideError(f"{self.folder / key} is missing or damaged. Run `newstide run`.")
