"""Light and dark color schemes. Plots take their colors from their widget's palette."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QPalette
from PySide6.QtWidgets import QApplication, QWidget

type ColorScheme = Literal["system", "light", "dark"]
_Role = QPalette.ColorRole

_THEME_ROLES = _Role.Base, _Role.Text, _Role.PlaceholderText, _Role.Highlight
_LIGHT_AND_DARK_COLORS = {
    (_Role.Window,): ("#f3f4f6", "#25282e"),
    (_Role.Base, _Role.ToolTipBase): ("#ffffff", "#17191d"),
    (_Role.AlternateBase,): ("#f6f7f9", "#1e2126"),
    (_Role.Button,): ("#f8f9fa", "#33373f"),
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1b1f24", "#e6e8eb"),
    (_Role.PlaceholderText,): ("#5f6873", "#9ba3ae"),
    (_Role.Highlight, _Role.Accent, _Role.Link): ("#1f6fd0", "#4c9aff"),
    (_Role.HighlightedText,): ("#ffffff", "#0d1117"),
}


def apply_color_scheme(scheme: ColorScheme) -> None:
    """Set the application palette for `scheme`, where "system" follows the operating system."""
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    is_dark = system_is_dark if scheme == "system" else scheme == "dark"
    colors_by_role = {
        role: QColor(dark_color if is_dark else light_color)
        for roles, (light_color, dark_color) in _LIGHT_AND_DARK_COLORS.items()
        for role in roles
    }
    palette = QPalette(colors_by_role[_Role.Button], colors_by_role[_Role.Window])
    for role, color in colors_by_role.items():
        palette.setColor(role, color)
    disabled_color = blend_colors(colors_by_role[_Role.Window], colors_by_role[_Role.Text], 0.38)
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, disabled_color)
    QApplication.setPalette(palette)


def blend_colors(first: QColor, second: QColor, fraction: float) -> QColor:
    """Interpolate linearly in RGB from `first` (`fraction` 0) to `second` (`fraction` 1)."""
    channel_pairs = (
        (first.red(), second.red()),
        (first.green(), second.green()),
        (first.blue(), second.blue()),
    )
    return QColor(*(round(start + (end - start) * fraction) for start, end in channel_pairs))


def with_alpha(color: QColor, alpha: float) -> QColor:
    """Return a copy of `color` with opacity `alpha`, from 0 to 1."""
    return QColor(color.red(), color.green(), color.blue(), round(255 * alpha))


def create_scaled_font(factor: float) -> QFont:
    """Return the application font scaled by `factor`. Its size overrides a parent widget's."""
    font = QApplication.font()
    font.setPointSizeF(QFontInfo(font).pointSizeF() * factor)
    return font


@dataclass(frozen=True)
class Theme:
    """The colors and the zoom factor that a widget paints with."""

    background: QColor
    foreground: QColor
    muted: QColor
    accent: QColor
    zoom: float  # the widget's font size relative to the application's, which scales markers

    @classmethod
    def from_widget(cls, widget: QWidget) -> Theme:
        """Derive the theme from the palette and font of `widget`."""
        zoom = widget.fontInfo().pointSizeF() / QFontInfo(QApplication.font()).pointSizeF()
        return cls.from_colors(partial(widget.palette().color, QPalette.ColorGroup.Active), zoom)

    @classmethod
    def from_colors(cls, get_color: Callable[[_Role], QColor], zoom: float) -> Theme:
        background, foreground, muted, accent = (QColor(get_color(role)) for role in _THEME_ROLES)
        if zoom >= 1.2:
            muted = blend_colors(muted, foreground, 0.6)
        return cls(background, foreground, muted, accent, zoom)

    @property
    def is_dark(self) -> bool:
        return self.background.lightness() < 128

    @property
    def faint(self) -> QColor:
        return blend_colors(self.background, self.foreground, min(0.22 * self.zoom, 0.4))

    @property
    def disabled(self) -> QColor:
        return blend_colors(self.background, self.foreground, 0.4)

    @property
    def warning(self) -> QColor:
        return QColor("#ffb454" if self.is_dark else "#b45309")


_LIGHT_COLORS = {
    role: QColor(color) for roles, (color, _) in _LIGHT_AND_DARK_COLORS.items() for role in roles
}
LIGHT_THEME = Theme.from_colors(_LIGHT_COLORS.__getitem__, zoom=1)
