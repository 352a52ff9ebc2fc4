import pytest

from support.nyt import nyt  # noqa: F401


@pytest.fixture
def hasty(monkeypatch):
    """Retries in this process do not wait."""
    monkeypatch.setattr("newstide.sources.api_client._LONGEST_BACKOFF", 0.001)
