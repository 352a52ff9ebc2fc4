"""Merging two sets of edits to one version of topics.csv."""

from hypothesis import given
from hypothesis import strategies as st

from newstide.topics.curation import Entry
from newstide.topics.three_way import three_way_merge

TOPIC = Entry(0, "Auto", kind="general", terms="a, b, c", auto_name="Auto", auto_kind="general")
CELLS = st.fixed_dictionaries(
    {
        "name": st.sampled_from(["", "One", "Two"]),
        "keep": st.booleans(),
        "kind": st.sampled_from(["", "person"]),
        "merge_into": st.sampled_from([None, 0, 1]),
        "note": st.sampled_from(["", "x", "y"]),
    }
)


@given(CELLS, CELLS, CELLS)
def test_every_edit_is_in_the_result_or_in_a_conflict(base, saved, current):
    merge = three_way_merge(*([TOPIC.with_cells(c)] for c in (base, saved, current)), [], {})
    conflicts = {c.column: (c.in_file, c.elsewhere) for c in merge.conflicts}
    for column, was in base.items():
        changed = {saved[column], current[column]} - {was}
        if len(changed) == 2:
            assert conflicts.pop(column) == (saved[column], current[column])
        else:
            assert {merge.rows[0].cells.get(column, "")} == (changed or {was})
    assert not conflicts


def test_a_row_of_another_study_does_not_name_the_topic_that_has_its_id():
    foreign = Entry(0, "Theirs", terms="x, y, z")
    merge = three_way_merge([TOPIC], [foreign], [TOPIC], [], {})
    assert (merge.rows, merge.unmatched) == ([TOPIC], [foreign])
