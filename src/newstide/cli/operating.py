"""Keep a study fresh."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from newstide.cli.studies import say_built
from newstide.cli.terminal import StudyOption, printable, progress_bars

commands = typer.Typer()


def _day(name: str, help: str) -> Any:
    return typer.Option(name, formats=["%Y-%m-%d"], metavar="DATE", help=help)


@commands.command()
def refresh(study: StudyOption = Path()) -> None:
    """Collect what is new, score it with the current model, rebuild and publish."""
    _launch("refresh", study)


@commands.command()
def backfill(
    first: Annotated[datetime, _day("--from", "The first day, such as 2001-09-11.")],
    last: Annotated[datetime, _day("--to", "The last day.")],
    study: StudyOption = Path(),
) -> None:
    """Collect one range of days again, then rebuild and publish."""
    from newstide.stages.crawl import checked_plan
    from newstide.workspace.folder import Workspace

    checked_plan(Workspace(study), (first.date(), last.date()))
    _launch("backfill", study, first=first.date(), last=last.date())


@commands.command()
def rerun(
    stage: Annotated[
        str | None,
        typer.Argument(
            metavar="[STAGE]",
            help="import, crawl, fetch, select, vectorize, fit, score, timeseries, build or "
            "publish.",
        ),
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Resume the last run from the stage that failed, or do one stage again."""
    from newstide.stages.forcing import check_stage
    from newstide.workspace.folder import Workspace

    if stage:
        check_stage(Workspace(study), stage)
    _launch("rerun", study, stage=stage)


@commands.command()
def status(study: StudyOption = Path()) -> None:
    """Show coverage, quota, stages and the last failure."""
    from newstide.reports.status import status
    from newstide.workspace.folder import Workspace

    print(printable(status(Workspace(study))))


@commands.command()
def serve(
    study: StudyOption = Path(),
    port: Annotated[int, typer.Option(min=1, max=65535, help="Of the Prefect UI.")] = 4200,
) -> None:
    """Run Prefect's server, its UI and the study's schedules on this machine."""
    from newstide.crawl.protocol import find_api
    from newstide.flows.serving import serve
    from newstide.workspace.folder import Workspace

    workspace = Workspace(study)
    for source in workspace.settings.sources:
        find_api(source.kind).required_key()  # now, and not unattended next month
    serve(workspace.folder, port)


def _launch(flow: str, study: Path, **parameters: Any) -> None:
    from newstide.flows.launch import launch
    from newstide.workspace.folder import Workspace

    with progress_bars():
        page = launch(flow, study=str(Workspace(study).folder), **parameters)
    say_built(page)
