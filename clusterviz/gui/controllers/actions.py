"""The commands that menus, toolbars and keys share, and when each is available."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QWidget

from clusterviz.gui.common.icons import create_icon
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.controllers.controller import Controller

_StandardKey = QKeySequence.StandardKey
_TOOLTIPS = {
    "open": "Open a table, a workspace or a lesson",
    "samples": "Open a sample data set",
    "generate": "Generate synthetic data",
    "paint": "Add, move and erase points",
    "find_clusters": "Try many methods and cluster counts, and suggest the best",
    "run": "Run the algorithm to its end",
    "cancel": "Cancel the work in progress",
    "save": "Save the table, the choices and the result as a workspace",
    "export": "Export rows, figures, an animation or a script",
    "predict": "Let the class guess each merge or move, on up to 2,000 rows",
    "present": "Enter or leave the full screen, with large type",
}


class Actions(QObject):
    def __init__(self, controller: Controller, window: QWidget) -> None:
        super().__init__(window)
        self._controller = controller
        playback = controller.playback
        add = self._add_action
        self.new_canvas = add(
            "new_canvas", "&New canvas", _StandardKey.New, controller.loader.open_canvas
        )
        self.open = add("open", "&Open…", _StandardKey.Open)
        self.samples = add("samples", "Sa&mples")
        self.generate = add("generate", "&Generate", "Ctrl+G")
        self.export = add("export", "&Export")
        self.paste = add("paste", "&Paste a table", _StandardKey.Paste, self._paste_table)
        self.save = add("save", "&Save", _StandardKey.Save)
        self.save_as = add("save_as", "Save &as…", "Ctrl+Shift+S")
        self.undo = add("undo", "&Undo", _StandardKey.Undo, controller.workspace.undo)
        self.redo = add("redo", "&Redo", _StandardKey.Redo, controller.workspace.redo)
        self.keep_clusters = add(
            "keep_clusters",
            "&Keep clusters as a column",
            slot=controller.corrections.keep_as_column,
        )
        self.assign_rows = add("assign_rows", "Assign new ro&ws…")
        self.find_clusters = add("find_clusters", "Fi&nd clusters", "Ctrl+K")
        self.run = add("run", "&Run", "Ctrl+R", controller.start_run)
        self.cancel = add("cancel", "&Cancel", "Esc", controller.cancel_tasks)
        self.first_step = add("first", "F&irst step", "Home", lambda: playback.seek(0))
        self.step_back = add("step_back", "Step &back", "Left", playback.step_back)
        self.play = add("play", "&Play", "Space")
        self.step_forward = add("step_forward", "Step &forward", "Right", playback.step_forward)
        self.last_step = add("last", "&Last step", "End", playback.seek_to_end)
        advance = controller.lessons.advance
        self.next_page = add("onward", "&Next page or step", "PgDown", lambda: advance(1))
        self.previous_page = add("backward", "Pre&vious page or step", "PgUp", lambda: advance(-1))
        self.write_lesson = add("write_lesson", "&Write a lesson…")
        self.maximize = add("maximize", "&Maximise or restore the view", "Ctrl+M")
        self.show_manual = add("show_manual", "&Manual", "F1")
        self.reset_layout = add("reset_layout", "&Reset layout")
        self.paint = add("paint", "Pa&int", "Ctrl+B")
        self.quiz = add("predict", "&Quiz", "Ctrl+D")
        self.present = add("present", "Pre&sent", "F5")
        # A presentation clicker sends either.
        self.present.setShortcuts([QKeySequence("F5"), QKeySequence("Shift+F5")])
        for action, set_checked in (
            (self.play, playback.set_playing),
            (self.paint, controller.point_editing.set_active),
            (self.quiz, controller.quiz.set_active),
            (self.present, controller.display_mode.set_presenting),
        ):
            action.setCheckable(True)
            action.triggered.connect(set_checked)
        window.addActions(self.findChildren(QAction))  # for shortcuts while the menus are hidden
        controller.quiz.changed.connect(self._update_action_states)
        controller.display_mode.changed.connect(self._update_action_states)
        playback.timeline_changed.connect(self._update_action_states)
        playback.frame_changed.connect(self._update_action_states)
        controller.notifications.changed.connect(self._update_action_states)
        controller.executors.changed.connect(self._update_action_states)
        self.update_icons(Theme.from_widget(window))
        self._update_action_states()

    def update_icons(self, theme: Theme) -> None:
        for action in self.findChildren(QAction):
            action.setIcon(create_icon(action.objectName(), theme))

    def _paste_table(self) -> None:
        self._controller.loader.open_mime_data(QApplication.clipboard().mimeData())

    def _add_action(
        self,
        name: str,
        text: str,
        shortcut: _StandardKey | str = "",
        slot: Callable[[], None] | None = None,
    ) -> QAction:
        action = set_widget_metadata(QAction(text, self), name)
        action.setToolTip(_TOOLTIPS.get(name, action.toolTip()))
        if shortcut:
            action.setShortcuts(
                [QKeySequence(shortcut)]
                if isinstance(shortcut, str)
                else QKeySequence.keyBindings(shortcut)
            )
            shortcut_text = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{action.toolTip()} ({shortcut_text})")
        if slot is not None:
            action.triggered.connect(lambda: slot())
        return action

    def _update_action_states(self) -> None:
        controller = self._controller
        state = controller.state
        shows_data = controller.display_mode.experiment is None
        has_rows = len(state.dataset.table) > 0
        can_run = shows_data and has_rows and state.pending_initial_centers is None
        for action in (self.keep_clusters, self.assign_rows):
            action.setEnabled(shows_data and controller.playback.frame.is_result)
        self.find_clusters.setEnabled(shows_data and has_rows)
        for action in (self.run, self.play):
            action.setEnabled(can_run)
        for action in (self.step_forward, self.last_step):
            action.setEnabled(can_run and (state.needs_run or not state.is_at_last_step))
        for action in (self.first_step, self.step_back):
            action.setEnabled(shows_data and state.step_index > 0)
        self.undo.setEnabled(shows_data and controller.workspace.store.can_undo)
        self.redo.setEnabled(shows_data and controller.workspace.store.can_redo)
        self.play.setChecked(controller.playback.is_playing)
        self.paint.setChecked(controller.point_editing.is_active)
        self.paint.setEnabled(shows_data)
        self.maximize.setEnabled(shows_data)
        for action in (self.save, self.save_as, self.export):
            action.setEnabled(has_rows)
        self.quiz.setChecked(controller.quiz.is_active)
        self.quiz.setEnabled(can_run and controller.quiz.is_available)
        self.present.setChecked(controller.display_mode.is_presenting)
        self.cancel.setEnabled(controller.executors.monitor is not None)
