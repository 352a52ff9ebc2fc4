"""A Polars callback that waits for Polars, or for other threads, can deadlock."""

from pathlib import Path

import newstide


def test_no_expression_hands_whole_columns_to_python():
    sources = {path: path.read_text() for path in Path(newstide.__file__).parent.rglob("*.py")}
    calls = (".map_batches(", ".map_groups(")
    assert [path for path, source in sources.items() if any(c in source for c in calls)] == []
