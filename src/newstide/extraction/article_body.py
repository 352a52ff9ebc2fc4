"""Find the paragraphs that are the article.

The core is the element with the most prose close beneath it. The body is the core, widened to
an ancestor when the article goes on outside it, less the furniture inside.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from newstide.extraction.outline import Box, Outline, Paragraph
from newstide.extraction.roles import HEADINGS, Role

_PROSE_TAGS = HEADINGS | {"p", "li", "ul", "ol", "dl", "dd", "dt", "blockquote", "pre"}
_TABLE_TAGS = frozenset(["td", "th", "tr", "tbody", "thead", "table"])
_ROLE_WEIGHTS = {**dict.fromkeys(Role, 0.35), Role.PLAIN: 1, Role.BODY: 1, Role.COMMENTS: 0.08}
_SENTENCE_END = re.compile(r"""[.!?…。！？:।؟]["'”’»)\]]*$""")
_DIGITS = re.compile(r"\d+")
_NOTICE = re.compile(
    r"\W*(?:(?:advert(?:isement|ising)?|sponsored|loading|image|video|you m\w+ (?:also )?like|"
    r"share(?: this\b.{0,20})?|comments?|"
    r"related(?: \w+)?|(?:story|article) continues.{0,30}|continue reading.{0,30}|"
    r"page \d+ of \d+)\W*$|"
    r"(?:read (?:more|also|next)|also read|see also|related(?: \w+)?|more|watch|recommended|tags?|"
    r"(?:photo|image)(?: credit| source)?)\s*[:|]|©|copyright (?:©|\d{4})|click here\b|"
    r"(?:sign up|subscribe) (?:for|to|here|now)\b|follow (?:us|him|her|me|@\w+|\S+ \S+|\S+) on\b)",
    re.IGNORECASE,
)


def article_body(page: Outline, title: str | None, description: str | None) -> list[Paragraph]:
    paragraphs = page.paragraphs
    if not paragraphs:
        return []
    prose = [_prose_score(paragraph) for paragraph in paragraphs]
    core = _core(page, prose, title, description)
    aside = _set_aside(page, core, prose)
    kept = [paragraph.box not in aside for paragraph in paragraphs]
    body = _widened(page, core, prose, kept)
    return tidied([paragraphs[at] for at in range(body.start, body.stop) if kept[at]], title)


def _prose_score(paragraph: Paragraph) -> float:
    """Short lines count for little, and very long ones no more than a few paragraphs."""
    if paragraph.linked > 0.6 or paragraph.box.tag in HEADINGS:
        return 0
    size = min(paragraph.size, 1500) * (1 - paragraph.linked)
    if paragraph.text.endswith(("...", "…", "…]", "...]")):
        return size * 0.3
    return size if size > 120 or _SENTENCE_END.search(paragraph.text[-4:]) else size * 0.3


def _with_ancestors(box: Box | None) -> Iterator[Box]:
    while box:
        yield box
        box = box.parent


def _core(page: Outline, prose: Sequence[float], title: str | None, description: str | None) -> Box:
    headline = _headline(page, title)
    scores: dict[Box, float] = defaultdict(float)
    for paragraph, value in zip(page.paragraphs, prose, strict=True):
        scores[paragraph.box] += value
    for box in reversed(page.boxes):
        if box.parent:
            parent = box.parent
            alone = box.stop - box.start in (1, parent.stop - parent.start)
            passed = 1 if box.tag in _PROSE_TAGS or box.tag in _TABLE_TAGS or alone else 0.5
            scores[parent] += (
                scores[box] * passed * _ROLE_WEIGHTS[box.role] * (0.97 if box.tag != "p" else 1)
            )
    sums = [0.0, *accumulate(prose)]
    trust: dict[Box | None, float] = {None: 1}
    best, best_score = page.boxes[0], 0.0
    opening = _opening(page, description)
    for box in page.boxes:
        holds_headline = headline is not None and box.start <= headline < box.stop
        own = 1 if holds_headline and box.stop - box.start > 8 else _ROLE_WEIGHTS[box.role]
        trust[box] = min(trust[box.parent], own)
        score = scores[box] * trust[box] * (1.5 if box.role is Role.BODY else 1)
        if opening is not None and box.start <= opening < box.stop:
            score *= 1.5
        if headline is not None:
            if box.stop <= headline:
                score *= 0.4
            elif box.start > headline:
                score *= 0.3 + 0.7 / (1 + (sums[box.start] - sums[headline]) / 2000)
        if score > best_score and (box.tag != "p" or box.stop - box.start > 1):
            best, best_score = box, score
    return best


