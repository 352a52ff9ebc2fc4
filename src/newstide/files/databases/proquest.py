"""ProQuest's "Text only" downloads: labelled fields, and a rule between documents."""

import re
from collections import Counter

from newstide.files.databases.download import (
    Download,
    Fields,
    body_of,
    by_label,
    byline_of,
    lines_of,
    number_of,
)

_LABELS = by_label(
    {
        "text": "full text, volltext, texte intégral, texto completo",
        "summary": "abstract, abstract (summary), kurzfassung, zusammenfassung, résumé, resumen",
        "title": "title, titel, titre, título",
        "byline": "author, autor, auteur, verfasser",
        "source": "publication title, titel der publikation, publikationstitel, "
        "titre de publication, titre de la publication, título de publicación",
        "date": "publication date, publikationsdatum, erscheinungsdatum, date de publication, "
        "fecha de publicación",
        "year": "publication year, erscheinungsjahr, publikationsjahr, année de publication, "
        "año de publicación",
        "section": "section, bereich, rubrik, rubrique, sección",
        "tags": "subject, thema, sujet, materia",
        "page": "pages, first page, seiten, erste seite, première page, páginas, primera página",
        "language": "language of publication, publikationssprache, langue de publication, "
        "idioma de la publicación",
        "publication_type": "source type, quellentyp, type de source, tipo de fuente",
        "document_type": "document type, dokumententyp, dokumenttyp, type de document, "
        "tipo de documento",
        "places": "location, ort, lieu, lugar",
        "place_of_publication": "place of publication, verlagsort, lieu de publication, "
        "lugar de publicación",
        "info": "publication info",
        "url": "url",
        "": "links, liens, enlaces, people, company / organization, business indexing term, "
        "identifier / keyword, narrow subject, broad subject, classification, product name, "
        "publisher, volume, issue, number of pages, issn, copyright, credit, illustration, "
        "document url, last updated, database, ethnicity, mesh, lexile score, personen, personnes",
    }
)
_ID = re.compile(
    r"\n(?:ProQuest[ -]?do[ck]ument[ -]?ID|ID (?:del? |du )?documento? (?:de )?ProQuest) ?: *(\d+)",
    re.IGNORECASE,
)
_RULE = re.compile(r"__{19,}\s*+")  # in files that were joined, it follows the last line unbroken
_NUMBERED = re.compile(r"Do[ck]umento? (\d[\d,.]{0,9}) \w{2,3} (\d[\d,.]{0,9})[^\S\n]*(?:\n|$)")
_LABELLED = re.compile(r"([^\W\d_][\w /()'-]{1,40}?) ?:(?!//)\s*")
_FOOTER = re.compile(r"\nContact us at:.*", re.DOTALL)
_NOTHING = re.compile(r"(?i)(?:none|not) available\.?|nicht verfügbar\.?|non? disponible\.?")
_CREDIT = re.compile(r"(?i)credit: *(.*)")
_NOT_TEXT = re.compile(r"(?i)(?:caption|credit|photo|illustration|word count)(?::|$)")
_INFO = re.compile(r"(.+?)\s*(?:[;\[,].*?)?(\d\d? \w{3,9}\.? \d{4}|\w{3,9}\.? \d\d?, \d{4})")


def read_proquest(text: str) -> Download | None:
    parts = _RULE.split(text)[1:]
    is_numbered = any(map(_NUMBERED.match, parts))
    if not parts or not (_ID.search(text) or (is_numbered and "proquest" in text.lower())):
        return None
    documents: list[str] = []
    for part in parts:  # an article may have a rule of its own
        opens = _NUMBERED.match(part) if is_numbered else not documents or _ID.search(documents[-1])
        if opens:
            documents.append(part)
        elif documents and not _ID.search(documents[-1]):
            documents[-1] += f"\n{part}"
    if not is_numbered and not _ID.search(documents[-1]) and len(documents[-1]) < 500:
        documents.pop()  # the contact address and the terms of use
    download, totals, has_ids = Download("ProQuest"), Counter[int](), bool(_ID.search(text))
    for document in documents:
        number = None
        if numbered := _NUMBERED.match(document):
            number, document = number_of(numbered[1]), document[numbered.end() :]
            totals[number_of(numbered[2])] += 1
        if found := _ID.search(document):
            download.add(_document(document[: found.start()], found[1]), number)
        elif not has_ids:  # the user chose fewer fields
            link = re.search(r"/docview/(\d+)", document)
            download.add(_document(_FOOTER.sub("", document), link and link[1]), number)
        else:
            download.reject("it ends before its ProQuest document ID", number)
    download.stated = totals.most_common(1)[0][0] if totals else None
    return download


def _document(text: str, number: str | None) -> Fields:
    blocks = [block for part in re.split(r"\n[^\S\n]*+\n", text) if (block := part.strip())]
    labels = [_LABELLED.match(block) for block in blocks]
    names = [_LABELS.get(label[1].lower()) if label else None for label in labels]
    # The text may have blank lines and labels of its own, so find the closing labels backwards.
    opening = names.index("text") if "text" in names else len(blocks)
    sources = [at for at, name in enumerate(names) if name == "source" and at > opening]
    closing = sources[-1] if sources else len(blocks)
    while closing > opening + 1 and labels[closing - 1]:
        closing -= 1
    closing = next((at for at in range(closing, len(blocks)) if names[at] is not None), len(blocks))
    values: dict[str, str] = {}
    last = None
    for at, (block, label, name) in enumerate(zip(blocks, labels, names, strict=True)):
        if opening < at < closing or (not label and last == "summary"):
            values[last or ""] += f"\n{block}"
        elif label and name is not None:
            last = name
            values[name] = block[label.end() :]
        else:
            last = None
    values = {name: value for name, value in values.items() if not _NOTHING.fullmatch(value)}
    return _fields(values, blocks[0] if blocks and names[0] is None else None, number)


def _fields(values: dict[str, str], heading: str | None, number: str | None) -> Fields:
    lines = lines_of(values.pop("text", ""))
    plain = {name: " ".join(value.split()) for name, value in values.items() if name}
    info = _INFO.match(plain.pop("info", "")[:300])
    credit = next((found[1] for line in lines[-5:] if (found := _CREDIT.match(line))), None)
    body = body_of(line for line in lines if not _NOT_TEXT.match(line))
    own_url = re.fullmatch(r"https?://[^/\s]+/\S+", plain.get("url", ""))
    year = plain.pop("year", None)
    return {
        **plain,
        "id": number and f"proquest-{number}",
        # Older titles end in their edition, as in "Ferry sails: [Final Edition]".
        "title": re.sub(r":\s+\[[^\[\]]*\]$", "", plain.get("title") or heading or ""),
        "source": (plain.get("source") or (info[1] if info else "")).partition(";")[0],
        "date": plain.get("date") or (info[2] if info else year),
        "byline": byline_of(plain.get("byline") or credit),
        "text": body,
        # Built anew, as the given one has the library's proxy and account. Without a text it
        # would be fetched, which ProQuest forbids.
        "url": own_url[0]
        if own_url
        else body and number and f"https://www.proquest.com/docview/{number}",
    }
