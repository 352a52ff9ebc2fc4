"""Studies that list addresses to fetch."""

import json

import polars as pl
import pytest

from newstide.stages.fetch import fetch, fetch_outcomes
from newstide.workspace.folder import Workspace
from support.pages import serving_pages
from support.studies import add, new_study

_QUICK = {"allow_hosts": ["127.0.0.1"], "delay": 0, "retries": 0}


class ListedStudy:
    """Its texts, outcomes and reasons are in the order of its addresses."""

    def __init__(self, folder, urls, **settings):
        self.folder = folder
        ids = [f"{number:03}" for number in range(len(urls))]
        add(self.configure(**settings), pl.DataFrame({"id": ids, "url": urls}))

    def configure(self, **settings):
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in (_QUICK | settings).items())
        return new_study(self.folder, "[fetch]\n" + "".join(lines))

    def fetch(self, **options):
        return fetch(self.workspace, **options)

    @property
    def workspace(self):
        return Workspace(self.folder)

    @property
    def texts(self):
        return self.workspace.articles.read(with_text=True).sort("id")["text"].to_list()

    @property
    def outcomes(self):
        return fetch_outcomes(self.workspace).sort("id")["outcome"].to_list()

    @property
    def reasons(self):
        return fetch_outcomes(self.workspace).sort("id")["reason"].to_list()


@pytest.fixture
def site():
    with serving_pages() as server:
        yield server


@pytest.fixture
def listed(tmp_path):
    return lambda urls, **settings: ListedStudy(tmp_path / "study", urls, **settings)
