"""Artifacts in S3, where other machines can reach them, with a copy in a local folder."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from newstide.errors import refuse_newer
from newstide.stores.artifacts import FORMAT, MANIFEST, Artifacts, Facts

if TYPE_CHECKING:
    from newstide.cloud.bucket import Bucket


class S3Artifacts(Artifacts):
    """Reads use the folder when they can, so they are quick and need no network.

    Everything under `url` belongs to this store. The `originals` belong to the studies that this
    one was copied from, and are only read.
    """

    def __init__(self, folder: Path, url: str, originals: Sequence[str] = ()) -> None:
        super().__init__(folder)
        self.url, self._original_urls = url, originals

    def share(self, keys: Iterable[str]) -> None:
        """Upload what S3 lacks of these artifacts and their parts."""
        self._upload(self.with_parts(keys), self._bucket.sizes())

    def keys(self) -> list[str]:
        return sorted({*super().keys(), *map(_key_of, self._bucket.sizes())})

    def delete(self, key: str) -> None:
        self._bucket.delete(self._bucket.sizes(f"{key}/"))
        super().delete(key)
        if any(original.head(f"{key}/{MANIFEST}") for original in self._originals):
            self.folder.mkdir(exist_ok=True)
            self._tombstone(key).touch()

    def prune(self, keep: Iterable[str]) -> None:
        """Also uploads what is kept and was made before the study used S3, or during an outage."""
        kept, stored = self.with_parts(keep), self._bucket.sizes()
        self._upload(kept, stored)
        self._bucket.delete(name for name in stored if _key_of(name) not in kept)
        Artifacts(self.folder).prune(kept)

    def _made(self, key: str) -> None:
        self._upload([key], {})

    def _manifest(self, key: str) -> Facts | None:
        if manifest := self._manifest_on_disk(key):
            return manifest
        originals = [] if self._tombstone(key).exists() else self._originals
        found = any(self._download(bucket, key) for bucket in (self._bucket, *originals))
        return self._manifest_on_disk(key) if found else None

    def _tombstone(self, key: str) -> Path:
        """While this file exists, the deleted artifact is not downloaded from an original."""
        return self.folder / f"{key}.deleted"

    def _upload(self, keys: Iterable[str], stored: dict[str, int]) -> None:
        from newstide.cloud.bucket import in_parallel

        files, manifests = [], []
        for key in keys:
            if manifest := self._manifest_on_disk(key):
                sizes = manifest["files"] | {
                    MANIFEST: (self.folder / key / MANIFEST).stat().st_size
                }
                if any(stored.get(f"{key}/{name}") != size for name, size in sizes.items()):
                    files += [f"{key}/{name}" for name in manifest["files"]]
                    manifests.append(f"{key}/{MANIFEST}")
        bucket = self._bucket
        for names in (files, manifests):
            list(in_parallel(lambda name: bucket.upload(name, self.folder / name), names))

    def _download(self, bucket: "Bucket", key: str) -> bool:
        """Returns False if the artifact is missing there, or one of its files is cut short."""
        from newstide.cloud.bucket import in_parallel

        stored = bucket.get(f"{key}/{MANIFEST}")
        if stored is None:
            return False
        try:
            manifest = json.loads(stored.content)
        except ValueError:
            return False
        refuse_newer(f"{bucket.url}/{key}", manifest["format"], FORMAT)
        sizes, files = bucket.sizes(f"{key}/"), manifest["files"]
        # A name with a path in it would be written outside the artifact's folder.
        if any(
            Path(name).name != name or sizes.get(f"{key}/{name}") != files[name] for name in files
        ):
            return False
        with self._draft(key) as draft:
            list(in_parallel(lambda name: bucket.download(f"{key}/{name}", draft / name), files))
            (draft / MANIFEST).write_bytes(stored.content)
        return True

    @cached_property
    def _bucket(self) -> "Bucket":
        return _open(self.url)

    @cached_property
    def _originals(self) -> list["Bucket"]:
        return list(map(_open, self._original_urls))


def _open(url: str) -> "Bucket":
    from newstide.cloud.bucket import Bucket  # boto3 is slow to import

    return Bucket(url)


def _key_of(name: str) -> str:
    return name.partition("/")[0]
