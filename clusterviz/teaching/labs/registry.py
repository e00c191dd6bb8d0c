"""The experiment classes by name, for the window and for lesson pages."""

from clusterviz.teaching.labs.dimensionality import DimensionalityExperiment
from clusterviz.teaching.labs.dissimilarity import DissimilarityExperiment
from clusterviz.teaching.labs.multivariate_normal import NormalExperiment
from clusterviz.teaching.labs.pca import PCAExperiment

type AnyExperiment = (
    DimensionalityExperiment | NormalExperiment | PCAExperiment | DissimilarityExperiment
)

EXPERIMENTS: dict[str, type[AnyExperiment]] = {
    experiment_class.name: experiment_class
    for experiment_class in (
        DimensionalityExperiment,
        NormalExperiment,
        PCAExperiment,
        DissimilarityExperiment,
    )
}
