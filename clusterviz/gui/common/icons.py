"""SVG line icons in the theme's foreground color. An icon font would add 0.25 s to startup."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from clusterviz.gui.common.theme import Theme

_ICON_SIZE_PIXELS = 66  # three times the toolbar's icon size
# Each icon has a stroked path and a filled path, in a 24 by 24 view box.
_SVG_PATHS = {
    "open": ("M3 19V5h6l2 2h8v3M3 19l3-9h16l-3 9z", ""),
    "samples": ("M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14", ""),
    "generate": ("M4 4v16h16", "M8 14h2v2H8zM11 8h2v2h-2zM14 13h2v2h-2zM17 6h2v2h-2z"),
    "export": ("M8 10H5v10h14V10h-3M12 15V3M8.5 6.5 12 3l3.5 3.5", ""),
    "paint": ("M20 4 11 13M11 13c-3-1-5 1-5 3s-1 3-2 4c5 1 9-2 7-7", ""),
    "present": ("M3 4h18M5 4v11h14V4M12 15v3M8 21l4-3 4 3", ""),
    "predict": ("M8.5 9a3.5 3.5 0 1 1 5.5 2.9c-1.2.8-2 1.4-2 3.1", "M11.5 18.5h1v1h-1z"),
    "maximize": ("M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5", ""),
    "paste": ("M9 5H5v16h14V5h-4M9 3h6v4H9z", ""),
    "save": ("M4 4h13l3 3v13H4zM8 4v5h7V4M8 20v-6h8v6", ""),
    "find_clusters": (
        "M10.5 3a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15M16 16l5 5",
        "M7.5 8.5h1v1h-1zM12 7.5h1v1h-1zM10 12.5h1v1h-1z",
    ),
    "run": ("M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18", "M10 8.5v7l5.5-3.5z"),
    "cancel": ("M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M9 9l6 6M15 9l-6 6", ""),
    "first": ("M4 6v12", "M13 7v10l-6-5zM20 7v10l-6-5z"),
    "step_back": ("M18 6v12", "M14 6v12l-8-6z"),
    "play": ("", "M8 5v14l11-7z"),
    "pause": ("", "M7 6h3v12H7zM14 6h3v12h-3z"),
    "step_forward": ("M6 6v12", "M10 6v12l8-6z"),
    "last": ("M20 6v12", "M11 7v10l6-5zM4 7v10l6-5z"),
}


def create_icon(name: str, theme: Theme) -> QIcon:
    """Create the icon called `name`, or an empty icon if `name` is unknown.

    The "play" icon shows the pause symbol in its checked state.
    """
    icon = QIcon()
    if name in _SVG_PATHS:
        icon.addPixmap(_render_pixmap(name, theme.foreground))
        icon.addPixmap(_render_pixmap(name, theme.disabled), QIcon.Mode.Disabled)
    if name == "play":
        icon.addPixmap(_render_pixmap("pause", theme.foreground), state=QIcon.State.On)
    return icon


def _render_pixmap(name: str, color: QColor) -> QPixmap:
    stroked_path, filled_path = _SVG_PATHS[name]
    color_name = color.name()
    style = (
        f'stroke="{color_name}" stroke-width="1.7" stroke-linecap="round" stroke-linejoin="round"'
    )
    path_elements = "".join(
        f'<path d="{path_data}" fill="{fill}"/>'
        for path_data, fill in ((stroked_path, "none"), (filled_path, color_name))
        if path_data
    )
    pixmap = QPixmap(_ICON_SIZE_PIXELS, _ICON_SIZE_PIXELS)
    pixmap.fill(Qt.GlobalColor.transparent)
    svg = f'<svg viewBox="0 0 24 24"><g {style}>{path_elements}</g></svg>'
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg.encode()).render(painter)
    return pixmap
