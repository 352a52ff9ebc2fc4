"""Tell what a file holds from its content, and read it: a table, records, a download or a text."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZipFile

from newstide.decoding import decode
from newstide.errors import NewstideError
from newstide.extraction.markup import one_line
from newstide.files import documents
from newstide.files.databases.download import Download, Fields
from newstide.files.databases.factiva import (
    marked_html,
    read_factiva,
    read_factiva_xml,
    without_marks,
)
from newstide.files.databases.nexis import read_nexis
from newstide.files.databases.nexis_uni import read_nexis_uni
from newstide.files.databases.proquest import read_proquest
from newstide.files.dates import is_date_line
from newstide.files.headers import USUAL_HEADERS, plain_name
from newstide.files.options import ImportOptions
from newstide.files.output import file_kind
from newstide.files.packed import gunzip, open_zip
from newstide.files.tables import Table
from newstide.files.tables.delimited import delimited_table, known_headers
from newstide.files.tables.json_files import Record, json_records
from newstide.files.tables.parquet import parquet_table
from newstide.files.tables.workbooks import workbook_table

MAX_DOCUMENT_BYTES = 20 * 2**20  # of a text file or page that is one article
_DELIMITED, _JSON = (".csv", ".tsv", ".tab"), (".json", ".jsonl", ".ndjson")
_PAGES = (".html", ".htm", ".xhtml")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # opens .xls and .doc files
_SIGNATURES = (b"PK", b"%PDF", b"{\\rtf", b"PAR1", b"\x1f\x8b", _OLD_OFFICE)
_TEXT_KINDS = (*_DELIMITED, *_JSON, *_PAGES, ".txt", ".md", ".xml")
_DATABASE_LABELS = ("LOAD-DATE:", "Load-Date:", "ProQuest document ID:")
_HTML = re.compile(r"<(?:!doctype html|html|head|body|meta|div|table)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Document:
    """A file that is one article."""

    fields: Fields
    is_titled_by_name: bool = True
    # What its first lines suggest, for when its path does not say.
    guesses: Fields = field(default_factory=dict)


Content = Table | list[Record] | Download | Document | ZipFile


def may_be_readable(path: Path, head: bytes) -> bool:
    """Tell pictures, films and programs by their first bytes, so as not to load them."""
    is_text = b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return is_text or head.startswith(_SIGNATURES) or file_kind(path) in _TEXT_KINDS


def unknown_kind(path: Path) -> NewstideError:
    return NewstideError(
        f"{path} is not a kind of file that newstide reads. Save a table as .csv, .xlsx, .json or "
        ".parquet, and a document as .txt, .html, .docx, .rtf or .pdf."
    )


class ContentReader:
    def __init__(self, options: ImportOptions) -> None:
        self._options = options
        usual = (header for headers in USUAL_HEADERS.values() for header in headers)
        self._names = set(map(plain_name, [*options.columns.values(), *usual]))
        self.encodings: dict[str, list[Path]] = {}  # the files that were not UTF-8

    def read(self, data: bytes, path: Path, alone: bool) -> Content:
        """`alone` says that the user named this file, and not a folder or zip that has it."""
        kind = file_kind(path)
        if data.startswith(b"\x1f\x8b"):
            data = gunzip(data, path)
        if data.startswith(b"PK\x03\x04") or kind in (".zip", ".docx"):
            return self._zipped(data, path)
        # Some databases give tab-separated text the name of a workbook.
        is_tabbed = b"\t" in data[:200] and not data.startswith((*_SIGNATURES, b"<"))
        if kind in (".xlsx", ".xls", ".ods") and not is_tabbed:
            return workbook_table(data, self._names, path)
        if data.startswith(b"PAR1") or kind in (".parquet", ".pq"):
            return parquet_table(data, path)
        if data[:20].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
            return _formatted(documents.rtf_text(data, path), path)
        if data.startswith(b"%PDF") or kind == ".pdf":
            text = documents.pdf_text(data, path)
            return _download(text, path) or Document({"text": text}, guesses=_first_date(text))
        if not may_be_readable(path, data[:1024]) or data.startswith(_OLD_OFFICE):
            raise unknown_kind(path)
        # A browser shows a page despite a stray byte.
        errors = "replace" if kind in _PAGES and not self._options.encoding else "strict"
        text, encoding = decode(data, path, self._options.encoding, has_option=True, errors=errors)
        content = self._text(text, data, path, alone)
        if encoding != "utf-8":
            self.encodings.setdefault(encoding, []).append(path)
        return content

    def _zipped(self, data: bytes, path: Path) -> Content:
        if file_kind(path) == ".xlsx":
            return workbook_table(data, self._names, path)
        archive = open_zip(data, path)
        members = {member.filename: member for member in archive.infolist()}
        if main := members.get("word/document.xml") or members.get("word/document2.xml"):
            return _formatted(documents.docx_text(archive, main, path), path)
        if "xl/workbook.xml" in members or file_kind(path) == ".ods":
            return workbook_table(data, self._names, path)
        if members.keys() & {"[Content_Types].xml", "mimetype"}:  # slides, or an e-book
            raise unknown_kind(path)
        return archive

    def _text(self, text: str, data: bytes, path: Path, alone: bool) -> Content:
        kind, start = file_kind(path), text[:10_000].lstrip()
        first_line = re.split("[\r\n]", start, maxsplit=1)[0]
        if kind in _JSON or (kind not in _DELIMITED and re.match(r'(?:\[\s*)?\{\s*"', start)):
            return json_records(text, path)
        headers = known_headers(first_line, self._names)
        is_header = len(first_line.split()) < 8 * max(headers, 1) or "\t" in first_line
        if (headers > 1 and is_header and kind != ".md") or (headers and kind in _DELIMITED):
            if alone or kind != ".txt":
                return delimited_table(text, self._names, path)
            with suppress(NewstideError):  # an article may open with words such as "Title, date"
                table = delimited_table(text, self._names, path)
                if len(table.rows) > len(table.rejected):
                    return table
        if (
            start.startswith("<")
            and not _HTML.search(start)
            and kind not in (*_PAGES, ".txt", ".md")
        ):
            if download := read_factiva_xml(documents.xml_root(text, path)):
                return download
            raise NewstideError(f"{path} is XML, but not a download from Factiva.")
        if kind in _PAGES or (start.startswith("<") and _HTML.search(start)):
            if download := _download(documents.html_text(marked_html(text)), path):
                return download
            if kind not in (".txt", ".md"):
                return _page(text if self._options.encoding else data, path)
        elif "ppsarticle" in start and (found := read_factiva_xml(documents.xml_root(text, path))):
            return found
        elif not _is_quoted_table(start, kind) and (download := _download(text, path)):
            return download
        if kind in _DELIMITED or (alone and kind == ".txt" and self._has_header(start)):
            return delimited_table(text, self._names, path)
        if kind not in (".txt", ".md"):
            raise unknown_kind(path)
        if len(data) > MAX_DOCUMENT_BYTES:
            raise NewstideError(
                f"{path} is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB for an article."
            )
        return Document({"text": text})

    def _has_header(self, start: str) -> bool:
        lines = start.splitlines()[:50]
        if all(re.match(r"\s*(?:https?://\S+\s*)?$", line) for line in lines[:-1] or lines):
            return True  # a list of addresses needs none
        short = (line for line in lines if len(line.split()) < 20 or "\t" in line)
        first = known_headers(lines[0], self._names)
        return bool(first) or any(known_headers(line, self._names) > 1 for line in short)


def _is_quoted_table(start: str, kind: str) -> bool:
    """A table's cells may hold whole downloads."""
    return kind in _DELIMITED and bool(re.search(r'(?m)(?:^|[,;\t])"', start[:500]))


