"""No two study folders share their MongoDB collections."""

import json
import shutil

import pytest

from newstide.errors import NewstideError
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


def write_format_1(data, **fields):
    record = {"format": 1, "name": "old", "home": str(data / FILE), "inode": data.stat().st_ino}
    (data / FILE).write_text(json.dumps(record | fields))


def test_a_format_1_record_tells_a_move_from_a_copy(data, tmp_path):
    write_format_1(data)
    copy = shutil.copytree(data, tmp_path / "copy")
    moved = data.rename(tmp_path / "moved")
    assert name_of(copy) != "old"
    assert [name_of(moved), name_of(moved.rename(tmp_path / "again"))] == ["old", "old"]


def test_a_format_1_record_that_is_restored_in_place_keeps_the_name(data):
    write_format_1(data, inode=0)
    assert name_of(data) == "old"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"format": 2}', "damaged"),
        ('{"format": 9}', "Upgrade"),
    ],
)
def test_a_record_that_cannot_be_read_is_refused(data, content, message):
    (data / FILE).write_text(content)
    with pytest.raises(NewstideError, match=message):
        name_of(data)
