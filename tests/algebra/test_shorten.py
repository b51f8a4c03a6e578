"""`gs.shorten`, on each kind of thing that it takes."""

import pytest
import sympy
from sympy import Eq, KroneckerDelta, Piecewise, Rational, Sum, expand, log, sqrt

import gaussym as gs

a, b, v, w = sympy.symbols("a b v w")
i, n = sympy.symbols("i n", integer=True)
y = sympy.IndexedBase("y")

PRECISION = (1 + a**2) / v + b**2 / w


@pytest.mark.parametrize("given", [str, gs.Scalar, sympy.cancel])
def test_text_scalars_and_expressions(given):
    assert gs.shorten(given(PRECISION)) == PRECISION


@pytest.mark.parametrize("given", [list, gs.Matrix, sympy.Matrix, sympy.ImmutableMatrix])
def test_matrices(given):
    result = gs.shorten(given([[sympy.cancel(PRECISION), 0], [1, 2 * a + 2 * b]]))
    assert str(result.tolist()) == "[[b**2/w + (a**2 + 1)/v, 0], [1, 2*(a + b)]]"


@pytest.mark.parametrize(
    "text", ["2*(a + b)", "(a + b)/2", "v + 3*(a + b + w)", "1/(2*(a + b))", "log(2*(a + b))"]
)
def test_numbers_are_not_multiplied_into_sums(text):
    assert str(gs.shorten(text)) == text
    assert str(gs.shorten(sympy.sympify(text))) == text


@pytest.mark.parametrize(
    "short",
    [
        Sum((a - y[i]) ** 2 / v, (i, 1, n)) / n,
        (KroneckerDelta(i, n) - a / (v + n * a)) / v,
        v * (1 - a ** (2 * n + 2)) / (1 - a**2),
        (a + 1) * sympy.Function("cov")(a, b),
        (-1) ** n * (a + b),
        sympy.I * (a + b),
    ],
    ids=str,
)
def test_rational_parts_of_other_things(short):
    expanded = short.replace(Sum, lambda f, limits: Sum(expand(f), limits))
    assert gs.shorten(expanded if short.has(Sum) else expand(expanded)) == short


def test_cases_keep_their_conditions_and_relations_their_sides():
    cases = Piecewise((a**2 + 2 * a + 1, n > 0), (a * v + b * v, True))
    assert gs.shorten(cases) == Piecewise(((a + 1) ** 2, n > 0), (v * (a + b), True))
    assert gs.shorten(Eq(w, a * v + b * v)) == Eq(w, v * (a + b))


@pytest.mark.parametrize(
    "x", [sympy.oo, a + sympy.oo, sympy.nan, 2 * sympy.MatrixSymbol("A", 2, 2), (a + b + v) ** 500]
)
def test_what_cannot_be_shortened_comes_back(x):
    assert gs.shorten(x) == x


def test_a_log_density_and_a_formula_in_the_time_keep_their_values():
    density = gs.dlm(2).marginal(["y1", "y2"]).log_density()
    for x in density, gs.dlm_process().cov("y[t]", "y[t]"):
        symbols = sorted(x.free_symbols, key=str)
        point = {s: 3 if s.name == "t" else Rational(k + 2, 11) for k, s in enumerate(symbols)}
        assert float(gs.shorten(x).subs(point)) == pytest.approx(float(x.subs(point)), rel=1e-12)


def test_a_sum_too_large_to_expand_is_shortened_term_by_term():
    pairs = list(zip(sympy.symbols("s:40"), sympy.symbols("x:40"), strict=True))
    total = sum(expand((a - x) ** 2) / (s + v) + log(s * a + s * b) for s, x in pairs)
    assert gs.shorten(total) == sum((x - a) ** 2 / (s + v) + log(s * (a + b)) for s, x in pairs)


def test_symbols_are_the_users_own():
    other, dummy = sympy.Symbol("a", real=True), sympy.Dummy("a")
    assert gs.shorten(a * other + a * dummy) == a * (other + dummy)
    assert gs.shorten(gs.Scalar(other * b + other * v)) == other * (b + v)


def test_positive_names():
    text = "rho*sigma*tau/(sqrt(sigma^2)*sqrt(tau^2))"
    assert gs.shorten(text, positive=["sigma", "tau"]) == sympy.Symbol("rho")
    assert gs.shorten(text, positive="sigma").has(sympy.Symbol("tau"))
    assert gs.shorten(a * v / sqrt(v**2), positive=[v]) == a
    assert gs.shorten(a * v / sqrt(v**2)) != a
    assert gs.shorten(sqrt(y[i] ** 2), positive="y") == y[i]


def test_positive_symbols():
    s, t = sympy.symbols("s t", positive=True)
    assert gs.shorten(sqrt(expand((s + t) ** 2))) == s + t
    pair = gs.Model.from_matrices(gs.identity(2), [[s**2, a * s * t], [a * s * t, t**2]])
    assert pair.correlation().scalar(0, 1).text() == "a"


@pytest.mark.parametrize("x", ["sigma*a", sympy.Symbol("sigma") * a, [["sigma"]]])
def test_a_positive_name_that_is_not_there(x):
    with pytest.raises(gs.ModelError, match=r"unknown parameter 'sigm'.*sigma"):
        gs.shorten(x, positive="sigm")


def test_two_symbols_of_one_name_stay_apart():
    plain, positive, b = sympy.Symbol("a"), sympy.Symbol("a", positive=True), sympy.Symbol("b")
    assert gs.shorten(plain * b + positive * b) == b * (plain + positive)
