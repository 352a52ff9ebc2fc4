"""The build stage: the site."""

import json
from pathlib import Path

from newstide.stages.methods import methods_record
from newstide.stages.timeseries import Series
from newstide.stages.workspace import Workspace
from newstide.stores.files import claim, write_atomically


def build(workspace: Workspace, series: str) -> Path:
    """Returns the entry page."""
    record = methods_record(workspace, Series(workspace.artifacts, series))
    write_atomically(claim(workspace.site) / "methods.json", json.dumps(record, indent=2).encode())
    return workspace.site / "index.html"
