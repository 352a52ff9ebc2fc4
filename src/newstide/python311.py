"""A workaround for Python 3.11.0 to 3.11.7, where `ast.parse` is not thread-safe.

If a garbage collection lets another thread parse meanwhile, a parse ends in a false SystemError:
https://github.com/python/cpython/issues/106905. NumPy parses the header of each array that it
loads, and stages load arrays in threads. Other libraries parse too, so the retry goes into `ast`.
"""

import sys
from functools import wraps
from typing import Any

_RETRIES = 5  # a parse is seldom interrupted twice, but the loop must end


def retry_interrupted_parses() -> None:
    """Replace `ast.parse` for the whole process, if this Python has the fault."""
    if sys.version_info >= (3, 11, 8):
        return
    import ast

    parse = ast.parse

    @wraps(parse)
    def retrying(*arguments: Any, **keywords: Any) -> Any:
        for _ in range(_RETRIES):
            try:
                return parse(*arguments, **keywords)
            except SystemError as error:
                if "recursion depth mismatch" not in str(error):
                    raise
        return parse(*arguments, **keywords)

    ast.parse = retrying
