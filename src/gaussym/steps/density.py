"""The log density as steps."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction

from gaussym.algebra import fold_in_pairs
from gaussym.model.density.innovations import innovations
from gaussym.model.density.residuals import Residuals
from gaussym.model.query import Query
from gaussym.steps.reading import Reader


def log_density(reader: Reader, query: Query, values: Mapping[int, int]) -> int:
    """−½ Σ (log 2π + log sᵢ + eᵢ²/sᵢ), over the innovations eᵢ and their variances sᵢ."""
    domain, system = reader.domain, query.system
    known = {j: values[j] for j in query.given or query.kept}
    structure, intercepts = map(reader.matrix, (system.structure, system.intercepts))
    equations = Residuals.of(structure, reader.covariance(system.errors), intercepts, known)
    reader.variances.update(residual.variance for residual in equations.rows.values())
    residuals, volumes = innovations(equations, query.kept, query.given, values)

    def logarithm(x: int, times: int) -> int:
        return (
            0 if x == domain.one else domain.multiply(domain.number(times), domain.call("log", x))
        )

    squares: defaultdict[int, list[int]] = defaultdict(list)
    for residual, variance in residuals:
        squares[variance].append(domain.multiply(residual, residual))
    terms = [logarithm(domain.multiply(domain.number(2), domain.call("pi")), len(residuals))]
    terms += [logarithm(domain.multiply(x, x), -exponent) for x, exponent in volumes]
    for variance, own in squares.items():
        distance = domain.multiply(fold_in_pairs(domain.add, own), domain.reciprocal(variance))
        terms.append(domain.add(logarithm(variance, len(own)), distance))
    return domain.multiply(domain.number(Fraction(-1, 2)), fold_in_pairs(domain.add, terms))
