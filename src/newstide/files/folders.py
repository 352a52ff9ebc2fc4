"""A folder of text or HTML files, each of them one article."""

import re
from pathlib import Path

from newstide.errors import NewstideError
from newstide.files.output import file_kind
from newstide.files.tables import Table, from_records, read_bytes, read_text
from newstide.stores.exclusions import Reason

MAX_FILE_BYTES = 20 * 2**20
_DAY = re.compile(r"(?<!\d)((?:1[6-9]|20)\d\d)[-_/.]?(0[1-9]|1[0-2])[-_/.]?([0-3]\d)(?!\d)")


def read_folder(folder: Path, encoding: str | None) -> Table:
    """A file's path is its id, and gives the date and title that its content does not."""
    records, rejected = [], []
    for path in sorted(folder.rglob("*")):
        place = path.relative_to(folder).as_posix()
        if path.is_file() and not re.search(r"(^|/)\.", place):
            try:
                records.append((place, _article(path, place, encoding)))
            except NewstideError as error:
                rejected.append((place, Reason("unreadable", str(error).replace(str(path), "it"))))
    table = from_records(records)
    return Table(table.rows, table.places, rejected)


def _article(path: Path, place: str, encoding: str | None) -> dict[str, object]:
    kind = file_kind(path)
    if kind not in (".txt", ".md", ".html", ".htm"):
        raise NewstideError("it is not a .txt, .md or .html file. Import tables by their names.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise NewstideError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
    day = _DAY.search(place)
    named: dict[str, object] = {"id": place, "date": day and "-".join(day.groups())}
    if kind in (".txt", ".md"):
        text = read_text(path, encoding, limit=MAX_FILE_BYTES)
        stem = _DAY.sub("", path.name[: path.name.lower().rindex(kind)])
        # A name without a space, such as doc0042, is no headline.
        title = stem.strip(" -_") if " " in stem and text.strip() else None
        return named | {"title": title, "text": text}
    from newstide.extraction.extract import extract

    page = extract(read_bytes(path, MAX_FILE_BYTES))
    if page.reason:
        raise NewstideError(page.reason)
    return named | {"date": page.date or named["date"], "title": page.title, "text": page.text}
