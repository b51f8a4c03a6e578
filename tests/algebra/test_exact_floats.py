"""`to_numpy` by exact sums, against fractions: each entry is the float nearest to its value."""

from fractions import Fraction
from math import prod
from random import Random

import pytest

import gaussym as gs
import oracle
from gaussym.algebra.evaluation.exact import exact_floats


def fraction(formula, point):
    above, below = (sum(c * prod(point[g] ** e for g, e in m) for m, c in side) for side in formula)
    return Fraction(above) / below


def check(matrix, point):
    found = matrix.to_numpy(point)
    for cell, formula in matrix.formulas().items():
        assert found[cell] == float(fraction(formula, point))


@pytest.mark.parametrize("seed", range(6))
def test_random_long_sums(seed, backend):
    random = Random(seed)

    def polynomial():
        powers = ("*".join(f"{x}^{random.randrange(5)}" for x in "abc") for _ in range(30))
        return " + ".join(f"({random.randint(-9, 9)})*{x}" for x in powers)

    p, q = polynomial(), polynomial()
    matrix = gs.Matrix([[p, f"-3*a*({p})", f"({p})/({q})^2", f"c/(2*b*({q}))"]], backend)
    sizes = [1, 1, Fraction(1, 10**12), -(10**9)]
    check(matrix, {x: Fraction(random.randrange(1, 999), 77) * random.choice(sizes) for x in "abc"})


def test_sums_of_one_size_and_degree_stay_apart():
    check(gs.Matrix([["a + b", "a - b", "a*b + 1", "2*a + b", "a + b"]]), {"a": 3, "b": 5})


@pytest.mark.parametrize("first_variance", [Fraction(7, 3), Fraction(-1, 10**30), 0])
def test_precision_of_a_factor_model(first_variance):
    text = "f =~ x1 + x2 + x3 + x4\ng =~ x5 + x6 + x7 + x8\nh =~ x9 + x10 + x11"
    model = gs.Model.from_lavaan(text)
    observed = model.marginal(model.observed)
    point = {p: Fraction(3 + k * k, 11) for k, p in enumerate(model.parameters)}
    point["v_x1"] = first_variance
    expected = oracle.inverse(oracle.at(observed.covariance(), point))
    found = observed.precision().to_numpy(point)
    assert found.tolist() == [list(map(float, row)) for row in expected]


def test_a_sum_that_cancels_is_exactly_zero(backend):
    x = gs.Matrix([["(a - 3*b)*(1 + a + b)^6", "-a*c"]], backend)
    assert str(x.to_numpy({"a": 0.3, "b": 0.1, "c": 0}).tolist()) == "[[0.0, 0.0]]"


@pytest.mark.parametrize(
    ("formula", "a"),
    [("1/(1 - a)", 1), ("a^40", 10**10), ("1 + a^9000", Fraction(1, 10**30))],
    ids=["pole", "overflow", "long numbers"],
)
def test_what_is_left_to_a_program(formula, a):
    x = gs.Scalar(formula)
    assert exact_floats(x.field, [x.entry], {"a": Fraction(a)}) is None


@pytest.mark.parametrize("a", [0, Fraction(-2, 7), 5])
def test_substitution_in_a_long_sum(a, backend):
    x = gs.Scalar("(a + 2*b - 1)^7*a^2", backend)
    assert x.subs({"a": a, "b": "1/3"}).constant == (a - Fraction(1, 3)) ** 7 * a**2


@pytest.mark.parametrize("value", [0, 3, Fraction(-2, 7)])
def test_some_values_in_a_long_sum_of_many_parameters(value):
    wide = " + ".join(f"x{i}" for i in range(30))
    x = gs.Scalar(f"(a^3 - 2*a*b + b^2 + 5)*({wide})^3/(1 + a + x1)")
    found = x.subs({"a": value, "b": "5/3"})
    point = {f"x{i}": Fraction(i + 2, 3) for i in range(30)}
    assert found.parameters == tuple(point)
    expected = fraction(x.formula(), point | {"a": value, "b": Fraction(5, 3)})
    assert fraction(found.formula(), point) == expected
