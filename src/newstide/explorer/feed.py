"""The bulletins as an Atom feed (RFC 4287)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode, urlsplit
from uuid import UUID, uuid5
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from newstide.explorer.assets import FEED_FILE
from newstide.explorer.bulletins import Bulletin, Item

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PAGE = "index.html"


@dataclass(frozen=True)
class Feed:
    id: UUID
    title: str
    description: str
    site: str | None  # the public address; without one, links are relative to the feed

    def written(self, bulletins: Sequence[Bulletin], unit: str) -> bytes:
        """There is an entry for each period, whose id no later build changes.

        The newest period waits while it is incomplete, unless it has a finding. Once it is whole it
        gets another id, so that a reader who saw it early is shown it again.
        """
        root = Element("feed", xmlns="http://www.w3.org/2005/Atom")
        _add(root, "id", self.id.urn)
        _add(root, "title", f"{self.title}: what is new")
        if self.description:
            _add(root, "subtitle", self.description)
        _add(root, "updated", _time(bulletins[0]["updated"] if bulletins else "1970-01-01"))
        _add(SubElement(root, "author"), "name", self.title or "newstide")
        _add(root, "generator", "newstide")
        _add(root, "link", rel="self", href=self._address(FEED_FILE))
        _add(root, "link", rel="alternate", href=self._view("latest"))
        for at, bulletin in enumerate(bulletins):
            if at or bulletin["parts"] or not bulletin["partial"]:
                self._entry(SubElement(root, "entry"), bulletin, unit)
        indent(root)
        return _NOT_IN_XML.sub(" ", tostring(root, "utf-8", xml_declaration=True).decode()).encode()

    def _entry(self, entry: Element, bulletin: Bulletin, unit: str) -> None:
        state = "partial" if bulletin["partial"] else "whole"
        _add(entry, "id", uuid5(self.id, f"{unit} {bulletin['period']} {state}").urn)
        _add(entry, "title", f"{bulletin['name']}: {bulletin['verdict']}")
        _add(entry, "updated", _time(bulletin["updated"]))
        _add(entry, "link", rel="alternate", href=self._view("latest", period=bulletin["period"]))
        body = Element("div")
        _add(body, "p", f"{bulletin['verdict']} {bulletin['basis']}")
        for part in bulletin["parts"]:
            _add(body, "h3", part["heading"])
            if part["note"]:
                _add(body, "p", part["note"])
            items = SubElement(body, "ul")
            for item in part["items"]:
                self._item(SubElement(items, "li"), item)
        for note in bulletin["notes"]:
            _add(body, "p", note)
        _add(entry, "content", tostring(body, "unicode", method="html"), type="html")

    def _item(self, parent: Element, item: Item) -> None:
        name = SubElement(parent, "b")
        if item["line"]:
            _add(name, "a", item["name"], href=self._view("topic", id=item["line"]))
        else:
            name.text = item["name"]
        name.tail = f": {item['change']}" + f" ({', '.join(item['terms'])})" * bool(item["terms"])
        if item["articles"]:
            articles = SubElement(parent, "ul")
            for card in item["articles"]:
                href = card["url"] or self._view("article", id=card["id"])
                link = _add(SubElement(articles, "li"), "a", card["title"], href=href)
                link.tail = f" ({', '.join(filter(None, [card['source'], card['date']]))})"

    def _view(self, view: str, **parameters: str) -> str:
        return f"{self._address(_PAGE)}#{view}?{urlencode(parameters)}".removesuffix("?")

    def _address(self, file: str) -> str:
        if not self.site:
            return file
        parts = urlsplit(self.site)
        folder = quote(parts.path.removesuffix(_PAGE).rstrip("/"), safe="/%")
        return f"{parts.scheme}://{parts.netloc}{folder}/{file}"


def _add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    element.text = text
    return element


def _time(day: str) -> str:
    """No clock is read, so a build that changes nothing writes the same feed."""
    return f"{day}T00:00:00Z"
