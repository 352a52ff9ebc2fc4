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
_NOT_TEXT = re.compile(
    r"ABSTRACT|FULL TEXT|VOLLEDIGE TEKST:?|Link to (?:PDF|[Ii]mage)|PDF-bestand van dit document|"
    r"Original Gesamtseiten-PDF|Bekijk de oorspronkelijke pagina:.*"
)
_FOOTER = re.compile(r"\|? ?About LexisNexis ?\|.*")
_SEASON = re.compile(r"[^\d:]{0,20}[12]\d{3}")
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
    lines = _without_page_headers([line for line in lines if not _FOOTER.match(line)])
    first = next((n for n, line in enumerate(lines) if line in _BODY or _is_head(line)), None)
    if first is None:
        return None
    above = range(first - 1, max(first - 12, 0), -1)
    dated = next((n for n in above if not is_copyright(lines[n]) and is_date_line(lines[n])), None)
    if dated is not None:
        date = lines[dated]
    else:  # a journal may have only a season or a year above its notice
        dated = next((n - 1 for n in above if is_copyright(lines[n])), 0)
        if not dated or not _SEASON.fullmatch(lines[dated]):
            return None
        date = lines[dated][-4:]
    start = next((n + 1 for n in range(first, len(lines))[:30] if lines[n] in _BODY), None)
    if start is None:
        start = next((n for n in range(first, len(lines)) if not _is_head(lines[n])), len(lines))
    end = _end_of_body(lines, start)
    edition = lines[dated + 1 : first]
    notice = next((n for n, line in enumerate(edition) if is_copyright(line)), None)
    found: Fields = {
        "title": _headline(lines[: dated - 1]),
        "source": lines[dated - 1],
        "date": date,
        "edition": " ".join(edition[:notice]),
        "text": body_of(line for line in lines[start:end] if not _NOT_TEXT.fullmatch(line)),
    }
    return article(found, _values(lines[first:start]) | _values(lines[end:]))


def _without_page_headers(lines: list[str]) -> list[str]:
    """In a PDF each page opens with its number, and then with the headline again."""
    numbers = [n for n, line in enumerate(lines) if _PAGE_NUMBER.fullmatch(line)]
    headers = set(numbers)
    for number in (n for n in numbers if not lines[n].startswith("Page 1 ")):
        headers.add(number + 1)
        # A long headline takes more lines, which the article has had before.
        earlier = " ".join(lines[:number])
        for n in range(number + 2, min(number + 4, len(lines))):
            if " ".join(lines[number + 1 : n + 1]) in earlier:
                headers.add(n)
    return [line for n, line in enumerate(lines) if n not in headers]


def _is_head(line: str) -> bool:
    found = labelled(line)
    return bool(found and found[0].lower() in HEAD_LABELS and found[0].lower() not in _AMBIGUOUS)


def _end_of_body(lines: list[str], start: int) -> int:
    """Where the usual closing lines follow, a paragraph such as "Graphic: the vote" is text."""
    rest = range(start, len(lines))
    usual = [n for n in rest if lines[n] in _AFTER_BODY or lines[n].startswith("Load-Date:")]
    end = usual[0] if usual else next((n for n in rest if _is_closing(lines[n])), len(lines))
    while end > start and _is_closing(lines[end - 1]):
        end -= 1
    return end


def _is_closing(line: str) -> bool:
    found = labelled(line)
    return bool(found and closes_the_body(found[0].lower(), found[1]))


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
