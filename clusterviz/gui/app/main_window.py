"""The main window, which lays out the GUI components and connects their signals."""

from functools import partial

from PySide6.QtCore import QCoreApplication, QEvent, QSize, Qt, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
    QSessionManager,
)
from PySide6.QtWidgets import QMainWindow, QWidget

from clusterviz.data.example_datasets import RESOURCE_DIRECTORY
from clusterviz.data.readers.format_detection import TableSource, get_display_name
from clusterviz.gui.app import save_prompts
from clusterviz.gui.app.central_widget import CentralWidget
from clusterviz.gui.app.dock_manager import DockManager
from clusterviz.gui.app.exception_handler import UnhandledExceptionReporter
from clusterviz.gui.app.gc_scheduler import GarbageCollectionScheduler
from clusterviz.gui.app.kernel_preloader import KernelPreloader
from clusterviz.gui.app.menus import add_menus, create_toolbar
from clusterviz.gui.app.tab_order import set_tab_order_by_position
from clusterviz.gui.app.view_binding import ViewBinding
from clusterviz.gui.common.dialogs import prompt_open_file
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.controllers.actions import Actions
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.panels.import_options import ImportDialog
from clusterviz.gui.panels.timeline import Timeline
from clusterviz.gui.views.analysis.suggestions import SuggestionsView
from clusterviz.workspace.state import WorkspaceState

# The space reserved for the title bar and borders, whose size is unknown until the window is shown.
_WINDOW_FRAME_SIZE = QSize(8, 48)