def _download(text: str, path: Path) -> Download | None:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\f", "\n")
    plain = without_marks(text)
    found = read_proquest(plain) or read_nexis(plain) or read_nexis_uni(plain) or read_factiva(text)
    if not found and any(plain.count(f"\n{label}") > 1 for label in _DATABASE_LABELS):
        raise NewstideError(
            f"{path} looks like a download of several articles, but nothing marks where each "
            "begins. Download it again with the database's usual options, in English."
        )
    return found


def _formatted(text: str, path: Path) -> Download | Document:
    """Read the text of a Word or RTF file. A short first paragraph is its title."""
    if download := _download(text, path):
        return download
    paragraphs = [part for part in map(one_line, without_marks(text).split("\n\n")) if part]
    guesses = _first_date("\n".join(paragraphs[:4]))
    is_headed = len(paragraphs) > 1 and len(paragraphs[0]) < 160 and paragraphs[0][-1] not in ".:,"
    if is_headed and paragraphs[0] != guesses["date"]:
        return Document(
            {"title": paragraphs[0], "text": "\n\n".join(paragraphs[1:])}, False, guesses
        )
    return Document({"text": "\n\n".join(paragraphs)}, guesses=guesses)


def _first_date(text: str) -> Fields:
    lines = [line.strip() for line in text[:2000].splitlines() if line.strip()][:4]
    dated = (line for line in lines if len(line.split()) < 6 and is_date_line(line))
    return {"date": next(dated, None)}


def _page(html: bytes | str, path: Path) -> Document:
    from newstide.extraction.extract import extract
    from newstide.extraction.outcomes import Outcome

    try:
        page = extract(html)
    except NewstideError as error:
        raise NewstideError(f"{path} has no article: {error}.") from None
    if page.outcome not in (Outcome.FETCHED, Outcome.TEASER):
        raise NewstideError(f"{path} has no article: {page.reason}.")
    body = "text" if page.outcome is Outcome.FETCHED else "summary"
    day = page.date.isoformat() if page.date else None
    return Document({"date": day, "title": page.title, body: page.text}, is_titled_by_name=False)
