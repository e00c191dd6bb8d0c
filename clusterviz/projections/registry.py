"""Every projection method. The first that applies to some features is their default."""

from clusterviz.projections.base import ProjectionMethod
from clusterviz.projections.geographic import MapMethod
from clusterviz.projections.mds import MDSMethod
from clusterviz.projections.neighbor_embedding import TSNE, UMAP
from clusterviz.projections.pca import PCAMethod

PROJECTION_METHODS: list[ProjectionMethod] = [
    PCAMethod(),
    MapMethod(),
    MDSMethod(),
    UMAP(),
    TSNE(),
]
