"""What is new, as Markdown for a run's summary."""

from collections.abc import Callable, Iterator

from newstide.explorer.bulletins import Bulletin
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
            lines += [f"  - {card['date']}: {as_text(card['title'])}" for card in item["articles"]]
        yield "\n".join(lines)
    yield from map(as_text, bulletin["notes"])
