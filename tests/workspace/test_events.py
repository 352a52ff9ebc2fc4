"""events.csv, as people save it."""

from datetime import date

import pytest

from newstide.errors import NewstideError
from newstide.workspace.events import Event, read_events
from newstide.workspace.folder import Workspace
from support.studies import new_study

ATTACKS = Event(date(2001, 9, 11), date(2001, 9, 11), "Attentats à New York, 9/11")
INVASION = Event(date(2003, 3, 20), date(2003, 3, 20), "Iraq")


def read(folder, content):
    new_study(folder)
    (folder / "events.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_events(Workspace(folder))


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ('date,label\n2003-03-20,Iraq\n2001-09-11,"{}"\n2003-03-20,Iraq', "utf-8-sig"),
        ("Event;Date;Notes\r\n{};11.09.2001;x\r\n;;\r\nIraq;20.03.2003;\r\n", "cp1252"),
        ("My dates\n\nDATE\tLabel\nSep 11, 2001\t {} \n3/20/2003\tIraq\n", "utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content, encoding):
    assert read(tmp_path, content.format(ATTACKS.label).encode(encoding)) == [ATTACKS, INVASION]


def test_a_month_or_a_year_lasts_for_all_of_it(tmp_path):
    events = read(tmp_path, "date,label\n1929,1984\n2000-02,NA\n2001-Q4,=Three\n")
    assert [(str(event.first), str(event.last), event.label) for event in events] == [
        ("1929-01-01", "1929-12-31", "1984"),
        ("2000-02-01", "2000-02-29", "NA"),
        ("2001-10-01", "2001-12-31", "=Three"),
    ]


@pytest.mark.parametrize("content", ["", "date,label\n"])
def test_a_file_may_be_empty(tmp_path, content):
    assert read(tmp_path, content) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2001-09-11,The attacks\n2003-03-20,Iraq\n", "needs the line `date,label`"),
        ("date,text\n2001-09-11,An article\n", "needs the line `date,label`"),
        ("date,label\n01/02/2003,A\n", "01/02/2003 are ambiguous.*Write them as"),
        ("date,label\n2001-09-11,A\n2001-02-30,B\n", "line 3: '2001-02-30' is not a date"),
        ("date,label\n2001-09-11,\n", "line 2: the label is blank"),
        ("date,label\n2001-09-11,New York, Washington\n", "line 2.*quotes"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(NewstideError, match=message):
        read(tmp_path, content)


def test_a_corpus_of_the_same_name_is_not_taken_for_events(tmp_path, caplog):
    rows = "".join(f"2001-09-11,Headline {n},Private text\n" for n in range(301))
    assert read(tmp_path, f"date,title,text\n{rows}") == []
    assert "has 301 rows" in caplog.text


def test_no_export_replaces_the_file(built):
    with pytest.raises(NewstideError, match="own files"):
        built.export("topics", output=built.folder / "events.csv")
