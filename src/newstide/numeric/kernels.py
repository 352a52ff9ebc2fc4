"""Decorators for kernels: functions that Numba compiles on first use and caches on disk.

Kernels release the GIL. A kernel's machine code contains copies of the kernels, intrinsics and
constants that it uses, so its cache is keyed on all of those, whichever file they are in.
"""

import pickle
import sys
from collections.abc import Callable
from enum import Enum
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function. As in NumPy, a division by zero raises no error."""
    return _compiled(function, error_model="numpy")


def summing_kernel(function: Function) -> Function:
    """Compile a function whose sums may be reordered, so that they can be vectorised."""
    return _compiled(function, fastmath={"reassoc"})


def intrinsic(definition: Any) -> Any:
    """Define an operation that writes its own LLVM instructions, for kernels to call."""
    _source_digest(definition.__module__)
    return numba.extending.intrinsic(definition)


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher: Any = numba.njit(nogil=True, **options)(function)
    dispatcher._cache = _KernelCache(function, _source_digest(function.__module__))
    return cast(Function, dispatcher)


@cache
def _source_digest(module_name: str) -> str:
    """Hash a module's source, with the kernels, intrinsics and constants that it imports.

    This first runs while the module is being imported, so the digest describes the loaded code
    even if newstide is upgraded under a running process.
    """
    module = sys.modules[module_name]
    digest = sha256(Path(str(module.__file__)).read_bytes())
    for name, value in vars(module).items():
        if not name.startswith("__"):
            digest.update(_identity(value, module_name).encode())
    return digest.hexdigest()


def _identity(value: Any, module_name: str) -> str:
    """Describe what a kernel would compile in from one of its module's global values."""
    if isinstance(value, Dispatcher | _Intrinsic):
        return "" if value.__module__ == module_name else _source_digest(value.__module__)
    if isinstance(value, ModuleType):
        is_ours = value.__name__.split(".")[0] == module_name.split(".")[0]
        is_package = hasattr(value, "__path__")  # its contents depend on the order of imports
        return _source_digest(value.__name__) if is_ours and not is_package else ""
    if isinstance(value, tuple):
        return repr([_identity(item, module_name) for item in value])
    if isinstance(value, np.ndarray):
        return repr((value.dtype, value.shape, value.tobytes()))
    if isinstance(value, type):  # an enumeration's members, or a named tuple's fields
        return repr(list(value) if issubclass(value, Enum) else getattr(value, "_fields", ""))
    return (
        repr(value) if isinstance(value, int | float | complex | str | bytes | np.generic) else ""
    )


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any], source_digest: str) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
        stamp = source_digest, _source_digest(__name__), numba.__version__
        self._cache_file = _CacheFiles(self.cache_path, name, stamp)  # type: ignore[no-untyped-call]

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load machine code without importing Numba's compiler, which is slow to import."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)  # type: ignore[no-untyped-call]


class _CacheFiles(IndexDataCacheFile):
    """Keeps one file for each signature and processor, and replaces it when the source changes.

    Numba writes an index and then a numbered data file, so a second process can read a new index
    beside old or unrelated code. Here one atomic rename stores the code with its stamp.
    """

    def save(self, key: Any, data: Any) -> None:
        stamped = self._source_stamp, repr(key), dumps(data)  # type: ignore[no-untyped-call]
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
