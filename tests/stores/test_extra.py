import polars as pl

from newstide.stores import extra


def packed(**columns):
    frame = pl.DataFrame(columns)
    return extra.pack(frame, len(frame))


def unpacked(cells):
    return {column.name: column.to_list() for column in extra.unpack(cells)}


def test_columns_come_back_as_text_without_their_blanks():
    cells = packed(page=[1, None, 3], **{"^a.*$": [" x ", " ", None]}, empty=["", "", None])
    assert unpacked(cells) == {"^a.*$": ["x", None, None], "page": ["1", None, "3"]}
    assert cells.is_null().to_list() == [False, True, False]


def test_no_columns_make_a_null_for_each_article():
    cells = extra.pack(pl.DataFrame(), 2)
    assert (cells.to_list(), cells.dtype, extra.names(cells)) == ([None, None], extra.EXTRA, [])


def test_a_name_that_is_taken_gets_a_number():
    assert unpacked(packed(Words=["a"], x=["b"], X=["c"])) == {
        "Words_2": ["a"],
        "x": ["b"],
        "X_2": ["c"],
    }


def test_a_merge_replaces_and_adds_but_erases_nothing():
    old = packed(Party=["Red", "Blue", None], seat=["1", "2", None])
    merged = extra.merge(old, packed(party=["Green", None, None], age=[None, "9", None]))
    assert unpacked(merged) == {
        "age": [None, "9", None],
        "Party": ["Green", "Blue", None],
        "seat": ["1", "2", None],
    }
    assert extra.merge(old, packed(SEAT=["1", "2", None])).equals(old)


def test_names_that_differ_in_case_are_one_column():
    cells = pl.concat([packed(LAND=["a"]), packed(Land=["b", "c"])])
    assert unpacked(cells) == {"Land": ["a", "b", "c"]}
