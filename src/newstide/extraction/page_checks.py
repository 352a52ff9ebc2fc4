"""Tell an article from a challenge page, a teaser, a front page and an error page."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from newstide.extraction.markup import LINK, one_line
from newstide.extraction.notices import OFFER_SIZE, OTHER_OFFER, TEASER_SIZE, is_notice, opening_of
from newstide.extraction.outcomes import Outcome
from newstide.extraction.outline import Box, Outline, Paragraph, outline
from newstide.extraction.page_metadata import PageMetadata
from newstide.extraction.roles import HEADINGS, Role

Verdict = tuple[Outcome, str | None]

# Sizes are in characters. A text longer than these may mention any of the phrases.
_NOTICE_SIZE, _LOCKED_SIZE = 700, 1000
_LEAST_SIZE = 80
_CHALLENGE = re.compile(
    r"(?:enable|turn on) (?:js|javascript|cookies)|(?:javascript|cookies) (?:is|are|must be) "
    r"(?:disabled|required|enabled)|checking (?:your browser|if the site connection)|"
    r"(?:verify|verifying|confirm|prove|sure)(?: that)? you(?:'re|’re| are) (?:a |not a )?"
    r"(?:human|robot|bot)|are you a (?:human|robot)|think you (?:were|are) a bot|"
    r"(?:complete|solve) the (?:captcha|security check)|press (?:&|and) hold|"
    r"unusual (?:traffic|activity) from your|you(?: have|'ve|’ve) been blocked|"
    r"you don['’]t have permission to access|incapsula incident|cloudflare ray id|"
    r"requested url was rejected|disable (?:your|any) ad ?blocker|"
    r"(?:site|content) is (?:currently |not |un)+available in (?:your|most european)"
)
_CHALLENGE_TITLE = re.compile(
    r"(?:just a moment|one moment, please|attention required|"
    r"access (?:to this page has been )?denied|"
    r"(?:403 )?forbidden|security check|pardon our interruption|(?:human|bot) verification|captcha|"
    r"too many requests|request (?:blocked|rejected)|client challenge|before you continue)"
    r"\W*(?:$|[|–—-] )",
    re.IGNORECASE,
)
_CHALLENGE_PARTS = (
    '[src*="captcha-delivery.com"], [src*="_Incapsula_Resource"], #px-captcha, #challenge-form, '
    "#challenge-running, #cf-wrapper"
)
_WALL = re.compile(
    r"(?:subscri\w+|(?:log|sign) ?(?:in|up)|register|account|member\w*|trial)\b[^.!?]{0,50}\bto "
    r"(?:continue|keep reading|unlock|(?:read|view|access) (?:the (?:full|rest|entire)|this|on\b))|"
    r"to (?:continue reading|keep reading|(?:read|view|access|unlock) the (?:full|rest|entire))"
    r"[^.!?]{0,60}\b(?:subscri|(?:log|sign) ?(?:in|up)|register|account|member)|"
    r"(?:continue|keep) reading (?:with|your|this|by)\b[^.!?]{0,40}(?:subscri|member|account)|"
    r"(?:article|story|content|post) is (?:only |available |reserved |exclusively |exclusive )*"
    r"(?:for|to) (?:\w+ )?(?:subscribers|members)|already (?:a subscriber|subscribed)\?|"
    r"reached your (?:\w+ ){0,3}limit|"
    r"réservée? aux abonnés|exclusivo para (?:suscriptores|assinantes)|"
    r"nur für abonnenten|riservato agli abbonati"
)
# What a wall is made of, in any language.
_WALL_PARTS = ", ".join(
    [
        *(
            f"[{attribute}*={name} i]"
            for attribute in ("class", "id")
            for name in ("paywall", "regwall", "pay-wall", "payment-wall", "subscriber-only")
        ),
        *(
            f'{LINK}[href*="/{name}" i]'
            for name in "subscri login signin sign-in join membership register plans abo/ abonn "
            "abbona suscri assine prenumer".split()
        ),
        f'{LINK}[href$="/abo" i]',
        "form:has(input[type=password])",
    ]
)
_CUT_OFF = ("trouble retrieving the article content", "patience while we verify access")
_MISSING = re.compile(
    r"(?:^|[|–—:-] )(?:error )?(?:404(?: error)?|(?:404\W+)?(?:(?:page|article|file) )?not found|"
    r"page (?:unavailable|no longer available))\W*(?:$|[|–—-] )",
    re.IGNORECASE,
)
_FRONT_PATH = re.compile(
    r"/*(?:(?:en|es|fr|de|pt|it|zh|us|uk)(?:-\w\w)?/?)?(?:(?:index|home|default)(?:\.\w+)?/?)?"
)
_NAMES_NO_PAGE = re.compile("utm_|from|ref|src|source|hp$|_r$|lang|err|redir|404")
_GATE_PATH = re.compile(
    r"/(?:login|log-in|signin|sign-in|glogin|subscribe|paywall|consent)(?:\.\w+)?/?$"
)


def is_front_address(url: str) -> bool:
    _, path, query = _parts(url)
    keys = [pair.partition("=")[0] for pair in query.split("&") if pair]
    return bool(_FRONT_PATH.fullmatch(path)) and all(map(_NAMES_NO_PAGE.match, keys))


def is_gate_address(url: str) -> bool:
    host, path, _ = _parts(url)
    return host.startswith(("consent.", "login.")) or bool(_GATE_PATH.search(path.lower()))


def _parts(url: str) -> tuple[str, str, str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", url, ""
    return parts.netloc, parts.path, parts.query


def is_challenge(tree: LexborHTMLParser, page: Outline | None = None) -> bool:
    paragraphs = (page or outline(tree)).paragraphs
    prose = [paragraph for paragraph in paragraphs if paragraph.linked < 0.5]
    size = sum(paragraph.size for paragraph in prose)
    if size > TEASER_SIZE:
        return False
    title = tree.css_first("title")
    if title and _CHALLENGE_TITLE.match(title.text().strip()):
        return True
    if size < _NOTICE_SIZE and tree.css_first(_CHALLENGE_PARTS):
        return True
    demands = (paragraph.size for paragraph in prose if _CHALLENGE.search(paragraph.text.lower()))
    return size < 2 * _NOTICE_SIZE and sum(demands) > size / 4


def judge(
    page: Outline,
    body: Sequence[Paragraph],
    metadata: PageMetadata,
    url: str | None,
    whole: int,
    wall: Paragraph | None,
) -> Verdict:
    """`whole` is the size of the text on all the article's pages. `wall` is from `find_wall`."""
    size = sum(paragraph.size for paragraph in body)
    if size < TEASER_SIZE and _MISSING.search(metadata.title or ""):
        return Outcome.GONE, "the page says that it was not found"
    if _is_front_page(page, body, metadata, url):
        return Outcome.NOT_ARTICLE, "a front page or a list of articles"
    if body and (wall or _meets_wall(page, body, size) or _falls_short(body, metadata, whole)):
        return Outcome.TEASER, "the page shows only the start of the article"
    if not body or whole < _LEAST_SIZE:
        return Outcome.NOT_ARTICLE, "the page has no text"
    return Outcome.FETCHED, None


