"""A classifier as one .npz file of plain arrays, JSON and Parquet. Reading it runs no code."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from newstide.errors import NewstideError, refuse_newer
from newstide.labelling.classifier import Classifier, FeatureSpace
from newstide.labelling.seeds import Seeds
from newstide.labelling.self_training import LinearModel
from newstide.stores.files import write_atomically
from newstide.text.lexicon import Lexicon
from newstide.text.vocabulary import Vocabulary

FORMAT = 2
# The file's name for each of these fields of a Classifier.
_STORED_AS = {
    "profiles": "profiles",
    "embedding_profiles": "meanings",
    "min_similarity": "least_likeness",
    "seed_texts": "seed_texts",
}


@dataclass(frozen=True)
class SavedClassifier:
    classifier: Classifier
    parameters: dict[str, Any]  # the arguments of SeedClassifier
    trained_on: list[str]  # the digests of its training texts


def write_classifier(path: Path, saved: SavedClassifier) -> None:
    classifier, space = saved.classifier, saved.classifier.space
    described = {
        "format": FORMAT,
        "parameters": saved.parameters,
        "trained_on": saved.trained_on,
        "lexicons": [
            lexicon.as_json() for lexicon in (space.vocabulary.lexicon, space.seeds.lexicon)
        ],
    }
    arrays: dict[str, Any] = {
        "description": np.frombuffer(json.dumps(described).encode(), np.uint8),
        "idf": space.idf,
        "basis": space.basis.astype(np.float16),
        "weights": classifier.linear.weights,
        "bias": classifier.linear.bias,
        **{name: getattr(classifier, field) for field, name in _STORED_AS.items()},
    }
    tables = {
        "terms": space.vocabulary.terms,
        "lemmas": space.vocabulary.lexicon.lemmas,
        "seeds": space.seeds.table,
    }
    for name, table in tables.items():
        table.write_parquet(packed := io.BytesIO())
        arrays[name] = np.frombuffer(packed.getvalue(), np.uint8)
    np.savez(whole := io.BytesIO(), allow_pickle=False, **arrays)
    write_atomically(path, whole.getvalue())


def read_classifier(path: Path) -> SavedClassifier:
    if not path.is_file():
        raise NewstideError(f"{path} is not a file. Name a classifier.npz that `label` saved.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            described = json.loads(arrays["description"].tobytes())
            refuse_newer(path, described["format"], FORMAT)
            terms, lemmas, seeds = (
                pl.read_parquet(arrays[name].tobytes()) for name in ("terms", "lemmas", "seeds")
            )
            for_terms, for_seeds = (
                Lexicon.from_json(stored, lemmas) for stored in described["lexicons"]
            )
            classifier = Classifier(
                list(described["parameters"]["categories"]),
                FeatureSpace(
                    Vocabulary(for_terms, terms),
                    Seeds(for_seeds, seeds),
                    arrays["idf"],
                    arrays["basis"].astype(np.float32),
                ),
                LinearModel(arrays["weights"], arrays["bias"]),
                **{field: arrays[name] for field, name in _STORED_AS.items()},
            )
            # The kernels check no bounds, so arrays of the wrong length must be refused here.
            space = classifier.space
            if {len(space.idf), len(space.basis), len(classifier.profiles)} != {len(space.words)}:
                raise ValueError
            return SavedClassifier(classifier, described["parameters"], described["trained_on"])
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        TypeError,
        ValueError,
        pl.exceptions.PolarsError,
    ):
        raise NewstideError(
            f"{path} is damaged, or is not a newstide classifier. Run `newstide label` with "
            "--categories to train it again."
        ) from None
