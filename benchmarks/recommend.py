"""Recommendations' quality and speed: python benchmarks/recommend.py STUDY...

Each study has been run. Tag overlap is reported for one whose articles have tags. The site's lists
are made as in a large study, whatever the size, and set beside exact ones.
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
from newstide.recommend import site_neighbours
from newstide.recommend.index import Index
from newstide.recommend.similarity import rank
from newstide.reports.current import current_scores
from newstide.workspace.folder import Workspace
from newstide.workspace.scores import Scores


def seconds(work, *arguments, **options) -> float:
    with clock() as figures:
        work(*arguments, **options)
    return figures["seconds"]


def tag_overlap(index: Index, site: np.ndarray) -> None:
    tags = [set(tags or ()) for tags in index.scores.selection.articles["tags"].to_list()]
    if not any(tags):
        return
    rows = np.arange(len(tags))[:: 1 + len(tags) // 3000]
    queries = index.queries(rows)
    for method, lists in {
        "blend": rank(index, queries, 5).similar.rows,
        "js": rank(index, queries, 5, True).similar.rows,
        "a large site's": site[rows],
    }.items():
        overlaps = [
            len(tags[row] & tags[other]) / max(len(tags[row] | tags[other]), 1)
            for row, others in zip(rows, lists, strict=True)
            for other in others[others >= 0]
        ]
        print(f"  tag overlap, {method}: {np.mean(overlaps):.4f}")


def site_lists(index: Index) -> np.ndarray:
    site_neighbours.ALL_COMPARED_UP_TO = 0
    with clock() as figures:
        found = site_neighbours.neighbours(index)
    lacking = (found.similar[:, -1] < 0).sum()
    print(f"  a large site's lists: {figures['seconds']:.1f} s; {lacking:,} articles lack them")
    rows = np.unique(np.random.default_rng(0).choice(np.flatnonzero(index.eligible), 400))
    exact, ours = rank(index, index.queries(rows), 5).similar, found.scores[rows]
    print(
        f"  of a scan's five: {np.mean(ours >= exact.scores[:, -1:] - 1e-5):.3f}; "
        f"of its first: {np.mean(ours[:, 0] >= exact.scores[:, 0] - 1e-5):.3f}; "
        f"of their similarity: {ours.sum() / exact.scores.sum():.3f}"
    )
    X = index.scores.tfidf_of(np.arange(len(index.eligible)))
    cosines = (X[rows] @ X.T).toarray() * index.eligible
    cosines[np.arange(len(rows)), rows] = 0
    best = np.partition(cosines, -5)[:, -5:].sum()
    for name, lists in {"a scan": exact.rows, "the site": found.similar[rows]}.items():
        share = np.take_along_axis(cosines, lists, 1).sum() / best
        print(f"  of the five highest cosines of whole TF-IDF, {name}: {share:.3f}")
    return found.similar


def beside_scipy(index: Index, rows: np.ndarray) -> None:
    """The usual way, a scan of every mixture, is also the truth that shortlists are held to."""
    times, exact = [], []
    weights = index.weights.toarray().astype(float)
    keywords = index.queries(np.arange(len(weights))).keywords
    for row in rows:
        with clock() as figures:
            distances = cdist(weights[[row]], weights, "jensenshannon")[0] / np.sqrt(np.log(2))
        times.append(figures["seconds"])
        query, allowed = index.queries(np.array([row])), index.eligible.copy()
        allowed[query.own_rows] = False
        blend = (keywords @ query.keywords.toarray()[0] + 0.2 * (1 - distances)) / 1.2
        found = [rank(index, query, 5, alone).similar.scores[0] for alone in (False, True)]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+")
    parser.add_argument("--site-only", action="store_true", help="skip single queries")
    options = parser.parse_args()
    for folder in options.studies:
        scores = current_scores(Workspace(folder))
        eligible = np.flatnonzero((index := Index(scores)).eligible)
        rows = np.random.default_rng(0).choice(eligible, 30)
        print(f"{folder.name}: {len(eligible):,} articles, {scores.model.facts['topics']} topics")
        tag_overlap(index, site_lists(index))
        if not options.site_only:
            beside_scipy(index, rows)
            speed(folder, scores, rows)


if __name__ == "__main__":
    main()
