"""The lab widget classes by experiment name."""

from typing import Any

from clusterviz.gui.teaching.labs.dimensionality import DimensionalityLab
from clusterviz.gui.teaching.labs.dissimilarity import DissimilarityLab
from clusterviz.gui.teaching.labs.lab import Lab
from clusterviz.gui.teaching.labs.multivariate_normal import NormalLab
from clusterviz.gui.teaching.labs.pca import PCALab

LAB_CLASSES: dict[str, type[Lab[Any, Any]]] = {
    "cube": DimensionalityLab,
    "normal": NormalLab,
    "components": PCALab,
    "dissimilarity": DissimilarityLab,
}
