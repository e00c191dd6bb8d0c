"""The view of Find clusters: the best clusterings, each with its evidence."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QImage, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFrame,
    QListView,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from clusterviz.algorithms.capabilities import get_metric
from clusterviz.analysis.search.candidate import Candidate
from clusterviz.gui.common.theme import Theme, with_alpha
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.plotting.thumbnail import (
    MAX_THUMBNAIL_POINTS,
    compute_default_points,
    render_thumbnail,
)
from clusterviz.gui.views.analysis.analysis_view import AnalysisView
from clusterviz.gui.views.analysis.layout import arrange_widgets, create_heading
from clusterviz.gui.views.context import ViewContext
from clusterviz.numerics.sampling import sample_row_indices
from clusterviz.workspace.colors import get_color_indices, match_colors
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState
from clusterviz.workspace.suggestions import Suggestion, SuggestionList, iter_suggestions

_THUMBNAIL_SIZE = QSize(104, 84)
_PADDING = 6
_IMAGE_ROLE = Qt.ItemDataRole.UserRole
_WRAP_FLAGS = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignLeft


class _Gallery(NamedTuple):
    suggestion_list: SuggestionList
    images: list[QImage]


class _SearchInput(NamedTuple):
    dataset: Dataset
    metric: Any


class _SuggestionDelegate(QStyledItemDelegate):
    """Draws a thumbnail beside an item's text, whose first line is bold."""

    def __init__(self, list_widget: QListWidget) -> None:
        super().__init__(list_widget)
        self._list = list_widget

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        image_rect, _, evidence_rect = self._lay_out(index, 0)
        return QSize(0, max(image_rect.bottom(), evidence_rect.bottom()) + _PADDING + 1)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        theme = Theme.from_widget(self._list)
        title, evidence = index.data().split("\n")
        image_rect, title_rect, evidence_rect = self._lay_out(index, option.rect.top())
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, with_alpha(theme.accent, 0.2))
        elif option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus):
            painter.fillRect(option.rect, with_alpha(theme.accent, 0.08))
        painter.drawImage(image_rect.topLeft(), index.data(_IMAGE_ROLE))
        painter.setPen(with_alpha(theme.foreground, 0.15))
        painter.drawLine(option.rect.topLeft(), option.rect.topRight())
        painter.setPen(theme.foreground)
        painter.drawText(evidence_rect, _WRAP_FLAGS, evidence)
        painter.setFont(self._create_title_font())
        painter.drawText(title_rect, _WRAP_FLAGS, title)
        painter.restore()

    def _create_title_font(self) -> QFont:
        font = self._list.font()
        font.setBold(True)
        return font

    def _lay_out(
        self, index: QModelIndex | QPersistentModelIndex, top: int
    ) -> tuple[QRect, QRect, QRect]:
        """Return the rectangles of the thumbnail, the title and the evidence."""
        title, evidence = index.data().split("\n")
        image_size = _THUMBNAIL_SIZE * Theme.from_widget(self._list).zoom
        image_rect = QRect(_PADDING, top + _PADDING, image_size.width(), image_size.height())
        left = image_rect.right() + 2 * _PADDING
        area = QRect(
            left, image_rect.top(), max(self._list.viewport().width() - left - _PADDING, 60), 9999
        )
        title_rect = QFontMetrics(self._create_title_font()).boundingRect(area, _WRAP_FLAGS, title)
        area.setTop(title_rect.bottom() + 2)
        return (
            image_rect,
            title_rect,
            self._list.fontMetrics().boundingRect(area, _WRAP_FLAGS, evidence),
        )


