"""Every view that can be a tab, in the order of the tabs."""

from collections.abc import Callable

from clusterviz.gui.views.analysis.choose_k import ChooseKView
from clusterviz.gui.views.analysis.data_table import DataTableView
from clusterviz.gui.views.analysis.heat_map import HeatMapView
from clusterviz.gui.views.analysis.new_rows import NewRowsView
from clusterviz.gui.views.analysis.pca import PCAView
from clusterviz.gui.views.analysis.profiles import ProfilesView
from clusterviz.gui.views.analysis.quality import QualityView
from clusterviz.gui.views.analysis.restarts import RestartsView
from clusterviz.gui.views.analysis.run_comparison import RunComparisonView
from clusterviz.gui.views.analysis.suggestions import SuggestionsView
from clusterviz.gui.views.columns.view import ColumnsView
from clusterviz.gui.views.condensed_tree import CondensedTreeView
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.hierarchy.view import HierarchyView
from clusterviz.gui.views.k_distance import KDistanceView
from clusterviz.gui.views.matrix import MatrixView
from clusterviz.gui.views.memberships import MembershipView
from clusterviz.gui.views.objective import ObjectiveView
from clusterviz.gui.views.responses import ResponsesView
from clusterviz.gui.views.scatter.embedding import EmbeddingView
from clusterviz.gui.views.spectrum import SpectrumView
from clusterviz.gui.views.view import View

VIEW_CLASSES: list[Callable[[ViewContext], View]] = [
    HierarchyView,
    KDistanceView,
    CondensedTreeView,
    EmbeddingView,
    ResponsesView,
    ObjectiveView,
    MatrixView,
    SpectrumView,
    MembershipView,
    ColumnsView,
    SuggestionsView,
    ProfilesView,
    NewRowsView,
    ChooseKView,
    HeatMapView,
    QualityView,
    DataTableView,
    PCAView,
    RunComparisonView,
    RestartsView,
]
