"""These need the `embed` extra, and get the real model from the Hugging Face hub."""

import numpy as np
import polars as pl
import pytest

from newstide import SeedClassifier
from newstide.embeddings import encoder
from newstide.errors import NewstideError
from newstide.labelling.job import LabelJob
from newstide.labelling.label import label
from newstide.labelling.options import LabelOptions
from newstide.settings.schema import EMBED_MODEL

hub = pytest.importorskip("huggingface_hub")
pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.slow

HEADLINES = {
    "cooking": [
        "Slow-roasted lamb with garlic",
        "Bake a sourdough loaf at home",
        "Five quick pasta sauces for dinner",
        "Whisk eggs for a perfect omelette",
    ],
    "astronomy": [
        "Telescope spots a distant galaxy",
        "A comet will pass Jupiter tonight",
        "Black hole swallows a star",
        "Two new moons orbit Saturn",
    ],
}
TEXTS = [text for texts in HEADLINES.values() for text in texts]
TRUTH = [name for name, texts in HEADLINES.items() for _ in texts]


@pytest.fixture(scope="module")
def model_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (folder / "model.onnx").symlink_to(hub.hf_hub_download(EMBED_MODEL, "onnx/model.onnx"))
    (folder / "tokenizer.json").symlink_to(hub.hf_hub_download(EMBED_MODEL, "tokenizer.json"))
    return folder


def test_batches_give_each_text_its_own_vector(model_folder):
    texts = [*TEXTS[:5], "", "word " * 5000]
    together = encoder.embed(texts, EMBED_MODEL)
    alone = np.vstack([encoder.embed([text], str(model_folder)) for text in texts])
    assert together.shape == (7, 384)
    assert together == pytest.approx(alone, abs=1e-5)


@pytest.mark.filterwarnings("ignore:No text has")
def test_meaning_finds_categories_whose_seeds_never_occur(tmp_path):
    model = SeedClassifier({"cooking": [], "astronomy": []}, embed=True)
    assert list(model.fit_predict(TEXTS)) == TRUTH
    model.save(tmp_path / "saved.npz")
    loaded = SeedClassifier.load(tmp_path / "saved.npz")
    assert list(loaded.predict(["Simmer the soup", "Mars and its planets"])) == list(HEADLINES)


def test_the_setting_names_a_folder_and_vectors_are_kept(tmp_path, model_folder, monkeypatch):
    (tmp_path / "minilm").symlink_to(model_folder)
    (tmp_path / "study.toml").write_text('[label]\nembed = true\nembed_model = "minilm"\n')
    (tmp_path / "categories.toml").write_text("cooking = []\nastronomy = []\n")
    pl.DataFrame({"text": TEXTS}).write_csv(tmp_path / "list.csv")
    for _ in range(2):
        table = pl.read_parquet(label(LabelJob(tmp_path, LabelOptions(urls=tmp_path / "list.csv"))))
        assert table["category"].to_list() == TRUTH
        monkeypatch.setattr(encoder, "embed", None)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(NewstideError, match=r"needs model\.onnx"):
        encoder.embed(["text"], str(tmp_path))
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("cut short")
    with pytest.raises(NewstideError, match="not a usable model"):
        encoder.embed(["text"], str(tmp_path))
