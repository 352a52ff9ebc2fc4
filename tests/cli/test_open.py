"""`newstide open`."""

from support.processes import newstide


def test_open_hands_the_page_to_the_browser(built, tmp_path, monkeypatch):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    page = built.folder / "site" / "index.html"

    newstide("open", "--study", built.folder)
    assert (tmp_path / "opened").read_text().strip() == page.as_uri()
    page.unlink()
    assert "newstide run" in newstide("open", "--study", built.folder, ok=False).stderr
