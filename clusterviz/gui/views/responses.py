"""Each latent class's response probabilities, as a shaded table."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QHeaderView

from clusterviz.algorithms.latent_class.encoding import DiscreteColumn
from clusterviz.algorithms.latent_class.model import LatentClassModel
from clusterviz.core.array_types import Floats
from clusterviz.core.formatting import elide_text, format_number, format_percent
from clusterviz.gui.common.theme import with_alpha
from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.views.analysis.layout import (
    arrange_widgets,
    create_heading,
    create_table,
    fill_table,
)
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame

_MAX_CELL_COUNT = 1200
_MAX_CLASS_COUNT = 20


class _ResponseRow(NamedTuple):
    label: str
    texts: list[str]
    shades: Floats  # from 0 to 1, for each class


def _iter_rows(model: LatentClassModel) -> Iterator[_ResponseRow]:
    """Yield a row for each level of a discrete column, and one for each continuous column."""
    for column, distribution in zip(model.encoding.columns, model.distributions, strict=True):
        name = elide_text(column.name, 18)
        if isinstance(column, DiscreteColumn):
            for level_name, probabilities in zip(column.level_names, distribution.T, strict=True):
                texts = [format_percent(round(value, 6)) for value in probabilities]
                yield _ResponseRow(f"{name}: {elide_text(level_name, 16)}", texts, probabilities)
        else:
            means = column.transform.decode_features(distribution[:, 0])
            texts = [format_number(mean, is_data=True) for mean in means]
            yield _ResponseRow(f"{name}: mean", texts, np.zeros(len(means)))


class ResponsesView(View):
    title = "Responses"
    manual_topic = "exploring.md#views-of-the-algorithm"
    overlay_type = LatentClassModel

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "responses")

    def build_widgets(self) -> None:
        self._summary_label = create_heading("response_summary")
        self._table = create_table("response_table")
        arrange_widgets(self, [self._summary_label], self._table)

    def draw_frame(self, frame: Frame) -> None:
        model = frame.find_overlay(LatentClassModel)
        if model is None:
            self._summary_label.setText("Each class's response probabilities appear here.")
            fill_table(self._table, [], [], [])
            return
        classes = range(min(len(model.weights), _MAX_CLASS_COUNT))
        max_row_count = _MAX_CELL_COUNT // len(classes)
        rows = list(islice(_iter_rows(model), max_row_count))
        summary = "The probability of each response within each class."
        if len(rows) == max_row_count or len(classes) < len(model.weights):
            summary += f" These are the first {len(rows)} responses and {len(classes)} classes."
        self._summary_label.setText(summary)
        headers = [
            f"{frame.format_cluster_label(index)} ({format_percent(model.weights[index])})"
            for index in classes
        ]
        fill_table(self._table, headers, [""] * len(rows), [r.texts[: len(classes)] for r in rows])
        self._table.setVerticalHeaderLabels([row.label for row in rows])
        self._table.horizontalHeader().setSectionResizeMode(
            QHeaderView.ResizeMode.Stretch
            if len(classes) <= 5
            else QHeaderView.ResizeMode.Interactive
        )
        for index in classes:
            color = get_cluster_color(int(frame.color_indices[index]), self.theme)
            for row_index, row in enumerate(rows):
                item = self._table.item(row_index, index)
                assert item is not None
                item.setBackground(with_alpha(color, 0.7 * row.shades[index]))
