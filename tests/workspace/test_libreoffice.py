"""topics.csv, opened, edited and saved by a real LibreOffice Calc."""

import subprocess
from dataclasses import replace

import pytest

from newstide.workspace.sheet import as_bytes, read_entries
from support.curation import edit_on_page
from support.processes import require

pytestmark = pytest.mark.large

_NAMES = ["=SUM(1;2)", 'Café "Zürich"; 1,000 €', "9/11", "+49 -1 @home", "Rename me"]
# The separator, quote, character set, first line, columns' types, language, and then options.
_DIALECTS = {
    "defaults": ("44,34,76,1,,1033", "44,34,76,1,,1033"),
    "German, with semicolons": ("44,34,76,1,,1031", "59,34,76,1,,1031"),
    "Windows-1252, all quoted": ("44,34,76,1,,1033", "44,34,1,1,,1033,true"),
    "UTF-16, with tabs": ("44,34,76,1,,1033", "9,34,65535,1,,1033"),
}


@pytest.fixture(scope="module")
def calc(tmp_path_factory):
    """Convert a file into a folder. With no window, it looks for no update and sends no report."""
    profile = f"-env:UserInstallation={tmp_path_factory.mktemp('profile').as_uri()}"

    def convert(file, to, folder, *options):
        command = [require("soffice"), profile, "--headless", *options, "--convert-to", to]
        subprocess.run([*command, "--outdir", folder, file], check=True, timeout=600)

    return convert


@pytest.mark.parametrize("dialect", _DIALECTS)
def test_only_the_edited_cell_changes(calc, built, tmp_path, dialect):
    opening, saving = _DIALECTS[dialect]
    sheet, document = built.folder / "topics.csv", tmp_path / "topics.fods"
    for topic, name in enumerate(_NAMES):
        edit_on_page(built, topic, name=name)
    edit_on_page(built, 1, kind="person")
    edit_on_page(built, 2, keep=False)
    edit_on_page(built, 3, merge_into=0)
    before, written = read_entries(sheet), sheet.read_bytes()

    calc(sheet, "fods", tmp_path, f"--infilter=CSV:{opening}")
    cells = document.read_text()
    assert "table:formula" not in cells
    document.write_text(cells.replace("Rename me", "Ørsted’s wind"))
    edit_on_page(built, 5, name="Named meanwhile")
    calc(document, f"csv:Text - txt - csv (StarCalc):{saving}", built.folder)
    assert sheet.read_bytes() != written
    assert b"Named meanwhile" not in sheet.read_bytes()

    built.build()
    before[4:] = (
        entry.with_cells({"name": name})
        for entry, name in zip(before[4:], ["Ørsted’s wind", "Named meanwhile"], strict=True)
    )
    assert read_entries(sheet) == before


def test_names_that_look_like_values_stay_as_they_are(calc, built, tmp_path):
    names = [
        "007",
        "Sept 11",
        "March 2020",
        "2001-09-11",
        "1e5",
        "50%",
        "$15",
        "true",
        "3:16",
        "(5)",
    ]
    entries = [
        replace(read_entries(built.folder / "topics.csv")[0], topic=at, name=name, auto_name=name)
        for at, name in enumerate(names)
    ]
    (sheet := tmp_path / "sheet.csv").write_bytes(as_bytes(entries))
    detecting = "44,34,76,1,,1033,false,true"  # special numbers, as Excel always does
    calc(sheet, "csv", tmp_path / "saved", f"--infilter=CSV:{detecting}")
    assert read_entries(tmp_path / "saved" / sheet.name) == entries
