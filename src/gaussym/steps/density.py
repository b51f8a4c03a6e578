"""The log density as steps."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from gaussym.algebra import fold_in_pairs
from gaussym.model.density.innovations import innovations
from gaussym.model.density.problem import DensityProblem
from gaussym.model.density.residuals import Residuals
from gaussym.steps.reading import Reader


def log_density(reader: Reader, problem: DensityProblem, point: Sequence[int]) -> int:
    """−½ Σ (log 2π + log sᵢ + eᵢ²/sᵢ), over the innovations eᵢ and their variances sᵢ."""
    domain, (query, places, flat_volume) = reader.domain, problem
    values = dict(zip(places, point, strict=True))
    known = {j: values[j] for j in query.given or query.kept}
    structure, intercepts = map(reader.matrix, query.matrices[::2])
    errors = reader.covariance(query.matrices[1])
    equations = Residuals.of(structure, errors, intercepts, known, query.flat, query.inverted)
    reader.variances.update(residual.variance for residual in equations.rows.values())
    found = innovations(equations, query.kept, query.given, values, domain.is_number)

    def logarithm(x: int, times: int) -> int:
        return (
            0 if x == domain.one else domain.multiply(domain.number(times), domain.call("log", x))
        )

    squares: defaultdict[int, list[int]] = defaultdict(list)
    for residual, variance in found.residuals:
        squares[variance].append(domain.multiply(residual, residual))
    terms = [logarithm(domain.multiply(domain.number(2), domain.call("pi")), found.dimension)]
    terms.append(logarithm(reader.value(flat_volume), 1))
    terms += [logarithm(domain.multiply(x, x), -exponent) for x, exponent in found.volumes]
    terms += [logarithm(x, 1) for x in found.precisions]
    for variance, own in squares.items():
        distance = domain.multiply(fold_in_pairs(domain.add, own), domain.reciprocal(variance))
        terms.append(domain.add(logarithm(variance, len(own)), distance))
    density = domain.multiply(domain.number(Fraction(-1, 2)), fold_in_pairs(domain.add, terms))
    # Reversing arrows is Givens rotation without the roots, and is as stable.
    reader.note_stable()
    return density
