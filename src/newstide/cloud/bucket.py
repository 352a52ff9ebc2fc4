"""The objects under one S3 prefix."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from boto3.exceptions import RetriesExceededError, S3UploadFailedError
from boto3.s3.transfer import TransferConfig
from botocore.exceptions import ClientError

from newstide.cloud.clients import CONNECTIONS, client, code_of, explained, status_of
from newstide.errors import NewstideError

Item = TypeVar("Item")
Result = TypeVar("Result")

# On some EC2 machines boto3 would take its CRT client, which has other errors and settings.
_DOWNLOADS = TransferConfig(preferred_transfer_client="classic")
# A file's parts go up in turn. When one fails, boto3 prints a traceback for each other under way.
_UPLOADS = TransferConfig(preferred_transfer_client="classic", use_threads=False)


@dataclass(frozen=True)
class S3Object:
    etag: str
    metadata: dict[str, str]
    content: bytes = b""


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yields the results in order. After a failure or Ctrl-C, work not yet begun is dropped."""
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        yield from pool.map(work, items)


class Bucket:
    def __init__(self, url: str) -> None:
        self.url = url
        self._name, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        self._s3 = client("s3")

    def sizes(self, under: str = "") -> dict[str, int]:
        with self._explained("list"):
            pages = self._s3.get_paginator("list_objects_v2").paginate(
                Bucket=self._name, Prefix=self._prefix + under
            )
            return {
                entry["Key"].removeprefix(self._prefix): entry["Size"]
                for page in pages
                for entry in page.get("Contents", [])
            }

    def head(self, name: str) -> S3Object | None:
        return self._look_up(self._s3.head_object, name)

    def get(self, name: str) -> S3Object | None:
        return self._look_up(self._s3.get_object, name)

    def replace(self, name: str, seen: S3Object | None, content: bytes, **headers: Any) -> S3Object:
        """Write only if the object is still as it was `seen`, or still absent."""
        condition = {"IfMatch": seen.etag} if seen else {"IfNoneMatch": "*"}
        with self._explained("write to"):
            try:
                reply = self._s3.put_object(**self._at(name), Body=content, **condition, **headers)
            except ClientError as error:
                if status_of(error) not in (409, 412) and code_of(error) != "NoSuchKey":
                    raise
                raise NewstideError(
                    f"{self.url}/{name} changed just now, so it was left alone. If nobody else is "
                    "writing there, run the command again."
                ) from None
        return S3Object(reply["ETag"], headers.get("Metadata", {}), content)

    def upload(self, name: str, path: Path) -> None:
        """A large file is uploaded in parts."""
        with self._explained("write to"):
            try:
                self._s3.upload_file(str(path), **self._at(name), Config=_UPLOADS)
            except S3UploadFailedError as error:
                raise error.__context__ or error from None

    def download(self, name: str, path: Path) -> None:
        with self._explained("read"):
            try:
                self._s3.download_file(**self._at(name), Filename=str(path), Config=_DOWNLOADS)
            except RetriesExceededError as error:
                raise error.last_exception from None

    def delete(self, names: Iterable[str]) -> None:
        def delete_one(name: str) -> None:
            with self._explained("delete from"):
                self._s3.delete_object(**self._at(name))

        list(in_parallel(delete_one, names))

    def _look_up(self, operation: Callable[..., Any], name: str) -> S3Object | None:
        with self._explained("read"):
            try:
                reply = operation(**self._at(name))
            except ClientError as error:
                if code_of(error) in ("404", "NoSuchKey"):
                    return None
                raise
            metadata = {key.lower(): value for key, value in reply["Metadata"].items()}
            return S3Object(
                reply["ETag"], metadata, reply["Body"].read() if "Body" in reply else b""
            )

    def _at(self, name: str) -> dict[str, str]:
        return {"Bucket": self._name, "Key": self._prefix + name}

    def _explained(self, verb: str) -> AbstractContextManager[None]:
        return explained(f"{verb} {self.url}")
