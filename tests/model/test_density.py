"""The log density is right in floats, in SymPy and compiled."""

import math
from fractions import Fraction
from random import Random

import mpmath
import numpy as np
import pytest
import sympy

import gaussym as gs


def by_mpmath(gaussian, point, data):
    """The density from the exact moments, with 150 digits."""
    numbers = gaussian.subs({name: point[name] for name in gaussian.parameters})
    with mpmath.workdps(150):
        V, mean = (mpmath.matrix(x.to_sympy()) for x in (numbers.covariance(), numbers.mean()))
        gaps = mpmath.matrix([mpmath.mpf(repr(y)) for y in data]) - mean
        distance = (gaps.T * mpmath.lu_solve(V, gaps))[0]
        return float(-(mpmath.log(mpmath.det(2 * mpmath.pi * V)) + distance) / 2)


def check(gaussian, point, data, expected=None, in_sympy=1e-9):
    values = point | dict(zip(gaussian.variables, data, strict=True))
    expected = by_mpmath(gaussian, point, data) if expected is None else expected
    assert float(gaussian.log_density().subs(values)) == pytest.approx(expected, rel=in_sympy)
    compiled = gaussian.log_density_matrix().compile()
    assert compiled(values)[0, 0] == pytest.approx(expected, rel=1e-9)


def observed(text):
    model = gs.Model.parse(text)
    return model.marginal(model.observed)


def test_a_stationary_chain():
    chain = observed("y[1] = N(0, 1); y[t] = r*y[t-1] + N(0, 1 - r^2) for t in 2..20")
    check(chain, {"r": 0.9}, [0.0] * 20, -10 * math.log(2 * math.pi) - 9.5 * math.log(0.19))


def test_a_stationary_chain_in_noise():
    text = """x[0] = N(0, 1); x[t] = a*x[t-1] + N(0, 1 - a^2) for t in 1..20
        y[t] = x[t] + N(0, w) for t in 1..20; latent x"""
    check(observed(text), {"a": 0.95, "w": 0.1}, [1.0] * 20)


def test_a_far_origin():
    check(observed("x = N(mu, v)"), {"mu": 1.7e9, "v": 1.0}, [1.7e9 + 1], -1.4189385332046727)
    # A weight times 1.7e9 is rounded at 1e-7, as the data themselves are.
    shared = observed("u = N(mu, t); y[i] = u + N(0, s) for i in 1..5; latent u")
    check(shared, {"mu": 1.7e9, "t": 2.0, "s": 0.5}, [1.7e9 + k for k in range(5)], in_sympy=1e-7)


@pytest.mark.parametrize(("n", "v"), [(200, 100.0), (100, 1e-4)])
def test_many_observations(n, v):
    function = observed(f"y[i] = N(mu, v) for i in 1..{n}").log_density_matrix().compile()
    found = function({f"y{i + 1}": 0.01 for i in range(n)}, mu=0, v=v)
    assert found == pytest.approx(-n * (math.log(2 * math.pi * v) + 1e-4 / v) / 2, rel=1e-9)


MODELS = [
    """x[0] = N(m, u); x[t] = a*x[t-1] + N(0, u) for t in 1..6
       y[t] = b*x[t] + N(0, v) for t in 1..6""",
    "x[t] = N(0, u) for t in 0..6; y[t] = m + x[t] + a*x[t-1] + b*x[0] for t in 1..6",
    """x[0] = N(0, u); x[1] = N(m, u); x[t] = a*x[t-1] + b*x[t-2] + N(0, u) for t in 2..5
       y[t] = x[t] + N(0, v) for t in 1..5""",
    "x = a*y + N(m, u); y = b*x/2 + N(0, v); z = x + N(0, v); w = z + y + N(0, u)",
    """x = N(m, u); y[i] = a*x + b + N(0, v) for i in 1..4
       cov(y[i], y[j]) = v/2^(j - i) for i in 1..4, j in i+1..4""",
]


