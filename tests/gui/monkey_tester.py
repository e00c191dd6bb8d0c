"""A monkey tester that sends random input to the main window, usually without waiting for tasks.

For a long run: python -m tests.gui.monkey_tester ACTION_COUNT [SEED]
"""

import gc
import os
import random
import shutil
import sys
import tempfile
import time
import warnings
from collections import deque
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QDockWidget,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QMessageBox,
    QSlider,
    QTabBar,
    QTableView,
    QToolButton,
)

import clusterviz as cv
from clusterviz.algorithms.overlays import OrderedMatrix
from clusterviz.gui.common.fields import NumberField
from clusterviz.gui.plotting.plot import Plot
from tests.gui.window_driver import LEFT_BUTTON, NO_MODIFIER, WindowDriver

CSV_TEXT_BY_FILE_NAME = {
    "gaps.csv": "name,a,b,kind\n"
    + "".join(f"r{i},{i % 7 or ''},{i * i % 11},{'xy'[i % 2]}\n" for i in range(30)),
    "one.csv": "a,b\n1,2\n",
    "twins.csv": "a,b\n" + "1,2\n3,4\n" * 4,
    "square.csv": ",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n",
    "broken.csv": "a,b\n1,2\n3\n4,5,6\n",
    "many.csv": "a,b\n" + "".join(f"{i * 37 % 101}.5,{i * i % 997}\n" for i in range(3200)),
}
CURSOR_KEY_NAMES = ["Left", "Up", "Space", "Space", "Return", "F2", "Plus", "Minus", "Escape"]
IMPORT_FIXTURES = sorted((Path(__file__).parents[1] / "data" / "imports").iterdir())
ACTION_NAMES = [
    *("run", "run", "cancel", "play", "step_forward", "step_forward", "step_back", "first", "last"),
    *(
        "undo",
        "undo",
        "redo",
        "paint",
        "paint",
        "predict",
        "find_clusters",
        "onward",
        "backward",
        "generate",
    ),
    "keep_clusters",
    *("sample_iris", "sample_penguins", "save", "reset_layout", "spokes", "arrows", "copy_python"),
]
RARE_ACTION_NAMES = (
    "present",
    "lab_cube",
    "lab_normal",
    "theme_dark",
    "theme_light",
    "write_lesson",
    "new_canvas",
    "maximize",
    "show_manual",
    "reset_layout",
)
KEYS = [Qt.Key[f"Key_{key}"] for key in ("Left", "Right", "Space", "Escape", "PageDown", "Tab")]
MODIFIERS = (
    NO_MODIFIER,
    NO_MODIFIER,
    Qt.KeyboardModifier.ShiftModifier,
    Qt.KeyboardModifier.AltModifier,
)


class StandaloneQtBot:
    """Implements the subset of pytest-qt's `QtBot` that `WindowDriver` needs."""

    def wait(self, milliseconds):
        deadline = time.monotonic() + milliseconds / 1000
        self.waitUntil(lambda: time.monotonic() > deadline)

    def waitUntil(self, condition, timeout=60_000):
        """Process events until `condition()` is true, polling at most `timeout` times."""
        remaining_polls = iter(range(timeout))
        while not condition():
            assert next(remaining_polls, None) is not None, (
                f"condition is still false after timeout={timeout} polls"
            )
            time.sleep(0.001)
            QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


