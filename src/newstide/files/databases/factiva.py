"""Factiva's downloads: XML, and HTML or RTF with field codes or in the plain article format."""

import re
from collections.abc import Mapping
from typing import Any

from newstide.extraction.markup import one_line
from newstide.files.databases.download import (
    Download,
    Fields,
    body_of,
    byline_of,
    is_copyright,
    lines_of,
    number_of,
)
from newstide.files.dates import is_date_line
from newstide.files.documents import BOLD

_CODES = frozenset(
    "SE CLM HD BY CR WC PD ET SN SC NGC GC ED PG VOL LA CY LP TD ART CT RF CO IN NS RE IPC IPD PUB "
    "AN CX DE DLN RST".split()
)
_CODED = re.compile(r"\*?([A-Z]{2,3})\*?(?:$| ?\| ?| )(.*)")
# The accession number closes an article: a source's code, the day it was filed, and a serial.
_ACCESSION = re.compile(
    r"\n[^\S\n]*+(?:\*?AN[\s|*]++)?(?:Do[ck]umento?|Документ|文書|文件|文档)[^\S\n]*+"
    r"(?=\w*\d)([A-Za-z0-9_]{8,32})[^\S\n]*(?=\n|$)"
)
_WORD_COUNT = re.compile(
    r"\d[\d,. ]{0,8} ?(?:words?|mots?|Wörter|palabras|parole|palavras|woorden|ord|слов\w?|語|字)"
)
_TIME = re.compile(r"\d\d?[:.]\d\d(?: ?[AP]M)?(?: \(?[A-Z]{2,4}\)?)?")
_LANGUAGES = frozenset(
    "english anglais englisch inglés inglese french français französisch francés german deutsch "
    "allemand alemán spanish español espagnol spanisch italian italiano portuguese português dutch "
    "nederlands russian русский swedish svenska danish dansk norwegian norsk finnish suomi polish "
    "polski japanese 日本語 英語 chinese 中文 英文 turkish arabic korean "
    "catalan czech hungarian".split()
)
_RESULTS = re.compile(
    r"(?:Results Found|Résultats trouvés|Gefundene Ergebnisse)"
    r"[\s|]+(\d[\d,.]{0,9})"
)
_PAGE_FOOTER = re.compile(r"(?:Page|Seite|Página) \d+ \w+ \d+\b.{0,6}©.*Factiva")
# What Factiva adds under a text: when it was released, the outlet's own number, and its publisher.
_IMPRINT = re.compile(
    r"Released: \d{4}-\S+|\d{4,}|(?:(?:[A-Z]\S*|&|and|of|the|und|de) ){1,9}"
    r"(?:Inc|Ltd|Limited|LLC|L\.?P|[Pp]lc|PLC|Corp|Corporation|Company|GmbH|AG|KG|S\.?A|[BN]V)\.?"
)
_AUTHOR, _PARAGRAPH, _LISTED = "\ue003", "\ue004", "\ue005"
_FIELD_TAG = re.compile(
    r"""class=["']?(?:(\w{2,4}Headline)|(author)|articleParagraph)\b[^<>]{0,200}>"""
)
_HEADLINE_ROW = re.compile(r"""(?s)<tr class=["']headline.{0,200}?printheadline.{0,5000}?</tr>""")


def marked_html(html: str) -> str:
    """Mark the headlines, bylines and paragraphs, so that they can be told apart as plain text."""
    if "articleParagraph" not in html:
        return html
    return _FIELD_TAG.sub(
        lambda tag: tag[0] + (BOLD if tag[1] else _AUTHOR if tag[2] else _PARAGRAPH),
        _HEADLINE_ROW.sub(_LISTED, html),
    )


def without_marks(text: str) -> str:
    for mark in (BOLD, _AUTHOR, _PARAGRAPH, _LISTED):
        text = text.replace(mark, "")
    return text


def read_factiva(text: str) -> Download | None:
    *parts, rest = _ACCESSION.split(re.sub(f"{BOLD}(?=AN\\b|\\s*\\n)", "", text))
    download = Download("Factiva")
    for document, accession in zip(parts[::2], parts[1::2], strict=True):
        if fields := _document(document):
            download.add(fields | {"id": f"factiva-{accession}"})
        else:
            download.reject("it has no date and outlet")
    if not download.articles:
        return None
    for _ in range(text.count(_LISTED)):
        download.reject("the download has only its headline")
    if _PARAGRAPH in rest or _document(rest):
        download.reject("the file ends in the middle of it")
    if found := _RESULTS.search(without_marks(rest)):
        download.stated, download.states_search = number_of(found[1]), True
    return download


def _document(text: str) -> Fields | None:
    plain = lines_of(without_marks(text))
    if "Factiva" in text:
        plain = [line for line in plain if not _PAGE_FOOTER.match(line)]
    codes = {found[1] for line in plain if (found := _CODED.match(line))}
    return _coded(plain) if {"PD", "SN"} <= codes else _plain(plain, text)


