"""The field labels of Nexis, in English, German, French, Dutch and Spanish."""

import re
from collections.abc import Mapping

from newstide.files.databases.download import Fields, by_label, byline_of
from newstide.stores.articles import digest

# Labels that may stand above the body, by the field that they give. None is not kept.
HEAD_LABELS: dict[str, str | None] = by_label(
    {
        "title": "headline, überschrift, titre, kop, title",
        "byline": "byline, autor, auteur, author",
        "section": "section, rubrik, rubrique, sectie, sección",
        "dateline": "dateline, origine-depeche, origine-dépêche",
        "summary": "highlight, encart, insert",
        None: "length, länge, longueur, lengte, extensión, longitud, source, quelle, name, series, "
        "distribution, body, anchors, guests, show, datum",
    }
)
# Labels that no article uses in its own text, so the first of them ends the body.
CLOSING_LABELS: dict[str, str | None] = by_label(
    {
        "language": "language, sprache, langue, taal, idioma",
        "publication_type": "publication-type, type-publication, publikationstyp, pub-type",
        "document_type": "document-type, type-document, dokument-typ",
        None: "load-date, date-chargement, update, laaddatum, journal-code, journal code, "
        "code-revue, zeitungs-code, graphic, grafik, graphique, correction-date, acc-no",
    }
)
OTHER_LABELS: dict[str, str | None] = by_label(
    {
        "tags": "subject, sujet, thema, onderwerp",
        "url": "url",
        "places": "geographic, localisation-geo",
        None: "company, societe, organization, organisation, ticker, industry, person, country, "
        "state, city, region, notes, type, category, correction, contact, photo, secteur-activite",
    }
)
LABELS = HEAD_LABELS | CLOSING_LABELS | OTHER_LABELS

_LABELLED = re.compile(r"([^\W\d_][\w -]{1,24}?) ?:\s*(.*)", re.DOTALL)
_PAGE = re.compile(r"(?:^|;)\s*(?:Pg|Page|S|Seite|Blz|Pág|p)\b\.? ?([^;]*\d[^;]*|(?<=\.))(?=;|$)")
_NO_SECTION = re.compile(r"(?:Version|Vol|No|Nr|Ausg|Band|Heft|Issue|ISSN|Column|Col)\b\W*\d")


def labelled(paragraph: str) -> tuple[str, str] | None:
    """A paragraph's label, as it was written, and its value."""
    found = _LABELLED.match(paragraph) if ":" in paragraph[:27] else None
    return (found[1], found[2]) if found else None


def closes_the_body(label: str, value: str) -> bool:
    """`label` is in lower case. An article may itself have a paragraph that opens "UPDATE:"."""
    if label == "update":
        return len(value) < 30 and bool(re.search(r"\d{4}$", value))
    return label in CLOSING_LABELS and (CLOSING_LABELS[label] != "language" or len(value) < 40)


def article(found: Fields, labels: Mapping[str, str]) -> Fields:
    """Complete the fields that were `found` by their position with those that have labels."""
    named = {name: value for label, value in labels.items() if (name := LABELS.get(label))}
    fields = {**named, **{name: value for name, value in found.items() if value}}
    section = named.get("section", "")
    parts = (part.strip() for part in _PAGE.sub("", section).split(";"))
    page = _PAGE.search(section)
    # "News (London)" and "News(London)" are one outlet, in the older and the newer layout.
    source = re.sub(r"(?<=\w)\(", " (", fields.get("source", ""))
    result: Fields = fields | {
        "title": re.sub(r";\s*", "; ", fields.get("title", "")).strip("; ") or None,
        "source": source or None,
        "section": "; ".join(p for p in parts if p and not _NO_SECTION.match(p)) or None,
        "page": page and page[1].strip(),
        "byline": byline_of(named.get("byline")),
        "tags": re.sub(r" ?\(\d+%\)", "", named.get("tags", "")) or None,
        "url": url if re.fullmatch(r"https?://[^/\s]+/\S+", url := named.get("url", "")) else None,
    }
    # Nexis gives no id, and wraps a text differently in each kind of file.
    day = re.match(r".*?\d{4}", fields.get("date", ""))
    same = [source, day and day[0], result["title"], result["section"], result.get("text")]
    letters = "".join(part or "" for part in same).encode().translate(None, b" \n")
    return result | {"id": f"nexis-{digest(letters)}"}
