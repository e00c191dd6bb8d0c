"""See clustering happen. Importing this loads neither Qt nor Numba."""

from clusterviz.algorithms.density.dbscan import DBSCAN
from clusterviz.algorithms.density.hdbscan import HDBSCAN
from clusterviz.algorithms.density.lumbermark import Lumbermark
from clusterviz.algorithms.editing import merge_clusters, move_rows, split_cluster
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
from clusterviz.api import (
    advise,
    choose_k,
    compute_profiles,
    dissimilarity,
    find_clusters,
    pca,
    show,
    silhouette,
)
from clusterviz.core.errors import InputError
from clusterviz.data import generate
from clusterviz.data.inference.type_conversion import with_kind
from clusterviz.data.preprocessing.pipeline import as_table, prepare
from clusterviz.data.readers.format_detection import read_table, read_text
from clusterviz.data.table import Table
from clusterviz.numerics.features import Features
from clusterviz.projections.neighbor_embedding import TSNE, UMAP

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "TSNE",
    "UMAP",
    "Agglomerative",
    "Archetypes",
    "Divisive",
    "Features",
    "FuzzyCMeans",
    "GaussianMixture",
    "InputError",
    "KMeans",
    "KMedoids",
    "LatentClass",
    "Leiden",
    "Lumbermark",
    "Spectral",
    "Table",
    "advise",
    "as_table",
    "choose_k",
    "compute_profiles",
    "dissimilarity",
    "find_clusters",
    "generate",
    "merge_clusters",
    "move_rows",
    "pca",
    "prepare",
    "read_table",
    "read_text",
    "show",
    "silhouette",
    "split_cluster",
    "with_kind",
]
