"""The older layout of Nexis and LexisNexis Academic, in which "1 of 9 DOCUMENTS" opens each."""

import re
from collections import Counter

from newstide.extraction.markup import one_line
from newstide.files.databases.download import Download, Fields, body_of, is_copyright, number_of
from newstide.files.databases.nexis_labels import (
    HEAD_LABELS,
    LABELS,
    article,
    closes_the_body,
    labelled,
)
from newstide.files.dates import is_date_line

_NUMBER = r"(\d[\d,.]{0,9})"
_OPENING = re.compile(
    rf"\n[^\S\n]*+(?:FOCUS - )?"
    rf"(?:{_NUMBER} (?:of|OF|de|van|von|sur) {_NUMBER} DO[CK]UMENT[A-Z]{{0,2}}"
    rf"|Do[ck]umento? {_NUMBER} (?:von|de|van|di|sur) {_NUMBER})[^\S\n]*(?=\n|$)"
)
_REQUEST = re.compile(
    r"(?im)^\s*(?:[\w-]+ ){0,3}?\w*(?:request|anforderung|auftrag|opdracht|demande)\b.*:.*$"
)
_RANGES = re.compile(r": *(\d{1,6}(?: ?- ?\d{1,6})?(?:, ?\d{1,6}(?: ?- ?\d{1,6})?)*) *$")
_LABEL_LINE = re.compile(rf"\n(?=(?:{'|'.join(label.upper() for label in LABELS)}):)")
_LENGTH = re.compile(r"\d[\d,. ]* (?:words?|Wörter|mots|woorden|palabras)")
_RELEVANCE = re.compile(r"\(\d\d%\)$")
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n\s*+")


def read_nexis(text: str) -> Download | None:
    cover, *parts = _OPENING.split(f"\n{text}")
    if not parts or not _LABEL_LINE.search(text):
        return None
    download, totals = Download("Nexis"), Counter[int]()
    documents = [parts[at : at + 5] for at in range(0, len(parts), 5)]
    closed = 0
    for at, (*numbers, document) in enumerate(documents):
        number, total = (number_of(digits) for digits in numbers if digits)
        totals[total] += 1
        fields, is_closed = _document(document)
        if not is_closed and at == len(documents) - 1 and 0 < closed == at:
            download.reject("the file ends in the middle of it", number)
        else:
            download.add(fields, number)
        closed += is_closed
    requested = _requested(cover)
    download.stated = requested or totals.most_common(1)[0][0]
    download.states_search = not requested
    return download


def _requested(cover: str) -> int:
    """Count the documents that the cover page lists, as in "Selected Items: 1-10, 14"."""
    for line in _REQUEST.findall(cover[:5000]):
        if (found := _RANGES.search(line)) and not re.search(r"\d:\d\d", line):
            spans = ([*map(int, span.split("-"))] for span in found[1].split(","))
            return sum(span[-1] - span[0] + 1 for span in spans)
    return 0


def _document(text: str) -> tuple[Fields, bool]:
    """Returns the article, and whether the labels or the notice that close one are there."""
    blocks = [block for block in _BLANK_LINE.split(_LABEL_LINE.sub("\n\n", text)) if block.strip()]
    paragraphs = [one_line(block) for block in blocks]
    labels = [_label(paragraph) for paragraph in paragraphs]
    found, at = _masthead(blocks, labels)

    # What stands between the date and the first label is the headline.
    near = range(at, min(at + 5, len(blocks)))
    first = next((n for n in near if (label := labels[n]) and label[0] in HEAD_LABELS), None)
    if first is None or sum(map(len, paragraphs[at:first])) > 1000:
        first = at + (at + 1 < len(blocks) and len(paragraphs[at]) < 300 and not labels[at])
    found["title"] = "; ".join(
        text.rstrip(";") for text in paragraphs[at:first] if not is_copyright(text)
    )
    start = _past_the_length(paragraphs, labels, first)
    while start < len(blocks) and (label := labels[start]) and label[0] in HEAD_LABELS:
        start += 1
        if label[0] == "body":
            break
    end = _end_of_body(paragraphs, labels, start)
    values = dict(filter(None, labels[first:start] + labels[end:]))
    found["text"] = body_of([values.get("body", ""), *paragraphs[start:end]])
    return article(found, values), end < len(blocks) or any(map(is_copyright, paragraphs[-2:]))


def _end_of_body(paragraphs: list[str], labels: list[tuple[str, str] | None], start: int) -> int:
    def closes(at: int) -> bool:
        if not (label := labels[at]) or not closes_the_body(*label):
            return False
        # A text may date its own update, and then it goes on.
        after = paragraphs[at + 1 : at + 2]
        return label[0] != "update" or all(_label(p) or is_copyright(p) for p in after)

    end = next(filter(closes, range(start, len(labels))), len(labels))
    # Index terms stand above the closing labels, some under labels that are unknown here.
    for at in range(end - 1, start - 1, -1):
        if (label := labels[at]) and label[0] not in ("update", "correction"):
            end = at
        elif not ((other := labelled(paragraphs[at])) and other[0].isupper()):
            break
        elif _RELEVANCE.search(other[1]):
            end = at
        elif not labels[at - 1]:
            break
    return end


def _past_the_length(
    paragraphs: list[str], labels: list[tuple[str, str] | None], first: int
) -> int:
    """Give the position after the LENGTH label. All above it is the head, whatever its labels."""
    for at in range(first, min(first + 8, len(paragraphs) - 1)):
        if len(paragraphs[at]) > 400:
            break
        if (label := labels[at]) and _LENGTH.fullmatch(label[1]) and label[0] in HEAD_LABELS:
            after = labels[at + 1]
            return first if after and after[0] not in HEAD_LABELS else at + 1
    return first


def _label(paragraph: str) -> tuple[str, str] | None:
    found = labelled(paragraph)
    if found and found[0].isupper() and found[0].lower() in LABELS:
        return found[0].lower(), found[1]
    return None


def _masthead(blocks: list[str], labels: list[tuple[str, str] | None]) -> tuple[Fields, int]:
    """Read the outlet, date and edition. Also returns how many blocks they take."""
    above: list[str] = []
    for at, block in enumerate(blocks[:6]):
        if labels[at]:
            break
        lines = [one_line(line) for line in block.strip().split("\n")]
        for n, line in enumerate(lines):
            if is_copyright(line) or re.match(r"https?://|www\.", line):
                continue
            if above and is_date_line(line):
                edition = " ".join(rest for rest in lines[n + 1 :] if not is_copyright(rest))
                return {"source": above[0], "date": line, "edition": edition}, at + 1
            above.append(line)
    # A journal may have only a season or a year under its name.
    year = re.search(r"\b[12]\d{3}\b", above[1]) if len(above) > 1 and len(above[1]) < 30 else None
    taken = 0 if not above else 2 if year else 1
    return {"source": above[0] if above else None, "date": year and year[0]}, taken
