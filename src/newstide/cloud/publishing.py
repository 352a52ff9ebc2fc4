"""Put a site into a bucket so that at every moment one whole version of it is there."""

import hashlib
import mimetypes
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from newstide.cloud.bucket import Bucket, S3Object, in_parallel
from newstide.cloud.releases import (
    ENTRY,
    FORMAT,
    RECORD,
    Release,
    ReleaseHistory,
    copy_name,
    is_hashed,
)
from newstide.errors import NewstideError, refuse_newer
from newstide.progress import report

_STUDY, _DIGEST, _RELEASE = "newstide-study", "newstide-sha256", "newstide-release"
_FOREVER = "public, max-age=31536000, immutable"
# Python's own table would also consult the machine's, which may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".txt": "text/plain",
    ".xml": "application/atom+xml",
}

Reader = Callable[[str], bytes]


@dataclass(frozen=True)
class Changes:
    uploads: list[str]
    removals: list[str]
    unchanged: int


class PublishedSite:
    """A site in a bucket. Only objects with the study's id in their metadata are changed."""

    def __init__(self, url: str, study: str, keep_days: int, take_over: bool = False) -> None:
        self._bucket, self._study, self._keep_days = Bucket(url), study, keep_days
        self._stored = self._bucket.get(RECORD)
        self._entry = self._bucket.head(ENTRY)
        marks = self._entry.metadata if self._entry else {}
        self._live = marks.get(_RELEASE)
        self._saved = self._read_record()
        record = self._saved or ReleaseHistory(studies=[marks.get(_STUDY, study)])
        if record.studies[0] != study and not take_over:
            raise NewstideError(
                f"Another study published {url}, or the one that this is a copy of, so nothing was "
                "changed. Choose another prefix, or replace that site with "
                "`newstide publish --take-over`."
            )
        studies = list(dict.fromkeys([study, *record.studies]))
        self._record = record.model_copy(update={"studies": studies})

    def publish(self, site: Path, names: Iterable[str], dry_run: bool = False) -> Changes:
        """Upload these files of the folder `site`."""

        def read(name: str) -> bytes:
            return (site / name).read_bytes()

        return self._switch_to(Release(files={n: _digest(read(n)) for n in names}), read, dry_run)

    def roll_back(self, dry_run: bool = False) -> Changes:
        live = self._record.releases.get(self._live or "")
        release = self._record.releases.get(live.previous or "") if live else None
        if release is None:
            raise NewstideError(
                f"There is no earlier version at {self._bucket.url} to go back to. "
                "One is kept from the second `newstide publish` on."
            )

        def read(name: str) -> bytes:
            stored = self._bucket.get(copy_name(name, release.files[name]))
            if stored is None or _digest(stored.content) != release.files[name]:
                raise NewstideError(
                    f"The earlier version's {name} is gone from {self._bucket.url}, so that "
                    "version cannot come back. Build the site that you want, and publish it."
                )
            return stored.content

        return self._switch_to(release.without_strays(), read, dry_run)

    def _switch_to(self, release: Release, read: Reader, dry_run: bool) -> Changes:
        now, objects = datetime.now(UTC), release.objects
        during = self._record.adding(release, self._live, now)
        after = during.keeping(release.id, now, self._keep_days).without_strays()
        # A file with a fixed name goes with the last release that has it; only its copy stays.
        dropped = {name for old in during.releases.values() for name in old.files} - set(objects)
        stale = (during.objects - after.objects) | {n for n in dropped if not is_hashed(n)}
        found = self._heads({*objects, *stale} - {ENTRY}) | {ENTRY: self._entry}
        self._refuse_foreign(
            name for name in objects if found[name] and not self._owns(found[name])
        )

        def is_current(name: str) -> bool:
            stored = found[name]
            same = (
                stored is not None and stored.metadata.get(_DIGEST) == release.files[objects[name]]
            )
            return same and (name != ENTRY or self._live == release.id)

        def upload(name: str) -> None:
            file = objects[name]
            marks = {_STUDY: self._study, _DIGEST: release.files[file]}
            marks |= {_RELEASE: release.id} if name == ENTRY else {}
            self._bucket.replace(name, found[name], read(file), Metadata=marks, **_headers(name))

        due = [name for name in objects if not is_current(name)]
        fixed = [name for name in due if name in release.files and not is_hashed(name)]
        batches = [
            [name for name in due if name not in fixed],
            [name for name in fixed if name != ENTRY],
            [name for name in fixed if name == ENTRY],
        ]
        removals = sorted(name for name in stale if self._owns(found[name]))
        if not dry_run:
            self._save(during)
            finished = (done for batch in batches for done in in_parallel(upload, batch))
            for count, _ in enumerate(finished, 1):
                report("publish", count, len(due))
            self._bucket.delete(removals)
            self._save(after)
        uploads = [name for batch in batches for name in batch if name in release.files]
        shown = [name for name in removals if not name.startswith(".")]
        return Changes(uploads, shown, len(release.files) - len(uploads))

    def _heads(self, names: set[str]) -> dict[str, S3Object | None]:
        ordered = sorted(names)
        return dict(zip(ordered, in_parallel(self._bucket.head, ordered), strict=True))

    def _owns(self, stored: S3Object | None) -> bool:
        return stored is not None and stored.metadata.get(_STUDY) in self._record.studies

    def _refuse_foreign(self, names: Iterable[str]) -> None:
        if foreign := sorted(names, key=lambda name: (name != ENTRY, name)):
            raise NewstideError(
                f"{self._bucket.url}/{foreign[0]} was not published by this study, so nothing was "
                "changed. Choose another prefix, or remove that file yourself."
            )

    def _read_record(self) -> ReleaseHistory | None:
        if self._stored is None:
            return None
        where = f"{self._bucket.url}/{RECORD}"
        refuse_newer(where, int(self._stored.metadata.get("newstide-format", FORMAT)), FORMAT)
        try:
            return ReleaseHistory.model_validate_json(self._stored.content)
        except ValidationError:
            raise NewstideError(f"{where} is damaged. Delete it, and publish again.") from None

    def _save(self, record: ReleaseHistory) -> None:
        """Write the record, unless another publisher has changed it since it was read."""
        if record != self._saved:
            content, marks = record.model_dump_json().encode(), {"newstide-format": str(FORMAT)}
            self._stored = self._bucket.replace(
                RECORD, self._stored, content, Metadata=marks, **_headers(RECORD)
            )
            self._saved = record


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _headers(name: str) -> dict[str, str]:
    text = _TYPES.get(Path(name).suffix)
    other = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return {
        "ContentType": f"{text}; charset=utf-8" if text else other,
        "CacheControl": _FOREVER if is_hashed(name) else "no-cache",
    }
