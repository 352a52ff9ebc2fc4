"""Import articles."""

from pathlib import Path
from typing import Annotated, Any

import typer

import newstide
from newstide.cli.import_options import with_import_options
from newstide.cli.options import StudyOption
from newstide.cli.terminal import progress_bars, say
from newstide.files.output import printable

_PREVIEWED = 5

commands = typer.Typer()


@commands.command("import")
@with_import_options
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    study: StudyOption = Path(),
    preview: Annotated[
        bool, typer.Option("--preview", help="Show how the files would be read, and store nothing.")
    ] = False,
    **options: Any,
) -> None:
    """Add articles from files.

    They may be tables, database downloads, documents, folders or zips.
    """
    if not preview:
        with progress_bars():
            newstide.Study(study).import_files(*files, **options)
        return
    articles = newstide.Study(study).preview_import(*files, **options)
    for number, article in enumerate(articles.head(_PREVIEWED).iter_rows(named=True)):
        values = {name: value for name, value in article.items() if value is not None}
        width = max(map(len, values))
        print(end="\n" if number else "")
        for name, value in values.items():
            print(printable(f"{name:{width}}  {_shortened(value)}"))
    say(f"Read {len(articles):,} articles. Nothing was stored.")


def _shortened(value: object) -> str:
    """A long value keeps its end too, which is where a footer or a notice would show."""
    text = " ".join(("; ".join(value) if isinstance(value, list) else str(value)).split())
    return text if len(text) <= 110 else f"{text[:70]} [...] {text[-33:]}"
