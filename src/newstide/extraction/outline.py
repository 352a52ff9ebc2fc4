"""A page as a row of paragraphs, and the elements that hold them."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from newstide.extraction.markup import LINK, MAX_NESTING, one_line, too_deep
from newstide.extraction.roles import Role, role_of

_TEXTLESS = frozenset(
    {
        *("script", "style", "noscript", "x-template", "svg", "math", "iframe", "object", "embed"),
        *("video", "audio", "canvas", "map", "button", "select", "textarea", "input", "label"),
        *("img", "picture", "link", "meta", "title", "noframes", "noembed", "rt", "figcaption"),
        *("dialog", "-comment"),
    }
)
_BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details"),
        *("div", "dl", "dt", "fieldset", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5"),
        *("h6", "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "p", "pre"),
        *("section", "summary", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"),
    }
)
_WIDE = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_PROSE_CHARACTERS = 100


@dataclass(slots=True, eq=False)
class Box:
    tag: str
    names: str | None  # its classes
    role: Role
    parent: "Box | None"
    start: int  # it holds paragraphs[start:stop]
    stop: int = 0


@dataclass(slots=True, eq=False)
class Paragraph:
    text: str
    size: int  # characters; one of Chinese, Japanese or Korean counts as three
    linked: float  # the share that lies in links
    box: Box


@dataclass(frozen=True)
class Outline:
    paragraphs: list[Paragraph]
    boxes: list[Box]  # parents before children; the first is the body


def outline(tree: LexborHTMLParser, skim: bool = False) -> Outline:
    """With `skim`, furniture that shows no sign of prose is not entered: it is most of a page."""
    entered = _prose_holders(tree) if skim else None
    root = box = Box("body", None, Role.PLAIN, None, 0)
    paragraphs: list[Paragraph] = []
    boxes = [root]
    pieces: list[str] = []
    linked = links = 0

    def end_paragraph() -> None:
        nonlocal linked
        if text := one_line("".join(pieces)):
            size = len(text) if text.isascii() else _size(text)
            paragraphs.append(Paragraph(text, size, linked and min(linked / len(text), 1), box))
        pieces.clear()
        linked = 0

    # The open elements, each with whether it is a box and whether it is a link.
    path: list[tuple[LexborNode, bool, bool]] = []
    plain = Role.PLAIN
    node = tree.body.first_child if tree.body else None
    while node is not None or path:
        if node is None:
            node, is_box, is_link = path.pop()
            links -= is_link
            if is_box:
                if pieces:
                    end_paragraph()
                box.stop = len(paragraphs)
                box = box.parent or root
        elif (text := node.text_content) is not None:
            if pieces or not text.isspace():
                pieces.append(text)
                if links:
                    linked += len(text.strip()) + 1
        elif (tag := node.tag or "") not in _TEXTLESS:
            is_box = tag in _BLOCKS
            if is_box and pieces:
                end_paragraph()
            if (child := node.first_child) is not None:
                attributes = node.attributes
                role = role_of(tag, attributes) if tag != LINK else plain
                if tag == "figure" and not node.css_first("table, blockquote, pre"):
                    role = Role.FURNITURE
                if role and _is_passed_over(node, role, bool(pieces), entered):
                    node = node.next
                    continue
                if is_box := is_box or bool(role and not pieces):
                    box = Box(tag, attributes.get("class"), role, box, len(paragraphs))
                    boxes.append(box)
                links += (is_link := tag == LINK and "href" in attributes)
                path.append((node, is_box, is_link))
                if len(path) + 2 > MAX_NESTING:
                    raise too_deep()
                node = child
                continue
        node = node.next
    end_paragraph()
    root.stop = len(paragraphs)
    return Outline(paragraphs, [box for box in boxes if box.stop > box.start or box is root])


def _is_passed_over(
    node: LexborNode, role: Role, mid_sentence: bool, entered: set[int] | None
) -> bool:
    if mid_sentence:  # where a date or a name is text, and a card of links is not
        return role is Role.HIDDEN or (role > Role.BODY and len(node.css(LINK)) > 1)
    may_matter = role is Role.BODY or role is Role.OFFER
    return not (may_matter or entered is None or node.mem_id in entered)


def _prose_holders(tree: LexborHTMLParser) -> set[int]:
    holders: set[int] = set()
    for found in tree.css("p, br, h1"):
        if found.tag == "p" and len(found.text(strip=True)) < _PROSE_CHARACTERS:
            continue
        node: LexborNode | None = found
        while node is not None and (id_ := node.mem_id) not in holders:
            holders.add(id_)
            node = node.parent
    return holders


def _size(text: str) -> int:
    encoded = len(text.encode())
    return encoded if encoded > 2 * len(text) and _WIDE.search(text) else len(text)