class MonkeyTester:
    """Runs random actions, determined by `seed`, with its input and output files in `directory`."""

    def __init__(self, directory, seed):
        self.directory = Path(directory)
        self.rng = random.Random(seed)
        self.recent_actions = deque(maxlen=12)
        for name, text in CSV_TEXT_BY_FILE_NAME.items():
            (self.directory / name).write_text(text)
        self.driver = WindowDriver(cv.show(block=False), StandaloneQtBot())
        self.action_weights = {
            self.trigger_random_action: 30,
            self.change_random_combo_box: 12,
            self.type_in_random_field: 7,
            self.click_random_slider: 7,
            self.drag_in_random_plot: 14,
            self.click_random_button: 8,
            self.click_random_cell: 4,
            self.click_random_tab: 8,
            self.press_random_key: 4,
            self.open_random_menu: 6,
            self.use_keyboard_cursor: 3,
            self.open_random_file: 2,
            self.correct_random_clusters: 5,
            self.assign_or_report: 2,
            self.open_import_fixture: 1,
            self.click_note_link: 3,
            self.toggle_random_dock: 2,
            self.trigger_rare_action: 1,
            self.start_random_lesson: 0.5,
            self.close_during_run: 0.1,
        }

    def run_random_action(self):
        """Run one action drawn from `action_weights`, and check the invariants."""
        (action,) = self.rng.choices(list(self.action_weights), list(self.action_weights.values()))
        self.recent_actions.append(action.__name__)
        action()
        QApplication.processEvents()
        self.dismiss_dialogs()
        self.check_invariants()
        if self.rng.random() < 0.2:
            self.recent_actions.append("waits")
            self.wait_until_idle()
            self.check_idle_invariants()

    def wait_until_idle(self):
        """Wait until the executors are idle and no dialog is open.

        Playback is paused, and tasks that exceed a random, usually short, timeout are canceled.
        """
        while True:
            if self.driver.find_action("play").isChecked():
                self.driver.press("play", wait=False)
            deadline = time.monotonic() + self.rng.choice([0.03] * 29 + [3])
            self.driver.qtbot.waitUntil(
                lambda deadline=deadline: (
                    self.driver.controller.executors.is_idle or time.monotonic() > deadline
                )
            )
            self.driver.find_action("cancel").trigger()
            self.driver.wait()
            if not self.dismiss_dialogs() and self.driver.controller.executors.is_idle:
                return

    def pick_random_widget(self, widget_class, predicate=lambda widget: True):
        """Return a visible, enabled `widget_class` instance that satisfies `predicate`, or None."""
        candidates = [
            widget
            for widget in self.driver.window.findChildren(widget_class)
            if widget.isVisible() and widget.isEnabled() and predicate(widget)
        ]
        if not candidates:
            return None
        widget = self.rng.choice(candidates)
        self.recent_actions[-1] += f" {widget.objectName()}"
        return widget

    def pick_random_position(self, widget):
        x = self.rng.randrange(max(widget.width(), 1))
        y = self.rng.randrange(max(widget.height(), 1))
        return QPoint(x, y)

    def trigger_random_action(self, names=ACTION_NAMES):
        name = self.rng.choice(names)
        self.recent_actions[-1] += f" {name}"
        if (action := self.driver.find_action(name)) is not None:
            action.trigger()

    def trigger_rare_action(self):
        self.trigger_random_action(RARE_ACTION_NAMES)

    def correct_random_clusters(self):
        clusters = self.driver.find("clusters")
        if cluster_count := len(clusters.frame.cluster_sizes):
            clusters.select_cluster(self.rng.randrange(cluster_count))
        menu = self.driver.find("correct_clusters").menu()
        menu.aboutToShow.emit()
        self.rng.choice(menu.actions()[:3] + menu.actions()[-1:]).trigger()

    def assign_or_report(self):
        name = self.rng.choice(["assign_rows", "export_report"])
        self.trigger_random_action([name])
        if name == "assign_rows":
            path = self.directory / self.rng.choice(list(CSV_TEXT_BY_FILE_NAME))
        else:
            path = self.directory / f"{self.rng.random()}.{self.rng.choice(['html', 'pdf'])}"
        for dialog in self.driver.window.findChildren(QFileDialog):
            if dialog.isVisible():
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
                dialog.accept()

    def start_random_lesson(self):
        menu_actions = self.driver.window.findChild(QMenu, "lessons").actions()
        self.trigger_random_action(
            [action.objectName() for action in menu_actions if action.objectName()]
        )

    def change_random_combo_box(self):
        targets_algorithm = self.rng.random() < 0.4
        if combo_box := self.pick_random_widget(
            QComboBox, lambda widget: (widget.objectName() == "algorithm") == targets_algorithm
        ):
            for _ in range(self.rng.randint(1, 3)):
                QTest.keyClick(combo_box, self.rng.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))

    def type_in_random_field(self):
        if field := self.pick_random_widget(NumberField):
            field.selectAll()
            QTest.keyClicks(
                field, self.rng.choice(["1", "2", "3", "5", "0", "0.3", "12", "40", "x"])
            )
            QTest.keyClick(field, Qt.Key.Key_Return)

    def click_random_slider(self):
        if slider := self.pick_random_widget(QSlider):
            QTest.mouseClick(slider, LEFT_BUTTON, pos=self.pick_random_position(slider))

    def drag_in_random_plot(self):
        targets_scatter = self.rng.random() < 0.6
        plot = self.pick_random_widget(
            Plot, lambda widget: (widget is self.driver.scatter.plot) == targets_scatter
        )
        if not plot:
            return
        viewport = plot.viewport()
        modifier = self.rng.choice(MODIFIERS)
        position = self.pick_random_position(plot)
        if targets_scatter and len(plot.center_layer.positions) and self.rng.random() < 0.4:
            position = self.driver.map_to_viewport(
                plot, plot.center_layer.positions[0].clip(-50, 50)
            )
        QTest.mousePress(viewport, LEFT_BUTTON, modifier, position)
        for _ in range(self.rng.choice([0, 1, 2])):
            self.driver.qtbot.wait(11)  # pyqtgraph rate-limits mouse move events.
            position = position + (self.pick_random_position(plot) - position) / 4
            QTest.mouseMove(viewport, position)
        QTest.mouseRelease(viewport, LEFT_BUTTON, modifier, position)

    def click_random_button(self):
        def is_named_without_menu(button):
            return button.objectName() and not (hasattr(button, "menu") and button.menu())

        if button := self.pick_random_widget(QAbstractButton, is_named_without_menu):
            QTest.mouseClick(button, LEFT_BUTTON)

    def click_random_cell(self):
        if table_view := self.pick_random_widget(QTableView):
            position = self.pick_random_position(table_view.viewport())
            QTest.mouseClick(
                table_view.viewport(),
                LEFT_BUTTON,
                pos=QPoint(self.rng.choice([9, position.x()]), position.y() // 3),
            )

    def click_random_tab(self):
        if tab_bar := self.pick_random_widget(QTabBar):
            QTest.mouseClick(tab_bar, LEFT_BUTTON, pos=self.pick_random_position(tab_bar))

    def open_random_menu(self):
        """Pop up the menu of a button, for `dismiss_dialogs` to choose from."""
        if button := self.pick_random_widget(
            QToolButton, lambda widget: widget.menu() and widget.objectName()
        ):
            button.menu().popup(button.mapToGlobal(QPoint()))

    def use_keyboard_cursor(self):
        if plot := self.pick_random_widget(Plot):
            plot.setFocus(Qt.FocusReason.TabFocusReason)
            for key in self.rng.choices(CURSOR_KEY_NAMES, k=5):
                QTest.keyClick(plot, Qt.Key[f"Key_{key}"])

    def press_random_key(self):
        QTest.keyClick(self.driver.window.windowHandle(), self.rng.choice(KEYS))

    def open_random_file(self):
        paths = sorted(path for path in self.directory.glob("*.c*") if path.is_file())
        path = self.rng.choice(paths)
        self.recent_actions[-1] += f" {path.name}"
        self.driver.drop(path, wait=False)

    def open_import_fixture(self):
        path = self.rng.choice(IMPORT_FIXTURES)
        self.recent_actions[-1] += f" {path.name}"
        self.driver.drop(shutil.copy(path, self.directory / f"import{path.suffix}"), wait=False)

    def click_note_link(self):
        if label := self.pick_random_widget(
            QLabel, lambda widget: widget.objectName() == "data_notes"
        ):
            label.setFocus()
            for _ in range(self.rng.randint(1, 3)):
                QTest.keyClick(label, Qt.Key.Key_Tab)
            QTest.keyClick(label, Qt.Key.Key_Return)

    def toggle_random_dock(self):
        docks = self.driver.window.findChildren(QDockWidget)
        dock = self.rng.choice([dock for dock in docks if dock.windowTitle()])
        if self.rng.random() < 0.5:
            dock.setFloating(not dock.isFloating())
        else:
            dock.toggleViewAction().trigger()

    def close_during_run(self):
        self.driver.press("run", wait=False)
        self.driver.window.close()
        self.driver = WindowDriver(cv.show(block=False), StandaloneQtBot())

    def dismiss_dialogs(self):
        """Close all popups and dialogs with random responses. Return whether a dialog was open."""
        while popup := QApplication.activePopupWidget():
            menu_actions = [
                action for action in popup.actions() if action.isEnabled() and action.text()
            ]
            if menu_actions:
                self.rng.choice(menu_actions).trigger()
            popup.close()
        dialogs = [
            dialog for dialog in self.driver.window.findChildren(QDialog) if dialog.isVisible()
        ]
        for dialog in dialogs[-1:]:
            self.recent_actions.append(type(dialog).__name__)
            if isinstance(dialog, QMessageBox):
                QTest.mouseClick(self.rng.choice(dialog.buttons()), LEFT_BUTTON)
            elif isinstance(dialog, QFileDialog) and dialog.defaultSuffix():
                path = self.directory / f"{self.rng.randrange(3)}.{dialog.defaultSuffix()}"
                dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
                dialog.accept()
            else:
                dialog.reject()
            self.dismiss_dialogs()
        return bool(dialogs)

    def check_invariants(self):
        """Assert that no view mixes two states. Views may lag while tasks are running."""
        driver = self.driver
        workspace = driver.controller.state
        assert "fault in clusterviz" not in driver.notification_text
        assert workspace.run is None or workspace.run.dataset is workspace.dataset
        assert workspace.selection_mask is None or len(workspace.selection_mask) == len(
            workspace.dataset.features
        )
        assert driver.find("timeline").value() == workspace.step_index
        if (scene := driver.scatter.scene) is not None:
            assert len(scene.projection.points) == len(scene.frame.dataset.features)
            assert len(scene.rendering.color_mapping.codes) == len(scene.projection.points)

    def check_idle_invariants(self):
        """Assert that the visible views show the current state. The executors must be idle."""
        driver = self.driver
        frame = driver.frame
        workspace = driver.controller.state
        assert (frame.dataset, frame.run) == (workspace.dataset, workspace.run)
        assert frame.step_index == workspace.step_index == driver.find("timeline").value()
        assert (workspace.activity, workspace.pending_spec) == ("idle", None)
        assert driver.scatter.state.view_settings == workspace.view_settings
        assert driver.scatter.state.selection_mask is workspace.selection_mask
        assert not driver.find_action("cancel").isEnabled()
        assert driver.find("algorithm").currentText() == workspace.algorithm.title
        assert (
            driver.find("step_title").text().endswith(frame.step.title if frame.step else "started")
        )
        assert driver.find("columns").model().rowCount() == len(frame.dataset.table.columns)
        assert (
            not workspace.is_run_stale
            or driver.notification_text
            or not driver.window.centralWidget().isVisible()
        )
        checks_by_view_name = {
            "scatter": lambda view: view.scene.frame is frame,
            "dendrogram": lambda view: (view.segments and view.segments.layout.tree) is frame.tree,
            "stopping_curve": lambda view: not view.curve or view.curve.tree is frame.tree,
            "matrix": lambda view: (
                view.matrix_viewport.frame is frame
                if frame.find_overlay(OrderedMatrix)
                else not view.matrix_viewport
            ),
            "shares": lambda view: (
                not view.bars if frame.memberships is None else view.bars.frame is frame
            ),
            "rows": lambda view: view.model.query_result.frame is frame,
            "explain": lambda view: (
                driver.get_label_text("explanation")
                in (frame.explanation, frame.explanation_summary)
            ),
            "clusters": lambda view: np.array_equal(
                driver.get_cluster_table_model().summary.sizes,
                frame.cluster_sizes[:1000] if frame.run else [],
            ),
        }
        for view_name, is_up_to_date in checks_by_view_name.items():
            view = driver.find(view_name)
            # The cluster table's check is slow, so it runs only 10% of the time.
            is_skipped = view_name == "clusters" and self.rng.random() < 0.9
            assert is_skipped or not view.isVisible() or is_up_to_date(view), view_name


def main(action_count, seed=0):
    """Run `action_count` random actions, and exit with status 1 if any exception occurred."""

    def record_exception(*exception_info):
        exception_types.append(exception_info[0])
        sys.__excepthook__(*exception_info)
        print("after", *tester.recent_actions, sep="; ", flush=True)

    exception_types = []
    process = psutil.Process()
    sys.excepthook = record_exception
    # pyqtgraph reports an exception in a paint method as a RuntimeWarning.
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as directory:
        os.environ.update(dict.fromkeys(("XDG_CONFIG_HOME", "XDG_STATE_HOME"), directory))
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        tester = MonkeyTester(directory, seed)
        for completed_count in range(1, action_count + 1):
            try:
                tester.run_random_action()
            except Exception:  # Continue, so that a long run reports every exception.
                sys.excepthook(*sys.exc_info())
            if completed_count % max(action_count // 20, 1) == 0:
                gc.collect()
                resource_usage = (
                    f"{process.memory_info().rss / 1e6:.0f} MB, {process.num_threads()} threads"
                )
                print(
                    f"{completed_count:,} actions: {resource_usage}, {len(exception_types)} faults",
                    flush=True,
                )
        tester.driver.window.close()
    sys.exit(bool(exception_types))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
