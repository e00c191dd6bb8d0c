"""User settings that persist between sessions."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings

from clusterviz.data.readers.format_detection import get_display_name
from clusterviz.gui.common.theme import ColorScheme

COLOR_SCHEMES: tuple[ColorScheme, ...] = ("system", "light", "dark")
_MAX_RECENT_FILES = 10


def get_settings() -> QSettings:
    return QSettings("clusterviz", "clusterviz")


def get_saved_scheme() -> ColorScheme:
    """Return the saved color scheme, or "system" if it is missing or invalid."""
    saved_scheme = get_settings().value("theme", "system", str)
    return next((scheme for scheme in COLOR_SCHEMES if scheme == saved_scheme), "system")


def get_recent_files() -> list[Path]:
    """Return the paths of the recent files, most recent first."""
    return [Path(name) for name in str(get_settings().value("recent", "", str)).split("\0") if name]


def add_recent_file(path: Path) -> None:
    """Put `path` first in the recent files, and restrict the settings file to its owner."""
    if get_display_name(path) != path.name:  # Qt would corrupt a name that is not Unicode
        return
    paths = list(dict.fromkeys([path.absolute(), *get_recent_files()]))[:_MAX_RECENT_FILES]
    settings = get_settings()
    settings.setValue("recent", "\0".join(map(str, paths)))
    settings.sync()
    with suppress(OSError):  # on Windows, the settings are stored in the registry
        Path(settings.fileName()).chmod(0o600)
