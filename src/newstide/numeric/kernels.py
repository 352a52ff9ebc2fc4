"""Decorators for kernels: functions that Numba compiles on first use and caches on disk.

Kernels release the GIL. A kernel's machine code contains copies of the kernels, intrinsics and
constants that it uses, so its cache is keyed on all of those, whichever file they are in.

Numba is imported only when a kernel is first called. That takes longer than Python does to run
the kernels on one brief text, so they can be `interpreted` instead.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import cache, update_wrapper
from hashlib import sha256
from pathlib import Path
from threading import Lock
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np

from newstide.numeric.threads import INTERPRETING

Function = TypeVar("Function", bound=Callable[..., Any])

_INTRINSICS: list[Any] = []


def kernel(function: Function) -> Function:
    """Compile a function. As in NumPy, a division by zero raises no error."""
    return cast(Function, Kernel(function, error_model="numpy"))


def summing_kernel(function: Function) -> Function:
    """Compile a function whose sums may be reordered, so that they can be vectorised."""
    return cast(Function, Kernel(function, fastmath={"reassoc"}))


def intrinsic(definition: Any) -> Any:
    """Define an operation that writes its own LLVM instructions, for kernels to call."""
    from numba import extending

    source_digest(definition.__module__)
    _INTRINSICS.append(defined := extending.intrinsic(definition))
    return defined


@contextmanager
def interpreted() -> Iterator[None]:
    """Run kernels as plain Python, unless Numba is loaded already, as it is for any intrinsic."""
    token = INTERPRETING.set(INTERPRETING.get() or "numba" not in sys.modules)
    try:
        yield
    finally:
        INTERPRETING.reset(token)


class Kernel:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options
        self._digest = source_digest(function.__module__)
        self._dispatcher: Any = None
        self._lock = Lock()

    def __call__(self, *arguments: Any) -> Any:
        return self._interpret(arguments) if INTERPRETING.get() else self.dispatcher(*arguments)

    @property
    def dispatcher(self) -> Any:
        """Numba's object, which has the machine code for each type of arguments."""
        with self._lock:
            if self._dispatcher is None:
                from newstide.numeric.compiler import cached_dispatcher, make_callable

                make_callable(Kernel)
                self._dispatcher = cached_dispatcher(self._function, self._digest, self._options)
        return self._dispatcher

    def _interpret(self, arguments: tuple[Any, ...]) -> Any:
        """Integers behave as they do in Numba: they have 64 bits, and wrap around in silence."""
        wide = [value.astype(np.int64) if _is_narrow(value) else value for value in arguments]
        with np.errstate(all="ignore"):
            result = self._function(*wide)
        for value, copy in zip(arguments, wide, strict=True):
            if copy is not value and value.flags.writeable:
                value[...] = copy
        return result


def _is_narrow(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.itemsize < 8


@cache
def source_digest(module_name: str) -> str:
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
    if isinstance(value, Kernel) or any(value is known for known in _INTRINSICS):
        return "" if value.__module__ == module_name else source_digest(value.__module__)
    if isinstance(value, ModuleType):
        is_ours = value.__name__.split(".")[0] == module_name.split(".")[0]
        is_package = hasattr(value, "__path__")  # its contents depend on the order of imports
        return source_digest(value.__name__) if is_ours and not is_package else ""
    if isinstance(value, tuple):
        return repr([_identity(item, module_name) for item in value])
    if isinstance(value, np.ndarray):
        return repr((value.dtype, value.shape, value.tobytes()))
    if isinstance(value, type):  # an enumeration's members, or a named tuple's fields
        return repr(list(value) if issubclass(value, Enum) else getattr(value, "_fields", ""))
    return (
        repr(value) if isinstance(value, int | float | complex | str | bytes | np.generic) else ""
    )
