"""`newstide init`: start a study, and say what to do next."""

import logging
import shlex
from pathlib import Path

from newstide.crawl.sources import find_api
from newstide.errors import NewstideError
from newstide.workspace.folder import SETTINGS_FILE
from newstide.workspace.templates import create_study

log = logging.getLogger(__name__)


def create(typed: str | Path, template: str, site: str | None, allow_private: bool) -> None:
    """Start a study from a template, or one that follows a `site`, in the folder as `typed`."""
    folder = Path(typed).expanduser().resolve()
    study = f"--study {shlex.quote(str(Path(typed).expanduser()))}"
    if site is None:
        sources = create_study(folder, template).sources
        keys = sorted({key.variable for source in sources if (key := find_api(source.kind).key)})
        run = f"newstide run {study}"
        step = f"set {' and '.join(keys)}, then {run}" if keys else f"{run} FILE..."
    elif template == "blank":
        from newstide.crawl.discovery import discover

        create_study(folder, edit=lambda text: discover(site, allow_private).added_to(text))
        step = f"newstide serve {study}"
    else:
        raise NewstideError("Choose one of --site and --template.")
    log.info(f"Wrote {Path(typed, SETTINGS_FILE)}. Next: {step}")
