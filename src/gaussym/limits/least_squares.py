"""The limits of a part whose maximum likelihood estimates are those of least squares.

That is so where all its variables are observed, its residuals L x − c are affine in the parameters,
det L has none, and Ω is known but for one factor. Equations may share coefficients and fix others.
"""

from functools import reduce
from operator import add

from gaussym.algebra import Matrix, Scalar, block, substituted
from gaussym.errors import ImproperError, SingularMatrixError
from gaussym.limits.parts import Part, is_indivisible
from gaussym.model.gaussian import Gaussian
from gaussym.model.system import ALL


def is_least_squares(part: Part) -> bool:
    """Whether the part is of that kind."""
    structure, errors, _ = part.matrices
    if part.observed != part.variables or not errors.scalar(0, 0) or is_indivisible(part.whole):
        return False
    slopes = _slopes(part)
    if set(errors.parameters).intersection(slopes):
        return False
    determinant = structure.take(ALL, slice(len(part.parents), None)).det_scalar()
    constant: list[Matrix | Scalar] = [errors / errors.scalar(0, 0), determinant, *slopes.values()]
    return all(set(x.parameters).isdisjoint(part.parameters) for x in constant)


def least_squares(part: Part, mean: Matrix, covariance: Matrix) -> dict[str, Scalar]:
    """The parameters at which E[eᵀ Ω⁻¹ e] is least, under these moments of the part's variables.

    Ω's factor is then the mean square. Its parameter is left out unless it is linear in just one.
    """
    errors, slopes = part.matrices[1], _slopes(part)
    factor, count = errors.scalar(0, 0), len(slopes)
    fixed = substituted(_residuals(part), dict.fromkeys(slopes, 0))
    one = Matrix([[1]], mean.backend)
    products = block([[covariance + mean @ mean.T, mean], [mean.T, one]])
    try:
        gram = _gram([*slopes.values(), fixed], (errors / factor).inv(), products)
        cross = gram.take(slice(count), [count])
        solution = -gram.take(slice(count), slice(count)).solve(cross)
    except SingularMatrixError:
        return {}
    found = {name: solution.scalar(k) for k, name in enumerate(slopes)}
    least = gram.scalar(count, count) + (cross.T @ solution).scalar(0)
    return found | _solved(factor, least / len(part.rows), part)


def is_plain_regression(part: Part, has_means: bool) -> bool:
    """Whether a least-squares part is one equation, with each slope and its intercept free."""
    structure, _, intercepts = part.matrices
    if len(part.rows) > 1 or not part.parents or structure.scalar(0, len(part.parents)) != 1:
        return False
    cells = [structure.scalar(0, j) for j in range(len(part.parents))]
    cells += [intercepts.scalar(0)] if has_means else []
    own = [[name for name in x.parameters if name in part.parameters] for x in cells]
    return all(len(names) == 1 for names in own) and len({names[0] for names in own}) == len(own)


def plain_regression(part: Part, truth: Gaussian) -> dict[str, Scalar]:
    """The same as `least_squares`, from the truth's own regression."""
    (structure, errors, intercepts), (*parents, outcome) = part.matrices, part.variables
    try:
        slopes = truth.regression(outcome, on=parents)
    except ImproperError:
        raise
    except SingularMatrixError:
        return {}
    found = _solved(errors.scalar(0, 0), truth.given(parents).var_scalar(outcome), part)
    for j in range(len(parents)):
        found |= _solved(-structure.scalar(0, j), slopes.scalar(j), part)
    if part.has_intercepts:
        fitted = slopes.T @ truth.marginal(parents).mean()
        intercept = truth.marginal([outcome]).mean().scalar(0) - fitted.scalar(0)
        found |= _solved(intercepts.scalar(0), intercept, part)
    return found


def _solved(cell: Scalar, value: Scalar, part: Part) -> dict[str, Scalar]:
    """The parameter at which a cell has this value, if the cell is linear in just one."""
    match [name for name in cell.parameters if name in part.parameters]:
        case [name] if name not in cell.diff(name).parameters:
            return {name: (Scalar(value, cell.backend) - cell.subs({name: 0})) / cell.diff(name)}
    return {}


def _residuals(part: Part) -> Matrix:
    """The A of e = A (x, 1)."""
    structure, _, intercepts = part.matrices
    return block([[structure, -intercepts]])


def _slopes(part: Part) -> dict[str, Matrix]:
    """The derivative of A in each parameter that it holds."""
    residuals = _residuals(part)
    return {x: residuals.diff(x) for x in residuals.parameters if x in part.parameters}


def _gram(matrices: list[Matrix], weights: Matrix, products: Matrix) -> Matrix:
    """G[p, q] = tr(W Aₚ M A_qᵀ), for the weights W and the second moments M of (x, 1)."""
    rows = [block([[x.take([i])] for x in matrices]) for i in range(weights.shape[0])]
    terms = (rows[i] @ products @ rows[j].T * w for (i, j), w in weights.entries().items())
    return reduce(add, terms)
