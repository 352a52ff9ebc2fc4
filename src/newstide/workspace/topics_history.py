"""The versions of topics.csv that newstide has read or written, oldest first."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from string import ascii_lowercase
from typing import Literal, Self

from pydantic import BaseModel, Field

from newstide.errors import NewstideError, refuse_newer
from newstide.stores.files import write_atomically
from newstide.topics.curation import Entry, same_edits

HISTORY_FILE = "topics-history.json"
HISTORY_FORMAT = 1
MOST_VERSIONS, MOST_BYTES = 1000, 5_000_000
_FEWEST_VERSIONS = 3  # the last saved file, and what came before and after it

Cause = Literal["file", "merge", "model", "page", "restore", "reset"]


class Version(BaseModel):
    number: int
    time: datetime
    cause: Cause
    revision: str  # as in the file's `auto_revision` column; empty if it had none
    rows: list[int]  # positions in `TopicsHistory.entries`, as are `unmatched`
    unmatched: list[int]


class TopicsHistory(BaseModel):
    """The last version is the curation that stands. Versions share the rows that are alike."""

    format: int = HISTORY_FORMAT
    entries: list[Entry] = Field(default_factory=list)
    versions: list[Version] = Field(default_factory=list)
    stamp_was_removed: bool = False  # a file has been read with a stamp, and saved without it

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes()) if path.exists() else {}
            refuse_newer(path, stored.get("format", HISTORY_FORMAT), HISTORY_FORMAT)
            return cls.model_validate(stored)
        except (ValueError, AttributeError, TypeError):
            raise NewstideError(
                f"{path} is damaged. Restore it, or delete it: topics.csv then counts as it is, "
                "and its earlier versions are lost."
            ) from None

    def write(self, path: Path) -> None:
        self._keep_last(MOST_VERSIONS)
        while len(content := self.model_dump_json().encode()) > MOST_BYTES:
            if len(self.versions) <= _FEWEST_VERSIONS:
                break
            self._keep_last(max(len(self.versions) * 9 // 10, _FEWEST_VERSIONS))
        write_atomically(path, content)

    def rows(self, version: Version) -> list[Entry]:
        return [self.entries[at] for at in version.rows]

    def unmatched(self, version: Version) -> list[Entry]:
        return [self.entries[at] for at in version.unmatched]

    @property
    def last_rows(self) -> list[Entry]:
        return self.rows(self.versions[-1]) if self.versions else []

    @property
    def last_unmatched(self) -> list[Entry]:
        return self.unmatched(self.versions[-1]) if self.versions else []

    def has_issued(self, revision: str) -> bool:
        """Say whether this study wrote the stamp, and did not merely read it in a file."""
        return any(v.revision == revision and v.cause != "file" for v in self.versions)

    def add_file(self, revision: str, rows: Sequence[Entry], unmatched: Sequence[Entry]) -> bool:
        """Add a saved file unless it repeats the last version, and say whether it was added."""
        is_new = not (
            self.versions
            and self.versions[-1].revision == revision
            and same_edits(self.last_rows, rows)
            and same_edits(self.last_unmatched, unmatched)
        )
        if is_new:
            self.add("file", revision, rows, unmatched)
        return is_new

    def add(
        self, cause: Cause, revision: str, rows: Sequence[Entry], unmatched: Sequence[Entry]
    ) -> None:
        known = {repr(entry): at for at, entry in enumerate(self.entries)}

        def position(entry: Entry) -> int:
            if (at := known.setdefault(repr(entry), len(self.entries))) == len(self.entries):
                self.entries.append(entry)
            return at

        self.versions.append(
            Version(
                number=self.versions[-1].number + 1 if self.versions else 1,
                time=datetime.now().astimezone().replace(microsecond=0),
                cause=cause,
                revision=revision,
                rows=list(map(position, rows)),
                unmatched=list(map(position, unmatched)),
            )
        )

    def new_revision(self, rows: Sequence[Entry]) -> str:
        """Make a stamp for the next version. Spreadsheets change digits, so it has only letters."""
        earlier = [(version.number, version.revision) for version in self.versions[-1:]]
        digest = hashlib.sha256(repr((earlier, rows)).encode()).digest()
        return "rev-" + "".join(ascii_lowercase[byte % 26] for byte in digest[:8])

    def _keep_last(self, count: int) -> None:
        if len(self.versions) <= count:
            return
        self.versions = self.versions[-count:]
        used = sorted({at for kept in self.versions for at in (*kept.rows, *kept.unmatched)})
        moved = {old: new for new, old in enumerate(used)}
        self.entries = [self.entries[at] for at in used]
        for version in self.versions:
            version.rows = [moved[at] for at in version.rows]
            version.unmatched = [moved[at] for at in version.unmatched]
