"""What is new, as Markdown for a run's summary."""

from collections.abc import Callable, Iterator
from urllib.parse import quote

from newstide.explorer.bulletins import Bulletin, Cited
from newstide.reports.latest import read_latest
from newstide.workspace.folder import Workspace


def latest_markdown(workspace: Workspace, as_text: Callable[[str], str]) -> list[str]:
    """The blocks of Markdown. `as_text` escapes whatever a person or an outlet wrote."""
    return [block for one in read_latest(workspace) for block in _blocks(one, as_text)]


def _blocks(bulletin: Bulletin, as_text: Callable[[str], str]) -> Iterator[str]:
    yield f"## What is new: {bulletin['name']}"
    yield f"**{as_text(bulletin['verdict'])}** {bulletin['basis']}"
    for part in bulletin["parts"]:
        yield f"### {part['heading']}"
        if part["note"]:
            yield part["note"]
        lines = []
        for item in part["items"]:
            terms = f" ({as_text(', '.join(item['terms']))})" * bool(item["terms"])
            lines.append(f"- **{as_text(item['name'])}**: {as_text(item['change'])}{terms}")
            lines += [f"  - {card['date']}: {_link(card, as_text)}" for card in item["articles"]]
        yield "\n".join(lines)
    yield from map(as_text, bulletin["notes"])


def _link(card: Cited, as_text: Callable[[str], str]) -> str:
    title, url = as_text(card["title"]), card["url"]
    # A bracket or a space would end the address early.
    return f"[{title}]({quote(url, safe=':/?#@&=+,;%')})" if url else title
