"""Questions about models with calls, against mpmath at one real point."""

from itertools import combinations
from random import Random

import mpmath
import pytest
import sympy

import gaussym as gs
from gaussym.analysis.observation import Observation

# The members of a group are equal for a and b between 0 and 1, or nearly so.
MODULAR = [
    ("1 - sqrt(1 - a^2)^4", "2*a^2 - a^4", "sqrt(1 - a^2)"),
    ("cos(2*a)", "1 - 2*sin(a)^2", "cos(a/3)"),
    ("sin(a - b)", "sin(a)*cos(b) - cos(a)*sin(b)", "sin(a*b)"),
    ("cos(3*a*b + 1)", "cos(3*a*b)*cos(1) - sin(3*a*b)*sin(1)", "cos(2*a + 1)"),
    ("exp(0.3*a)*exp(0.7*a - b)", "exp(a)/exp(b)", "exp(a/b)"),
    ("tanh(a)*cosh(a)", "sinh(a/2)*2*cosh(a/2)", "(exp(a) - exp(-a))/2"),
    ("log(6*a*b)", "log(2*a) + log(3*b)", "log(a + b)"),
    ("log(1 - exp(-a)^2*b^2 + 1)", "log(1 + exp(b))", "log(2 + 2*exp(b)) - log(2)"),
    ("(4*a)^b", "2^(2*b)*a^b", "a^(b/2)"),
    ("sqrt(6)*sqrt(a)", "sqrt(2*a)*sqrt(3)", "sqrt(5*a)"),
    ("a^(1/3)*a^(1/2)", "a^(5/6)", "a^0.999"),
    ("sqrt(a)*sqrt(b)", "sqrt(a*b)", "sqrt(a + b)"),
    ("exp(-sqrt(3)/a)", "exp(-sqrt(3)/(2*a))^2", "exp(-1/a)"),
    ("sqrt(1 - exp(-2*a))", "exp(-a)", "asin(b)"),
    ("exp(-exp(a))*exp(b*exp(a))", "exp((b - 1)*exp(a))", "cos(exp(a))"),
    ("exp(-1/(1 + a))*exp(b)", "exp(b)*exp(-1/(2 + 2*a))^2", "exp(-b/(1 + a))"),
    ("sqrt(1000003*1000033*a)", "sqrt(1000003*1000033)*sqrt(a)", "atan(a)*exp(a)"),
    ("sqrt(1 + sqrt(a))^4", "(1 + sqrt(a))^2", "sqrt(1 + sqrt(a))"),
    ("sqrt(b + sqrt(1 - a))*sqrt(b - sqrt(1 - a)/9)", "sqrt(1 - a)", "a"),
    ("sqrt(2 + sqrt(1 + a^(1/3)))", "a^(1/3)", "sqrt(b)*a"),
]
REAL = [
    ("sqrt(1000003*1000033)*a/10^6", "sqrt(1000003)*sqrt(1000033)*a/10^6", "b"),
    ("(1000003^3)^(1/6)*a", "sqrt(1000003)*a", "b"),
    ("exp(1/(a + a^2))", "exp(1/a)*exp(-1/(1 + a))", "b"),
    ("cos(asin(a))", "sqrt(1 - a^2)", "atan(b)"),
    ("exp(log(a)/2)", "sqrt(a)", "sqrt(1 + sqrt(b))"),
    ("2*atanh(a)", "log(1 + a) - log(1 - a)", "log(b)"),
    ("a*cos(4*atan(1)/5)", "a*(1 + sqrt(5))/4", "b"),
    ("sqrt(exp(a))", "exp(a/2)", "sqrt(exp(a) + b)"),
    ("log(1 + tanh(a)) - log(1 - tanh(a))", "2*a", "b"),
    ("exp(a/(1 + a))*exp(1/(1 + a))", "exp(1)", "b"),
    ("sqrt(1 + a + 2*sqrt(a))", "1 + sqrt(a)", "b"),
    ("sqrt(1 + sqrt(a))*sqrt(1 - sqrt(a))", "sqrt(1 - a)", "b"),
]
GROUPS = MODULAR + REAL
SIZE = 5

mp = mpmath.MPContext()
mp.dps = 120
TINY = mp.mpf(10) ** -40


