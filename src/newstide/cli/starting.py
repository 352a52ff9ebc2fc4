"""Shorten the start of the commands that take only a moment."""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Any

_UNUSED = ("f2py", "testing", "polynomial")


def defer_numpy_extras() -> None:
    """SciPy names every part of NumPy as it loads. These now load only if they are used."""
    import numpy as np

    for name in _UNUSED:
        if f"numpy.{name}" not in sys.modules:
            spec: Any = find_spec(f"numpy.{name}")
            spec.loader = LazyLoader(spec.loader)
            sys.modules[spec.name] = vars(np)[name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
