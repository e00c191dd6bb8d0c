"""The Laplacian of a similarity graph, and its smallest eigenpairs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh, splu

from clusterviz.algorithms.spectral.graph import SimilarityGraph
from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.errors import InputError
from clusterviz.core.parallel import limit_blas_threads, map_in_parallel, run_in_daemon_thread
from clusterviz.core.progress import raise_if_cancelled, report_progress

_MAX_DENSE_NODE_COUNT = 250
_RELATIVE_DIAGONAL_SHIFT = 1e-9

# An eigenvalue, the nodes of its connected component, and the eigenvector on those nodes.
type _Eigenpair = tuple[float, Indices, Floats]


@dataclass(frozen=True, eq=False)
class Laplacian:
    """The graph Laplacian D − W, or D^(-1/2) (D − W) D^(-1/2) if `is_normalized` is true."""

    graph: SimilarityGraph
    is_normalized: bool

    @property
    def title(self) -> str:
        return "The normalised Laplacian" if self.is_normalized else "The Laplacian"

    @cached_property
    def matrix(self) -> sparse.csr_array:
        degrees = self.graph.degrees
        matrix = sparse.csr_array(sparse.diags_array(degrees) - self.graph.weights)
        if self.is_normalized:
            sqrt_degrees = self._null_vector
            row_factors = np.repeat(sqrt_degrees, np.diff(matrix.indptr))
            matrix.data /= row_factors * sqrt_degrees[matrix.indices]
        return matrix

    @cached_property
    def _null_vector(self) -> Floats:
        """A vector whose restriction to any connected component has the eigenvalue 0."""
        degrees = self.graph.degrees
        if self.is_normalized:
            return np.sqrt(np.where(degrees > 0, degrees, 1))
        return np.ones(len(degrees))

    def compute_downsampled_matrix(
        self, row_indices: Indices, column_indices: Indices, max_size: int
    ) -> Floats:
        """Return the dense submatrix for the given data rows, with at most `max_size` per side.

        A larger submatrix is reduced by max pooling of its absolute values.
        """
        row_nodes = self.graph.node_indices[row_indices]
        column_nodes = self.graph.node_indices[column_indices]
        submatrix = self.matrix[row_nodes][:, column_nodes].tocoo()
        if max(submatrix.shape) <= max_size:
            return np.asarray(submatrix.toarray())
        height, width = (min(size, max_size) for size in submatrix.shape)
        pooled_matrix = np.zeros((height, width))
        cell_indices = (
            submatrix.row.astype(np.int64) * height // len(row_indices),
            submatrix.col.astype(np.int64) * width // len(column_indices),
        )
        np.maximum.at(pooled_matrix, cell_indices, np.abs(submatrix.data))
        return pooled_matrix

    def compute_smallest_eigenpairs(
        self, eigenvalue_count: int, eigenvector_count: int
    ) -> tuple[Floats, Floats]:
        """Return up to `eigenvalue_count` smallest eigenvalues, and the first eigenvectors.

        The eigenvectors have shape (node count, `eigenvector_count`). Each connected component is
        solved separately, because an iterative solver can miss a repeated eigenvalue.
        """
        graph = self.graph
        band_order = graph.band_order
        starts = np.append(0, np.bincount(graph.component_labels).cumsum())
        components = [
            band_order[start:stop] for start, stop in pairwise(starts[: eigenvalue_count + 1])
        ]
        zero_eigenpairs = [
            (0.0, nodes, self._null_vector[nodes] / np.linalg.norm(self._null_vector[nodes]))
            for nodes in components
        ]
        matrix = self.matrix

        def solve_component(component_index: int) -> list[_Eigenpair]:
            _, nodes, null_vector = zero_eigenpairs[component_index]
            nonzero_count = min(eigenvalue_count - graph.component_count, len(nodes) - 1)
            if nonzero_count <= 0:
                return []
            values, vectors = _compute_nonzero_eigenpairs(
                matrix[nodes][:, nodes], null_vector, nonzero_count
            )
            return [
                (max(value, 0.0), nodes, vectors[:, index]) for index, value in enumerate(values)
            ]

        report_progress("Finding eigenvectors")
        with limit_blas_threads():
            nonzero_eigenpairs = list(
                chain(*map_in_parallel(solve_component, range(len(components))))
            )
        nonzero_eigenpairs.sort(key=lambda eigenpair: eigenpair[0])
        eigenpairs = (zero_eigenpairs + nonzero_eigenpairs)[:eigenvalue_count]
        eigenvectors = np.zeros((len(band_order), eigenvector_count))
        for index, (_, nodes, vector) in enumerate(eigenpairs[:eigenvector_count]):
            # The sign is arbitrary, so the entry of largest magnitude is made positive.
            largest_entry = vector[np.abs(vector).round(9).argmax()]
            eigenvectors[nodes, index] = vector * np.sign(largest_entry)
        return np.array([eigenvalue for eigenvalue, _, _ in eigenpairs]), eigenvectors


def _compute_nonzero_eigenpairs(
    matrix: sparse.csr_array, null_vector: Floats, eigenpair_count: int
) -> tuple[Floats, Floats]:
    """Return the smallest eigenpairs of `matrix`, excluding that of `null_vector`.

    `matrix` is the Laplacian of one connected component, with its nodes in band order.
    """
    node_count = len(null_vector)
    eigenvalue_bound = 2 * matrix.diagonal().max()
    if node_count <= max(_MAX_DENSE_NODE_COUNT, 4 * eigenpair_count):
        deflated_matrix = matrix.toarray() + 2 * eigenvalue_bound * np.outer(
            null_vector, null_vector
        )
        eigenvalues, eigenvectors = run_in_daemon_thread(lambda: np.linalg.eigh(deflated_matrix))
        return eigenvalues[:eigenpair_count], eigenvectors[:, :eigenpair_count]
    # A graph of low bandwidth has small eigengaps, which slow Lanczos iteration, but its sparse
    # LU factors make shift-invert mode cheap.
    bandwidth = int(
        np.abs(matrix.indices - np.repeat(np.arange(node_count), np.diff(matrix.indptr))).max()
    )
    if bandwidth <= 1200 or bandwidth * bandwidth <= 80 * node_count:
        shifted_matrix = sparse.csc_array(
            matrix + sparse.eye_array(node_count) * _RELATIVE_DIAGONAL_SHIFT * eigenvalue_bound
        )
        eigenvectors = run_in_daemon_thread(
            lambda: _compute_shift_invert_eigenvectors(shifted_matrix, null_vector, eigenpair_count)
        )
    else:
        eigenvectors = _compute_leading_eigenvectors(
            lambda vector: eigenvalue_bound * vector - matrix @ vector,
            null_vector,
            eigenpair_count,
            extra_basis_size=30,
            tolerance=1e-9,
        )
    return np.einsum("ij,ij->j", eigenvectors, matrix @ eigenvectors), eigenvectors


def _compute_shift_invert_eigenvectors(
    matrix: sparse.csc_array, null_vector: Floats, eigenvector_count: int
) -> Floats:
    """Return the leading eigenvectors of the inverse of `matrix`, excluding `null_vector`.

    SciPy frees LU factors only on the thread that created them. They are held in a list that is
    cleared on exit, so that no traceback keeps a reference to them.
    """
    options = {"SymmetricMode": True}
    # The default panel size is tuned for denser factors than those of a neighbor graph.
    factors = [splu(matrix, "MMD_AT_PLUS_A", 0.0, relax=1, panel_size=4, options=options)]
    try:
        return _compute_leading_eigenvectors(
            lambda vector: factors[0].solve(vector),
            null_vector,
            eigenvector_count,
            extra_basis_size=8,
            tolerance=1e-6,
        )
    finally:
        factors.clear()


def _compute_leading_eigenvectors(
    matvec: Callable[[Floats], Floats],
    null_vector: Floats,
    eigenvector_count: int,
    extra_basis_size: int,
    tolerance: float,
) -> Floats:
    """Return the leading eigenvectors of the operator `matvec` orthogonal to `null_vector`.

    The Lanczos basis has 2 * `eigenvector_count` + `extra_basis_size` vectors at most.
    """

    def apply_deflated_operator(vector: Floats) -> Floats:
        raise_if_cancelled()
        product = matvec(vector - null_vector * (null_vector @ vector))
        return np.asarray(product - null_vector * (null_vector @ product))

    node_count = len(null_vector)
    initial_vector = np.random.default_rng(0).standard_normal(node_count)
    basis_size = min(node_count, 2 * eigenvector_count + extra_basis_size)
    operator = LinearOperator((node_count, node_count), apply_deflated_operator, dtype=np.float64)
    try:
        return eigsh(
            operator,
            eigenvector_count,
            which="LA",
            v0=initial_vector,
            ncv=basis_size,
            tol=tolerance,
            maxiter=2000,
        )[1]
    except ArpackNoConvergence:
        raise InputError(
            "The eigenvectors of the graph's Laplacian did not converge. Try more neighbours."
        ) from None