def _is_front_page(
    page: Outline, body: Sequence[Paragraph], metadata: PageMetadata, url: str | None
) -> bool:
    """Tell whether the text is a list of blurbs, each after a link to another page."""
    if not body:
        return False
    at_front = any(is_front_address(address) for address in [url or metadata.url] if address)
    if at_front and not (metadata.is_article or metadata.may_be_article):
        return True
    if metadata.is_article and not at_front:
        return False
    chosen, title = set(body), metadata.title or ""
    link: Paragraph | None = None
    headlines = cards = blurbs = others = 0
    is_one_card = False
    for paragraph in page.paragraphs:
        if paragraph.linked > 0.8 and paragraph.size > 20 and paragraph.text not in title:
            link, headlines = paragraph, headlines + 1
        elif paragraph.box.tag in HEADINGS and paragraph.text in title:
            link = None
        elif paragraph.size > 60 and paragraph.linked < 0.5:
            cards += link is not None
            if paragraph in chosen:
                is_one_card |= not blurbs + others and bool(link and link.box.tag in HEADINGS)
                blurbs += paragraph.size if link else 0
                others += 0 if link else paragraph.size
            link = None
    if metadata.may_be_article and not at_front:
        return cards >= 10 and 3 * others < blurbs < 250 * cards
    is_list = cards >= 4 and (is_one_card or blurbs > 3 * others)
    return is_list or (headlines >= 15 and blurbs + others < 150)


