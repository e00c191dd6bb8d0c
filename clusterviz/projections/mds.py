"""The default projection of rows without coordinates: classical multidimensional scaling."""

from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.mds import MAX_LANDMARKS, compute_classical_mds
from clusterviz.projections.embedding import EmbeddingCoordinateSystem


class MDSMethod:
    name = "mds"
    title = "MDS"

    def is_applicable(self, features: Features) -> bool:
        return features.kind != "points"

    def compute_coordinate_system(self, features: Features) -> EmbeddingCoordinateSystem:
        mds = compute_classical_mds(Dissimilarity.from_features(features))
        variant = "Classical MDS" if len(features) <= MAX_LANDMARKS else "Landmark MDS"
        fractions = enumerate(mds.explained_fractions, 1)
        titles = [f"{variant} {number} ({fraction:.0%})" for number, fraction in fractions]
        return EmbeddingCoordinateSystem(features, mds.coordinates, titles, "MDS")
