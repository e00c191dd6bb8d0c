"""Views that are built from a `RenderState`, without a window, a controller or a store."""

from dataclasses import replace
from unittest.mock import create_autospec

import numpy as np
import pytest
from PySide6.QtCore import QObject, Qt
from PySide6.QtTest import QTest

import clusterviz as cv
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.gui.views.analysis.new_rows import NewRowsView
from clusterviz.gui.views.context import ViewCommands, ViewContext
from clusterviz.gui.views.objective import ObjectiveView
from clusterviz.gui.views.registry import VIEW_CLASSES
from clusterviz.gui.views.scatter.view import ScatterView
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.view_settings import ViewSettings


def create_render_state(algorithm, **fields):
    table = cv.generate.blobs(n=60, d=3)
    dataset = Dataset.from_spec(DatasetSpec(table, input_kind=algorithm.get_input_kind(table)))
    run = WorkspaceState(dataset, algorithm).with_finished_run(None).run
    return RenderState(
        Frame.from_step(run, len(run.steps) - 1), selected_algorithm=algorithm, **fields
    )


@pytest.fixture
def show_view(qtbot):
    """Return a function that shows `create_view(context)` and waits for its tasks."""
    owner = QObject()
    executors = ExecutorManager(owner)
    failures = []
    executors.task_failed.connect(failures.append)

    def show(create_view, state):
        view = create_view(ViewContext(state, create_autospec(ViewCommands), executors))
        qtbot.addWidget(view)
        view.resize(700, 400)
        view.show()
        qtbot.wait(10)  # for the layout
        qtbot.waitUntil(lambda: executors.is_idle, timeout=60_000)
        view.repaint()
        return view

    yield show
    executors.close()
    assert not failures


@pytest.mark.parametrize("view_class", [c for c in VIEW_CLASSES if c is not NewRowsView])
def test_every_registered_view_draws_a_render_state(show_view, view_class):
    probe = show_view(
        view_class, RenderState(Frame(create_render_state(cv.KMeans()).frame.dataset))
    )
    algorithm = next(
        algorithm_class()
        for algorithm_class in ALGORITHMS
        if probe.is_applicable(replace(probe.state, selected_algorithm=algorithm_class()))
    )
    view = show_view(view_class, create_render_state(algorithm))
    assert view.is_applicable(view.state)
    image = view.grab().toImage()
    assert len(np.unique(np.frombuffer(image.constBits(), np.uint32))) > 10
    if not view.is_analysis:
        assert image != probe.grab().toImage()


def test_two_scatters_show_two_runs_with_their_own_settings(show_view):
    first_state = create_render_state(cv.KMeans(k=2))
    second_state = create_render_state(
        cv.KMeans(k=5), view_settings=ViewSettings(axes=("x3", "x1"))
    )
    first, second = (
        show_view(lambda context: ScatterView(context, "scatter"), state)
        for state in (first_state, second_state)
    )
    assert (len(first.scene.centers), len(second.scene.centers)) == (2, 5)
    assert first.scene.projection.axes[0].title.startswith("PC1")
    assert [axis.title for axis in second.scene.projection.axes] == ["x3", "x1"]


def test_view_sends_a_command_and_redraws_only_for_its_own_inputs(show_view, monkeypatch):
    view = show_view(ObjectiveView, create_render_state(cv.KMeans()))
    QTest.mouseClick(view.plot.viewport(), Qt.MouseButton.LeftButton)
    view.commands.seek.assert_called_once()
    drawn_frames = []
    monkeypatch.setattr(view, "draw_frame", drawn_frames.append)
    view.context.set_state(replace(view.state, selection_mask=np.ones(60, bool)))
    first_frame = Frame.from_step(view.frame.run, 0)
    view.context.set_state(replace(view.state, frame=first_frame))
    assert drawn_frames == [first_frame]