@pytest.mark.parametrize("text", MODELS)
@pytest.mark.parametrize("seed", range(3))
def test_random_values(text, seed):
    random, gaussian = Random(f"{text}{seed}"), observed(text + "\nlatent x")
    if seed == 2:
        gaussian = gaussian.given({gaussian.variables[-1]: 0.4})
    slopes, variances = [-0.9, 0.9999, 1.5, -0.75, 1e-8, 0.0], [1e-6, 0.3, 1.0, 1e5]
    point = {name: random.choice(slopes) for name in "abm"}
    point |= {name: random.choice(variances) for name in "uv"}
    check(gaussian, point, [round(random.gauss(0, 2), 3) for _ in gaussian.variables])


def test_errors_whose_pivots_are_long_polynomials():
    text = """y[i] = N(0, 1 + w) for i in 1..10
        cov(y[i], y[j]) = a^(j - i) for i in 1..10, j in i+1..10"""
    check(observed(text), {"a": 0.999, "w": 0.01}, [1.0] * 10)


def test_powers_of_differences_in_the_equations():
    far = {"b": 1.0, "x": 1.7e9 + 1, "m": 1.7e9, "v": 1.0}
    check(observed("y = N(b*(x - m)^2, v)"), far, [1.0], -math.log(2 * math.pi) / 2)
    decayed = observed("x = N(0, 1); y = (1 - k)^40*x + N(0, 1 - (1 - k)^80)")
    check(decayed, {"k": 0.9}, [1.0, 1.0], -math.log(2 * math.pi) - 1)


def test_a_guarded_formula_expands_to_plain_symbols():
    y, t = sympy.symbols("y t")
    density = observed("y = N(1 + t + t^3, 1)").log_density()
    expected = -(sympy.log(2 * sympy.pi) + (y - 1 - t - t**3) ** 2) / 2
    assert sympy.expand(density - expected) == sympy.simplify(density - expected) == 0
    assert sympy.lambdify([y, t], density)(3, 1) == pytest.approx(-math.log(2 * math.pi) / 2)
    assert "exact" not in str(density) + sympy.latex(density)


def test_a_noise_of_zero_is_no_pole():
    walk = observed(
        """x[0] = 0; x[t] = x[t-1] + N(0, q) for t in 1..3
        y[t] = x[t] + N(0, w) for t in 1..3; latent x"""
    )
    check(walk, {"q": 2.0, "w": 0}, [1.0, 2.0, 0.5])


def test_an_error_with_covariances_and_no_variance():
    pair = observed("x = N(0, u); y = b*x + N(0, 0); z = y + N(0, v); cov(y, z) = c")
    with pytest.raises(gs.ModelError, match="no real value"):
        pair.log_density_matrix().to_numpy(dict.fromkeys("ubvcxyz", 1))
    values = {"u": 1, "b": 2, "v": 1, "c": Fraction(1, 4), "y": 1, "z": 0}
    V = sympy.Matrix([[4, 4.25], [4.25, 5.5]])
    expected = -(math.log((2 * math.pi) ** 2 * V.det()) + V.inv()[0, 0]) / 2
    assert float(pair.marginal(["y", "z"]).log_density().subs(values)) == pytest.approx(expected)


def test_two_negative_variances_have_no_density():
    function = observed("x = N(0, u); y = N(0, v)").log_density_matrix().compile()
    with pytest.raises(gs.ModelError, match="no real value"):
        function(u=-1, v=-1, x=0, y=0)


def test_a_formula_too_nested_for_sympy_is_expanded_and_still_right(monkeypatch):
    monkeypatch.setattr("gaussym.model.density.nested._MOST_NODES", 5)
    gaussian = observed("x = N(mu, 1); y = x + N(0, (1 - a)^8); latent x")
    check(gaussian, {"mu": 1.7e9, "a": 0.9}, [1.7e9 + 1])
    slope = gaussian.log_density().diff(sympy.Symbol("y")).subs({"a": 0, "mu": 0, "y": 4})
    assert slope == -2


def test_a_density_too_long_for_sympy_is_refused_and_has_steps():
    gaussian = gs.dlm(60).subs({"a": 1, "b": 1}).marginal("y")
    with pytest.raises(gs.TooLargeError, match=r"steps\.log_density"):
        gaussian.log_density()
    times = np.arange(1, 61)
    V = 2 * (1 + np.minimum.outer(times, times)) + 3 * np.eye(60)
    density = gaussian.steps.log_density().compile()(v2=2, w2=3, y=np.zeros(60))
    assert density.item() == pytest.approx(-np.linalg.slogdet(2 * np.pi * V)[1] / 2)
