"""Random designs against dense NumPy, at sizes that the derivation's own check does not use."""

import random
from itertools import product

import numpy as np
import pytest

import gaussym as gs
from random_designs import SIZES, Design, evaluate, member, number

SECOND = {"i": "p", "j": "q", "h": "r"}
SIZE_SETS = [(1, 1, 1), (5, 1, 2), (1, 5, 1), (2, 5, 1)]


def all_sizes(design, formula):
    for values in SIZE_SETS:
        sizes = dict(zip(SIZES.values(), values, strict=True))
        is_covered = all(bound.subs(sizes) for bound in formula.domain)
        if is_covered and np.linalg.eigvalsh(design.moments(sizes)[1]).min() > 0:
            yield sizes


def places(variables, families):
    return [k for k, (family, _) in enumerate(variables) if family in families]


def conditioned(design, sizes, kept, given):
    """The kept variables, their data, and their moments given the others' data."""
    variables, (mean, covariance) = design.variables(sizes), design.moments(sizes)
    a, b = places(variables, kept), places(variables, given)
    data = np.array([number(family, *units) for family, units in variables])
    gain = covariance[np.ix_(a, b)] @ np.linalg.inv(covariance[np.ix_(b, b)])
    spread = covariance[np.ix_(a, a)] - gain @ covariance[np.ix_(b, a)]
    return [variables[k] for k in a], data[a], mean[a] + gain @ (data - mean)[b], spread


def check_moments(seed, varying):
    design, chance = Design(seed, varying), random.Random(seed)
    names = chance.sample(list(design.families), len(design.families))
    count = chance.randrange(len(names))
    given, kept = names[:count], names[count : count + chance.choice([1, 2])]
    moments = gs.Multilevel.parse(design.text).given(given).marginal(kept).moments
    x, y = kept[0], kept[-1]
    rows, columns = design.families[x], [SECOND[i] for i in design.families[y]]
    first, second = member(x, rows), member(y, columns)
    mean, determinant, density = moments.mean(first), moments.determinant(), moments.log_density()
    entries = moments.covariance(first, second), moments.precision(first, second)
    checked = list(all_sizes(design, mean))
    assert checked
    for sizes in checked:
        variables, data, mu, V = conditioned(design, sizes, kept, given)
        K = np.linalg.inv(V)
        cells = list(product(places(variables, [x]), places(variables, [y])))
        for i, j in chance.sample(cells, min(len(cells), 6)):
            units = zip([*rows, *columns], [*variables[i][1], *variables[j][1]], strict=True)
            scope = sizes | dict(units)
            found = [evaluate(formula.expression, scope) for formula in (mean, *entries)]
            assert found == pytest.approx([mu[i], V[i, j], K[i, j]], abs=1e-8)
        assert evaluate(determinant.expression, sizes) == pytest.approx(np.linalg.det(V))
        expected = np.linalg.slogdet(2 * np.pi * V)[1] + (data - mu) @ K @ (data - mu)
        assert evaluate(density.expression, sizes) == pytest.approx(-expected / 2)


def check_information(seed, varying):
    design = Design(seed, varying)
    observed = list(design.families)[-1:]
    model = gs.Multilevel.parse(design.text).marginal(observed)
    model = model.with_known([name for name in model.parameters if "[" in name])
    information = model.fisher_information()
    for values in (1, 1, 1), (5, 1, 2), (2, 5, 1):
        sizes = dict(zip(SIZES.values(), values, strict=True))
        rows = places(design.variables(sizes), observed)

        def moments(name=None, step=0, sizes=sizes, rows=rows):
            mean, covariance = design.moments(sizes, {name: step})
            return mean[rows], covariance[np.ix_(rows, rows)]

        K, slopes = np.linalg.inv(moments()[1]), {}
        for name in information.row_names:
            pairs = zip(moments(name, 1e-5), moments(name, -1e-5), strict=True)
            slopes[name] = [(up - down) / 2e-5 for up, down in pairs]
        for (p, (dm, dV)), (q, (em, eV)) in product(slopes.items(), repeat=2):
            expected = np.trace(K @ dV @ K @ eV) / 2 + dm @ K @ em
            assert evaluate(information[p, q], sizes) == pytest.approx(expected, 1e-5, 1e-7)


@pytest.mark.parametrize("varying", [False, True])
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 8, 13])
def test_moments_and_densities(seed, varying):
    check_moments(seed, varying)


@pytest.mark.parametrize("varying", [False, True])
@pytest.mark.parametrize("seed", [1, 2])
def test_information(seed, varying):
    check_information(seed, varying)
