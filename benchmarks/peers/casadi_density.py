"""A log density in CasADi's scalar graphs, by its best recipe."""

import math

import casadi as ca
import numpy as np


def log_density(model, observed, names):
    """A `casadi.Function` of one vector of these names, for a model with independent errors.

    The hidden variables are eliminated in the sparse K. With r = L[:, observed]·y and
    b = L[:, hidden]ᵀ Ω⁻¹ r, −2 log p = n log 2π + log det Ω + log det K + rᵀΩ⁻¹r − bᵀK⁻¹b.
    """
    vector = ca.SX.sym("p", len(names))
    symbols = dict(zip(names, ca.vertsplit(vector), strict=True))
    structure, errors = (_read(x, symbols) for x in (model.system.structure, model.system.errors))
    seen = [model.system.index[name] for name in observed]
    hidden = structure[:, sorted(set(range(structure.shape[0])).difference(seen))]
    variances = ca.diag(errors)
    residuals = ca.mtimes(structure[:, seen], ca.vertcat(*map(symbols.get, observed)))
    weighted = ca.mtimes(hidden.T, ca.diag(1 / variances))
    pivots, upper, order = ca.ldl(ca.mtimes(weighted, hidden), True)
    pull = ca.mtimes(weighted, residuals)
    explained = ca.dot(pull, ca.ldl_solve(ca.densify(pull), pivots, upper, order))
    spread = (
        len(seen) * math.log(2 * math.pi) + ca.sum1(ca.log(variances)) + ca.sum1(ca.log(pivots))
    )
    total = spread + ca.dot(residuals, residuals / variances) - explained
    return ca.Function("evaluate", [vector], [-total / 2], {"cse": True})


def buffered(function, values):
    """A call without CasADi's conversions of arguments, on an array with a row for each point."""
    buffer, run = function.buffer()
    result = np.empty(function.numel_out(0))
    buffer.set_res(0, memoryview(result))

    def call():
        buffer.set_arg(0, memoryview(values))
        run()
        return result

    return call


def _read(matrix, symbols):
    """Each entry of these models is a number, or a multiple of one parameter."""
    cells = {}
    for cell, formula in matrix.formulas().items():
        ((monomial, coefficient),) = formula.numerator
        cells[cell] = coefficient * math.prod(
            (symbols[name] for name, _ in monomial), start=ca.SX(1)
        )
    down, across = zip(*sorted(cells, key=lambda cell: cell[::-1]), strict=True)
    pattern = ca.Sparsity.triplet(*matrix.shape, down, across)
    return ca.SX(pattern, ca.vertcat(*(cells[cell] for cell in zip(down, across, strict=True))))
