"""Boilerplate lines."""

import polars as pl

from newstide.text.cleaning import line_keys, lines_with, modelled_text, repeated_keys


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
    assert repeated_keys(line_keys(texts), texts.with_columns(date=pl.first("date"))).is_empty()
    repeated = lines_with(texts, repeated_keys(line_keys(texts), texts))

    assert repeated.rows() == [("Courier", prompt)]
    cleaned = modelled_text(texts, repeated)
    assert cleaned[0] == "Story 0\nBody 0"
    assert prompt in cleaned[6]
