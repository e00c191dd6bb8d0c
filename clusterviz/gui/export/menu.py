"""The Export menu."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from clusterviz.core.errors import InputError
from clusterviz.data.table import Table
from clusterviz.gui.common.dialogs import prompt_save_path
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.export.figure import Figure, build_cluster_legend
from clusterviz.gui.export.figure_dialog import FigureDialog
from clusterviz.gui.export.figure_recording import PNG_SCALE, FigureRecording
from clusterviz.gui.views.scatter.view import ScatterView
from clusterviz.gui.views.view import View
from clusterviz.persistence.atomic_write import check_not_input
from clusterviz.persistence.script_export import build_python_script
from clusterviz.projections.base import CoordinateSystem
from clusterviz.workspace.frame import Frame

if TYPE_CHECKING:
    from clusterviz.gui.export.report import PendingReport

_TABLE_FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet", "tsv": "Tab-separated"}
_FIGURE_FORMATS = {"png": "PNG", "svg": "SVG", "pdf": "PDF"}
_REPORT_FORMATS = {"html": "Web page", "pdf": "PDF"}


class ExportMenu(QMenu):
    """Exports the tables, figures, animation and script for the displayed step and its run."""

    def __init__(self, controller: Controller, scatter: ScatterView, window: QWidget) -> None:
        super().__init__(window)
        self._controller = controller
        self._scatter = scatter
        self._window = window
        self._file_executor = controller.executors.create_executor("queue", shows_progress=True)
        self._animation_executor = controller.executors.create_executor(
            "replace", shows_progress=True
        )
        self._script_executor = controller.executors.create_executor("replace")
        self._figure_executor = controller.executors.create_executor("replace")
        self._report_action = self._add_action("export_report", "R&eport…", self._export_report)
        self.addSeparator()
        self._cluster_actions = [
            self._add_action(f"export_{table_kind}", text, partial(self._export_table, table_kind))
            for table_kind, text in (
                ("rows", "&Rows with their clusters…"),
                ("centres", "&Centres…"),
                ("profiles", "&Profiles…"),
            )
        ]
        self._add_action(
            "export_coordinates", "Coor&dinates of the plot…", self._export_coordinates
        )
        self._linkage_action = self._add_action(
            "export_linkage", "Dendro&gram as a SciPy linkage…", self._export_linkage
        )
        self.addSeparator()
        self._save_menu = self.addMenu("Save &figure")
        self._copy_menu = self.addMenu("C&opy figure")
        self._run_actions = [self._add_action("export_gif", "&Animation…", self._export_animation)]
        self.addSeparator()
        self._run_actions.append(
            self._add_action("copy_python", "Copy as P&ython", self._copy_script)
        )
        self.aboutToShow.connect(self.populate_figure_menus)
        controller.playback.frame_changed.connect(self._update_actions)
        self._update_actions()

    def populate_figure_menus(self) -> None:
        """Rebuild the save and copy submenus with one action per view that has a figure."""
        views = [view for view in self._window.findChildren(View) if view.figure_plot is not None]
        for menu, name_prefix, handler in (
            (self._save_menu, "save", self._export_figure),
            (self._copy_menu, "copy", self._copy_figure),
        ):
            menu.clear()
            for view in views:
                set_widget_metadata(
                    menu.addAction(view.title, partial(handler, view)),
                    f"{name_prefix}_{view.objectName()}",
                )

    def _add_action(self, object_name: str, text: str, slot: Callable[[], None]) -> QAction:
        return set_widget_metadata(self.addAction(text, slot), object_name)

    def _update_actions(self) -> None:
        frame = self._controller.playback.frame
        for action in self._cluster_actions:
            action.setEnabled(bool(frame.cluster_sizes.any()) or frame.has_noise)
        for action in self._run_actions:
            action.setEnabled(frame.run is not None)
        self._report_action.setEnabled(frame.is_result)
        self._linkage_action.setVisible(frame.tree is not None)

    def _prompt_export_path(
        self, export_name: str, formats: dict[str, str], write: Callable[[Path], None]
    ) -> None:
        """Prompt for a path and pass it to `write`, unless it is one of the open input files."""

        def write_unless_input(path: Path) -> None:
            dataset_spec = controller.state.dataset.spec
            try:
                check_not_input(
                    path,
                    [
                        dataset_spec.input_path,
                        controller.document.path,
                        controller.lessons.path,
                        controller.new_rows.path,
                    ],
                )
            except InputError as error:
                controller.notifications.report_error(error, {"Choose another file…": prompt_again})
            else:
                write(path)

        controller = self._controller
        prompt_again = partial(self._prompt_export_path, export_name, formats, write)
        stem = f"{controller.state.dataset.file_stem} {export_name}"
        prompt_save_path(
            self._window, f"Export the {export_name}", stem, formats, write_unless_input
        )

    def _prompt_table_export(self, export_name: str, build_table: Callable[[], Table]) -> None:
        def write(path: Path) -> None:
            from clusterviz.persistence.table_export import write_table

            write_table(build_table(), path)

        self._prompt_export_path(
            export_name,
            _TABLE_FORMATS,
            lambda path: self._file_executor.submit(partial(write, path)),
        )

    def export_selection(self) -> None:
        """Prompt for a path and export the selected rows, with their clusters if there is a run."""
        frame = self._controller.playback.frame
        selection_mask = self._controller.state.selection_mask
        assert selection_mask is not None
        coordinate_systems = self._get_coordinate_systems()

        def build_table() -> Table:
            table = _build_rows_table(frame, coordinate_systems)
            rows = frame.dataset.features.scatter_to_table_rows(selection_mask, False).nonzero()[0]
            return replace(table, columns=tuple(column.take(rows) for column in table.columns))

        self._prompt_table_export("selection", build_table)

    def export_new_rows(self) -> None:
        """Prompt for a path and export the new rows with the clusters that they were assigned."""
        from clusterviz.persistence.result_tables import build_assignment_table

        if (assignment := self._controller.new_rows.assignment) is not None:
            self._prompt_table_export("new rows", partial(build_assignment_table, assignment))

    def _export_report(self) -> None:
        frame = self._controller.playback.frame
        settings = self._controller.state.view_settings
        table_path = self._controller.document.get_table_path()

        def build_report() -> PendingReport:
            from clusterviz.gui.export.report import PendingReport

            return PendingReport.from_frame(frame, settings, table_path)

        def write(path: Path, report: PendingReport) -> None:
            figures = report.figure_sources.record_figures()
            self._file_executor.submit(partial(report.write_file, figures, path))

        self._prompt_export_path(
            "report",
            _REPORT_FORMATS,
            lambda path: self._file_executor.submit(build_report, partial(write, path)),
        )

    def _get_coordinate_systems(self) -> list[CoordinateSystem]:
        """Return the default coordinate system, and the scatter's own if that is finished."""
        dataset = self._controller.playback.frame.dataset
        methods = dict.fromkeys(
            [dataset.projections.get_method(), self._scatter.get_projection_method(dataset)]
        )
        return list(filter(None, map(dataset.projections.get_cached_system, methods)))

    def _export_coordinates(self) -> None:
        dataset = self._controller.playback.frame.dataset
        method = self._scatter.get_projection_method(dataset)

        def build_table() -> Table:
            from clusterviz.persistence.result_tables import append_coordinates

            return append_coordinates(dataset.table, [dataset.projections.compute_system(method)])

        self._prompt_table_export("coordinates", build_table)

    def _export_table(self, table_kind: str) -> None:
        frame = self._controller.playback.frame
        coordinate_systems = self._get_coordinate_systems()

        def build_table() -> Table:
            from clusterviz.persistence import result_tables

            if table_kind == "rows":
                return _build_rows_table(frame, coordinate_systems)
            assert frame.step is not None
            build_cluster_table = {
                "centres": result_tables.build_centers_table,
                "profiles": result_tables.build_profiles_table,
            }[table_kind]
            return build_cluster_table(frame.dataset.table, frame.step, frame.names_by_cluster)

        self._prompt_table_export(table_kind, build_table)

    def _export_linkage(self) -> None:
        step = self._controller.playback.frame.step

        def write(path: Path) -> None:
            from clusterviz.persistence.result_tables import write_linkage

            assert step is not None
            write_linkage(step, path)

        self._prompt_export_path(
            "linkage",
            {"npy": "NumPy", "csv": "CSV"},
            lambda path: self._file_executor.submit(partial(write, path)),
        )

    def show_figure_menu(self, view: View, position: QPoint) -> None:
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.addAction("Copy figure", partial(self._copy_figure, view))
        menu.addAction("Save figure…", partial(self._export_figure, view))
        menu.popup(position)

    def _build_figure(self, view: View) -> Figure:
        assert view.figure_plot is not None
        legend = build_cluster_legend(view.frame) if view.shows_clusters else []
        return Figure(view.figure_plot, view.theme, legend, view.caption)

    def _copy_figure(self, view: View) -> None:
        self._file_executor.submit(
            partial(self._build_figure(view).record().to_image, PNG_SCALE),
            QApplication.clipboard().setImage,
        )

    def _export_figure(self, view: View) -> None:
        def prompt_path(recording: FigureRecording) -> None:
            self._prompt_export_path(
                view.title.lower(),
                _FIGURE_FORMATS,
                lambda path: self._file_executor.submit(partial(recording.write_file, path)),
            )

        FigureDialog(self._build_figure(view), self._figure_executor, prompt_path).open()

    def _export_animation(self) -> None:
        def record_animation(path: Path) -> None:
            from clusterviz.gui.export.animation import AnimationExporter

            if (run := self._scatter.frame.run) is not None:
                AnimationExporter(
                    self._scatter, run, path, self._animation_executor, self._file_executor
                )

        self._prompt_export_path("animation", {"gif": "Animated GIF"}, record_animation)

    def _copy_script(self) -> None:
        frame = self._controller.playback.frame
        assert frame.run is not None
        table_path = self._controller.document.get_table_path()
        self._script_executor.submit(
            partial(build_python_script, frame.run, frame.step_index, table_path),
            QApplication.clipboard().setText,
        )


def _build_rows_table(frame: Frame, coordinate_systems: list[CoordinateSystem]) -> Table:
    """Return the table of `frame`, with the result columns if it has a run."""
    from clusterviz.persistence.result_tables import build_rows_table

    if frame.run is None or frame.step is None:
        return frame.dataset.table
    return build_rows_table(
        frame.dataset.table,
        frame.step,
        frame.names_by_cluster,
        coordinate_systems,
        algorithm=frame.run.algorithm,
        score_columns=frame.compute_score_columns() if frame.has_quick_scores else (),
    )
