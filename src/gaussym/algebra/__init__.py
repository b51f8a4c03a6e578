"""Exact matrices over rational functions, on any polynomial engine.

The layers above import from here. `evaluation`, `short`, `least_variance` and `sympy_bridge` are
imported by their own names, so that NumPy, SymPy and the search load only when they are needed.
"""

from gaussym.algebra.backend import Backend
from gaussym.algebra.constructors import (
    backend_of,
    block,
    block_diagonal,
    diagonal,
    general,
    identity,
    symmetric,
    vector,
    zeros,
)
from gaussym.algebra.covariances import check_covariance, check_symmetric
from gaussym.algebra.decomposition import ldl, matrix_ldl
from gaussym.algebra.domain import Domain, E, Rows, SingularError
from gaussym.algebra.factoring import factored
from gaussym.algebra.folding import by_squaring, fold_in_pairs
from gaussym.algebra.labelled import MatrixLike
from gaussym.algebra.linalg.matrix import DomainMatrix
from gaussym.algebra.linalg.sparse import others, places
from gaussym.algebra.matrix import Matrix, unify, wrap
from gaussym.algebra.operations import (
    at_a_point,
    congruence,
    dependencies,
    diagonal_blocks,
    inverse_congruence,
    row_basis,
)
from gaussym.algebra.parameters import (
    accepted,
    accepting,
    assuming_positive,
    compact,
    substituted,
    together,
)
from gaussym.algebra.prime_field import PrimeField
from gaussym.algebra.rational.reading import Value, to_tree
from gaussym.algebra.rational.ring import MAX_BITS
from gaussym.algebra.registry import BackendLike, available_backends, default_name, get_backend
from gaussym.algebra.related_powers import over_fewer_powers, without_hidden_zeros
from gaussym.algebra.scalar import Scalar, reduced_scalar
from gaussym.algebra.square_roots import root_splits, square_root
from gaussym.algebra.subscripts import check_labels, check_order, labels_of, read_axis, read_grid

__all__ = [
    "MAX_BITS",
    "Backend",
    "BackendLike",
    "Domain",
    "DomainMatrix",
    "E",
    "Matrix",
    "MatrixLike",
    "PrimeField",
    "Rows",
    "Scalar",
    "SingularError",
    "Value",
    "accepted",
    "accepting",
    "assuming_positive",
    "at_a_point",
    "available_backends",
    "backend_of",
    "block",
    "block_diagonal",
    "by_squaring",
    "check_covariance",
    "check_labels",
    "check_order",
    "check_symmetric",
    "compact",
    "congruence",
    "default_name",
    "dependencies",
    "diagonal",
    "diagonal_blocks",
    "factored",
    "fold_in_pairs",
    "general",
    "get_backend",
    "identity",
    "inverse_congruence",
    "labels_of",
    "ldl",
    "matrix_ldl",
    "others",
    "over_fewer_powers",
    "places",
    "read_axis",
    "read_grid",
    "reduced_scalar",
    "root_splits",
    "row_basis",
    "square_root",
    "substituted",
    "symmetric",
    "to_tree",
    "together",
    "unify",
    "vector",
    "without_hidden_zeros",
    "wrap",
    "zeros",
]
