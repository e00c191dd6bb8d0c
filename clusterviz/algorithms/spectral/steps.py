"""The steps of spectral clustering: four stages, followed by k-means in the embedding."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from clusterviz.algorithms.kmeans.steps import KMeansStep
from clusterviz.algorithms.overlays import Embedding, OrderedMatrix, Overlay, Spectrum
from clusterviz.algorithms.step import LabelGetter, Step
from clusterviz.core.array_types import Indices, Labels, Mask
from clusterviz.core.formatting import format_count, format_number
from clusterviz.numerics.features import Features

if TYPE_CHECKING:
    from clusterviz.algorithms.spectral.laplacian import Laplacian

_FOCUS_BY_PHASE = {"graph": None, "laplacian": OrderedMatrix, "eigenvalues": Spectrum}


@dataclass(frozen=True, eq=False, kw_only=True)
class SpectralStep(Step):
    """One stage of spectral clustering, or one step of k-means in the embedding.

    `phase` is "graph", "laplacian", "eigenvalues", "embedding" or the phase of `kmeans_step`.
    """

    laplacian: "Laplacian" = field(repr=False)  # noqa: UP037 (for `inspect.signature`)
    # Groups the rows by connected component and, after the "graph" phase, by final cluster too.
    block_labels: Indices = field(repr=False)
    spectrum: Spectrum | None = None
    embedded_features: Features | None = field(default=None, repr=False)
    kmeans_step: KMeansStep | None = field(default=None, repr=False)

    @property
    def cluster_count(self) -> int:
        return 0 if self.kmeans_step is None else self.kmeans_step.cluster_count

    @property
    def title(self) -> str:
        return self.phase.capitalize() if self.kmeans_step is None else self.kmeans_step.title

    def compute_labels(self) -> Labels:
        if self.kmeans_step is None:
            return np.full(len(self.features), -1, np.int32)
        return self.kmeans_step.compute_labels()

    def compute_reassigned_mask(self, get_labels: LabelGetter) -> Mask | None:
        if self.kmeans_step is None:
            return None
        return self.kmeans_step.compute_reassigned_mask(get_labels)

    @property
    def focus_overlay_type(self) -> type[Overlay] | None:
        return _FOCUS_BY_PHASE.get(self.phase, Embedding)

    def get_overlays(self) -> tuple[Overlay, ...]:
        overlays = [self.laplacian.graph.edges, OrderedMatrix(self.laplacian, self.block_labels)]
        if self.spectrum is not None:
            overlays.append(self.spectrum)
        if (step := self.kmeans_step) is not None:
            overlays.append(Embedding(step.features, step.center_positions, step.get_overlays()))
        elif self.embedded_features is not None:
            overlays.append(Embedding(self.embedded_features))
        return tuple(overlays)

    def explanation(self) -> str:
        graph = self.laplacian.graph
        if self.kmeans_step is not None:
            return f"In the embedding: {self.kmeans_step.explanation()}"
        if self.phase == "graph":
            edges_text = format_count(graph.weights.nnz // 2, "edge")
            components_text = format_count(graph.component_count, "connected component")
            return f"{graph.description} It has {edges_text}, in {components_text}."
        if self.spectrum is None:
            formula = "D − W"
            if self.laplacian.is_normalized:
                formula += " with each entry divided by √(dᵢ dⱼ)"
            return (
                f"{self.laplacian.title} is {formula}; W holds the weights, and D the degrees, "
                f"their row sums. "
                "Sorted by cluster it falls into blocks, and what lies outside them is the links "
                "between clusters."
            )
        eigenvalues = self.spectrum.eigenvalues
        k = self.spectrum.used_count
        if self.embedded_features is not None:
            eigenvectors_text = format_count(k, "eigenvector")
            scaling_text = ", scaled to length 1" if self.laplacian.is_normalized else ""
            return f"Each point becomes its row of the first {eigenvectors_text}{scaling_text}."
        eigengap_text = ""
        if k < len(eigenvalues):
            eigengap_text = (
                f" Number {k} is {format_number(eigenvalues[k - 1], 3)} "
                f"and the next {format_number(eigenvalues[k], 3)}."
            )
        return (
            f"Each connected component ({graph.component_count:,} here) gives an eigenvalue of 0, "
            f"and each weak link adds a small one.{eigengap_text}"
        )
