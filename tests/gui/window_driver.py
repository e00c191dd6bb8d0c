"""A test driver that operates the main window with simulated mouse and keyboard input."""

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QInputDialog,
    QLabel,
    QLineEdit,
    QMessageBox,
    QToolBar,
    QWidget,
)

from clusterviz.gui.export.figure_dialog import FigureDialog

LEFT_BUTTON = Qt.MouseButton.LeftButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier


class WindowDriver:
    """Sends input events to `window` and waits for the background tasks that they start."""

    def __init__(self, window, qtbot):
        self.window = window
        self.qtbot = qtbot
        self.controller = window.controller

    @property
    def frame(self):
        return self.controller.playback.frame

    @property
    def scatter(self):
        return self.find("scatter")

    @property
    def notification_text(self):
        return self.get_label_text("problem")

    def find(self, name, parent_name=None):
        """Return the widget whose object name is `name`, preferring a visible one."""
        parent = self.find(parent_name) if parent_name else self.window
        widgets = parent.findChildren(QWidget, name)
        return next((widget for widget in widgets if widget.isVisible()), widgets[0])

    def find_action(self, name):
        return self.window.findChild(QAction, name)

    def get_label_text(self, name):
        """Return the text of the label `name`, or an empty string if it is hidden."""
        label = self.window.findChild(QLabel, name)
        return label.text() if label.isVisible() else ""

    def find_renderer(self, overlay_type):
        """Return the scatter's renderer of `overlay_type`, or None if it draws no such overlay."""
        renderers = self.scatter.scene.renderers
        return next((r for r in renderers if isinstance(r.overlay, overlay_type)), None)

    def count_undo_entries(self):
        """Undo until that is disabled, redo as often, and return how many times that was."""
        entry_count = 0
        while self.find_action("undo").isEnabled():
            self.press("undo")
            entry_count += 1
        for _ in range(entry_count):
            self.press("redo")
        return entry_count

    def wait(self):
        """Wait until the executors are idle, then repaint the window."""
        for _ in range(2):
            self.qtbot.waitUntil(lambda: self.controller.executors.is_idle, timeout=60_000)
            QApplication.processEvents()
        self.window.repaint()

    def get_cluster_table_model(self):
        self.qtbot.wait(100)  # The table defers its update so that the plots are drawn first.
        self.wait()
        return self.find("clusters").table_view.model()

    def press(self, name, *, wait=True):
        """Click the toolbar button of the action `name`, or trigger the action if it has none."""
        action = self.find_action(name)
        toolbars = self.window.findChildren(QToolBar)
        buttons = [toolbar.widgetForAction(action) for toolbar in toolbars]
        if button := next(filter(None, buttons), None):
            QTest.mouseClick(button, LEFT_BUTTON)
        else:
            action.trigger()
        if wait:
            self.wait()

    def click(self, name, parent_name=None):
        QTest.mouseClick(self.find(name, parent_name), LEFT_BUTTON)
        self.wait()

    def click_link(self, text):
        """Focus the link labeled `text` in the Data dock's notes with Tab, and press Enter."""
        label = self.find("data_notes")
        label.setFocus()
        for _ in range(label.text().count("<a ") + 1):
            if label.selectedText().replace("\xa0", " ") == text:
                QTest.keyClick(label, Qt.Key.Key_Return)
                self.wait()
                return
            QTest.keyClick(label, Qt.Key.Key_Tab)
        raise AssertionError(f"no link {text!r} in {label.text()!r}")

    def press_key(self, key):
        QTest.keyClick(self.window.windowHandle(), key)
        self.wait()

    def choose(self, name, text, parent_name=None):
        """Select the item `text` in the combo box `name`."""
        combo_box = self.find(name, parent_name)
        assert combo_box.findText(text) >= 0, text
        combo_box.showPopup()
        combo_box.view().setCurrentIndex(combo_box.model().index(combo_box.findText(text), 0))
        QTest.keyClick(combo_box.view(), Qt.Key.Key_Return)
        self.window.activateWindow()
        self.wait()

    def type(self, name, text, parent_name="algorithm_panel"):
        """Replace the contents of the field `name` with `text`, and press Enter."""
        field = self.find(name, parent_name)
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, str(text))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.wait()

    def toggle_column_checkbox(self, column_name):
        column_view = self.find("columns")
        row_index = self.frame.dataset.table.column_names.index(column_name)
        cell_rect = column_view.visualRect(column_view.model().index(row_index, 0))
        QTest.mouseClick(
            column_view.viewport(),
            LEFT_BUTTON,
            pos=QPoint(cell_rect.left() + 9, cell_rect.center().y()),
        )
        self.wait()

    def seek(self, step_index):
        self.find("timeline").setValue(step_index)
        self.wait()

    def drop(self, path, *, wait=True):
        """Drag the file at `path` onto the window and drop it."""
        mime_data = QMimeData()
        drop_action = Qt.DropAction.CopyAction
        mime_data.setUrls([QUrl.fromLocalFile(str(path))])
        QApplication.sendEvent(
            self.window,
            QDragEnterEvent(QPointF(9, 9), drop_action, mime_data, LEFT_BUTTON, NO_MODIFIER),
        )
        QApplication.sendEvent(
            self.window, QDropEvent(QPointF(9, 9), drop_action, mime_data, LEFT_BUTTON, NO_MODIFIER)
        )
        if wait:
            self.wait()

    def find_dialog(self, dialog_class):
        dialogs = self.window.findChildren(dialog_class)
        return next(dialog for dialog in dialogs if dialog.isVisible())

    def pick_file(self, action_name, path):
        """Trigger `action_name` unless it is None, then accept the file dialog with `path`."""
        if action_name:
            self.press(action_name)
        dialog = self.find_dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait()

    def save_figure(self, view_name, path):
        """Save the figure of a view with the defaults of the figure dialog."""
        self.find_action("export").menu().aboutToShow.emit()
        self.press(f"save_{view_name}")
        self.find_dialog(FigureDialog).accept()
        self.pick_file(None, path)

    def click_message_box_button(self, button_name):
        QTest.mouseClick(
            self.find_dialog(QMessageBox).button(QMessageBox.StandardButton[button_name]),
            LEFT_BUTTON,
        )
        self.wait()

    def paste(self, text):
        QApplication.clipboard().setText(text)
        self.press("paste")

    def select_column_menu_item(self, column_name, text):
        """Click the item `text` in the menu of the data column `column_name`."""
        column_view = self.find("columns")
        row_index = self.frame.dataset.table.column_names.index(column_name)
        cell_rect = column_view.visualRect(column_view.model().index(row_index, 1))
        QTest.mouseClick(column_view.viewport(), LEFT_BUTTON, pos=cell_rect.center())
        menu = self.find("column_menu")
        action = next(action for action in menu.actions() if action.text() == text)
        QTest.mouseClick(menu, LEFT_BUTTON, pos=menu.actionGeometry(action).center())
        self.wait()

    def set_cluster_name_in_dialog(self, cluster, name):
        """Double-click `cluster` in the cluster table, and enter `name` in the dialog."""
        model = self.get_cluster_table_model()
        table_view = self.find("clusters").table_view
        cell_rect = table_view.visualRect(model.index(cluster, 0))
        QTest.mouseClick(table_view.viewport(), LEFT_BUTTON, pos=cell_rect.center())
        QTest.mouseDClick(table_view.viewport(), LEFT_BUTTON, pos=cell_rect.center())
        dialog = self.find_dialog(QInputDialog)
        dialog.setTextValue(name)
        dialog.accept()
        self.wait()

    def open_tab(self, name):
        """Click the tab of the view `name`, or its item in the More menu, and return the view."""
        tabs = self.find("companions")
        view = self.find(name)
        if tabs.isTabVisible(tabs.indexOf(view)):
            tab_rect = tabs.tabBar().tabRect(tabs.indexOf(view))
            QTest.mouseClick(tabs.tabBar(), LEFT_BUTTON, pos=tab_rect.center())
        else:
            self.choose_menu_item("more_views", view.title)
        self.wait()
        return view

    def list_view_titles(self):
        """Return the titles of the tabs, followed by those in the More menu."""
        tabs = self.find("companions")
        menu = self.find("more_views").menu()
        menu.aboutToShow.emit()
        tab_titles = [tabs.tabText(i) for i in range(tabs.count()) if tabs.isTabVisible(i)]
        return tab_titles + [action.text() for action in menu.actions()]

    def choose_menu_item(self, button_name, text):
        """Open the menu of a tool button and click its item `text`."""
        button = self.find(button_name)
        menu = button.menu()
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()))  # a click would block
        action = next(action for action in menu.actions() if action.text() == text)
        QTest.mouseClick(menu, LEFT_BUTTON, pos=menu.actionGeometry(action).center())
        self.window.activateWindow()
        self.wait()

    def click_cell(
        self, view, row_index, column_index=0, modifiers=NO_MODIFIER, *, double_click=False
    ):
        position = view.visualRect(view.model().index(row_index, column_index)).center()
        QTest.mouseClick(view.viewport(), LEFT_BUTTON, modifiers, position)
        if double_click:
            QTest.mouseDClick(view.viewport(), LEFT_BUTTON, modifiers, position)
        self.wait()

    def map_to_viewport(self, plot, point):
        """Convert `point` from plot coordinates to a pixel position in the viewport of `plot`."""
        return plot.mapFromScene(
            plot.view_box.mapToScene(*plot.view_box.to_pixels(np.array(point)).tolist())
        )

    def hover(self, plot, point):
        self.qtbot.wait(15)  # pyqtgraph rate-limits mouse move events.
        QTest.mouseMove(plot.viewport(), self.map_to_viewport(plot, point))
        self.wait()

    def click_at(self, plot, point):
        QTest.mouseClick(plot.viewport(), LEFT_BUTTON, pos=self.map_to_viewport(plot, point))
        self.wait()

    def drag(self, plot, *points):
        """Press the left button at the first of `points`, and release it at the last."""
        start, *waypoints, end = (self.map_to_viewport(plot, point) for point in points)
        if not waypoints:
            waypoints = [(start + end) / 2]
        QTest.mousePress(plot.viewport(), LEFT_BUTTON, pos=start)
        for position in (*waypoints, end):
            self.qtbot.wait(15)
            QTest.mouseMove(plot.viewport(), position)
        QTest.mouseRelease(plot.viewport(), LEFT_BUTTON, pos=end)
        self.wait()

    def zoom(self, plot, point, wheel_step_count):
        """Send `plot` a wheel event of `wheel_step_count` steps at `point`."""
        position = QPointF(self.map_to_viewport(plot, point))
        global_position = plot.viewport().mapToGlobal(position)
        pixel_delta = QPoint()
        angle_delta = QPoint(0, 120 * wheel_step_count)
        is_inverted = False
        event = QWheelEvent(
            position,
            global_position,
            pixel_delta,
            angle_delta,
            Qt.MouseButton.NoButton,
            NO_MODIFIER,
            Qt.ScrollPhase.NoScrollPhase,
            is_inverted,
        )
        QApplication.sendEvent(plot.viewport(), event)
        self.wait()

    def get_pixel_color(self, plot, point):
        image = plot.viewport().grab().toImage()
        return image.pixelColor(self.map_to_viewport(plot, point) * image.devicePixelRatio())

    def get_highlighted_lines(self):
        """Return the accessible names of the highlighted pseudocode lines."""
        lines = self.window.findChildren(QWidget, "pseudocode_line")
        return [line.accessibleName() for line in lines if line.autoFillBackground()]
