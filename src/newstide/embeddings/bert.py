"""A BERT encoder (Devlin et al., 2019) in NumPy, for a model that comes as safetensors."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from newstide.numeric.arrays import Floats, Ints


class Bert:
    """Maps (texts, tokens) ids, with no padding, to the mean of each text's token vectors."""

    def __init__(self, weights: Path, config: Path) -> None:
        self._weights: dict[str, Floats] = load_file(weights)
        self._config = json.loads(config.read_bytes())

    def __call__(self, ids: Ints) -> Floats:
        texts, length = ids.shape
        words, places, types = (
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        x = (words[ids] + places[:length] + types[0]).reshape(ids.size, -1)
        x = self._normalised(x, "embeddings")
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attended(x, texts, f"{layer}.attention.self")
            x = self._added(x, attended, f"{layer}.attention.output")
            inner = _gelu(self._dense(x, f"{layer}.intermediate.dense"))
            x = self._added(x, inner, f"{layer}.output")
        means: Floats = x.reshape(texts, length, -1).mean(1)
        return means

    def _attended(self, x: Floats, texts: int, name: str) -> Floats:
        shape = texts, len(x) // texts, self._config["num_attention_heads"], -1
        query, key, value = (
            self._dense(x, f"{name}.{part}").reshape(shape).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.mT / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed: Floats = shares @ value / shares.sum(-1, keepdims=True)
        return mixed.swapaxes(1, 2).reshape(x.shape)

    def _added(self, x: Floats, update: Floats, name: str) -> Floats:
        return self._normalised(x + self._dense(update, f"{name}.dense"), name)

    def _dense(self, x: Floats, name: str) -> Floats:
        product: Floats = x @ self._weights[f"{name}.weight"].T
        product += self._weights[f"{name}.bias"]
        return product

    def _normalised(self, x: Floats, name: str) -> Floats:
        """Layer normalisation, in place."""
        x -= x.mean(1, keepdims=True)
        x /= np.sqrt(np.square(x).mean(1, keepdims=True) + self._config["layer_norm_eps"])
        x *= self._weights[f"{name}.LayerNorm.weight"]
        x += self._weights[f"{name}.LayerNorm.bias"]
        return x


def _gelu(x: Floats) -> Floats:
    """The tanh form, which is within 0.001 of the exact one and several times as fast."""
    gate: Floats = x * x
    gate *= 0.0356774
    gate += 0.7978846
    gate *= x
    np.tanh(gate, out=gate)
    gate += 1
    gate *= 0.5 * x
    return gate
