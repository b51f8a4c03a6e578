"""Long sums are handed to SymPy already sorted, so they must be what SymPy itself would build."""

from random import Random

import pytest
import sympy

import gaussym as gs


@pytest.mark.parametrize("seed", range(30))
def test_a_long_sum_is_canonical(seed):
    random = Random(seed)
    symbols = [*sympy.symbols("a B x10 x2"), sympy.Symbol("p", positive=True)]

    def term():
        factors = random.sample(symbols, random.randrange(4))
        coefficient = random.choice([1, 1, -1, 2, -3, 10, 10**20])
        return coefficient * sympy.prod(x ** random.choice([1, 1, 2, 11]) for x in factors)

    expected = sympy.Add(*(term() for _ in range(random.randrange(8, 60))))
    assert gs.Scalar(expected).to_sympy().args == expected.args
