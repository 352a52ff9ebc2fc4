"""Boilerplate lines."""

import polars as pl

from newstide.text.cleaning import line_keys, lines_with, modelled_text, repeated_lines


def test_lines_that_an_outlet_repeats_are_removed_from_that_outlet_alone():
    prompt = "Sign up for our newsletter."
    texts = pl.DataFrame(
        [("Courier", f"Story {n}", f"Body {n}\n\n{prompt}") for n in range(6)]
        + [("Ledger", "Quoting", f"They wrote:\n{prompt}")]
        + [("Ledger", "One story", "Printed six times.")] * 6,
        ["source", "title", "body"],
        orient="row",
    )
    texts = texts.with_columns(date=pl.int_range(len(texts)).cast(pl.Date))
    shards, starts = [line_keys(texts[:4]), line_keys(texts[4:])], [0, 4]
    on_one_day = texts.with_columns(date=pl.first("date"))
    assert pl.concat(repeated_lines(shards, starts, on_one_day)).is_empty()
    first, second = repeated_lines(shards, starts, texts)
    assert (sorted(first["row"]), sorted(second["row"])) == ([0, 1, 2, 3], [0, 1])
    repeated = lines_with(texts, first["key"])

    assert repeated.rows() == [("Courier", prompt)]
    cleaned = modelled_text(texts, repeated)
    assert cleaned[0] == "Story 0\nBody 0"
    assert prompt in cleaned[6]
