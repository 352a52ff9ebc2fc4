"""The layout of Nexis Uni and Lexis Advance, in which "End of Document" closes each article."""

import re

from newstide.files.databases.download import (
    Download,
    Fields,
    body_of,
    is_copyright,
    lines_of,
    number_of,
)
from newstide.files.databases.nexis_labels import (
    HEAD_LABELS,
    LABELS,
    article,
    closes_the_body,
    labelled,
)
from newstide.files.dates import is_date_line

_END = re.compile(
    r"\n[^\S\n]*+(?:End of Document|Ende des Dokuments|Fin du document|Einde van (?:het )?document"
    r"|Fin del documento)[^\S\n]*(?=\n|$)"
)
_COUNT = re.compile(r"\n\s*+(?:Do[ck]ument\w{0,2}|Results?) \((\d[\d,.]{0,9})\)[^\S\n]*\n")
_JOB = re.compile(r"Job Number|Auftragsnummer|Numéro de (?:tâche|dossier|job)|Client/Matter")
_BODY = {"Body", "Text", "Textkörper", "Corps", "Texte", "Tekst", "Cuerpo"}
_AFTER_BODY = {
    "Classification",
    "Graphic",
    "Klassifizierung",
    "Grafik",
    "Graphique",
    "Classificatie",
}
# A cover page or a headline may open with these too.
_AMBIGUOUS = {"source", "quelle", "name", "series", "show", "datum", "title", "body", "author"}
_SUBHEADS = {"ABSTRACT", "FULL TEXT"}
_PAGE_NUMBER = re.compile(r"Page \d+ of \d+")


def read_nexis_uni(text: str) -> Download | None:
    *documents, rest = _END.split(text)
    count = _COUNT.search(f"\n{text[:2000]}") if _JOB.search(text, 0, 2000) else None
    download = Download("Nexis", stated=count and number_of(count[1]))
    for document in documents:
        if fields := _document(lines_of(document)):
            download.add(fields)
        else:
            download.reject("it has no outlet and date under its headline")
    if not (count or download.articles):
        return None
    if _document(lines_of(rest)) or (documents and len(rest.split()) > 20):
        download.reject("the file ends in the middle of it")
    # A list with no articles comes with a zip that has a file for each.
    download.states_search = not (download.articles or download.rejected)
    return download


def _document(lines: list[str]) -> Fields | None:
    lines = _without_page_headers(lines)
    first = next((n for n, line in enumerate(lines) if line in _BODY or _is_head(line)), None)
    if first is None:
        return None
    above = range(first - 1, max(first - 12, 0), -1)
    dated = next((n for n in above if not is_copyright(lines[n]) and is_date_line(lines[n])), None)
    if dated is None:
        return None
    start = next((n + 1 for n in range(first, len(lines))[:30] if lines[n] in _BODY), None)
    if start is None:
        start = next((n for n in range(first, len(lines)) if not _is_head(lines[n])), len(lines))
    end = next((n for n in range(start, len(lines)) if _is_after_body(lines[n])), len(lines))
    edition = lines[dated + 1 : first]
    notice = next((n for n, line in enumerate(edition) if is_copyright(line)), None)
    found: Fields = {
        "title": _headline(lines[: dated - 1]),
        "source": lines[dated - 1],
        "date": lines[dated],
        "edition": " ".join(edition[:notice]),
        "text": body_of(line for line in lines[start:end] if line not in _SUBHEADS),
    }
    return article(found, _values(lines[first:start]) | _values(lines[end:]))


def _without_page_headers(lines: list[str]) -> list[str]:
    """In a PDF each page opens with its number, and then with the headline again."""
    numbers = [n for n, line in enumerate(lines) if _PAGE_NUMBER.fullmatch(line)]
    headers = {*numbers, *(n + 1 for n in numbers if not lines[n].startswith("Page 1 "))}
    return [line for n, line in enumerate(lines) if n not in headers] if numbers else lines


def _is_head(line: str) -> bool:
    found = labelled(line)
    return bool(found and found[0].lower() in HEAD_LABELS and found[0].lower() not in _AMBIGUOUS)


def _is_after_body(line: str) -> bool:
    found = labelled(line)
    return line in _AFTER_BODY or bool(found and closes_the_body(found[0].lower(), found[1]))


def _values(lines: list[str]) -> dict[str, str]:
    """A value goes on until the next label."""
    values: dict[str, str] = {}
    label = None
    for line in lines:
        if (found := labelled(line)) and found[0].lower() in LABELS:
            label = found[0].lower()
            values[label] = found[1]
        elif line in _BODY or line in _AFTER_BODY or is_copyright(line):
            label = None
        elif label:
            values[label] += f" {line}"
    return values


def _headline(lines: list[str]) -> str:
    """The first article follows the cover page, whose list shows where its headline begins."""
    if len(lines) <= 4 and not any(map(_JOB.match, lines)):
        return " ".join(lines)
    listed = next((line[3:] for line in lines if line.startswith("1. ")), "")
    last = (" ".join(lines[-count:]) for count in range(1, 5))
    return next((text for text in last if listed and text.startswith(listed[:20])), lines[-1])
