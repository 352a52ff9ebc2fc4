"""Choose the best way to follow an outlet, and write it into a new study.toml."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pydantic import ValidationError

from newstide.background import run_on_new_loop
from newstide.crawl.days import DAY
from newstide.crawl.site_client import ClientPool
from newstide.crawl.site_probe import Offer, SiteProbe
from newstide.errors import NewstideError
from newstide.extraction.outcomes import NoTextError
from newstide.fetch.addresses import host_name, web_address
from newstide.settings.schema import FetchSettings, SourceSettings

log = logging.getLogger(__name__)


_DELAY = 0.25  # seconds; these are a few requests, and a person is waiting
_STALE = 31 * DAY


@dataclass(frozen=True)
class Outlet:
    title: str
    offer: Offer
    allow_hosts: Sequence[str]

    def added_to(self, template: str) -> str:
        """Add the outlet to the text of a study.toml."""
        title = f"title = {_quoted(self.title)}"
        lines = [re.sub(r"(?m)^title = .*", lambda _: title, template, count=1)]
        lines += ["[[sources]]", f'kind = "{self.offer.kind}"', f"url = {_quoted(self.offer.url)}"]
        if self.offer.first:
            lines.append(f"from = {self.offer.first}  # take this line out for the whole archive")
        lines.append('# queries = [{ any = ["flood", "sea wall"] }]  # by default, every article')
        lines += ["", "[fetch]", '# contact = "you@example.org"  # tells the outlet who is reading']
        if self.allow_hosts:
            lines.append(f"allow_hosts = {json.dumps(self.allow_hosts)}")
        return "\n".join([*lines, ""])


def discover(site: str, allow_private: bool = False) -> Outlet:
    """Say what the site offers, and return the best. `site` may also be a feed or a sitemap."""
    try:
        source = SourceSettings(kind="site", url=site)
        url = web_address(source.url or "")
    except (ValidationError, NoTextError):
        raise NewstideError(
            "--site takes an address such as https://courier.example, with no name or password."
        ) from None
    settings = FetchSettings(delay=_DELAY, retries=1, allow_hosts=[host_name(url)] * allow_private)
    web = ClientPool(settings, [source])

    async def explore() -> tuple[str, list[Offer]]:
        async with web.connect() as client:
            return await SiteProbe(client, url).explore()

    title, offers = run_on_new_loop(explore())
    for offer in offers:
        log.info(f"Found {offer.description}")
    best = _best(offers)
    name = {"wordpress": "WordPress API"}.get(best.kind, best.kind)
    log.info(f"The study follows the {name}, and begins {_beginning(best)}")
    return Outlet(title, best, list(dict.fromkeys(web.settings.allow_hosts)))


def describe(sources: Sequence[SourceSettings], settings: FetchSettings) -> None:
    """Say what these feeds and sitemaps hold."""

    async def explore() -> None:
        async with ClientPool(settings, sources).connect() as client:
            for source in sources:
                probe = SiteProbe(client, web_address(source.url or ""))
                look = probe.feed if source.kind == "feed" else probe.sitemap
                offer = await look([source.url or ""])
                log.info(f"Found {offer.description}" if offer else f"{source.name} gives nothing.")

    run_on_new_loop(explore())


def _best(offers: Sequence[Offer]) -> Offer:
    """Being kept up to date counts first, then text, then reach, then the order of the offers."""
    newest = max((offer.newest for offer in offers if offer.newest), default=date.min)

    def merit(offer: Offer) -> tuple[bool, ...]:
        is_current = min(newest, date.today()) - (offer.newest or newest) <= _STALE
        return (
            is_current,
            offer.has_text,
            offer.is_archive and offer.has_text,
            offer.kind != "sitemap",
        )

    return max(offers, key=merit)


def _beginning(offer: Offer) -> str:
    if offer.first:
        return (
            f"on {offer.first}, as pages are fetched at one a second. To go further back, change "
            "`from` in study.toml."
        )
    return (
        "at its first article." if offer.is_archive else "with those articles. It grows from here."
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
