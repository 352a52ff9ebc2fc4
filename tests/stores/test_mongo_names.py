"""No two study folders share their MongoDB collections."""

import json
import shutil

import pytest

from newstide.stores.mongo_names import FILE, study_name


def name_of(data):
    return study_name(data, lambda name, original: None)


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


def test_a_copy_gets_its_own_name_even_after_its_original_has_moved(data, tmp_path):
    name = name_of(data)
    copy = shutil.copytree(data, tmp_path / "copy")
    assert name_of(data.rename(tmp_path / "moved")) == name != name_of(copy)


def test_a_backup_that_is_restored_in_place_keeps_the_name(data, tmp_path):
    name = name_of(data)
    aside = data.rename(tmp_path / "aside")
    assert name_of(shutil.copytree(aside, data)) == name != name_of(aside)
    assert name_of(data.rename(tmp_path / "moved")) == name


def test_a_record_without_an_inode_still_opens(data, tmp_path):
    (data / FILE).write_text(json.dumps({"name": "old", "home": str(tmp_path / "gone" / FILE)}))
    assert name_of(data) == "old"
