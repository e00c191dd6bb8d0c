"""Qt initialization. Conditions on which Qt would abort the process raise `InputError` first."""

import ctypes
import os
import socket
import sys
import threading
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from clusterviz.core.errors import InputError

_OTHER_BINDINGS = "PyQt6", "PyQt5", "PySide2"


def start_qt(*, needs_display: bool = True) -> None:
    """Create the `QApplication` if none exists, and bind pyqtgraph to PySide6."""
    _check_host_program()
    qt_core = sys.modules.get("PySide6.QtCore")
    application = None if qt_core is None else qt_core.QCoreApplication.instance()
    if application is None:
        platform = _choose_linux_platform(needs_display) if sys.platform == "linux" else ""
        _create_application(platform)
    elif not application.inherits("QApplication"):
        raise InputError(
            "The window needs a QApplication, but this program has already created a "
            f"{type(application).__name__}."
        )
    _import_pyqtgraph()


def _check_host_program() -> None:
    """Raise `InputError` if this is not the main thread, or if another Qt binding is loaded."""
    if threading.current_thread() is not threading.main_thread():
        raise InputError(
            "show must be called from the main thread, which Qt needs for its windows."
        )
    pyqtgraph_binding = getattr(sys.modules.get("pyqtgraph.Qt"), "QT_LIB", None)
    for binding in _OTHER_BINDINGS:
        if f"{binding}.QtCore" in sys.modules or binding == pyqtgraph_binding:
            raise InputError(
                f"The window uses PySide6, which cannot share a process with {binding}. Call show "
                f"before {binding} is loaded, or set QT_API=pyside6 for libraries such as "
                "Matplotlib."
            )


def _import_pyqtgraph() -> None:
    """Import pyqtgraph with the PySide6 binding, then restore `PYQTGRAPH_QT_LIB`.

    By default, pyqtgraph prefers a binding that is already imported or named in that variable.
    """
    variable_name = "PYQTGRAPH_QT_LIB"
    host_value = os.environ.get(variable_name)
    os.environ[variable_name] = "PySide6"
    try:
        import_module("pyqtgraph")
    finally:
        del os.environ[variable_name]
        if host_value is not None:
            os.environ[variable_name] = host_value


def _create_application(platform: str) -> None:
    from PySide6.QtWidgets import QApplication

    from clusterviz.gui.common.settings import get_saved_scheme
    from clusterviz.gui.common.theme import apply_color_scheme

    application = QApplication(
        ["clusterviz", "-platform", platform] if platform else ["clusterviz"]
    )
    application.setStyle("Fusion")
    apply_color_scheme(get_saved_scheme())
    application.styleHints().colorSchemeChanged.connect(
        lambda: apply_color_scheme(get_saved_scheme())
    )


def _choose_linux_platform(needs_display: bool) -> str:
    """Return the first Qt platform that can start, or raise the `InputError` of the last one."""
    package_spec = find_spec("PySide6")
    assert package_spec is not None
    assert package_spec.origin is not None
    qt_directory = Path(package_spec.origin).parent / "Qt"
    _load_library(qt_directory / "lib/libQt6Gui.so.6")
    if not needs_display:
        return "offscreen"
    default_platforms = "wayland;xcb" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    *preferred_platforms, fallback_platform = (
        os.environ.get("QT_QPA_PLATFORM") or default_platforms
    ).split(";")
    for platform in preferred_platforms:
        try:
            _check_platform(platform, qt_directory)
        except InputError:
            continue
        return platform
    _check_platform(fallback_platform, qt_directory)
    return fallback_platform


def _check_platform(platform: str, qt_directory: Path) -> None:
    """Raise `InputError` if the plugin or the display server for `platform` is unavailable."""
    plugin_name = platform.partition(":")[0].lower()
    plugin_directory = qt_directory / "plugins/platforms"
    if plugin_name == "xcb" and not os.environ.get("DISPLAY"):
        raise InputError("There is no display to open the window on: DISPLAY is not set.")
    if plugin_name.startswith("wayland"):
        _check_wayland()
        plugin_name = "wayland"
    plugin_paths = sorted(plugin_directory.glob("libq*.so"), key=lambda path: len(path.name))
    plugin_path = next(
        (path for path in plugin_paths if path.name.startswith(f"libq{plugin_name}")), None
    )
    if plugin_path is not None:
        _load_library(plugin_path)
    elif plugin_paths:
        raise InputError(f"QT_QPA_PLATFORM names {platform!r}, for which Qt has no plugin.")
    if plugin_name == "xcb" and not _connect_to_x_server():
        raise InputError(f"Cannot connect to the X display {os.environ['DISPLAY']} (DISPLAY).")


def _load_library(path: Path) -> None:
    """Load the shared library at `path` if it exists, raising `InputError` if loading fails."""
    try:
        if path.exists():
            ctypes.CDLL(str(path))
    except OSError as error:
        raise InputError(
            f"The window needs the system library {str(error).split(':')[0]}; install it with your "
            "package manager, or let ./dev do so on Debian and Ubuntu."
        ) from None


def _check_wayland() -> None:
    display_name = os.environ.get("WAYLAND_DISPLAY") or "wayland-0"
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), display_name)))
        except OSError:
            raise InputError(f"Cannot connect to the Wayland display {display_name}.") from None


def _connect_to_x_server() -> bool:
    """Connect to the X server named by `DISPLAY`, and return whether the connection succeeded."""
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # The connection stays open: an X server resets when its last client disconnects, and the reset
    # would coincide with Qt's own connection attempt.
    return not xcb.xcb_connection_has_error(connection)
