"""Embeddings kept as artifacts, one for each shard, so that no text is embedded twice."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from newstide.embeddings.encoder import Embedder
from newstide.numeric.arrays import Floats
from newstide.stores.articles import digest
from newstide.stores.artifacts import Artifacts, Facts, fingerprint, kind_of

KIND = "embeddings"
_VERSION = 1  # raise it if the same model would give a text another vector


def make_embeddings(
    artifacts: Artifacts, shard: str, texts: Sequence[str], model: str, advice: str = ""
) -> str:
    """Store the vectors of a shard's texts. Those that any other artifact holds are copied."""
    digests = pl.DataFrame({"text": list(map(digest, texts))}, {"text": pl.String})
    encoder = fingerprint("encoder", _VERSION, model)

    def write(folder: Path) -> Facts:
        embedder = Embedder(model, advice)
        for key, facts in _stored(artifacts).items():
            if facts["encoder"] == encoder:
                embedder.known |= _known(artifacts.path(key), digests)
        np.save(folder / "vectors.npy", embedder(texts))
        digests.write_parquet(folder / "digests.parquet")
        return {"shard": shard, "encoder": encoder}

    key = fingerprint(KIND, encoder, shard, digest("".join(digests["text"])))
    return artifacts.make(key, write)


def read_embeddings(artifacts: Artifacts, key: str) -> Floats:
    vectors: Floats = np.load(artifacts.path(key) / "vectors.npy")
    return vectors


def worth_keeping(artifacts: Artifacts, shards: Collection[str]) -> list[str]:
    """Return the embeddings of these shards, and older ones while a shard has yet to copy them."""
    stored = _stored(artifacts)
    done = {(facts["encoder"], facts["shard"]) for facts in stored.values()}
    return [
        key
        for key, facts in stored.items()
        if facts["shard"] in shards or any((facts["encoder"], s) not in done for s in shards)
    ]


def _stored(artifacts: Artifacts) -> dict[str, Facts]:
    keys = [key for key in artifacts.keys() if kind_of(key) == KIND]  # noqa: SIM118
    return {key: artifacts.facts(key) for key in keys if artifacts.exists(key)}


def _known(folder: Path, wanted: pl.DataFrame) -> dict[str, Floats]:
    held = pl.read_parquet(folder / "digests.parquet", glob=False).with_row_index("row")
    held = held.join(wanted, "text", "semi")
    vectors = np.load(folder / "vectors.npy", mmap_mode="r")[held["row"].to_numpy()]
    return dict(zip(held["text"], vectors, strict=True))
