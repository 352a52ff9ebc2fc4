import logging

import pytest

from newstide import Study
from support.studies import new_study


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(tmp_path, write, caplog):
    """Write a file, and return its articles as an import would read them."""
    caplog.set_level(logging.INFO, "newstide")

    def read(name, content=None, **options):
        path = tmp_path / name if content is None else write(name, content)
        return Study(tmp_path / "no study").preview_import(path, **options)

    return read


@pytest.fixture
def empty_study(tmp_path, caplog):
    caplog.set_level(logging.INFO, "newstide")
    return new_study(tmp_path / "study")
