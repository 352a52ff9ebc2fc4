"""How many of the 75 largest topics keep their id after 10% more articles.

python benchmarks/carry_over.py DATA
"""

import sys
import tempfile
from pathlib import Path

import polars as pl
from studies import run_stages

from newstide.workspace.model import current_model

SETTINGS = "[text]\nngrams = 3\n[model]\ntopics = 200"


def main() -> None:
    articles = pl.read_parquet(sorted(Path(sys.argv[1]).glob("news-*.parquet")))
    orders = {
        "random": articles.sample(fraction=1, shuffle=True, seed=0),
        "newest": articles.sort("date", "id"),
    }
    for name, ordered in orders.items():
        with tempfile.TemporaryDirectory() as scratch:
            ids = []
            for part in ordered[: len(ordered) * 10 // 11], ordered[len(ordered) * 10 // 11 :]:
                part.write_parquet(file := Path(scratch, "part.parquet"))
                workspace = run_stages(Path(scratch, "study"), SETTINGS, [file])
                ids.append(current_model(workspace).topics["topic"].to_list())
            kept = len(set(ids[0][:75]) & set(ids[1]))
            print(f"adding the {name} 10%: {kept} of 75 ({kept / 75:.0%})", flush=True)


if __name__ == "__main__":
    main()