def _coded(lines: list[str]) -> Fields:
    # A code has a line of its own, or else it opens one, as a word of the text may.
    stands_alone = "PD" in lines or "*PD*" in lines  # as a browser saves bold type as text
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        found = _CODED.match(line)
        is_code = found and found[1] in _CODES and found[1] not in values
        if found and is_code and found[2] and (stands_alone or "LP" in values or "TD" in values):
            is_code = not stands_alone and _opens_a_field(found[1], line)
        if found and is_code:
            current = values[found[1]] = [found[2]] if found[2] else []
        else:
            current.append(line)
    one = {code: " ".join(value) for code, value in values.items()}
    return {
        "title": "; ".join(values.get("HD", [])),
        "date": one.get("PD"),
        "source": one.get("SN"),
        "section": one.get("SE") or one.get("CLM"),
        "byline": byline_of(one.get("BY")),
        "text": body_of(values.get("LP", []) + values.get("TD", [])),
        "tags": _names(one.get("NS", "")),
        "places": _names(one.get("RE", "")),
        "page": one.get("PG"),
        "edition": one.get("ED"),
        "language": one.get("LA"),
    }


def _opens_a_field(code: str, line: str) -> bool:
    """Tell the code IN from a paragraph that opens "IN THE harbour"."""
    if "|" in line[:5]:
        return True
    return (
        " : " in line if code in ("CO", "IN", "NS", "RE") else code not in ("BY", "ED", "DE", "AN")
    )


def _names(coded: str) -> str:
    """Take the names from "gpol : Domestic Politics | gcat : General News"."""
    return "; ".join(item.rpartition(" : ")[2].strip() for item in coded.split("|"))


def _plain(lines: list[str], marked: str) -> Fields | None:
    """The order is: section, headline, byline, length, date, time, outlet, code, ..., text."""
    counts = (at for at, line in enumerate(lines[:-2]) if _WORD_COUNT.fullmatch(line))
    count = next((at for at in counts if is_date_line(lines[at + 1])), None)
    if count is None:
        return None
    below = lines[count + 2 :]
    below = below[1:] if _TIME.fullmatch(below[0]) and len(below) > 1 else below
    near = list(enumerate(below[:10]))[1:]
    language = next((at for at, line in near if line.split()[0].lower() in _LANGUAGES), None)
    notice = next((at for at, line in near if is_copyright(line) or "©" in line), None)
    start = 2 if language is None else language + 2
    start = notice + 1 if notice is not None and (language is None or notice < start) else start
    if _PARAGRAPH in marked:
        opening = lines_of(without_marks(marked.partition(_PARAGRAPH)[2][:9999]))[:1]
        start = next((at for at, line in enumerate(below[:14]) if [line] == opening), start)
        imprint = marked.rpartition(_PARAGRAPH)[2].lstrip().partition("\n\n")[2]
        if len(closing := lines_of(imprint)) <= 3 and max(map(len, closing), default=0) < 100:
            below = below[: max(len(below) - len(closing), start + 1)]
    while len(below) > start + 1 and _IMPRINT.fullmatch(below[-1]):
        below.pop()
    return _heading(lines[max(count - 4, 0) : count], marked) | {
        "date": lines[count + 1],
        "source": below[0],
        "language": None if language is None else below[language],
        "text": body_of(below[start:]),
    }


def _heading(lines: list[str], marked: str) -> Fields:
    lines = [
        line for line in lines if line not in ("Factiva", "Dow Jones") and "..." * 3 not in line
    ]
    if not lines:
        return {}

    def having(mark: str) -> list[str]:
        found = re.findall(f"{mark}([^\n]*)", marked)
        opened = {one_line(without_marks(line)) for line in found}
        return [line for line in lines if line in opened]

    title = max(having(BOLD), key=len, default=None)
    if title is None:
        is_signed = len(lines) > 1 and _is_byline(lines[-1], lines[-2])
        title = max(lines[:-1] if is_signed else lines, key=len)
    at = len(lines) - 1 - lines[::-1].index(title)
    byline = next(iter(having(_AUTHOR)), lines[-1] if at + 1 < len(lines) else None)
    section = lines[at - 1] if at and len(lines[at - 1]) < 80 else None
    return {"title": title, "section": section, "byline": byline_of(byline)}


def _is_byline(line: str, above: str) -> bool:
    is_names = len(line) < len(above) and all(word[0].isupper() for word in line.split()[:2])
    return is_names or byline_of(line) != line


def read_factiva_xml(root: Any) -> Download | None:
    articles = [node for node in root.iter("{*}article") if node.find("{*}accessionNo") is not None]
    if not articles:
        return None
    counts = [node.get("count", "") for node in root.iter("{*}ppsarticleResultSet")]
    download = Download("Factiva", stated=sum(int(n[:9]) for n in counts if n.isdecimal()) or None)
    for node in articles:
        parts: dict[str, list[str]] = {}
        for child in node.iterchildren("{*}*"):
            inner = child.findall("{*}paragraph") or [child]
            texts = (one_line("".join(paragraph.itertext())) for paragraph in inner)
            parts.setdefault(child.tag.rpartition("}")[2], []).extend(filter(None, texts))
        download.add(_xml_fields(parts))
    return download


def _xml_fields(parts: Mapping[str, list[str]]) -> Fields:
    one = {name: "; ".join(texts) for name, texts in parts.items()}
    return {
        "id": one["accessionNo"] and f"factiva-{one['accessionNo']}",
        "title": one.get("headline"),
        "date": one.get("publicationDate"),
        "source": one.get("sourceName"),
        "section": one.get("sectionName") or one.get("columnName"),
        "byline": byline_of(one.get("byline")),
        "text": body_of(parts.get("leadParagraph", []) + parts.get("tailParagraphs", [])),
        "tags": one.get("newsSubject"),
        "places": one.get("region"),
        "page": one.get("pages"),
        "edition": one.get("edition"),
        "language": one.get("baseLanguage"),
    }
