"""The history of a published site's versions."""

from datetime import UTC, datetime, timedelta

from newstide.cloud.releases import Release, ReleaseHistory


def test_an_open_page_keeps_its_files_for_a_week():
    start, record, live = datetime(2020, 1, 1, tzinfo=UTC), ReleaseHistory(studies=["a"]), None
    for day in (0, 100, 101, 102):
        release, now = Release(files={"index.html": str(day)}), start + timedelta(day)
        record, live = record.adding(release, live, now).keeping(release.id, now, 7), release.id

    def kept(day):
        releases = record.keeping(live, start + timedelta(day), 7).releases.values()
        return sorted(int(release.files["index.html"]) for release in releases)

    assert kept(106) == [0, 100, 101, 102]
    assert kept(107) == [100, 101, 102]
    assert kept(500) == [101, 102]
