"""Compilation of all Numba kernels into the cache, in the likely order of first use.

The window runs this module as a subprocess, because the compiler would hold the GIL for about a
minute. The name of each stage is printed to stdout when the stage begins.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import psutil
from PySide6.QtGui import QColor

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.density.dbscan import DBSCAN
from clusterviz.algorithms.hierarchical.agglomerative import Agglomerative
from clusterviz.algorithms.hierarchical.divisive import Divisive
from clusterviz.algorithms.kmeans.algorithm import KMeans
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.algorithms.spectral.algorithm import Spectral
from clusterviz.analysis.k_selection import sweep_k
from clusterviz.analysis.search.search import Searcher
from clusterviz.analysis.search.source import SearchSource
from clusterviz.data.synthetic.blobs import Blobs
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.color_mapping import map_colors_by_cluster
from clusterviz.gui.plotting.dendrogram_geometry import DendrogramLayout
from clusterviz.gui.views.scatter.rasterizer import Rasterizer
from clusterviz.numerics.approximate_neighbors import find_approximate_neighbors
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.kernel_cache import get_completion_marker_path
from clusterviz.projections.neighbor_embedding import TSNE, UMAP
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.state import WorkspaceState


def _compute_late_frame(algorithm: AnyAlgorithm, row_count: int = 60) -> Frame:
    """Run `algorithm` on `row_count` synthetic rows, and return the penultimate step's frame."""
    table = Blobs(n=row_count).generate_table()
    spec = DatasetSpec(table, input_kind=algorithm.get_input_kind(table))
    workspace = WorkspaceState(Dataset.from_spec(spec), algorithm)
    workspace = workspace.with_finished_run(None)
    assert workspace.run is not None
    frame = Frame.from_step(workspace.run, workspace.step_index - 1)
    if frame.tree is not None:
        DendrogramLayout.from_tree(frame.tree).tree.mean_diameters.max()
    return frame


def _rasterize_large_dataset() -> None:
    frame = _compute_late_frame(KMeans(), 60_000)
    theme = Theme(QColor(), QColor(), QColor(), QColor(), 1)
    projection = frame.dataset.projections.compute_system().build_projection(0, 1)
    limits = np.array([[-9.0, 9], [-9, 9]])
    Rasterizer().render_points(
        projection, map_colors_by_cluster(frame, theme), limits, (100, 100), 1.0, theme
    )


def _fit_high_dimensional_data() -> None:
    for algorithm in (Spectral(), Spectral(metric="manhattan"), DBSCAN()):
        for column_count in (8, 30):
            algorithm.fit(np.eye(40, column_count))


def _search_approximately() -> None:
    features = Features.from_array(np.eye(40))
    find_approximate_neighbors(Dissimilarity.from_features(features, "manhattan"), 2)


def _find_clusters() -> None:
    Searcher(SearchSource.from_data(Blobs(n=60, d=4).generate_table())).find_result()


def iter_compilation_stages() -> Iterator[tuple[str, Callable[[], object]]]:
    """Yield the display name of each stage, and a function that triggers its compilation."""
    yield (
        "choosing k",
        lambda: list(sweep_k(_compute_late_frame(KMeans()).dataset.features, KMeans(), 2)),
    )
    yield "large tables", _rasterize_large_dataset
    for algorithm_class in ALGORITHMS:
        yield algorithm_class.title, partial(_compute_late_frame, algorithm_class())
    yield "single link", partial(_compute_late_frame, Agglomerative(linkage="single"))
    yield "complete link", partial(_compute_late_frame, Agglomerative(linkage="complete"))
    yield (
        "single link for large tables",
        partial(_compute_late_frame, Agglomerative(linkage="single"), 2000),
    )
    yield "UMAP", lambda: UMAP().fit(np.eye(40, 30))
    yield "wide tables", _fit_high_dimensional_data
    yield "finding clusters", _find_clusters
    yield "t-SNE", lambda: TSNE().fit(np.eye(40, 30))
    yield "approximate neighbours", _search_approximately
    yield "bisecting k-means", partial(_compute_late_frame, Divisive(method="bisecting"))


if __name__ == "__main__":
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    for stage_name, compile_stage in iter_compilation_stages():
        print(stage_name, flush=True)
        compile_stage()
    with suppress(OSError):
        get_completion_marker_path().touch()
