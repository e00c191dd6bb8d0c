"""A widget that renders a LaTeX formula in its own font size and text color."""

import re
from functools import lru_cache, partial
from threading import Lock
from xml.etree import ElementTree

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QSizePolicy, QWidget

from clusterviz.gui.common.task_executor import SerialExecutor
from clusterviz.gui.common.theme import Theme

_SVG_FONT_SIZE = 20  # in SVG user units
_MATH_FONT_SCALE = 1.3  # the math font looks smaller than the UI font at the same size
_PLACEHOLDER_COLOR = "#010203"
# Macro definitions are rejected because their expansion may not terminate.
_MACRO_PATTERN = re.compile(r"\\(re)?new|\\[egx]?def|\\let|\\Declare")
_MAX_DEPTH = 7
# MathML elements that lay out each child once. The others are rows, which lay them out twice.
_FIXED_LAYOUT_TAGS = {
    "mfrac",
    "msub",
    "msup",
    "msubsup",
    "mover",
    "munder",
    "munderover",
    "mroot",
    "msqrt",
    "mtable",
    "mtr",
}
_typesetting_lock = Lock()


@lru_cache
def typeset_latex(latex: str) -> str:
    """Return `latex` as an SVG document, or "" if it is invalid, too deep or defines a macro."""
    import ziamath

    with _typesetting_lock:
        ziamath.config.svg2 = False  # Qt does not support the SVG <symbol> element
        try:
            if _MACRO_PATTERN.search(latex) or _is_too_deep(latex):
                return ""
            return str(ziamath.Latex(latex, _SVG_FONT_SIZE, color=_PLACEHOLDER_COLOR).svg())
        except Exception:  # the parser has no dedicated exception type
            return ""


def _is_too_deep(latex: str) -> bool:
    """Return whether `latex` nests over `_MAX_DEPTH` groups. Each doubles the layout time."""
    from ziamath.tex import tex2mml

    depth = _measure_depth(ElementTree.fromstring(tex2mml(latex)))
    return depth > _MAX_DEPTH + 2  # the root <math> element and its <mrow> add two levels


def _measure_depth(element: ElementTree.Element) -> int:
    is_group = len(element) > 0 and element.tag.rpartition("}")[2] not in _FIXED_LAYOUT_TAGS
    return is_group + max(map(_measure_depth, element), default=0)


class Formula(QWidget):
    """Displays a formula, scaled down to fit. LaTeX that cannot be typeset is shown as source."""

    def __init__(self, executor: SerialExecutor, latex: str = "") -> None:
        super().__init__()
        self.latex = ""
        self.svg = ""
        self._executor = executor
        self._is_invalid = False
        self._renderer = QSvgRenderer(self)
        self._loaded_color = ""
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.show_latex(latex)

    def show_latex(self, latex: str) -> None:
        """Typeset `latex` on the executor, and display the result when it is ready."""
        if latex != self.latex:
            self.latex = latex
            self.svg = ""
            self._is_invalid = False
            self.setAccessibleName(latex)
            self.update()
            self._executor.submit(partial(typeset_latex, latex), partial(self._on_typeset, latex))

    def sizeHint(self) -> QSize:
        if not self.svg:
            return self.fontMetrics().size(0, self.latex[:40] if self._is_invalid else "")
        scale = _MATH_FONT_SCALE * self.fontInfo().pixelSize() / _SVG_FONT_SIZE
        return (self._renderer.viewBoxF().size() * scale).toSize() + QSize(1, 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._is_invalid:
                flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWrapAnywhere
                painter.drawText(self.rect(), flags, self.latex)
            elif self.svg:
                self._load_svg()
                available_size = QSizeF(self.size().boundedTo(self.sizeHint()))
                rendered_size = QSizeF(self.sizeHint()).scaled(
                    available_size, Qt.AspectRatioMode.KeepAspectRatio
                )
                top = (self.height() - rendered_size.height()) / 2
                self._renderer.render(
                    painter, QRectF(0, top, rendered_size.width(), rendered_size.height())
                )

    def _on_typeset(self, latex: str, svg: str) -> None:
        if latex == self.latex:
            self.svg = svg
            self._is_invalid = not svg
            self._loaded_color = ""
            if svg:
                self._load_svg()
            self.updateGeometry()
            self.update()

    def _load_svg(self) -> None:
        if (color_name := Theme.from_widget(self).foreground.name()) != self._loaded_color:
            self._loaded_color = color_name
            self._renderer.load(self.svg.replace(_PLACEHOLDER_COLOR, color_name).encode())
