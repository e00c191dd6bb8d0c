"""The list of automatic import and preprocessing decisions, with links that reverse them."""

import html
from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea

from clusterviz.core.decisions import Decision
from clusterviz.gui.common.widgets import create_label, set_widget_metadata
from clusterviz.gui.controllers.recovery import RecoveryController

_MAX_DECISIONS = 30
_MAX_LINE_COUNT = 6
_MIN_TALL_WINDOW_LINE_COUNT = 42  # in a shorter window, the list has half as many lines


class DecisionList(QScrollArea):
    """Shows decisions as rich text, scrolling beyond `_MAX_LINE_COUNT` lines.

    The height limit leaves space for the column list.
    """

    def __init__(self, recovery: RecoveryController) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._recovery = recovery
        self._decisions: Sequence[Decision] = ()
        self._label = set_widget_metadata(
            create_label(muted=True), "data_notes", "Notes on the data"
        )
        self._label.setTextFormat(Qt.TextFormat.RichText)
        self._label.setTextInteractionFlags(
            Qt.TextInteractionFlag.LinksAccessibleByMouse
            | Qt.TextInteractionFlag.LinksAccessibleByKeyboard
        )
        self._label.linkActivated.connect(self._reverse_decision)
        self._label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setWidget(self._label)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:  # the link color is embedded in the HTML
            self.show_decisions(self._decisions)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def show_decisions(self, decisions: Sequence[Decision]) -> None:
        """Show the first `_MAX_DECISIONS` of `decisions`, or hide the list if there are none."""
        self._decisions = decisions
        paragraphs = [
            self._format_decision(index) for index in range(min(len(decisions), _MAX_DECISIONS))
        ]
        if len(decisions) > _MAX_DECISIONS:
            paragraphs.append(f"And {len(decisions) - _MAX_DECISIONS:,} more.")
        self._label.setText(
            "".join(f'<p style="margin: 0 0 3px 0">{text}</p>' for text in paragraphs)
        )
        self.setVisible(bool(decisions))
        self._fit_height()

    def _fit_height(self) -> None:
        line_height = self.fontMetrics().lineSpacing() + 1
        is_short = self.window().height() < _MIN_TALL_WINDOW_LINE_COUNT * line_height
        max_height = _MAX_LINE_COUNT * line_height // (2 if is_short else 1)
        text_height = max(self._label.heightForWidth(self.width()), 0)
        # With ScrollBarAsNeeded, the scroll bar could narrow the text enough to cause the overflow.
        policies = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policies.ScrollBarAlwaysOn if text_height > max_height else policies.ScrollBarAlwaysOff
        )
        self.setFixedHeight(min(text_height, max_height))

    def _format_decision(self, index: int) -> str:
        decision = self._decisions[index]
        text = html.escape(decision.text, quote=False)
        if decision.reversal is None or not self._recovery.can_apply_action(decision.reversal):
            return text
        label = html.escape(decision.reversal.label, quote=False)
        style = f"white-space: nowrap; color: {self.palette().link().color().name()}"
        return f'{text} <a href="{index}" style="{style}">{label}</a>'

    def _reverse_decision(self, link: str) -> None:
        reversal = self._decisions[int(link)].reversal
        assert reversal is not None
        self._recovery.apply_action(reversal)
