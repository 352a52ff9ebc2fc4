"""Where flows/, tasks/, site/, curation/ and deployments/ are.

A wheel has them inside the package. A clone has them at its top, two folders above the package.
"""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE if (_PACKAGE / "deployments").is_dir() else _PACKAGE.parents[1]
