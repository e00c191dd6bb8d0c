"""Export of a run as an animated GIF.

A worker thread builds each scene, and an offscreen canvas renders it on the GUI thread.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage

from clusterviz.core.progress import report_progress
from clusterviz.gui.common.task_executor import SerialExecutor
from clusterviz.gui.export.figure import Figure
from clusterviz.gui.export.figure_recording import FigureRecording
from clusterviz.gui.export.hidden_canvas import create_hidden_canvas
from clusterviz.gui.views.scatter.scene import Scene, SceneBuilder
from clusterviz.gui.views.scatter.view import ScatterView
from clusterviz.persistence.atomic_write import open_atomic_writer
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.run import Run

_CANVAS_SIZE = 800, 520
_MAX_FRAME_COUNT = 100
_CAPTION_LINE_COUNT = 4


def select_step_indices(run: Run) -> list[int]:
    """Return the indices of the steps that playback shows, at most `_MAX_FRAME_COUNT` of them.

    Above that limit, half of the frames go to the first steps, where the clustering changes most,
    and the remaining steps are sampled evenly.
    """
    step_indices = [0]
    last_index = len(run.steps) - 1
    while step_indices[-1] < last_index:
        stride = run.steps[step_indices[-1]].playback_stride
        step_indices.append(min(step_indices[-1] + stride, last_index))
    if len(step_indices) <= _MAX_FRAME_COUNT:
        return step_indices
    half_count = _MAX_FRAME_COUNT // 2
    sample_indices = np.linspace(half_count, len(step_indices) - 1, half_count).round().astype(int)
    return step_indices[:half_count] + [step_indices[index] for index in sample_indices]


class AnimationExporter:
    """Renders the steps of `run` one at a time, then writes them to `path` as a GIF.

    Only its pending task references the exporter, so canceling `scene_executor` ends the export.
    """

    def __init__(
        self,
        scatter: ScatterView,
        run: Run,
        path: Path,
        scene_executor: SerialExecutor,
        file_executor: SerialExecutor,
    ) -> None:
        self._run = run
        self._path = path
        self._scene_executor = scene_executor
        self._file_executor = file_executor
        assert scatter.last_request is not None
        self._scene_request = scatter.last_request
        self._scene_builder = SceneBuilder()
        self._frame_duration_ms = scatter.state.step_interval_ms
        self._step_indices = select_step_indices(run)
        self._recordings = list[FigureRecording]()
        assert scatter.plot.projection is not None
        settings = scatter.view_settings
        self._canvas = create_hidden_canvas(
            scatter, scatter.plot.projection, _CANVAS_SIZE, equal_axes=settings.equal_axes
        )
        self._canvas.center_layer.show_spokes = settings.spokes
        self._request_next_scene()

    def _request_next_scene(self) -> None:
        view_box = self._canvas.view_box
        frame_index = len(self._recordings)
        size = round(view_box.width()), round(view_box.height())
        request = replace(
            self._scene_request,
            selection_mask=None,
            limits=view_box.limits,
            size=size,
            pixel_ratio=1.0,
        )

        def build_scene() -> Scene:
            report_progress("Recording", frame_index / len(self._step_indices))
            frame = Frame.from_step(self._run, self._step_indices[frame_index])
            return self._scene_builder.build_scene(replace(request, frame=frame))

        self._scene_executor.submit(build_scene, self._render_frame)

    def _render_frame(self, scene: Scene) -> None:
        step = scene.frame.step
        explanation = scene.frame.explanation_summary
        assert step is not None
        self._canvas.show_scene(scene)
        caption = f"{self._run.algorithm.title}: {step.title}\n{explanation} {step.stop_reason}"
        self._recordings.append(
            Figure(self._canvas, scene.theme, [], caption, _CAPTION_LINE_COUNT).record()
        )
        if len(self._recordings) < len(self._step_indices):
            self._request_next_scene()
        else:
            self._file_executor.submit(
                partial(_write_gif, self._recordings, self._frame_duration_ms, self._path)
            )


def _write_gif(recordings: list[FigureRecording], frame_duration_ms: int, path: Path) -> None:
    from PIL import Image

    frames = []
    for index, recording in enumerate(recordings):
        report_progress("Writing the animation", index / len(recordings))
        rgb_image = recording.to_image(1).convertToFormat(QImage.Format.Format_RGB888)
        size = rgb_image.width(), rgb_image.height()
        pil_image = Image.frombytes(
            "RGB", size, bytes(rgb_image.constBits()), "raw", "RGB", rgb_image.bytesPerLine()
        )
        frames.append(pil_image.quantize(255, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE))
    durations_ms = [frame_duration_ms] * (len(frames) - 1) + [3000]
    with open_atomic_writer(path) as stream:
        frames[0].save(
            stream, "GIF", save_all=True, append_images=frames[1:], duration=durations_ms, loop=0
        )
