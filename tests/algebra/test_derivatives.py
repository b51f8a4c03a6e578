"""Derivatives of fractions are right and in lowest terms, against SymPy's own."""

from random import Random

import pytest
import sympy

import gaussym as gs

FACTORS = ["a", "b", "2", "(1+a*b)", "(a-b)", "(b+c)", "(1-a^2)", "(a^2+b^2)", "(a+c^2)"]


@pytest.mark.parametrize("seed", range(12))
def test_a_derivative_is_in_lowest_terms(seed, backend):
    random = Random(seed)
    # A summand without a cancels a factor of the denominator from the derivative.
    text = " + ".join(
        f"{random.choice(FACTORS)}/({'*'.join(random.choices(FACTORS, k=k))})" for k in (1, 3)
    )
    found = gs.Scalar(text, backend).diff("a")
    above, below = sympy.fraction(sympy.cancel(sympy.sympify(text).diff("a")))
    assert found.formula() == (gs.Scalar(above, backend) / below).formula()
