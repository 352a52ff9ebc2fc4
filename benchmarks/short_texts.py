"""Topics of headlines: python benchmarks/short_texts.py DATA [--bertopic PYTHON [--sample N]]

Fidelity and agreement of NMF and of the embedding kind, with 200 topics, on the NYT headlines
(repeated titles removed) and on AllSides' titles alone.

With --bertopic, the Python of an environment that has bertopic, it instead times both systems from
a sample of the headlines to topics and every text's assignment. Each has a fresh process, the same
network, its defaults, and its imports and download behind it.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import polars as pl
from harness import clock, isolated
from label_scores import agreement, fidelity, members
from studies import run_stages

from newstide.embeddings.encoder import embed
from newstide.reports.current import current_scores
from newstide.settings.schema import EMBED_MODEL

BERTOPIC = """
import json, sys, time
from bertopic import BERTopic
from sentence_transformers import SentenceTransformer

texts = json.load(sys.stdin)
network = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
wall, cpu = time.perf_counter(), time.process_time()
vectors = network.encode(texts)
embedding = time.perf_counter() - wall
BERTopic(embedding_model=network).fit_transform(texts, vectors)
figures = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
wall = time.perf_counter()  # again, now that Numba has compiled UMAP
BERTopic(embedding_model=network).fit_transform(texts, vectors)
print(json.dumps(figures | {"once_compiled": embedding + time.perf_counter() - wall}))
"""


def nyt(data: Path) -> pl.DataFrame:
    headlines = pl.read_parquet(data / "nyt-terrorism-headlines.parquet")
    return headlines.unique("title", keep="first", maintain_order=True).drop("text")


def allsides(data: Path) -> pl.DataFrame:
    articles = pl.read_parquet(sorted(data.glob("news-general-*.parquet")))
    return articles.select("id", "date", "title", tags=pl.concat_list("section"))


def quality(name: str, articles: pl.DataFrame, folder: Path) -> None:
    articles.drop("tags").write_parquet(path := folder / "in.parquet")
    for kind, text in (("nmf", "idf_power = 1"), ("nmf", ""), ("embedding", "")):
        settings = f'[model]\nkind = "{kind}"\ntopics = 200\n[text]\n{text}'
        scores = current_scores(run_stages(folder / "study", settings, [path]))
        kept = scores.selection.articles.select("id").join(articles, "id", maintain_order="left")
        labelled, weights = members(kept["tags"], 200), scores.weights.toarray()
        print(
            f"{name:10}{kind:11}{text:15}"
            f"fidelity {fidelity(labelled, weights, kept['date']):.3f}  "
            f"agreement {agreement(labelled, weights):.3f}  ({labelled.shape[1]} labels)",
            flush=True,
        )


def timed(articles: pl.DataFrame, folder: Path) -> dict[str, float]:
    """This includes the import into a study, and writing every result to disk."""
    embed(["Load the network"], EMBED_MODEL)
    articles.drop("tags").write_parquet(path := folder / "in.parquet")
    with clock() as figures:
        run_stages(folder / "study", '[model]\nkind = "embedding"', [path])
    return figures


def side_by_side(articles: pl.DataFrame, python: Path, folder: Path) -> None:
    own = isolated(timed, articles, folder)
    print(f"newstide  {own['seconds']:.1f} s, {own['cpu_seconds']:.1f} s of CPU", flush=True)
    texts = json.dumps(articles["title"].to_list()).encode()
    done = subprocess.run([python, "-c", BERTOPIC], input=texts, stdout=subprocess.PIPE, check=True)
    peer = json.loads(done.stdout.splitlines()[-1])
    print(f"BERTopic  {peer['seconds']:.1f} s, {peer['cpu_seconds']:.1f} s of CPU")
    print(
        f"{len(articles):,} headlines: {peer['seconds'] / own['seconds']:.1f} times as fast, or "
        f"{peer['once_compiled'] / own['seconds']:.1f} once UMAP is compiled "
        f"({peer['once_compiled']:.1f} s)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--bertopic", type=Path, metavar="PYTHON")
    parser.add_argument("--sample", type=int, default=10_000, help="headlines to time; 0 for all")
    options = parser.parse_args()
    if options.bertopic:
        articles = nyt(options.data)
        articles = articles.sample(min(options.sample or len(articles), len(articles)), seed=0)
        with tempfile.TemporaryDirectory() as folder:
            side_by_side(articles, options.bertopic, Path(folder))
        return
    for name, read in {"NYT": nyt, "AllSides": allsides}.items():
        with tempfile.TemporaryDirectory() as folder:
            quality(name, read(options.data), Path(folder))


if __name__ == "__main__":
    main()
