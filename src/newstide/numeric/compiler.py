"""Hands kernels to Numba, and keeps their machine code on disk.

The cache extends classes that are not Numba's public interface. Its own `cache=True` can run the
wrong code: it misses a change in another file, and is not safe for two processes at once.
"""

import pickle
import sys
from collections.abc import Callable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import typeof_impl

_OWN_DIGEST = sha256(Path(__file__).read_bytes()).hexdigest()


def cached_dispatcher(function: Callable[..., Any], digest: str, options: Mapping[str, Any]) -> Any:
    """`digest` must change with anything that the machine code holds a copy of."""
    dispatcher: Any = numba.njit(nogil=True, **options)(function)
    dispatcher._cache = _KernelCache(function, digest + repr(options))
    return dispatcher


def make_callable(wrapper: type) -> None:
    """Let kernels call the objects of a class, each of which has a `dispatcher`."""
    typeof_impl.register(wrapper, lambda value, context: typeof_impl(value.dispatcher, context))


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any], digest: str) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
        stamp = digest, _OWN_DIGEST, numba.__version__
        self._cache_file = _CacheFiles(self.cache_path, name, stamp)  # type: ignore[no-untyped-call]


class _CacheFiles(IndexDataCacheFile):
    """Keeps one file for each signature and processor, and replaces it when the source changes.

    Numba writes an index and then a numbered data file, so a second process can read a new index
    beside old or unrelated code. Here one atomic rename stores the code with its stamp.
    """

    def save(self, key: Any, data: Any) -> None:
        stamped = self._source_stamp, repr(key), self._dump(data)  # type: ignore[no-untyped-call]
        self._save_data(self._file_name(key), stamped)  # type: ignore[no-untyped-call]

    def load(self, key: Any) -> Any:
        try:
            stamp, saved_key, data = self._load_data(self._file_name(key))  # type: ignore[no-untyped-call]
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return pickle.loads(data) if (stamp, saved_key) == (self._source_stamp, repr(key)) else None

    def _file_name(self, key: Any) -> str:
        signature, processor, _bytecode = key
        target = sha256(repr((signature, processor)).encode()).hexdigest()[:16]
        return f"{Path(self._index_name).stem}.{target}.nbc"
