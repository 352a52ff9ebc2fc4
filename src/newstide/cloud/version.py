"""Whether two machines run the same newstide."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from newstide.errors import NewstideError

# The folders whose code decides what a worker makes.
_WORKER_FOLDERS = (
    "embeddings extraction fetch models numeric remote settings stages stores text workspace"
).split()


@cache
def code_version() -> str:
    """Such as `1.2.3+1f0c9a2e`. Two installs from git can differ under one version number."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for folder in _WORKER_FOLDERS:
        for path in sorted((package / folder).rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_text(encoding="utf-8").encode())
    return f"{version('newstide')}+{digest.hexdigest()[:8]}"


def require_version(wanted: str, advice: str) -> None:
    if wanted != code_version():
        raise NewstideError(
            f"The worker has newstide version {code_version()}, but the study is run with "
            f"{wanted}. {advice}"
        )
