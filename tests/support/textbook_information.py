"""The Fisher information by its textbook formula, in fractions."""

from fractions import Fraction

import numpy as np

import oracle


def inverse(matrix):
    found = oracle.inverse(matrix.tolist())
    return None if found is None else np.array(found)


def textbook(model, point):
    """½ tr(K ∂ₚV K ∂_qV) + ∂ₚμᵀ K ∂_qμ, for a model whose cells are linear in each parameter."""
    point = {name: Fraction(str(x)) for name, x in point.items()}

    def matrices(at):
        return [np.array(oracle.at(matrix, at)) for matrix in model.system.matrices]

    structure, errors, intercepts = here = matrices(point)
    seen = [model.variables.index(name) for name in model.observed]
    solved = inverse(structure)
    mean, covariance = solved @ intercepts, solved @ errors @ solved.T
    precision = inverse(covariance[np.ix_(seen, seen)])
    spreads, shifts = [], []
    for name in model.parameters:
        there = matrices(point | {name: point[name] + 1})
        dl, do, dc = (b - a for a, b in zip(here, there, strict=True))
        half = solved @ (do @ solved.T / 2 - dl @ covariance)
        spreads.append(precision @ (half + half.T)[np.ix_(seen, seen)])
        shifts.append((solved @ (dc - dl @ mean))[seen, 0])
    traces = np.array([[(a * b.T).sum() / 2 for a in spreads] for b in spreads])
    return traces + np.array(shifts) @ precision @ np.array(shifts).T
