"""The record, kept beside a published site, of who published which versions of it."""

import hashlib
import json
import re
from datetime import datetime, timedelta
from typing import Self

from pydantic import BaseModel

FORMAT = 1
ENTRY = "index.html"
_FIXED_NAMES = (ENTRY, "methods.json", "feed.xml")
RECORD = ".newstide/releases.json"


def is_hashed(name: str) -> bool:
    """Whether the name changes whenever the content does."""
    return bool(re.search(r"\.[0-9a-f]{12}\.\w+$", name))


def copy_name(name: str, digest: str) -> str:
    """Where this content of a file can be found for as long as its release is kept."""
    return name if is_hashed(name) else f".newstide/{digest[:20]}-{name}"


class Release(BaseModel):
    files: dict[str, str]  # name: SHA-256
    previous: str | None = None
    replaced_at: datetime | None = None

    @property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(self.files, sort_keys=True).encode()).hexdigest()[:20]

    @property
    def objects(self) -> dict[str, str]:
        """Each object that the release needs, and the file whose content it has."""
        copies = {copy_name(name, digest): name for name, digest in self.files.items()}
        return copies | {name: name for name in self.files}

    def without_strays(self) -> Self:
        """Leave out what no build makes. An earlier newstide uploaded the site's whole folder."""
        files = {
            name: digest
            for name, digest in self.files.items()
            if name in _FIXED_NAMES or (name.startswith("assets/") and is_hashed(name))
        }
        return self.model_copy(update={"files": files})


class ReleaseHistory(BaseModel):
    """The releases of a site. It is saved before an upload, in case that is interrupted.

    It does not say which release is live. The entry page's metadata does, and so cannot be wrong.
    """

    format: int = FORMAT
    studies: list[str]  # the owner, then those that it took the site over from
    releases: dict[str, Release] = {}

    def adding(self, release: Release, live: str | None, now: datetime) -> Self:
        if release.id == live and live in self.releases:
            return self
        previous = live if live in self.releases else None
        # An older release that comes back may still be open somewhere, so it keeps its time.
        known = self.releases.get(release.id, release)
        releases = self.releases | {release.id: known.model_copy(update={"previous": previous})}
        if previous:
            releases[previous] = releases[previous].model_copy(update={"replaced_at": now})
        return self.model_copy(update={"releases": releases})

    def keeping(self, live: str, now: datetime, days: int) -> Self:
        """The live release, the one before it, and those that a visitor may still have open."""
        kept = {
            id_: release
            for id_, release in self.releases.items()
            if id_ in (live, self.releases[live].previous)
            or (release.replaced_at and now - release.replaced_at < timedelta(days))
        }
        return self.model_copy(update={"releases": kept})

    def without_strays(self) -> Self:
        releases = {id_: release.without_strays() for id_, release in self.releases.items()}
        return self.model_copy(update={"releases": releases})

    @property
    def objects(self) -> set[str]:
        return {name for release in self.releases.values() for name in release.objects}