def cells(group, seed):
    """The slopes and the variances, with two paths from x0 to x2 that may cancel."""
    random = Random(seed)
    slopes = {(1, 0): group[0], (2, 1): "1", (2, 0): f"-({random.choice(group[1:])})"}
    slopes |= {(i, random.randrange(3)): random.choice([*group, "c"]) for i in (3, 3, 4, 4)}
    return slopes, [random.choice(["1", "v", f"({random.choice(group)})^2"]) for _ in range(SIZE)]


def build(slopes, variances):
    terms = [[f"({x})*x{j}" for (k, j), x in slopes.items() if k == i] for i in range(SIZE)]
    lines = [f"x{i} = " + " + ".join([*terms[i], f"N(0, {variances[i]})"]) for i in range(SIZE)]
    return gs.Model.parse("\n".join(lines))


def covariance(slopes, variances, at, kept, given):
    def value(text):
        formula = sympy.sympify(text, rational=True)
        return mp.mpf(formula.evalf(mp.dps, subs=at, maxn=300))

    structure = mp.eye(SIZE)
    for cell, x in slopes.items():
        structure[cell] = -value(x)
    v = structure**-1 * mp.diag(list(map(value, variances))) * (structure**-1).T
    for z in given:
        v -= v[:, z] * v[z, :] / v[z, z]
    return mp.matrix([[v[i, j] for j in kept] for i in kept])


def check(group, seed):
    slopes, variances = cells(group, seed)
    model = build(slopes, variances)
    kept, given = [(range(5), []), ([0, 2, 3, 4], []), ([0, 2, 3, 4], [1]), ([2, 3], [])][seed % 4]
    asked = model.given({f"x{z}": 0 for z in given}).marginal([f"x{i}" for i in kept])
    names, found = asked.variables, asked.identify()
    at = {name: 1 / mp.sqrt(2.1 + k) for k, name in enumerate("abcv")}
    v = covariance(slopes, variances, at, kept, given)

    step = TINY * 1e-15
    moved = [
        covariance(slopes, variances, at | {name: at[name] + step}, kept, given) - v
        for name in found.parameters
    ]
    sizes = mp.svd_r(mp.matrix([list(x / step) for x in moved]), compute_uv=False)
    assert found.rank == sum(x > TINY for x in sizes)

    listed = {(x, y) for x, y, others in asked.independencies() if not others}
    for i, j in combinations(range(len(names)), 2):
        is_zero = abs(v[i, j]) < TINY
        assert asked.independent(names[i], names[j]) == is_zero == ((names[i], names[j]) in listed)

    expected = set()
    for a, *others in combinations(range(len(names)), 4):
        for b in others:
            c, d = (k for k in others if k != b)
            if abs(v[a, c] * v[b, d] - v[a, d] * v[b, c]) < TINY:
                expected.add(tuple(names[k] for k in (a, b, c, d)))
    assert set(asked.tetrads()) == expected


@pytest.mark.parametrize("seed", range(len(GROUPS)))
def test_answers_agree_with_mpmath(seed):
    check(GROUPS[seed], seed)


@pytest.mark.parametrize("group", GROUPS)
def test_only_calls_of_unknown_relations_need_real_points(group):
    model = gs.Model.from_matrices(
        gs.identity(3), gs.diagonal([f"({x})^2 + ({x}) + 1" for x in group])
    )
    assert bool(Observation(model).equations.sampler().regions) == (group in MODULAR)


def test_a_power_of_minus_one_is_no_parameter():
    model = gs.Model.parse("x = N(0, 1); m = (-1)^t*x; y = (-1)^t*m - x + N(0, 1)")
    assert model.independent("x", "y")


def test_multiples_of_pi():
    a, f = sympy.symbols("a f")
    angle = 2 * sympy.pi * f
    variances = [a * sympy.cos(2 * angle), a * (1 - 2 * sympy.sin(angle) ** 2)]
    assert gs.Model.from_matrices(gs.identity(2), gs.diagonal(variances)).identify().rank == 1
    variances = [
        a + f * sympy.cos(sympy.pi / 9, evaluate=False) ** 3,
        a + f * (3 * sympy.cos(sympy.pi / 9) / 4 + sympy.Rational(1, 8)),
    ]
    assert gs.Model.from_matrices(gs.identity(2), gs.diagonal(variances)).identify().rank == 1
