from dataclasses import replace

import numpy as np
import pytest

import clusterviz as cv
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.edits import Intervene, SetAlgorithm, SetDataset, SetSpec, StartRun
from clusterviz.workspace.planning import plan_update
from clusterviz.workspace.run import CenterMove
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.view_settings import ViewSettings

KMEANS = cv.KMeans(k=3)
WARD = cv.Agglomerative(linkage="ward", k=2)
GOWER = cv.KMedoids(metric="gower")


@pytest.fixture
def make_runs_expensive(monkeypatch):
    return lambda: monkeypatch.setattr(WorkspaceState, "can_auto_run", False)


def drop_first_column(state):
    return SetSpec(state.spec.apply_changes({"exclude": ["x1"]}))


@pytest.mark.parametrize(
    ("old", "has_run", "is_cheap", "new", "expected_action", "expects_run"),
    [
        (KMEANS, False, True, cv.KMeans(k=4), "none", False),
        (KMEANS, True, True, cv.KMeans(k=4), "rerun", True),
        (KMEANS, True, False, cv.KMeans(k=4), "mark_stale", False),
        (KMEANS, True, True, cv.DBSCAN(), "rerun", True),
        (KMEANS, False, True, GOWER, "prepare", False),
        (KMEANS, True, True, GOWER, "prepare", True),
        (KMEANS, True, True, cv.KMeans(k=3, init=[[0, 0, 0]]), "none", False),
        (cv.KMeans(k=1, init=[]), False, False, cv.KMeans(k=1, init=[[0, 0, 0]]), "rerun", True),
        (WARD, True, False, WARD.replace_parameters(k=5), "reuse", True),
        (WARD, True, True, WARD.replace_parameters(linkage="single"), "rerun", True),
        (WARD, True, False, WARD.replace_parameters(linkage="single"), "mark_stale", False),
    ],
)
def test_algorithm_change(
    create_state, make_runs_expensive, old, has_run, is_cheap, new, expected_action, expects_run
):
    state = create_state(old, has_run=has_run)
    if not is_cheap:
        make_runs_expensive()
    plan = plan_update(state, SetAlgorithm(new))
    assert (plan.action, plan.state.is_running) == (expected_action, expects_run)
    assert (plan.state.algorithm, state.algorithm) == (new, old)


@pytest.mark.parametrize(
    ("has_run", "is_cheap", "is_run_requested", "expected_action"),
    [
        (False, True, False, "none"),
        (True, True, False, "rerun"),
        (True, False, False, "none"),
        (False, False, True, "rerun"),
    ],
)
def test_data_edit_is_prepared_and_then_run(
    create_state, make_runs_expensive, has_run, is_cheap, is_run_requested, expected_action
):
    state = create_state(has_run=has_run)
    if not is_cheap:
        make_runs_expensive()
    plan = plan_update(state, drop_first_column(state))
    if is_run_requested:
        plan = plan_update(plan.state, StartRun())
    assert plan.action == "prepare"
    assert (plan.state.dataset, plan.state.run) == (state.dataset, state.run)
    plan = plan_update(plan.state, SetDataset(Dataset.from_spec(plan.spec)))
    assert (plan.action, plan.state.run) == (expected_action, None)
    assert plan.state.dataset.features.names == ("x2", "x3")


@pytest.mark.parametrize(
    ("step_index", "new_algorithm", "expected_target"),
    [(1, cv.KMeans(k=4), 1), (None, cv.KMeans(k=4), None), (1, cv.DBSCAN(), None)],
)
def test_rerun_opens_at_the_same_step(create_state, step_index, new_algorithm, expected_target):
    state = create_state(has_run=True)
    state = replace(state, step_index=step_index or state.step_index)
    plan = plan_update(state, SetAlgorithm(new_algorithm))
    assert plan.state.target_step_index == expected_target


def test_parameter_change_keeps_a_pending_data_edit(create_state):
    state = create_state(has_run=True)
    first_plan = plan_update(state, drop_first_column(state))
    second_plan = plan_update(first_plan.state, SetAlgorithm(cv.KMeans(k=5)))
    assert (second_plan.action, second_plan.spec) == ("prepare", first_plan.spec)


def test_returning_to_the_prepared_metric_abandons_the_preparation(create_state):
    preparing = plan_update(create_state(cv.KMedoids()), SetAlgorithm(GOWER)).state
    plan = plan_update(preparing, SetAlgorithm(cv.KMedoids()))
    assert (plan.action, plan.state.activity) == ("none", "idle")


def test_moved_center_resumes_after_its_step(create_state):
    move = CenterMove(1, 0, (0.0, 0.0, 0.0))
    plan = plan_update(create_state(has_run=True), Intervene(move))
    assert (plan.action, plan.intervention, plan.state.target_step_index) == ("resume", move, 2)


def test_new_table_drops_what_belonged_to_the_old_one(create_state):
    state = replace(
        create_state(cv.KMeans(k=4, init="random"), has_run=True),
        selection_mask=np.ones(60, bool),
        demo_parameter_names=frozenset({"init"}),
        view_settings=ViewSettings(color_column="x3", spokes=True),
    )
    dataset = Dataset.from_spec(DatasetSpec.from_table(cv.generate.moons(n=30)))
    plan = plan_update(state, SetDataset(dataset, is_new_table=True))
    assert (plan.action, plan.state.run, plan.state.selection_mask) == ("none", None, None)
    assert plan.state.algorithm == cv.KMeans(k=4)
    assert plan.state.view_settings == ViewSettings(spokes=True)


def test_table_of_categories_replaces_an_algorithm_that_needs_means(create_state):
    table = cv.as_table({"pet": list("aabbcc"), "car": list("xyxyxy")})
    dataset = Dataset.from_spec(DatasetSpec.from_table(table))
    plan = plan_update(create_state(), SetDataset(dataset, is_new_table=True))
    assert plan.state.algorithm == cv.KMedoids()
