"""The registry of the algorithms that the GUI and the command line offer."""

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.density.dbscan import DBSCAN
from clusterviz.algorithms.density.hdbscan import HDBSCAN
from clusterviz.algorithms.density.lumbermark import Lumbermark
from clusterviz.algorithms.hierarchical.agglomerative import Agglomerative
from clusterviz.algorithms.hierarchical.divisive import Divisive
from clusterviz.algorithms.kmeans.algorithm import KMeans
from clusterviz.algorithms.kmedoids.algorithm import KMedoids
from clusterviz.algorithms.latent_class.algorithm import LatentClass
from clusterviz.algorithms.leiden.algorithm import Leiden
from clusterviz.algorithms.soft_clustering.archetypes import Archetypes
from clusterviz.algorithms.soft_clustering.fuzzy import FuzzyCMeans
from clusterviz.algorithms.soft_clustering.mixture import GaussianMixture
from clusterviz.algorithms.spectral.algorithm import Spectral

ALGORITHMS: list[type[AnyAlgorithm]] = [
    KMeans,
    KMedoids,
    Agglomerative,
    Divisive,
    GaussianMixture,
    LatentClass,
    FuzzyCMeans,
    Archetypes,
    Spectral,
    DBSCAN,
    HDBSCAN,
    Lumbermark,
    Leiden,
]


def get_algorithm_class(name: str) -> type[AnyAlgorithm]:
    """Return the algorithm class whose command-line name is `name`."""
    return {algorithm_class.name: algorithm_class for algorithm_class in ALGORITHMS}[name]