class MainWindow(QMainWindow):
    """The top-level window for one workspace.

    `owns_process` is true in the standalone application and false inside a host program.
    """

    closed = Signal()
    is_closed = False

    def __init__(self, workspace: WorkspaceState, *, owns_process: bool = False) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.controller = controller = Controller(workspace, self)
        self._gc_scheduler = GarbageCollectionScheduler(
            controller.executors, self, owns_process=owns_process
        )
        self.kernel_preloader = KernelPreloader(controller, self)
        self._is_closed_by_program = False
        self._actions = actions = Actions(controller, self)
        toolbar = create_toolbar(controller, actions)
        timeline = Timeline(controller, actions)
        view_binding = ViewBinding(controller)
        self._dock_manager = DockManager(self, controller, toolbar, timeline)
        self._central_widget = CentralWidget(controller, view_binding.context, self)
        view_binding.figure_menu_requested.connect(
            self._central_widget.export_menu.show_figure_menu
        )
        self.setCentralWidget(self._central_widget)
        self.setIconSize(QSize(22, 22))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.addToolBar(toolbar)
        self.addToolBar(Qt.ToolBarArea.BottomToolBarArea, timeline)
        add_menus(self, controller, actions, self._dock_manager.docks)
        actions.export.setMenu(self._central_widget.export_menu)
        actions.open.triggered.connect(lambda: prompt_open_file(self, controller.loader.open_file))
        actions.save.triggered.connect(lambda: save_prompts.save_workspace(self, controller))
        actions.save_as.triggered.connect(
            lambda: save_prompts.save_workspace(self, controller, force_prompt=True)
        )
        actions.assign_rows.triggered.connect(
            lambda: prompt_open_file(self, controller.new_rows.open_file)
        )
        view_binding.new_rows_export_requested.connect(
            self._central_widget.export_menu.export_new_rows
        )
        actions.find_clusters.triggered.connect(self._find_clusters)
        actions.generate.triggered.connect(self._dock_manager.show_generator)
        actions.reset_layout.triggered.connect(self.reset_layout)
        actions.maximize.triggered.connect(self._central_widget.panes.toggle_maximized)
        actions.show_manual.triggered.connect(self._show_manual)
        actions.write_lesson.triggered.connect(self._open_lesson_editor)
        if owns_process:  # otherwise an exception may originate in the host program
            UnhandledExceptionReporter(controller, actions.save_as.trigger)
        controller.document.save_conflict_detected.connect(
            partial(save_prompts.prompt_save_conflict, self, controller)
        )
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.commitDataRequest.connect(self._on_logout)
        controller.document.discard_confirmation_requested.connect(
            partial(save_prompts.prompt_unsaved_changes, self, controller)
        )
        controller.document.changed.connect(self._update_title)
        controller.loader.import_options_requested.connect(self._open_import_dialog)
        controller.workspace.dataset_changed.connect(self._update_title)
        self.setWindowIcon(QIcon(str(RESOURCE_DIRECTORY / "icon.svg")))
        self._update_title()
        self.resize(QSize(1440, 900).boundedTo(self.screen().availableSize() - _WINDOW_FRAME_SIZE))
        self.reset_layout()
        self._dock_manager.restore_layout()

    def reset_layout(self) -> None:
        """Restore the default arrangement of the docks and the panes."""
        self.controller.display_mode.restore_panes()
        self._dock_manager.reset_layout()
        self._central_widget.panes.reset_sizes()

    def dispose(self) -> None:
        """Delete the child objects of a closed window to free its data.

        Their signal connections form reference cycles that Python's garbage collector cannot
        detect.
        """
        for child in self.children():
            if isinstance(child, QWidget | Controller | Actions | DockManager | KernelPreloader):
                child.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        del (
            self.controller,
            self.kernel_preloader,
            self._gc_scheduler,
            self._actions,
            self._dock_manager,
            self._central_widget,
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.controller.loader.open_mime_data(event.mimeData())

    def focusNextPrevChild(self, forward: bool) -> bool:
        set_tab_order_by_position(self, self._central_widget.panes.columns)
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Restore the layout on Escape, which arrives here if there is nothing to cancel."""
        if event.key() == Qt.Key.Key_Escape:
            self.controller.display_mode.restore_panes()
            self.controller.display_mode.set_presenting(is_presenting=False)
        super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and not self.is_closed:
            self._actions.update_icons(Theme.from_widget(self))
        elif event.type() == QEvent.Type.FontChange:
            self.setIconSize(QSize(22, 22) * Theme.from_widget(self).zoom)
        super().changeEvent(event)

    def close(self) -> bool:
        """Close without prompting. Unsaved work remains in the recovery directory."""
        self._is_closed_by_program = True
        return super().close()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Shut down, first prompting about unsaved changes unless `close` was called.

        Qt bypasses `close` for the title bar's close button and for quit requests.
        """
        if self.is_closed:
            return
        if not self._is_closed_by_program and self.controller.document.is_modified:
            event.ignore()
            self.controller.document.confirm_discard(self.close)
            return
        self.is_closed = True
        self._dock_manager.save_layout()
        self.controller.close()
        self._gc_scheduler.close()
        super().closeEvent(event)
        self.closed.emit()

    def _on_logout(self, manager: QSessionManager) -> None:
        if (
            not self.is_closed
            and self.controller.document.is_modified
            and manager.allowsInteraction()
        ):
            manager.cancel()
            self.controller.document.confirm_discard(self.close)

    def _update_title(self) -> None:
        document = self.controller.document
        display_name = (
            get_display_name(document.path)
            if document.path
            else self.controller.state.dataset.table.name
        )
        self.setWindowTitle(f"{display_name.replace('[*]', '[*][*]')}[*] – clusterviz")
        self.setWindowModified(document.is_modified)

    def _open_import_dialog(self, source: TableSource) -> None:
        dialog = self.findChild(ImportDialog) or ImportDialog(self.controller, self)
        dialog.open_for_source(source)

    def _find_clusters(self) -> None:
        self.controller.display_mode.restore_panes()
        self.controller.workspace.store.update_view_settings(view="suggestions")
        view = self.findChild(SuggestionsView)
        assert view is not None
        view.restart_if_cancelled()

    def _show_manual(self) -> None:
        from clusterviz.gui.app.manual import ManualWindow

        manual = self.findChild(ManualWindow) or ManualWindow(self)
        manual.show_topic(self._central_widget.get_manual_topic())

    def _open_lesson_editor(self) -> None:
        from clusterviz.gui.teaching.lesson_editor import LessonEditor

        editor = self.findChild(LessonEditor) or LessonEditor(
            self.controller, self._central_widget.get_page_view_settings, self
        )
        editor.show()
        editor.raise_()
