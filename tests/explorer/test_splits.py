"""The groups that a timeline is split into."""

import numpy as np
import polars as pl

from newstide.analysis.lines import Lines
from newstide.explorer.assets import read_data
from newstide.explorer.splits import Split


def test_small_groups_share_a_panel_and_keep_their_own_lines():
    sources = pl.Series([f"s{n}" for n in range(100) for _ in range(101 - n)])
    split = Split.by(sources, np.zeros(len(sources), int))

    assert (split.names, split.panels) == ([f"s{n}" for n in range(100)], 48)
    sizes = np.bincount(split.members["group"])
    assert sizes[[0, 99, 100]].tolist() == [101, 2, sum(range(2, 54))]


def test_each_groups_sums_are_filed_in_one_small_block():
    rng = np.random.default_rng(0)
    group_of, period_of = rng.integers(200, size=9000), rng.integers(-1, 40, size=9000)
    members = rng.random((9000, 3)) < 0.2
    split = Split.by(pl.Series(group_of).cast(pl.String), period_of)
    made = split.assets("g", Lines.of_members("subject", ["a", "b", "c"], members))
    files = {part.name: read_data(part.content) for part in made}

    blocks = files["g"]["blocks"]
    assert max(len(files[f"g-{number}"]["group"]) for number in blocks) < 1300 < 9000 / 4
    for group, name in enumerate(split.names):
        block = files[f"g-{blocks[group]}"]
        shard, place = divmod(2, block["shard"])
        line, found = files[f"g-{blocks[group]}-{shard}"][place], np.zeros(40)
        for cell, value in zip(line["cells"], line["sums"], strict=True):
            found[block["period"][cell]] += value * (block["group"][cell] == group)
        own = (group_of == int(name)) & (period_of >= 0) & members[:, 2]
        assert found.tolist() == np.bincount(period_of[own], minlength=40).tolist()
