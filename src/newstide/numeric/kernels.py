"""Functions that Numba compiles on first use, and keeps on disk. They release the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _MachineCode(FunctionCache):
    """Numba's own cache first imports the whole compiler, which is a third of `classify`'s time.

    Code that is already compiled needs only the allocator.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)  # type: ignore[no-untyped-call]


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher: Any = njit(nogil=True, **options)(function)
    dispatcher._cache = _MachineCode(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    return _compiled(function, error_model="numpy")


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be regrouped, which lets them use vectors."""
    return _compiled(function, fastmath={"reassoc"})