def find_wall(tree: LexborHTMLParser, page: Outline, body: Sequence[Paragraph]) -> Paragraph | None:
    """Find where a short text gives way to an offer, by the offer's words or by its markup."""
    if not body or sum(paragraph.size for paragraph in body) > TEASER_SIZE:
        return None
    first, last = page.paragraphs.index(body[0]), page.paragraphs.index(body[-1])
    near = page.paragraphs[max(first + 1, last - 4) : last + 5]
    if worded := next((p for p in near if is_notice(p.text) or _WALL.search(p.text.lower())), None):
        return worded
    near = [paragraph for paragraph in near if not _is_site_wide(paragraph)]
    if sum(p.size for p in body) > OFFER_SIZE or any(OTHER_OFFER.search(p.text) for p in near):
        return None
    parts = [one_line(node.text()) for node in tree.css(_WALL_PARTS)[:50]]
    # A wrapper of the whole text is no wall, and nor is a link in a sentence of the story.
    parts = [part for part in parts if len(part) > 3 and body[0].text[:40] not in part]
    for paragraph in near:
        is_closing = page.paragraphs.index(paragraph) >= last and paragraph.size < 200
        if is_closing and is_notice(paragraph.text, loosely=True):
            return paragraph
        if any(paragraph.text in part or (is_closing and part in paragraph.text) for part in parts):
            return paragraph
    return None


def _is_site_wide(paragraph: Paragraph) -> bool:
    box: Box | None = paragraph.box
    while box and box.tag not in ("nav", "footer", "header") and box.role is not Role.COMMENTS:
        if re.search("foot|sidebar|menu|nav", box.names or ""):
            return True
        box = None if box.tag in ("article", "main") else box.parent
    return box is not None


def before_wall(
    page: Outline, body: Sequence[Paragraph], wall: Paragraph | None
) -> list[Paragraph]:
    """A teaser's own paragraphs. An offer's box may open with a heading or a line of its own."""
    if wall is None:
        return [p for p in body if not any(phrase in p.text.lower() for phrase in _CUT_OFF)]
    end, first = page.paragraphs.index(wall), page.paragraphs.index(body[0])
    if wall.size > 200 and opening_of(wall.text):  # the notice ends a paragraph of the story
        end += 1
    box = wall.box.parent
    if box and box.start > first and sum(p.size for p in page.paragraphs[box.start : end]) < 200:
        end = box.start
    own = set(page.paragraphs[:end])
    return [paragraph for paragraph in body if paragraph in own]


def _meets_wall(page: Outline, body: Sequence[Paragraph], size: int) -> bool:
    start, last = page.paragraphs.index(body[0]), page.paragraphs.index(body[-1])
    around = " ".join(
        p.text[:600] for p in page.paragraphs[max(start, last - 6) : last + 8]
    ).lower()
    if any(phrase in around for phrase in _CUT_OFF):
        return True
    return size <= TEASER_SIZE and bool(_WALL.search(around))


def _falls_short(body: Sequence[Paragraph], metadata: PageMetadata, size: int) -> bool:
    if size > TEASER_SIZE:
        return False
    # Characters rather than words, which Chinese and Japanese do not set apart.
    is_short_of_claim = metadata.words is not None and size < metadata.words * 2
    text = "\n\n".join(paragraph.text for paragraph in body)
    trails_off = size < _LOCKED_SIZE and opening_of(text) is not None
    is_locked = metadata.is_locked and size < _LOCKED_SIZE and metadata.words is None
    return is_short_of_claim or trails_off or is_locked
