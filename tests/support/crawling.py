"""What tests of every kind of source ask of a study."""

from datetime import date

from newstide.crawl.coverage import coverage
from newstide.workspace.folder import Workspace
from support.studies import new_study

BY_OUTLET = '[timeline]\nperiod = "month"\ndenominator = "outlet"\n'


def workspace_with(folder, settings):
    return Workspace(new_study(folder, settings).folder)


def stored(workspace):
    return workspace.articles.read(with_text=True).sort("date", "url")


def is_missing(workspace, day):
    return any(a <= date.fromisoformat(day) <= b for a, b in coverage(workspace).missing)
