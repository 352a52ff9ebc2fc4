"""Find the line that a person names."""

from difflib import get_close_matches

import polars as pl

from newstide.analysis.lines import Lines
from newstide.errors import NewstideError


def find_line(lines: Lines, topics: pl.DataFrame, line: str | int) -> int:
    """The row in `lines.table` of a topic's id, or of any line's name, whatever its case.

    `topics` has all the model's topics, as `Series.model_topics` does. An id comes before a name.
    Where lines share a name, `topic:`, `subject:` or `category:` before it tells them apart.
    """
    asked = str(line).strip()
    rows = [
        (topic, name, kind) for topic, name, kind in lines.table["topic", "name", "kind"].rows()
    ]
    ids = {str(topic): at for at, (topic, _, _) in enumerate(rows) if topic is not None}
    if asked in ids:
        return ids[asked]
    full = [f"{kind if topic is None else 'topic'}:{name}" for topic, name, kind in rows]
    for fold in (str, str.casefold):
        found = [at for at, row in enumerate(rows) if fold(asked) in (fold(row[1]), fold(full[at]))]
        if len(found) == 1:
            return found[0]
        if found:
            ways = [repr(full[at]) if rows[at][0] is None else str(rows[at][0]) for at in found]
            raise NewstideError(
                f"{len(found)} lines have the name {asked!r}. Write one of: {', '.join(ways)}."
            )
    raise NewstideError(_why_absent(topics, asked) or _unknown(asked, [row[1] for row in rows]))


def _why_absent(topics: pl.DataFrame, asked: str) -> str | None:
    by_id = {row["topic"]: row for row in topics.iter_rows(named=True)}
    for topic, row in by_id.items():
        if asked.casefold() not in (str(topic), row["name"].casefold()):
            continue
        target, said = by_id[row["target"]], f"Topic {topic} ({row['name']}) is"
        if target is not row:
            said += f" merged into topic {target['topic']} ({target['name']})"
            if target["keep"]:
                return f"{said}. Name that one, or clear `merge_into` in topics.csv."
            said += ", which is"
        return f"{said} dropped. Set `keep` to true in topics.csv."
    return None


def _unknown(asked: str, names: list[str]) -> str:
    spellings, key = {name.casefold(): name for name in names}, asked.casefold()
    close = [name for name in spellings if key and key in name] or get_close_matches(key, spellings)
    guess = f" Did you mean {' or '.join(repr(spellings[name]) for name in close[:3])}?"
    return (
        f"No topic, subject or category is called {asked!r}.{guess if close else ''} "
        "`newstide topics` lists the topics, and study.toml the subjects. A learnt subject has no "
        "line until it has been checked. For the articles that use a word, `plot` takes query:WORD."
    )
