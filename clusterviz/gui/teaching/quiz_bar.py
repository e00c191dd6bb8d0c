"""The bar that shows a quiz question and the feedback on a guess."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QLabel, QSizePolicy

from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.controllers.quiz import QuizController


class QuizBar(QLabel):
    """A highlighted label that shows the quiz prompt while the quiz is active."""

    def __init__(self, quiz: QuizController) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setAutoFillBackground(True)
        set_widget_metadata(self, "question")
        self._quiz = quiz
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setContentsMargins(12, 5, 8, 5)
        self.setBackgroundRole(QPalette.ColorRole.Highlight)
        self.setForegroundRole(QPalette.ColorRole.HighlightedText)
        quiz.changed.connect(self._on_quiz_changed)
        self.hide()

    def _on_quiz_changed(self) -> None:
        # Room for two lines keeps the plot still when the question gives way to the feedback.
        self.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 10)
        self.setText(self._quiz.prompt_text)
        self.setVisible(self._quiz.is_active)
