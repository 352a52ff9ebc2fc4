"""Similar articles."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import newstide
from newstide.cli.options import FormatOption, StudyOption
from newstide.cli.starting import defer_numpy_extras
from newstide.cli.terminal import print_table, progress_bars
from newstide.files.output import Format, printable

if TYPE_CHECKING:
    from newstide.recommend.recommend import Recommendation

commands = typer.Typer()

_ROLES = ("dominant", "secondary", "tertiary")
_SHOWN_TOPICS = 6


@commands.command()
def recommend(
    article: Annotated[
        list[str] | None, typer.Argument(metavar="[TITLE or ID]", help="Typos are forgiven.")
    ] = None,
    text: Annotated[
        str | None, typer.Option(help="Keywords or any text, or - for standard input.")
    ] = None,
    topic: Annotated[str | None, typer.Option(help="Start from this topic's best article.")] = None,
    random: Annotated[bool, typer.Option("--random", help="Start from a random article.")] = False,
    seed: Annotated[int | None, typer.Option(min=0, help="Makes --random repeatable.")] = None,
    count: Annotated[int, typer.Option(min=1, help="Articles in each list.")] = 5,
    method: Annotated[
        str, typer.Option(help="blend (topics and keywords) or js (Jensen-Shannon alone).")
    ] = "blend",
    study: StudyOption = Path(),
    format: FormatOption = Format.TABLE,
) -> None:
    """Show the articles most and least like one article, or a text."""
    import polars as pl

    defer_numpy_extras()
    text = sys.stdin.read() if text == "-" else text
    with progress_bars():
        found = newstide.Study(study).recommend(
            " ".join(article) if article else None,
            text=text,
            topic=topic,
            random=random,
            seed=seed,
            count=count,
            method=method,
        )
    lists = {"similar": found.similar, "dissimilar": found.dissimilar}
    if format is Format.TABLE:
        _print_document(found)
        for name, table in lists.items():
            print(f"\nMost {name}")
            print_table(table.select("similarity", "distance", "id", "date", "title", "url"))
    elif format is Format.JSON:
        document = found.document | {"topics": found.topics.to_dicts()}
        entries = {name: table.to_dicts() for name, table in lists.items()}
        print(json.dumps({"document": document, **entries}, default=str))
    else:
        named = (
            table.select(pl.lit(name).alias("list"), pl.all()) for name, table in lists.items()
        )
        print_table(pl.concat(named), format)


def _print_document(found: "Recommendation") -> None:
    import polars as pl

    for name, value in found.document.items():
        if value:
            said = ", ".join(value) if isinstance(value, list) else str(value)
            print(f"{name:<8} {' '.join(printable(said).split())}")
    print()
    topics = found.topics.head(_SHOWN_TOPICS)
    roles = [*_ROLES, *[""] * _SHOWN_TOPICS][: len(topics)]
    print_table(topics.select(pl.Series("role", roles, pl.String), "weight", "topic", "name"))
