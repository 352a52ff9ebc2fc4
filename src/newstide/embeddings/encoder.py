"""Sentence embeddings from a pretrained model, on the Hugging Face hub or in a folder."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from newstide import progress
from newstide.embeddings.bert import Bert
from newstide.embeddings.hub import MULTILINGUAL_MODEL, ModelDownloadError, download
from newstide.errors import NewstideError
from newstide.numeric.arrays import Floats, Ints, unit_rows
from newstide.numeric.threads import serial_blas, thread_map
from newstide.stores.articles import digest

_MAX_TOKENS = 256  # the longest text that the default model was made for
_MAX_CHARACTERS = 16 * _MAX_TOKENS
_BATCH_TOKENS = 512
_TEXTS_AT_A_TIME = 2048
_FOLDER_ADVICE = (
    "Check the name too, or set `embed_model` under [label] to a folder that holds model.onnx and "
    "tokenizer.json."
)


class Embedder:
    """Embeds texts, and caches their vectors in `known` under each text's digest."""

    def __init__(self, model: str, advice: str = _FOLDER_ADVICE) -> None:
        """`advice` ends the error if the model cannot be downloaded."""
        self.model, self._advice = model, advice
        self.known: dict[str, Floats] = {}

    def __call__(self, texts: Sequence[str]) -> Floats:
        keys = [digest(text) for text in texts]
        if new := {k: text for k, text in zip(keys, texts, strict=True) if k not in self.known}:
            try:
                vectors = embed(list(new.values()), self.model)
            except ModelDownloadError as error:
                raise ModelDownloadError(f"{error} {self._advice}".strip()) from None
            self.known.update(zip(new, vectors, strict=True))
        return np.array([self.known[key] for key in keys])


def embed(texts: Sequence[str], model: str) -> Floats:
    """Return (texts, dimensions): the mean of each text's token vectors, at unit length.

    A text with no letter or digit gets zeros.
    """
    tokenize, encode = _load(model)
    parts = []
    for start in range(0, len(texts), _TEXTS_AT_A_TIME):
        progress.report("embed", start, len(texts))
        openings = [text[:_MAX_CHARACTERS] for text in texts[start : start + _TEXTS_AT_A_TIME]]
        tokens = [encoding.ids for encoding in tokenize(openings)]
        batches = _of_equal_length(np.array([len(ids) for ids in tokens]))
        with serial_blas():
            means = thread_map(encode, [np.array([tokens[at] for at in rows]) for rows in batches])
        parts.append(np.concatenate(means)[np.argsort(np.concatenate(batches))])
    progress.report("embed", 1, 1)
    has_words = np.array([any(map(str.isalnum, text)) for text in texts])
    return unit_rows(np.concatenate(parts) * has_words[:, None])


@lru_cache(1)
def _load(model: str) -> tuple[Callable[[list[str]], Any], Callable[[Ints], Floats]]:
    """Return a function from texts to their tokens, and one from token ids to mean vectors."""
    from tokenizers import Tokenizer, Truncation

    *network, words = _files(model)
    try:
        tokenizer = Tokenizer.from_file(words)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
        encode = Bert(*network) if model == MULTILINGUAL_MODEL else _onnx(*network)
        return tokenizer.compile().encode_batch, encode
    except Exception as error:  # these libraries have no exception class to catch
        raise NewstideError(f"{model} is not a usable model: {error}. Get it again.") from None


def _onnx(network: Path) -> Callable[[Ints], Floats]:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a batch for each thread is faster than splitting one
    session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
    wanted = [given.name for given in session.get_inputs()]

    def encode(ids: Ints) -> Floats:
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        means: Floats = session.run(None, {name: inputs[name] for name in wanted})[0].mean(1)
        return means

    return encode


def _of_equal_length(lengths: Ints) -> list[Ints]:
    """Batch the rows by length, so that none is padded and no text affects another's vector."""
    batches: list[Ints] = []
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        batches += np.array_split(rows, min(len(rows), 1 + len(rows) * length // _BATCH_TOKENS))
    return batches


def _files(model: str) -> tuple[Path, ...]:
    """Return the network's files and then its tokenizer's, downloading them if need be."""
    if model == MULTILINGUAL_MODEL:
        names = "model.safetensors", "config.json", "tokenizer.json"
        return tuple(download(model, name) for name in names)
    folder = Path(model).expanduser()
    if folder.is_dir():
        networks = [*folder.glob("onnx/model.onnx"), *folder.glob("model.onnx")]
        if not (networks and (folder / "tokenizer.json").is_file()):
            raise NewstideError(f"{folder} needs model.onnx and tokenizer.json. Copy them there.")
        return networks[0], folder / "tokenizer.json"
    return download(model, "onnx/model.onnx"), download(model, "tokenizer.json")
