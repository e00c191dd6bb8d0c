"""Construction of the menu bar and the main toolbar."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import (
    QDockWidget,
    QMainWindow,
    QMenu,
    QMessageBox,
    QToolBar,
    QToolButton,
)

from clusterviz.data.example_datasets import list_example_datasets
from clusterviz.gui.common.settings import (
    COLOR_SCHEMES,
    get_recent_files,
    get_saved_scheme,
    get_settings,
)
from clusterviz.gui.common.theme import ColorScheme, apply_color_scheme
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.controllers.actions import Actions
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.panels.correction_menu import CorrectionMenu
from clusterviz.gui.panels.progress_indicator import ProgressIndicator
from clusterviz.teaching.labs.registry import EXPERIMENTS, AnyExperiment
from clusterviz.teaching.lesson_files import list_built_in_lessons


def add_menus(
    window: QMainWindow, controller: Controller, actions: Actions, docks: Sequence[QDockWidget]
) -> None:
    """Populate the menu bar of `window`, including a visibility toggle for each of `docks`."""
    example_menu = QMenu(window)
    for example in list_example_datasets():
        example_action = example_menu.addAction(
            example.title, partial(controller.loader.open_example, example)
        )
        example_action.setObjectName(f"sample_{example.file.split('.')[0]}")
    actions.samples.setMenu(example_menu)
    menu_bar = window.menuBar()
    file_menu = menu_bar.addMenu("&File")
    file_menu.addActions([actions.new_canvas, actions.open])
    recent_menu = set_widget_metadata(file_menu.addMenu("Open &recent"), "recent")
    file_menu.aboutToShow.connect(partial(_populate_recent_menu, recent_menu, controller))
    file_menu.addActions([actions.paste, actions.samples, actions.generate])
    file_menu.addSeparator()
    file_menu.addAction(actions.assign_rows)
    file_menu.addActions([actions.save, actions.save_as, actions.export])
    file_menu.addSeparator()
    quit_action = file_menu.addAction(
        "&Quit", "Ctrl+Q", partial(controller.document.confirm_discard, window.close)
    )
    set_widget_metadata(quit_action, "quit").setMenuRole(QAction.MenuRole.QuitRole)
    edit_menu = menu_bar.addMenu("&Edit")
    edit_menu.addActions([actions.undo, actions.redo, actions.paint])
    edit_menu.addSeparator()
    edit_menu.addMenu(CorrectionMenu(controller, edit_menu))
    edit_menu.addAction(actions.keep_clusters)
    run_menu = menu_bar.addMenu("&Run")
    run_menu.addActions([actions.find_clusters, actions.run, actions.cancel])
    run_menu.addSeparator()
    run_menu.addActions(
        [
            actions.play,
            actions.step_forward,
            actions.step_back,
            actions.first_step,
            actions.last_step,
        ]
    )
    run_menu.addSeparator()
    run_menu.addAction(actions.quiz)
    view_menu = menu_bar.addMenu("&View")
    view_menu.addActions([actions.present, actions.maximize])
    _add_theme_actions(view_menu.addMenu("&Theme"))
    view_menu.addSeparator()
    view_menu.addActions([dock.toggleViewAction() for dock in docks])
    view_menu.addAction(actions.reset_layout)
    _add_lab_actions(set_widget_metadata(menu_bar.addMenu("L&abs"), "labs"), controller)
    _add_lesson_actions(
        set_widget_metadata(menu_bar.addMenu("&Lessons"), "lessons"), controller, actions
    )
    help_menu = menu_bar.addMenu("&Help")
    help_menu.addAction(actions.show_manual)
    about_action = help_menu.addAction("&About clusterviz", partial(_show_about_dialog, window))
    about_action.setObjectName("about")


def create_toolbar(controller: Controller, actions: Actions) -> QToolBar:
    """Create the main toolbar, including the progress indicator."""
    toolbar = set_widget_metadata(QToolBar("Tools", movable=False), "toolbar")
    toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    toolbar.addActions([actions.open, actions.samples, actions.generate, actions.paint])
    toolbar.addSeparator()
    toolbar.addActions([actions.find_clusters, actions.run, actions.cancel])
    toolbar.addSeparator()
    toolbar.addActions([actions.save, actions.export])
    toolbar.addWidget(ProgressIndicator(controller.executors))
    toolbar.addAction(actions.present)
    for action in (actions.samples, actions.export):
        button = toolbar.widgetForAction(action)
        assert isinstance(button, QToolButton)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return toolbar


def _add_lab_actions(menu: QMenu, controller: Controller) -> None:
    for name, experiment_class in EXPERIMENTS.items():
        set_widget_metadata(
            menu.addAction(
                experiment_class.title, partial(_open_lab, experiment_class, controller)
            ),
            f"lab_{name}",
        )


def _open_lab(experiment_class: type[AnyExperiment], controller: Controller) -> None:
    controller.playback.set_playing(is_playing=False)
    controller.display_mode.reopen_lab(experiment_class)


def _add_lesson_actions(menu: QMenu, controller: Controller, actions: Actions) -> None:
    for path, title in list_built_in_lessons().items():
        action = menu.addAction(title, partial(controller.open_lesson, path))
        action.setObjectName(f"lesson_{path.stem.partition('-')[2]}")
    menu.addSeparator()
    menu.addActions([actions.next_page, actions.previous_page, actions.write_lesson])


def _populate_recent_menu(menu: QMenu, controller: Controller) -> None:
    menu.clear()
    for path in get_recent_files():
        text = f"{path.name}  –  {path.parent}".replace("&", "&&")
        menu.addAction(text, partial(controller.loader.open_file, path))
    menu.setEnabled(not menu.isEmpty())


def _add_theme_actions(menu: QMenu) -> None:
    action_group = QActionGroup(menu)
    for scheme in COLOR_SCHEMES:
        action = menu.addAction(scheme.capitalize(), partial(_set_color_scheme, scheme))
        action.setObjectName(f"theme_{scheme}")
        action.setCheckable(True)
        action.setChecked(scheme == get_saved_scheme())
        action_group.addAction(action)


def _set_color_scheme(scheme: ColorScheme) -> None:
    get_settings().setValue("theme", scheme)
    apply_color_scheme(scheme)


def _show_about_dialog(window: QMainWindow) -> None:
    from importlib.metadata import version

    credits_text = "\n\n".join(
        f"{example.title}: {example.credit}" for example in list_example_datasets()
    )
    heading = f"clusterviz {version('clusterviz')}: see clustering happen."
    message_box = QMessageBox(window, text=heading, informativeText=credits_text)
    message_box.setWindowTitle("About clusterviz")
    message_box.setIconPixmap(window.windowIcon().pixmap(64))
    message_box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    message_box.open()
