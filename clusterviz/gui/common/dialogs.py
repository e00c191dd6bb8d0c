"""Non-blocking dialogs, each of which passes its result to a callback."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from clusterviz.gui.common.settings import get_settings

_READABLE_SUFFIXES = (
    "csv tsv tab txt dat dist xlsx xlsm xlsb xls ods parquet npy arff sav zsav por dta sas7bdat "
    "xpt clusterviz cvlesson toml"
)
_Button = QMessageBox.StandardButton


def prompt_open_file(window: QWidget, on_selected: Callable[[Path], None]) -> None:
    """Prompt for a table, workspace or lesson file."""
    patterns = " ".join(f"*.{suffix}" for suffix in _READABLE_SUFFIXES.split())
    dialog = _create_file_dialog(window, "Open", on_selected)
    dialog.setNameFilters([f"Tables, workspaces and lessons ({patterns})", "All files (*)"])
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.open()


def prompt_save_path(
    window: QWidget,
    title: str,
    default_stem: str,
    formats: Mapping[str, str],
    on_selected: Callable[[Path], None],
) -> None:
    """Prompt for an output path, and pass it to `on_selected`.

    `formats` maps file suffixes, without the dot, to format names. A file name that has none of
    these suffixes gets the suffix of the selected format.
    """
    suffixes_by_filter = {
        f"{format_name} (*.{suffix})": suffix for suffix, format_name in formats.items()
    }

    def on_path_selected(path: Path) -> None:
        """Append a missing suffix. Qt skips names that contain a dot, such as "study v1.2"."""
        suffixed_path = path.with_name(f"{path.name}.{dialog.defaultSuffix()}")
        if path.suffix[1:].lower() in formats:
            on_selected(path)
        elif suffixed_path.exists():
            prompt_save_path(window, title, path.name, formats, on_selected)
        else:
            on_selected(suffixed_path)

    dialog = _create_file_dialog(window, title, on_path_selected)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffixes_by_filter))
    dialog.setDefaultSuffix(next(iter(formats)))
    dialog.filterSelected.connect(
        lambda name_filter: dialog.setDefaultSuffix(suffixes_by_filter[name_filter])
    )
    dialog.selectFile(f"{default_stem}.{dialog.defaultSuffix()}")
    dialog.open()


def confirm_discard(window: QWidget, question: str, on_discard: Callable[[], object]) -> None:
    """Show `question`, and call `on_discard` if the user clicks Discard."""

    def on_finished(clicked_button: int) -> None:
        if clicked_button == _Button.Discard:
            on_discard()

    show_unsaved_prompt(window, question, _Button.Discard | _Button.Cancel, on_finished)


def show_unsaved_prompt(
    window: QWidget, text: str, buttons: _Button, on_finished: Callable[[int], object]
) -> None:
    message_box = create_message_box(window, "Unsaved work", text, buttons)
    message_box.finished.connect(on_finished)
    message_box.open()


def create_message_box(window: QWidget, title: str, text: str, buttons: _Button) -> QMessageBox:
    message_box = QMessageBox(QMessageBox.Icon.Question, title, text, buttons, window)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    message_box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return message_box


def prompt_text(
    parent: QWidget, title: str, label: str, text: str, on_accepted: Callable[[str], object]
) -> None:
    """Prompt for one line of text, starting from `text`."""
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(label)
    dialog.setTextValue(text)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.textValueSelected.connect(on_accepted)
    dialog.open()


def _create_file_dialog(
    window: QWidget, title: str, on_selected: Callable[[Path], None]
) -> QFileDialog:
    """Create a file dialog that starts in the most recently used directory."""

    def on_file_selected(file_name: str) -> None:
        get_settings().setValue("folder", str(Path(file_name).parent))
        on_selected(Path(file_name))

    dialog = QFileDialog(window, title, str(get_settings().value("folder", "", str)))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(on_file_selected)
    return dialog
