"""The NumPy encoder against the textbook's formulas, one token and one head at a time."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from newstide.embeddings.bert import Bert

WIDTH, HEADS, LAYERS = 8, 2, 2


def random_weights():
    sizes = {
        f"embeddings.{name}_embeddings": (10, WIDTH) for name in ("word", "position", "token_type")
    }
    sizes["embeddings.LayerNorm"] = (WIDTH,)
    for number in range(LAYERS):
        layer = {f"attention.self.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")}
        layer |= {"attention.output.dense": (WIDTH, WIDTH), "attention.output.LayerNorm": (WIDTH,)}
        layer |= {"intermediate.dense": (12, WIDTH), "output.dense": (WIDTH, 12)}
        layer["output.LayerNorm"] = (WIDTH,)
        sizes |= {f"encoder.layer.{number}.{name}": size for name, size in layer.items()}
    rng = np.random.default_rng(0)
    return {
        f"{name}.{part}": rng.normal(0, 0.6, shape).astype(np.float32)
        for name, size in sizes.items()
        for part, shape in {"weight": size, "bias": size[0]}.items()
    }


def slow_mean(weights, ids):
    def dense(name, v):
        return weights[f"{name}.weight"] @ v + weights[f"{name}.bias"]

    def norm(name, v):
        scale, shift = (weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return (v - v.mean()) / v.std() * scale + shift

    def through(layer, v, tokens):
        query, heads = dense(f"{layer}.attention.self.query", v), []
        for head in np.split(np.arange(WIDTH), HEADS):
            keys = [dense(f"{layer}.attention.self.key", other)[head] for other in tokens]
            values = [dense(f"{layer}.attention.self.value", other)[head] for other in tokens]
            heads.append(softmax(np.dot(keys, query[head]) / len(head) ** 0.5) @ values)
        output = f"{layer}.attention.output"
        v = norm(output, v + dense(f"{output}.dense", np.concatenate(heads)))
        inner = dense(f"{layer}.intermediate.dense", v)
        inner = inner * (1 + erf(inner / 2**0.5)) / 2
        return norm(f"{layer}.output", v + dense(f"{layer}.output.dense", inner))

    words, places, types = (
        weights[f"embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    )
    tokens = [norm("embeddings", words[id] + places[at] + types[0]) for at, id in enumerate(ids)]
    for number in range(LAYERS):
        tokens = [through(f"encoder.layer.{number}", v, tokens) for v in tokens]
    return np.mean(tokens, 0)


def test_a_batch_gives_each_text_the_textbook_vector(tmp_path):
    save_file(weights := random_weights(), tmp_path / "weights")
    config = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "layer_norm_eps": 1e-12}
    (tmp_path / "config").write_text(json.dumps(config))
    ids = np.random.default_rng(1).integers(10, size=(3, 5))
    found = Bert(tmp_path / "weights", tmp_path / "config")(ids)
    assert found == pytest.approx(np.array([slow_mean(weights, row) for row in ids]), abs=2e-3)
