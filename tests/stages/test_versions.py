"""A release that changes a stage takes effect in a stored study, whose model stands."""

import json
from dataclasses import replace

import pytest

from newstide.stages import STAGES
from newstide.workspace.folder import Workspace
from support.studies import run_stages


@pytest.fixture
def upgrade(monkeypatch):
    def raise_version(name):
        monkeypatch.setitem(STAGES, name, replace(STAGES[name], version=STAGES[name].version + 1))

    return raise_version


def test_a_change_to_spike_detection_replaces_the_old_spikes(built, upgrade, monkeypatch):
    monkeypatch.setattr("newstide.analysis.spikes.LEAST_RATIO", 1000)
    assert len(built.export("spikes")) == 1
    upgrade("timeseries")
    assert built.export("spikes").is_empty()


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["select", "score", "timeseries", "build"])
@pytest.mark.parametrize("command", [run_stages, lambda study: study.build()], ids=["run", "build"])
def test_an_upgraded_stage_and_the_later_ones_are_made_again(built, upgrade, stage, command):
    before = Workspace(built.folder).state
    upgrade(stage)
    assert f"{stage:<11}made by another release" in built.status()
    command(built)

    after, order = Workspace(built.folder).state, ["select", "score", "timeseries", "build"]
    remade = [name for name in order if after.latest[name] != before.latest[name]]
    assert remade == order[order.index(stage) :]
    assert after.model == before.model
    assert "another release" not in built.status()


@pytest.mark.slow
def test_the_model_stands_and_the_methods_say_what_fitted_it(built, upgrade, monkeypatch):
    def record():
        return json.loads((built.folder / "site" / "methods.json").read_text())

    model, before = Workspace(built.folder).state.model, record()
    upgrade("fit")
    monkeypatch.setattr("importlib.metadata.version", lambda name: "9.9")
    run_stages(built)
    assert Workspace(built.folder).state.model == model
    assert record()["fitted_with"] == before["fitted_with"]
    assert record()["versions"]["newstide"] == "9.9"
    assert f"fitted with newstide {before['versions']['newstide']}." in record()["paragraph"]

    run_stages(built, refit=True)
    assert record()["fitted_with"]["fit stage"] == before["fitted_with"]["fit stage"] + 1
    assert record()["fitted_with"]["numpy"] == "9.9"