def _headline(page: Outline, title: str | None) -> int | None:
    """Find the index of the paragraph that is the title."""
    found = None
    for at, paragraph in enumerate(page.paragraphs):
        tag = paragraph.box.tag
        if tag in HEADINGS and _is_title(paragraph.text, title):
            if tag == "h1":
                return at
            found = at if found is None else found
    if found is not None:
        return found
    firsts = (at for at, p in enumerate(page.paragraphs) if p.box.tag == "h1" and p.size > 20)
    return next(firsts, None)


def _opening(page: Outline, description: str | None) -> int | None:
    """Find the index of the paragraph that the page's description was cut from."""
    if not description or len(description) < 50:
        return None
    words = description[10:50]
    found = [at for at, paragraph in enumerate(page.paragraphs) if words in paragraph.text]
    return found[-1] if found else None


def _is_title(text: str, title: str | None) -> bool:
    if not title or not len(title) / 2 < len(text) < len(title) * 1.3:
        return False
    text, title = text.casefold(), title.casefold()
    return text in title or title in text


def _set_aside(page: Outline, core: Box, prose: Sequence[float]) -> set[Box]:
    """Find the boxes of navigation, captions and the like, unless they hold most of the text."""
    spared = set(_with_ancestors(core))
    sums = [0.0, *accumulate(prose)]
    most = (sums[core.stop] - sums[core.start]) * 0.6
    aside: set[Box] = set()
    for box in page.boxes:
        if box.parent in aside:
            aside.add(box)
        elif box.role > Role.BODY and box not in spared:
            inside = core.start <= box.start and box.stop <= core.stop
            if not inside or sums[box.stop] - sums[box.start] <= most:
                aside.add(box)
    return aside


def _widened(page: Outline, core: Box, prose: Sequence[float], kept: Sequence[bool]) -> Box:
    """Widen the core box. Text outside it counts in full only if it is styled like the core's."""
    paragraphs = page.paragraphs
    styles: dict[tuple[str, ...], float] = defaultdict(float)
    for at in range(core.start, core.stop):
        styles[_style(paragraphs[at].box)] += prose[at] * kept[at]
    style = max(styles, key=styles.__getitem__)
    body, held, gain, inner = core, sum(styles.values()), 0.0, core
    for box in _with_ancestors(core.parent):
        if inner.tag in ("article", "main"):
            break
        for at in (*range(box.start, inner.start), *range(inner.stop, box.stop)):
            if kept[at]:
                paragraph = paragraphs[at]
                if _style(paragraph.box) == style and style[-1]:
                    gain += prose[at] * 2
                elif prose[at] > 80:
                    gain += prose[at] * (0.6 if paragraph.box.tag == "p" else 0.3)
                else:
                    gain -= 10 + paragraph.size * 0.5
        if gain > held * 0.25:
            body, held, gain = box, held + gain / 2, 0
        inner = box
    return body


def _style(box: Box) -> tuple[str, ...]:
    """Give a paragraph's classes, or else those of the element that holds it."""
    named = box if box.names else box.parent or box
    return box.tag, named.tag, _DIGITS.sub("", named.names or "")


def tidied(paragraphs: Sequence[Paragraph], title: str | None) -> list[Paragraph]:
    """Drop the title, lists of links, notices, and labels at either end."""
    kept = [
        paragraph
        for paragraph in paragraphs
        if not _is_title(paragraph.text, title)
        and not (
            paragraph.linked > 0.8
            and not _is_quoted(paragraph.box)
            and paragraph.box.tag not in _TABLE_TAGS
        )
        and not (paragraph.size < 250 and _NOTICE.match(paragraph.text))
    ]
    solid = [at for at, paragraph in enumerate(kept) if not _is_label(paragraph)]
    return kept[solid[0] : solid[-1] + 1] if solid else kept


def _is_quoted(box: Box) -> bool:
    return box.tag == "blockquote" or (box.parent is not None and box.parent.tag == "blockquote")


def _is_label(paragraph: Paragraph) -> bool:
    tag = paragraph.box.tag
    if tag in HEADINGS:
        return True
    if tag in _TABLE_TAGS or tag in ("li", "p", "pre") or _is_quoted(paragraph.box):
        return False
    return paragraph.size < 80 and not _SENTENCE_END.search(paragraph.text[-4:])
