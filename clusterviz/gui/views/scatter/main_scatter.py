"""The main scatter view of the window."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QVBoxLayout, QWidget

from clusterviz.core.array_types import Floats
from clusterviz.gui.plotting.drawing import create_pen, draw_label, to_qpoint
from clusterviz.gui.plotting.view_box import DragHandler
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.scatter.brush import Brush
from clusterviz.gui.views.scatter.neighbor_links import NeighborLinks
from clusterviz.gui.views.scatter.new_row_layer import NewRowLayer
from clusterviz.gui.views.scatter.paint_toolbar import PaintToolbar
from clusterviz.gui.views.scatter.projection_bar import ProjectionBar
from clusterviz.gui.views.scatter.scene import Scene
from clusterviz.gui.views.scatter.view import ScatterView
from clusterviz.workspace.render_state import QuizGuess


class MainScatter(ScatterView):
    """A scatter view that also supports point editing and quiz guesses."""

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "scatter")
        self._brush: Brush | None = None
        self._quiz_guess: QuizGuess | None = None
        self.projection_bar = ProjectionBar(context, self._projection_loader)
        self.corner_widget: QWidget | None = None  # set before the view is first shown

    def build_widgets(self) -> None:
        super().build_widgets()
        if self.corner_widget is not None:
            self.toolbar.second_row.addWidget(self.corner_widget)
        self.plot.view_box.intercept_click = self._intercept_click
        self.plot.add_layer(self._paint_guess, z_value=7)
        self.neighbor_links = NeighborLinks(self.context, self.plot)
        self._new_row_layer = NewRowLayer(self.context, self.plot)
        self.context.state_changed.connect(self._update_tools)
        self.context.state_changed.connect(self._update_projection_bar)
        self._update_tools()

    @property
    def _is_editing(self) -> bool:
        return self.view_settings.tool == "paint"

    @property
    def _metric(self) -> str:
        return self.state.metric

    def _show_scene(self, scene: Scene) -> None:
        super()._show_scene(scene)
        self._update_projection_bar()

    def _update_projection_bar(self) -> None:
        scene = self.scene
        if scene is not None and scene.frame.dataset is self.frame.dataset:
            self.projection_bar.show_projection(
                self.get_projection_method(scene.frame.dataset), scene
            )

    def _update_tools(self) -> None:
        is_editing = self._is_editing
        if is_editing and self._brush is None:
            layout = self.layout()
            assert isinstance(layout, QVBoxLayout)
            self._paint_toolbar = PaintToolbar(self.commands)
            layout.insertWidget(0, self._paint_toolbar)
            self._brush = Brush(self.context, self.plot, self._paint_toolbar)
        if self._brush is not None:
            self._paint_toolbar.setVisible(is_editing)
        self.toolbar.setVisible(not is_editing and not self.state.is_presenting)
        self.mouse_handler.is_suspended = is_editing
        if self.state.quiz_guess is not self._quiz_guess:
            self._quiz_guess = self.state.quiz_guess
            self.plot.redraw()

    def _begin_drag(self, point: Floats) -> DragHandler | None:
        if self._brush is not None and self._is_editing:
            self._is_auto_fit = False
            return self._brush.begin_drag(point)
        return super()._begin_drag(point)

    def _intercept_click(self, point: Floats) -> bool:
        if self._brush is not None and self._is_editing:
            self._is_auto_fit = False
            self._brush.handle_click(point)
            return True
        scene = self.scene
        pixel_size = self.plot.view_box.pixel_size
        return scene is not None and self.commands.submit_guess(
            scene.frame, scene.projection, point, pixel_size
        )

    def _paint_guess(self, painter: QPainter) -> None:
        guess = self._quiz_guess
        scene = self.scene
        view_box = self.plot.view_box
        if (
            guess is None
            or scene is None
            or not scene.projection.has_same_coordinates(guess.projection)
        ):
            return
        pixels = view_box.to_pixels(guess.points)
        vertices = [to_qpoint(pixel) for pixel in pixels]
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(create_pen(scene.theme.warning, 2.5, Qt.PenStyle.DotLine))
        painter.drawPolyline(vertices)
        painter.setPen(create_pen(scene.theme.warning, 2.5))
        for vertex in vertices:
            painter.drawEllipse(vertex, 13, 13)
        text_width = painter.fontMetrics().horizontalAdvance("Guess")
        top_left = vertices[-1] + QPointF(-text_width / 2 - 5, 16)
        draw_label(painter, "Guess", top_left, view_box.rect(), scene.theme.warning, scene.theme)
