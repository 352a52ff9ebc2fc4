"""The site's files, each named after its content so that it can be cached for ever."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from string import Template
from typing import Any, NamedTuple

import polars as pl

from newstide.layout import ROOT

FORMAT = 2
FOLDER = "assets"
METHODS_FILE = "methods.json"
FEED_FILE = "feed.xml"


class Asset(NamedTuple):
    name: str
    file: str
    content: bytes


def asset(name: str, suffix: str, content: bytes) -> Asset:
    return Asset(name, f"{name}.{content_hash(content)}.{suffix}", content)


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def data_asset(name: str, value: object) -> Asset:
    return _script(name, json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def row_assets(names: Iterable[str], table: pl.DataFrame) -> Iterator[Asset]:
    """One file for each row of the table."""
    return map(_script, names, table.select(pl.struct(pl.all()).struct.json_encode()).to_series())


def sharded(name: str, table: pl.DataFrame, size: int, first: int = 0) -> Iterator[Asset]:
    """`name-0`, `name-1`, … each a list of `size` rows. The table starts at row `first`."""
    for number, rows in enumerate(table.iter_slices(size), first // size):
        yield _script(f"{name}-{number}", rows.write_json())


def grouped(name: str, table: pl.DataFrame) -> Iterator[Asset]:
    """`name-N` holds the rows whose `shard` is N, as a list for each other column."""
    shards = table.group_by("shard", maintain_order=True).agg(pl.all())
    return row_assets((f"{name}-{number}" for number in shards["shard"]), shards.drop("shard"))


def indexed(name: str, index: Mapping[str, object], parts: Iterable[Asset]) -> Iterator[Asset]:
    """The parts, whose names start with `name-`, and then an index that lists their files.

    Every visit loads the study's own list of files, so that names only the index.
    """
    files = {}
    for part in parts:
        files[part.name] = part.file
        yield part
    yield data_asset(name, {**index, "files": files})


def as_json(record: object) -> bytes:
    return json.dumps(record, indent=2, ensure_ascii=False).encode()


def _script(name: str, encoded: str) -> Asset:
    # A page opened from disk may not fetch, but it may load a script.
    return asset(name, "js", f"document.currentScript.data={encoded}\n".encode())


def read_data(script: bytes) -> Any:
    """Read back the value that a data asset holds."""
    return json.loads(script.partition(b"=")[2])


def source(path: str) -> bytes:
    """Read a file from the package's site/ folder."""
    return (ROOT / "site" / path).read_bytes()


def static_assets() -> list[Asset]:
    """The script, styles and licences, which are the same for every study."""
    return [
        asset("explorer", "js", source("generated/explorer.js")),
        asset("style", "css", source("generated/explorer.css")),
        asset("licences", "txt", source("generated/licences.txt")),
    ]


def entry_page(title: str, description: str, file_of: Mapping[str, str]) -> bytes:
    links = {name: f"{FOLDER}/{file}" for name, file in file_of.items()}
    template = Template(source("index.html").decode())
    return template.substitute(links, title=escape(title), description=escape(description)).encode()