class SuggestionsView(AnalysisView[_Gallery]):
    """The list stays as it is while the user goes from one of its suggestions to another."""

    title = "Suggestions"
    manual_topic = "exploring.md#find-clusters"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "suggestions")
        self._input: _SearchInput | None = None
        self._adopted_suggestions: list[Suggestion] = []

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return state.frame.dataset, state.frame.run, state.is_running, state.selected_algorithm

    def build_widgets(self) -> None:
        self._summary_label = create_heading("structure")
        # The list keeps its position when the summary arrives, unless that needs more lines.
        self._summary_label.setMinimumHeight(3 * self.fontMetrics().lineSpacing() + 8)
        self._list = set_widget_metadata(QListWidget(), "suggestion_list", "Suggested clusterings")
        self._list.setFrameShape(QFrame.Shape.NoFrame)
        self._list.setItemDelegate(_SuggestionDelegate(self._list))
        self._list.setResizeMode(QListView.ResizeMode.Adjust)
        self._list.setWordWrap(True)  # lays the items out again when the width changes
        self._list.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self._list.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.setMouseTracking(True)
        self._list.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self._list.itemClicked.connect(self._apply_suggestion)
        self._list.itemActivated.connect(self._apply_suggestion)
        arrange_widgets(self, [self._summary_label], self._list)

    def get_cache_key(self, frame: Frame) -> object:
        spec = frame.dataset.spec
        metric = get_metric(self.state.selected_algorithm)
        known_inputs = [(s.spec, get_metric(s.algorithm)) for s in self._adopted_suggestions]
        if self._input is not None:
            known_inputs.append((self._input.dataset.spec, self._input.metric))
        if not any(spec.has_same_options(s) and metric == m for s, m in known_inputs):
            self._input = _SearchInput(frame.dataset, metric)
            self._adopted_suggestions = []
        return self._input, self.theme

    def compute_results(self, frame: Frame) -> Iterator[_Gallery]:
        assert self._input is not None
        dataset, metric = self._input
        theme = self.theme
        pixel_ratio = self.devicePixelRatioF()

        def iter_galleries() -> Iterator[_Gallery]:
            table_points = dataset.features.scatter_to_table_rows(
                compute_default_points(dataset), np.nan
            )
            images: dict[Candidate, QImage] = {}

            def render_candidate(candidate: Candidate, best: Candidate) -> QImage:
                features = candidate.last_step.features
                points = features.gather_from_table_rows(table_points)
                if "embedding" in candidate.proposal.preparation:
                    points = features.values
                rows = np.flatnonzero(~np.isnan(points[:, 0]))
                rows = rows[sample_row_indices(len(rows), MAX_THUMBNAIL_POINTS)]
                labels = candidate.last_step.compute_labels()[rows]
                best_labels = features.gather_from_table_rows(best.last_step.labels)[rows]
                colors = get_color_indices(
                    labels, match_colors(labels, best_labels.astype(np.int64))
                )
                return render_thumbnail(points[rows], colors, _THUMBNAIL_SIZE, theme, pixel_ratio)

            for suggestion_list in iter_suggestions(dataset, metric):
                candidates = [suggestion.candidate for suggestion in suggestion_list.suggestions]
                for candidate in set(candidates) - images.keys():
                    images[candidate] = render_candidate(candidate, candidates[0])
                yield _Gallery(suggestion_list, [images[candidate] for candidate in candidates])

        return iter_galleries()

    def show_result(self) -> None:
        suggestions = self.result.suggestion_list.suggestions if self.result else ()
        has_summary = self.result is not None and not self.is_cancelled
        self._summary_label.setText(
            self.result.suggestion_list.summary
            if self.result and has_summary
            else self.status_message
        )
        while self._list.count() > len(suggestions):
            self._list.takeItem(self._list.count() - 1)
        self._list.clearSelection()
        for index, suggestion in enumerate(suggestions):
            assert self.result is not None
            text = f"{suggestion.candidate.title}\n{suggestion.evidence}"
            if index == self._list.count():
                self._list.addItem(text)
            item = self._list.item(index)
            item.setText(text)
            item.setData(_IMAGE_ROLE, self.result.images[index])
            item.setSelected(self._is_current(suggestion))
        self._list.doItemsLayout()

    def _is_current(self, suggestion: Suggestion) -> bool:
        run = self.frame.run
        return run is not None and any(
            adopted.candidate.proposal is suggestion.candidate.proposal
            and adopted.algorithm == run.algorithm
            and adopted.spec.has_same_options(run.dataset.spec)
            for adopted in self._adopted_suggestions
        )

    def _apply_suggestion(self, item: QListWidgetItem) -> None:
        if self.result is not None:
            suggestion = self.result.suggestion_list.suggestions[self._list.row(item)]
            self._adopted_suggestions.append(suggestion)
            self.commands.show_clustering(suggestion.spec, suggestion.algorithm)
