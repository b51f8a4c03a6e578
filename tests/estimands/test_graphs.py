"""Mixed graphs on four nodes: the number of solutions, and each estimand at exact numbers."""

import math
import random

import pytest
import sympy

import gaussym as gs

# Arrows, correlated errors and solutions. This is a seeded sample of all graphs on four nodes,
# whose solutions were counted with Singular, modulo a prime, at two random points.
GRAPHS = [
    ("01 02 10 30", "03 23", 1),
    ("01 02 12 13", "12 13", 1),
    ("01", "02 23", 1),
    ("01 12 20 30", "12", 1),
    ("01 10 20", "12 13 23", 1),
    ("01 02 31", "02 03 12", 1),
    ("01 02 10", "02 03 12", 1),
    ("01 21", "01 02 03", 1),
    ("01 02 30", "01 02 12", 1),
    ("01 02 10 21 30", "02", 1),
    ("01 02 30", "12 13", 1),
    ("01 10 20 32", "13 23", 1),
    ("01 02 03 12", "23", 1),
    ("01 12 32", "01 03", 1),
    ("01 02 03", "01 02 03", 2),
    ("01 02 03 10 21 31", "", 2),
    ("01 02 10 21 30", "23", 2),
    ("01 10 23 32", "02 13", 2),
    ("01 02 10 12 23 30", "", 2),
    ("01 02 10 23 31", "12", 2),
    ("01 02 10 23 30", "13", 3),
    ("01 02 12 23 30", "13", 3),
    ("01 02 10 23 31", "03", 3),
    ("01 02 12 13 32", "01", math.inf),
    ("01 02 12", "01 13 23", math.inf),
    ("01 02 10 23 32", "", math.inf),
]


def model_of(arrows, covariances, nodes=4):
    lines = [f"cov(x{a}, x{b}) = c{a}{b}" for a, b in covariances.split()]
    for i in map(str, range(nodes)):
        parents = "".join(f"b{a}{b}*x{a} + " for a, b in arrows.split() if b == i)
        lines.append(f"x{i} = {parents}N(0, v{i})")
    return gs.Model.parse("\n".join(lines))


def planted(arrows, covariances, nodes=4):
    """Random values, and the covariance that they give, by dense rational arithmetic."""
    rng, values = random.Random(1), {}
    structure, errors = sympy.eye(nodes), sympy.zeros(nodes)

    def draw(name):
        return values.setdefault(name, sympy.Rational(rng.randint(1, 999), 1009))

    for a, b in arrows.split():
        structure[int(b), int(a)] = -draw(f"b{a}{b}")
    for a, b in covariances.split():
        errors[int(a), int(b)] = errors[int(b), int(a)] = draw(f"c{a}{b}")
    for i in range(nodes):
        errors[i, i] = draw(f"v{i}")
    inverse = structure.inv()
    covariance = inverse * errors * inverse.T
    moments = {f"cov(x{i}, x{j})": covariance[i, j] for i in range(nodes) for j in range(nodes)}
    return values, moments


def evaluated(formula, numbers):
    if isinstance(formula, gs.Steps):
        floats = {name: float(numbers[name]) for name in formula.parameters}
        return pytest.approx(formula.compile()(floats).item(), abs=1e-6)
    atoms = formula.atoms(sympy.Function, sympy.Symbol)
    return formula.xreplace({x: numbers[str(x)] for x in atoms if str(x) in numbers})


@pytest.mark.parametrize(("arrows", "covariances", "solutions"), GRAPHS)
def test_solutions_and_estimands(arrows, covariances, solutions):
    model = model_of(arrows, covariances)
    found = model.identify()
    assert found.solutions == solutions
    values, moments = planted(arrows, covariances)
    formulas = model.estimand(found.identified if solutions == 1 else found.identified[:3])
    for name, formula in formulas.items():
        is_steps = isinstance(formula, gs.Steps)
        is_polynomial = name in (formula.parameters if is_steps else map(str, formula.free_symbols))
        assert not (is_polynomial and solutions == 1)
        expected = 0 if is_polynomial else values[name]
        assert evaluated(formula, moments | values) == (float(expected) if is_steps else expected)


def test_a_long_formula_comes_in_steps():
    arrows, covariances = "01 12 23 34 45 50 03 14", "02 35"
    values, moments = planted(arrows, covariances, nodes=6)
    formulas = model_of(arrows, covariances, nodes=6).estimand()
    long = {name: x for name, x in formulas.items() if isinstance(x, gs.Steps)}
    assert long
    for name, steps in long.items():
        assert evaluated(steps, moments) == float(values[name])


def test_vermas_constraint_is_listed():
    arrows, covariances = "01 12 02 23", "13"
    found = model_of(arrows, covariances).constraints()
    assert (found.count, found.unlisted) == (1, 0)
    (formula,) = found.formulas
    assert evaluated(formula, planted(arrows, covariances)[1]) == 0
    assert evaluated(formula, planted(arrows + " 03", covariances)[1]) != 0


def test_a_constraint_without_estimands_is_counted():
    signs = gs.Model.parse("x = N(0, s^2); y = N(0, s^4)").constraints()
    assert (signs.count, signs.formulas, signs.unlisted) == (2, (), 1)  # x ⊥ y is the other
