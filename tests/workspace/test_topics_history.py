"""The history of topics.csv is bounded, and has a format version."""

import pytest

from newstide.errors import NewstideError
from newstide.topics.curation import Entry
from newstide.workspace import topics_history
from newstide.workspace.topics_history import TopicsHistory


def rows(number):
    return [Entry(0, f"Name {number}", own_columns={"note": "é"}), Entry(1, "Same")]


@pytest.mark.parametrize(("limit", "value"), [("MOST_VERSIONS", 10), ("MOST_BYTES", 3000)])
def test_the_oldest_versions_go_first(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(topics_history, limit, value)
    path = tmp_path / "history.json"
    for number in range(1, 31):
        history = TopicsHistory.read(path)
        history.add("page", history.new_revision(rows(number)), rows(number), [])
        history.write(path)

    history = TopicsHistory.read(path)
    assert {"MOST_VERSIONS": len(history.versions), "MOST_BYTES": path.stat().st_size}[
        limit
    ] <= value
    assert history.versions[-1].number == 30
    assert len(history.entries) == len(history.versions) + 1 > 5
    assert all(history.rows(version) == rows(version.number) for version in history.versions)


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"format": 2}', "Upgrade newstide"), ('{"format": 1, "ver', "damaged"), ("[]", "damaged")],
)
def test_a_newer_or_damaged_history_is_refused(tmp_path, content, message):
    (path := tmp_path / "history.json").write_text(content)
    with pytest.raises(NewstideError, match=message):
        TopicsHistory.read(path)
