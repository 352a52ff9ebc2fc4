"""Start a study, and run it."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

import newstide
from newstide.cli.import_options import with_import_options
from newstide.cli.terminal import StudyOption, progress_bars, say

commands = typer.Typer()


@commands.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("newstide-demo"),
) -> None:
    """Run the whole flow on the State of the Union addresses."""
    from newstide.demo.preparing import prepare_demo

    with progress_bars():
        prepare_demo(folder)
        page = newstide.Study(folder).run()
    say_built(page)


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    template: Annotated[str, typer.Option(help="blank, demo or september11.")] = "blank",
) -> None:
    """Start a new study."""
    from newstide.crawl.protocol import find_api
    from newstide.settings.reading import read_toml
    from newstide.settings.schema import Settings

    file = newstide.Study.init(folder, template).folder / "study.toml"
    keys = {find_api(source.kind).key_variable for source in read_toml(file, Settings).sources}
    command = f"newstide run --study {shlex.quote(str(folder))}"
    step = f"set {' and '.join(sorted(keys))}, then {command}" if keys else f"{command} FILE..."
    say(f"Wrote {folder / file.name}. Next: {step}")


@commands.command()
@with_import_options
def run(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE...]")] = None,
    study: StudyOption = Path(),
    **options: Any,
) -> None:
    """Import any files, crawl any sources, then bring every stage up to date."""
    with progress_bars():
        page = newstide.Study(study).run(*files or [], **options)
    say_built(page)


def say_built(page: Path | str | None) -> None:
    if page:
        say(f"The site is at {page}")
