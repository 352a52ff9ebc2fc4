"""Read a built site back, to tell the build's files from any others in its folder."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from newstide.errors import NewstideError
from newstide.explorer.assets import FEED_FILE, FOLDER, METHODS_FILE, content_hash, read_data
from newstide.stores.files import MARKER

_ASSET = re.compile(rf"{FOLDER}/([\w-]+)\.([0-9a-f]{{12}})\.\w+")


@dataclass(frozen=True)
class BuiltSite:
    """Names are relative to the site's folder, with forward slashes."""

    files: list[str]
    strays: list[str]  # in the folder, but not made by the build
    has_snippets: bool
    has_words: bool
    groups: list[str]  # the columns that `groups` under [timeline] named


def read_built_site(page: Path) -> BuiltSite:
    """Follow the entry page to the `study` asset, which lists the rest or their indexes."""
    folder = page.parent
    linked = _linked(page)
    study = read_data(_read_asset(folder, linked["study"])) if "study" in linked else {}
    listed = dict(study.get("files", {}))
    for index in study.get("indexes", []):
        listed |= read_data(_read_asset(folder, f"{FOLDER}/{listed[index]}"))["files"]
    assets = {*linked.values(), *(f"{FOLDER}/{file}" for file in listed.values())}
    for name in assets:
        _read_asset(folder, name)
    methods = folder / METHODS_FILE
    if not (assets and methods.is_file()):
        raise _damaged(methods if assets else page)
    if "record" in linked and methods.read_bytes() != _read_asset(folder, linked["record"]):
        raise _damaged(methods)
    files = {page.name, METHODS_FILE, *assets}
    if "feed" in listed:
        feed, written = folder / FEED_FILE, _read_asset(folder, f"{FOLDER}/{listed['feed']}")
        if not feed.is_file() or feed.read_bytes() != written:
            raise _damaged(feed)
        files.add(FEED_FILE)
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    strays = sorted(present - files - {MARKER})
    groups = study.get("timeline", {}).get("groups", [])
    return BuiltSite(sorted(files), strays, study.get("snippets", True), "words" in listed, groups)


def read_data_asset(page: Path, name: str) -> Any:
    """The value of an asset that `study` lists, or None if the site has none of that name."""
    file = read_data(_read_asset(page.parent, _linked(page)["study"]))["files"].get(name)
    return file and read_data(_read_asset(page.parent, f"{FOLDER}/{file}"))


def _linked(page: Path) -> dict[str, str]:
    return {found[1]: found[0] for found in _ASSET.finditer(page.read_text("utf-8", "replace"))}


def _read_asset(folder: Path, name: str) -> bytes:
    path, named = folder / name, _ASSET.fullmatch(name)
    if named and path.is_file() and content_hash(content := path.read_bytes()) == named[2]:
        return content
    raise _damaged(path)


def _damaged(path: Path) -> NewstideError:
    return NewstideError(
        f"{path} is missing, or is not what the build wrote. Delete the site's folder, and run "
        "`newstide build`."
    )
