"""Draw figures."""

from pathlib import Path
from typing import Annotated

import typer

import newstide
from newstide.cli.options import FromOption, StudyOption, ToOption, WhereOption, filter_arguments
from newstide.cli.terminal import say

commands = typer.Typer()


@commands.command()
def plot(
    lines: Annotated[
        list[str],
        typer.Argument(
            metavar="LINE...",
            help="A topic's id or name, a subject, a category, or a query such as 'query:flood*'.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .pdf, .svg or .png file.")],
    study: StudyOption = Path(),
    first: FromOption = None,
    last: ToOption = None,
    where: WhereOption = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A panel for each of this column's values.")
    ] = None,
    groups: Annotated[
        list[str] | None,
        typer.Option(
            "--group", metavar="VALUE", help="With --by, compare these on one axis; repeat it."
        ),
    ] = None,
    smooth: Annotated[
        int | None, typer.Option(metavar="N", help="Average the last N periods; 1 for none.")
    ] = None,
    measure: Annotated[
        str | None, typer.Option(metavar="share|top3", help="Sum weights, or count articles.")
    ] = None,
    denominator: Annotated[
        str | None, typer.Option(metavar="corpus|outlet|none", help="What a share is a share of.")
    ] = None,
    intervals: Annotated[
        bool | None,
        typer.Option(help="Shade 95% intervals; by default, where they hide no other line."),
    ] = None,
    spikes: Annotated[bool, typer.Option(help="Mark and label the spikes.")] = True,
    events: Annotated[bool, typer.Option(help="Mark the dates in events.csv.")] = True,
    volume: Annotated[bool, typer.Option(help="Show each period's articles as bars.")] = True,
    note: Annotated[bool, typer.Option(help="Explain the figure in a note under it.")] = True,
    title: Annotated[str | None, typer.Option(help="A heading above the figure.")] = None,
    width: Annotated[
        float | None, typer.Option(metavar="MM", help="By default 85, or 175 for many panels.")
    ] = None,
    height: Annotated[
        float | None, typer.Option(metavar="MM", help="The height of each panel.")
    ] = None,
    font: Annotated[
        str | None, typer.Option(metavar="NAME", help="An installed font, such as Arial.")
    ] = None,
) -> None:
    """Draw topics, subjects or queries as a figure for print."""
    newstide.Study(study).plot(
        *lines,
        **filter_arguments(where, first, last),
        output=output,
        by=by,
        groups=groups,
        smooth=smooth,
        measure=measure,
        denominator=denominator,
        intervals=intervals,
        spikes=spikes,
        events=events,
        volume=volume,
        note=note,
        title=title,
        width=width,
        height=height,
        font=font,
    )
    say(f"Wrote {output}")
