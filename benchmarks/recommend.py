"""Recommendations' quality and speed: python benchmarks/recommend.py STUDY...

Each study has been run. Tag overlap is reported for one whose articles have tags.
"""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from harness import clock
from scipy.spatial.distance import cdist

from newstide import Study
from newstide.recommend.index import neighbours, open_index
from newstide.recommend.similarity import rank
from newstide.reports.current import current_scores
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores


def seconds(work, *arguments, **options) -> float:
    with clock() as figures:
        work(*arguments, **options)
    return figures["seconds"]


def tag_overlap(scores: Scores) -> None:
    tags = [set(tags or ()) for tags in scores.selection.articles["tags"].to_list()]
    if not any(tags):
        return
    index, rows = open_index(scores), np.arange(len(tags))
    for method, alone in {"blend": False, "js": True}.items():
        ranked = rank(index, [index.query(row) for row in rows], 5, alone)
        overlaps = [
            len(own & tags[other]) / max(len(own | tags[other]), 1)
            for own, (near, _) in zip(tags, ranked, strict=True)
            for other in near.rows
        ]
        print(f"  tag overlap, {method}: {np.mean(overlaps):.4f}")


def beside_scipy(scores: Scores, rows: np.ndarray) -> None:
    """The usual way, a scan of every mixture, is also the truth that shortlists are held to."""
    index, times, exact = open_index(scores), [], []
    weights = np.asarray(index.weights, float)
    for row in rows:
        with clock() as figures:
            distances = cdist(weights[[row]], weights, "jensenshannon")[0] / np.sqrt(np.log(2))
        times.append(figures["seconds"])
        query, allowed = index.query(row), index.eligible.copy()
        allowed[query.own_row] = False
        blend = (index.cosines(query) + 0.2 * (1 - distances)) / 1.2
        found = [rank(index, [query], 5, alone)[0][0].scores for alone in (False, True)]
        best = [-np.sort(-values[allowed])[:5] for values in (blend, 1 - distances)]
        exact.append(np.isclose(found, best, atol=1e-5).all(1))
    print(f"  SciPy's cdist, one article: {1000 * median(times):.1f} ms")
    print("  similar lists equal to a full scan's, blend and js:", np.mean(exact, 0))


def speed(folder: Path, scores: Scores, rows: np.ndarray) -> None:
    articles = scores.selection.articles[rows].drop_nulls("title")
    slipped = [title[:3] + title[4:] for title in articles["title"]]
    keywords = scores.model.topics["terms"].list.head(3).list.join(", ").head(10)
    study = Study(folder)
    for name, ask, asked in [
        ("id", study.recommend, articles["id"]),
        ("id, js", partial(study.recommend, method="js"), articles["id"]),
        ("title", study.recommend, articles["title"]),
        ("title with a slip", study.recommend, slipped),
        ("text", lambda text: study.recommend(text=text), keywords),
    ]:
        print(f"  Python, by {name}: {1000 * median(seconds(ask, one) for one in asked):.1f} ms")
    command = [sys.executable, "-m", "newstide", "recommend", "--study", str(folder)]
    for name, asked in {"title with a slip": slipped[:1], "text": ["--text", keywords[0]]}.items():
        times = [
            seconds(subprocess.run, command + asked, check=True, capture_output=True)
            for _ in range(3)
        ]
        print(f"  shell, by {name}: {median(times):.2f} s")
    many = np.flatnonzero(open_index(scores).eligible)[
        :: 1 + len(scores.selection.articles) // 4000
    ]
    print(f"  in bulk: {1000 * seconds(neighbours, scores, many) / len(many):.2f} ms an article")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+")
    for folder in parser.parse_args().studies:
        scores = current_scores(Workspace(folder))
        eligible = np.flatnonzero(open_index(scores).eligible)
        rows = np.random.default_rng(0).choice(eligible, 30)
        print(f"{folder.name}: {len(eligible):,} articles, {scores.model.facts['topics']} topics")
        tag_overlap(scores)
        beside_scipy(scores, rows)
        speed(folder, scores, rows)


if __name__ == "__main__":
    main()
