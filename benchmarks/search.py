"""`search` from the shell, and checks from Python, on a copy of STUDY.

python benchmarks/search.py STUDY

If its articles are only imported, there are no lines or checks to time.
"""

import argparse
import shutil
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from commands import timed
from harness import show

from newstide import Study
from support.processes import NEWSTIDE

QUERIES = [
    '"sea level" NEAR/5 ris*',
    '"climate change" OR "global warming" OR emission*',
    "title:(gun OR guns) NOT police",
    "president",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    original = parser.parse_args().study
    with TemporaryDirectory() as scratch:
        folder = shutil.copytree(original, Path(scratch, "study"))
        show("", "the first search, which indexes", timed(folder, *NEWSTIDE, "search", "levee"))
        study = Study(folder)
        has_run = study.page.exists()
        for query in QUERIES:
            hits = {"hits": len(study.search(query))}
            for options in ([], ["--timeline"]) if has_run else ([],):
                runs = [timed(folder, *NEWSTIDE, "search", query, *options) for _ in range(3)]
                middle = sorted(runs, key=lambda run: run["seconds"])[1]
                show("timeline" if options else "", query[:36], middle | hits)
        if not has_run:
            return

        with (folder / "study.toml").open("a") as settings:
            settings.write('\n[subjects.trial]\nabout = "gun control"\n')
        belonging, seconds = set(study.search("title:gun*")["id"]), []
        for _ in range(6):
            start = time.perf_counter()
            ids = study.to_check("trial", 20)["id"]
            study.check("trial", {id_: id_ in belonging for id_ in ids})
            seconds.append(time.perf_counter() - start)
        print(f"to_check and check: {seconds[0]:.1f} s at first, then {median(seconds[1:]):.2f} s")


if __name__ == "__main__":
    main()
