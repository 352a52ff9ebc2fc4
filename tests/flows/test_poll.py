"""Polls keep a followed outlet's site up to date."""

# ruff: noqa: F811

import asyncio
import time
from unittest.mock import patch

import httpx
import pytest

from newstide.errors import OutageError
from newstide.flows.serving import _follow_settings, study_deployments
from newstide.workspace.folder import Workspace
from newstide.workspace.run_log import read_run_log
from support.corpus import news
from support.newspaper import days_ago, paper, stored  # noqa: F401
from support.pages import Reply
from support.prefect import flow_runs, without_server
from support.processes import NEWSTIDE, free_port, newstide, running, wait_until
from support.studies import without_prefect


def publish(paper, count):
    for title, text in news()[::3].slice(len(paper.stories), count)["title", "text"].rows():
        paper.publish(days_ago(30 - len(paper.stories) // 3), title=title, text=f"{text}. " * 3)


def poll(study, minutes_later=0):
    """A scheduled poll. Returns whether it built the site."""
    with (
        without_prefect() as launch,
        patch("newstide.flows.poll.flow_run", tags=["auto-scheduled"]),
        patch("newstide.crawl.polling.time") as clock,
    ):
        clock.time.return_value = 10**9 + 60 * minutes_later
        return bool(launch("poll", study=str(study.folder)))


@pytest.mark.slow
def test_polls_collect_often_build_hourly_and_fit_again_as_the_study_grows(paper, tmp_path):
    study, paper.full_text = paper.study(tmp_path, "feed", "/latest.rss"), True
    assert not poll(study)  # the feed is still empty
    publish(paper, 20)
    assert poll(study)
    first_model = Workspace(tmp_path).state.model
    for minutes in (15, 30):
        publish(paper, 15)
        assert not poll(study, minutes)
    assert len(stored(study)) == 50

    paper.server.add("/latest.rss", Reply(status=503))
    with pytest.raises(OutageError):
        poll(study, 60)
    assert study.export("weights")["id"].n_unique() == 50
    assert Workspace(tmp_path).state.model != first_model

    paper.server.pages.clear()
    last_run = read_run_log(Workspace(tmp_path)).last
    assert not poll(study, 200)
    assert read_run_log(Workspace(tmp_path)).last == last_run


def test_each_source_is_polled_at_its_own_pace(paper, tmp_path):
    more = f'[[sources]]\nkind = "feed"\nurl = "{paper.url("/latest.rss")}"'
    study = paper.study(tmp_path, "sitemap", "/index.xml", more)
    for minutes in (0, 15, 165, 180):
        poll(study, minutes)
    assert (paper.server.asked.count("/latest.rss"), paper.server.asked.count("/index.xml")) == (
        4,
        2,
    )


def test_a_study_with_nothing_to_poll_has_no_such_schedule(tmp_path):
    scheduled = [item.flow_name for item in study_deployments(tmp_path, False) if item.schedules]
    assert scheduled == ["refresh", "resume"]


def test_serve_schedules_polls_once_the_study_has_such_a_source(paper, tmp_path):
    with patch("prefect.deployments.runner.RunnerDeployment.aapply", autospec=True) as applied:
        (tmp_path / "study.toml").write_text("[[sources")
        assert not asyncio.run(_follow_settings(tmp_path, False))
        paper.study(tmp_path, "feed", "/latest.rss")
        assert asyncio.run(_follow_settings(tmp_path, False))
    [poll] = applied.call_args.args
    assert (poll.flow_name, len(poll.schedules)) == ("poll", 1)


@pytest.mark.large
def test_init_and_serve_give_a_site_that_stays_up_to_date(paper, tmp_path):
    paper.offers, study, port = {"feed"}, tmp_path / "town", free_port()
    publish(paper, 20)
    newstide("init", study, "--site", paper.url("/"))
    api, env = f"http://127.0.0.1:{port}/api", without_server(tmp_path / "prefect")

    def polls():
        time.sleep(1)
        runs = flow_runs(api, study)  # one that has not begun has no name of ours yet
        deployed = {run["deployment_id"] for run in runs if run["name"].startswith("poll ")}
        return [run for run in runs if run["deployment_id"] in deployed]

    def modelled():
        time.sleep(1)
        workspace = Workspace(study)
        is_built = (last := read_run_log(workspace).last) and last.state == "completed"
        return is_built and workspace.artifacts.facts(workspace.latest("select"))["stored"]

    with running(
        [*NEWSTIDE, "serve", "--study", study, "--port", port], tmp_path / "log", port, env=env
    ):
        wait_until(lambda: any(run["state_type"] == "COMPLETED" for run in polls()), "a poll", 600)
        assert modelled() == 20
        page = (study / "site" / "index.html").read_bytes()
        publish(paper, 10)
        # Bring the schedule's next run forward.
        run = wait_until(lambda: [r for r in polls() if r["state_type"] == "SCHEDULED"], "more")[0]
        now = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2020-01-01T00:00:00Z"}}
        assert "auto-scheduled" in run["tags"]
        httpx.post(f"{api}/flow_runs/{run['id']}/set_state", json={"state": now, "force": True})
        wait_until(lambda: modelled() == 30, "the new articles", 600)
        assert (study / "site" / "index.html").read_bytes() != page
