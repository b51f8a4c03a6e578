"""The determinant of a covariance matrix, found without that matrix."""

from collections.abc import Collection

from gaussym.algebra import Scalar, block, compact, others, zeros
from gaussym.model.flat import flat_volume, seen_by
from gaussym.model.system import System


def generalized_variance(system: System, names: Collection[str]) -> Scalar:
    """det V[names, names], from sparse matrices. With H the other variables' columns of L, it is

    det [[Ω, H], [−Hᵀ, 0]] / det(L)².

    Under flat priors of variance κ, it is the factor of the highest power of κ. That leaves out the
    flat rows, and gives det V₀ · det XᵀV₀⁻¹X, for the finite part V₀ and the flat directions X.
    """
    whole = system.ancestral(list(names))
    system = seen_by(whole, names)
    hidden = others(len(system.names), (system.index[name] for name in names))
    rows = others(len(system.names), system.flat_rows)
    if system.undirected and not system.added[0].shape[0]:
        precision = system.undirected.precision
        above, below = (precision.take(x, x).det_scalar() for x in (hidden, rows))
    else:
        border = system.structure.take(rows, hidden)
        corner = zeros(len(hidden), len(hidden), border.backend)
        bordered = block([[system.finite_errors.take(rows, rows), border], [-border.T, corner]])
        above, below = compact(bordered).det_scalar(), system.structure.det_scalar() ** 2
    return above * flat_volume(whole, names) / below if whole.flat else above / below
