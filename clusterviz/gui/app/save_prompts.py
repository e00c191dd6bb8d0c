"""The prompts for saving the workspace and for unsaved changes."""

from collections.abc import Callable

from PySide6.QtWidgets import QMessageBox, QWidget

from clusterviz.data.readers.format_detection import get_display_name
from clusterviz.gui.common.dialogs import create_message_box, prompt_save_path, show_unsaved_prompt
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.controllers.controller import Controller
from clusterviz.persistence.workspace_file import WORKSPACE_SUFFIX

_Button = QMessageBox.StandardButton


def save_workspace(
    window: QWidget,
    controller: Controller,
    *,
    force_prompt: bool = False,
    on_success: Callable[[], object] = lambda: None,
) -> None:
    """Save the workspace, prompting for a path if it has none or if `force_prompt` is true."""
    document = controller.document
    if document.path is not None and not force_prompt:
        document.save(document.path, on_success)
    else:
        formats = {WORKSPACE_SUFFIX[1:]: "Workspace"}
        prompt_save_path(
            window,
            "Save the workspace",
            controller.state.dataset.file_stem,
            formats,
            # The file dialog has already confirmed any overwrite.
            lambda path: document.save(path, on_success, overwrite=True),
        )


def prompt_unsaved_changes(
    window: QWidget, controller: Controller, on_proceed: Callable[[], object]
) -> None:
    """Ask whether to save unsaved changes, and call `on_proceed` after saving or discarding."""

    def on_finished(clicked_button: int) -> None:
        if clicked_button == _Button.Save:
            save_workspace(window, controller, on_success=on_proceed)
        elif clicked_button == _Button.Discard:
            controller.document.reset_baseline()
            on_proceed()

    text = f"Save your changes to {controller.state.dataset.table.name} as a workspace?"
    show_unsaved_prompt(window, text, _Button.Save | _Button.Discard | _Button.Cancel, on_finished)


def prompt_save_conflict(
    window: QWidget, controller: Controller, on_success: Callable[[], object]
) -> None:
    """Ask how to save a workspace whose file has changed on disk since it was read."""
    document = controller.document
    path = document.path
    assert path is not None
    text = (
        f"{get_display_name(path)} has been changed by another window or program. "
        "Overwriting it loses those changes."
    )
    message_box = create_message_box(window, "File changed on disk", text, _Button.Cancel)
    button_role = QMessageBox.ButtonRole
    save_as_button = set_widget_metadata(
        message_box.addButton("Save as…", button_role.AcceptRole), "conflict_save_as"
    )
    overwrite_button = set_widget_metadata(
        message_box.addButton("Overwrite", button_role.DestructiveRole), "conflict_overwrite"
    )
    save_as_button.clicked.connect(
        lambda: save_workspace(window, controller, force_prompt=True, on_success=on_success)
    )
    overwrite_button.clicked.connect(lambda: document.save(path, on_success, overwrite=True))
    message_box.setDefaultButton(save_as_button)
    message_box.open()
