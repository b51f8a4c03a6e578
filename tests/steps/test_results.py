"""Steps give the results of the exact route, and the numbers of dense arithmetic."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import gaussym as gs
import oracle
from random_models import Draw, random_system, texts, values

MODELS = {
    "feedback": """
        z = m + N(0, u); x = a*y + g*z + N(0, v); y = b*x + N(0, w); cov(x, y) = c
    """,
    "exact relation": """
        f = N(0, p); h = k*f; x = h + N(0, u); y = m + l*h + N(0, v); z = f + N(0, v)
        latent f, h
    """,
    "calls": """
        x = N(0, exp(k)); y = cos(w)*x + N(0, sin(w)^2*exp(k)); z = tanh(t)*y + N(0, 1)
    """,
}


def close(compiled, point, expected):
    np.testing.assert_allclose(compiled.compile()(point), np.array(expected, float), 1e-9, 1e-12)


@pytest.mark.parametrize("seed", range(150))
def test_random_models_match_fractions(seed):
    draw = Draw(seed)
    random, size = draw.random, draw.random.randint(1, 7)
    structure, errors, intercepts = grids = random_system(draw, size)
    while oracle.inverse(values(structure)) is None:
        structure, errors, intercepts = grids = random_system(draw, size)
    model = gs.Model.from_matrices(texts(structure), texts(errors), intercepts=texts(intercepts))
    mean, covariance = oracle.moments(*map(values, grids))
    order = random.sample(range(size), size)
    given, kept = [], []
    for i in order:
        chosen = [*given, *kept, i]
        if oracle.inverse(oracle.pick(covariance, chosen, chosen)) and random.random() < 0.8:
            (given if kept and random.random() < 0.5 else kept).append(i)
    if not kept:
        kept = order[:1]
    point = draw.point | {f"x{i}": Fraction(random.randint(-99, 99), 7) for i in order}
    data = [point[f"x{i}"] for i in given]
    mean, covariance = oracle.conditional(mean, covariance, kept, given, data)
    steps = model.given([f"x{i}" for i in given]).marginal([f"x{i}" for i in kept]).steps

    assert oracle.at(steps.mean().expand(), point) == mean
    assert oracle.at(steps.covariance().expand(), point) == covariance
    close(steps.covariance(), point, covariance)
    variances = np.array([row[i] for i, row in enumerate(covariance)], float)
    if (variances > 0).all():
        scales = np.sqrt(np.outer(variances, variances))
        close(steps.correlation(), point, np.array(covariance, float) / scales)
    if (precision := oracle.inverse(covariance)) is None:
        with pytest.raises(gs.SingularMatrixError):
            steps.precision()
        return
    assert oracle.at(steps.precision().expand(), point) == precision
    gaps = oracle.plus([[point[f"x{i}"]] for i in kept], mean, -1)
    ((distance,),) = oracle.product(oracle.transpose(gaps), precision, gaps)
    minors = (oracle.pick(covariance, range(k + 1), range(k + 1)) for k in range(len(kept)))
    if all(oracle.determinant(minor) > 0 for minor in minors):
        spread = len(kept) * math.log(2 * math.pi) + math.log(oracle.determinant(covariance))
        close(steps.log_density(), point, [[-(spread + distance) / 2]])


@pytest.mark.parametrize("name", MODELS)
def test_expanding_gives_the_exact_result(name, backend):
    model = gs.Model.parse(MODELS[name], backend=backend)
    observed = model.marginal(model.observed)
    for gaussian in observed, observed.given("z"):
        for question in "mean", "covariance", "precision", "correlation":
            found, exact = (
                getattr(gaussian.steps, question)().expand(),
                getattr(gaussian, question)(),
            )
            assert found == exact
            assert (found.row_names, found.backend) == (exact.row_names, exact.backend)
    assert observed.steps.regression("y", on=["x", "z"]).expand() == observed.regression(
        "y", on=["x", "z"]
    )
    assert model.steps.jacobian().expand() == model.jacobian()
    pair = model.marginal(["x", "y"])
    assert pair.steps.log_density().expand() == pair.log_density_matrix()
    single = pair.given("x")
    assert single.steps.score().expand() == single.score()
    assert single.steps.fisher_information().expand() == single.fisher_information()


def test_information_and_delta_variance_expand(backend):
    model = gs.Model.parse(
        "x = m + N(0, u); y = a*x + N(0, v); z = b*y + c*x + N(0, w)", backend=backend
    )
    assert model.steps.fisher_information().expand() == model.fisher_information()
    assert model.steps.delta_variance("a*b").expand().scalar(0) == model.delta_variance_scalar(
        "a*b"
    )
    assert model.steps.delta_variance("a", {"m": 0, "u": 2, "v": 3}, n=6).expand() == [["1/4"]]


def test_a_parameter_in_an_exact_relation_is_known_without_error():
    model = gs.Model.parse("x = N(0, v); y = k*x")
    assert model.steps.delta_variance("k*v").expand() == [["2*k^2*v^2/n"]]
    with pytest.raises(gs.SingularMatrixError, match="infinite"):
        model.steps.fisher_information()


LATENT_MEDIATION = """
    X =~ x1 + x2 + x3; M =~ m1 + m2 + m3; Y =~ y1 + y2 + y3
    M ~ a*X; Y ~ b*M + c*X; indirect := a*b
"""


def test_the_delta_variance_of_a_latent_mediation_matches_finite_differences():
    model = gs.Model.from_lavaan(LATENT_MEDIATION)
    names = model.parameters
    theta = np.random.default_rng(0).uniform(0.4, 1.2, len(names))
    covariance = model.marginal(model.observed).covariance().compile()

    def at(theta):
        return covariance(dict(zip(names, theta, strict=True)))

    shifts = 1e-5 * np.eye(len(names))
    slopes = [np.linalg.solve(at(theta), at(theta + h) - at(theta - h)) / 2e-5 for h in shifts]
    information = np.einsum("pij,qji->pq", slopes, slopes) / 2
    point = dict(zip(names, theta, strict=True))
    gradient = np.array([{"a": point["b"], "b": point["a"]}.get(name, 0) for name in names])
    expected = gradient @ np.linalg.solve(information, gradient) / 200
    found = model.steps.delta_variance("indirect").compile()(point, n=200)
    assert found.item() == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    "coefficient",
    [
        *(f"{f}(t)" for f in ("abs", "exp", "log", "sqrt", "sin", "cos", "tan", "erfc")),
        *(f"{f}(t)" for f in ("sinh", "cosh", "tanh", "asin", "acos", "atan", "atanh")),
        "t^s",
        "t^(1/3)",
        "exp(-t)*pi()",
    ],
)
def test_the_score_is_the_slope_of_the_density(coefficient):
    model = gs.Model.parse(f"x = N(0, s); y = ({coefficient})*x + N(0, 2); z = y + N(0, t)")
    pair = model.marginal(["x", "z"])
    slope = gs.Scalar(coefficient).to_sympy()

    def density(s, t):
        b = float(slope.subs({"s": s, "t": t}))
        return multivariate_normal.logpdf([0.7, -1.1], cov=[[s, b * s], [b * s, b * b * s + 2 + t]])

    point, h = {"s": 1.3, "t": 0.4, "x": 0.7, "z": -1.1}, 1e-6
    close(pair.steps.log_density(), point, [[density(1.3, 0.4)]])
    differences = [
        density(1.3 + h, 0.4) - density(1.3 - h, 0.4),
        density(1.3, 0.4 + h) - density(1.3, 0.4 - h),
    ]
    found = pair.steps.score().compile()(point).ravel()
    np.testing.assert_allclose(found, np.array(differences) / (2 * h), 1e-6)


@pytest.mark.parametrize(
    "covariance", ["sqrt(u)*sqrt(v)", "sqrt(u)*sqrt(v)*cos(asin(r))/sqrt(1 - r^2)"]
)
def test_an_identity_among_calls_is_no_pivot(covariance):
    """The two errors are one, so x tells y exactly, and z is left with its own error."""
    model = gs.Model.parse(f"""
        x = N(0, u); y = N(0, v); cov(x, y) = {covariance}
        z = y + N(0, w); s = x + N(0, w)
    """)
    point = {"u": 4, "v": 9, "w": 5, "r": 0.3, "x": 2, "s": 1}
    part = model.given(["x", "s"]).marginal("z")
    close(part.steps.covariance(), point, [[5]])
    close(part.steps.mean(), point, [[3]])


def test_the_number_of_steps_follows_the_derivation():
    def chain(n):
        return gs.dlm(n).marginal([f"y{t}" for t in range(1, n + 1)]).steps

    assert len(chain(400).log_density()) <= 20 * 400
    assert len(chain(400).score()) <= 3 * len(chain(400).log_density())
    assert len(gs.ar1(400).given("x200").steps.mean()) <= 10 * 400
    numbers = gs.dlm(300).subs({"a": 0.9, "b": 0.7, "v2": 0.3, "w2": 1.1})
    assert (
        len(numbers.marginal([f"y{t}" for t in range(1, 301)]).steps.log_density().text(full=True))
        < 100_000
    )


def test_steps_and_their_functions_survive_pickling():
    steps = gs.dlm(2).given(["y1", "y2"]).steps.covariance()
    point = {"a": 0.5, "b": 2, "v2": 1, "w2": 3}
    expected = steps.expand().to_numpy(point)
    close(pickle.loads(pickle.dumps(steps)), point, expected)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(steps.compile()))(point), expected)


def test_the_budget_bounds_the_steps():
    with gs.budget(0.01), pytest.raises(gs.TooLargeError):
        gs.ar1(3000).steps.covariance()


def test_refusals_name_their_cause():
    model = gs.Model.parse("x = N(0, v); y = 2*x; z = 3")
    with pytest.raises(gs.SingularMatrixError, match="exact relation holds for x and y"):
        model.marginal(["x", "y"]).steps.log_density()
    with pytest.raises(gs.ModelError, match="z has variance 0"):
        model.steps.correlation()
    with pytest.raises(gs.SingularMatrixError, match="not known to identify"):
        gs.Model.parse("x = N(0, u + v)").steps.delta_variance("u")


def test_the_density_of_a_chain_with_several_states_is_linear_too():
    seasonal = """
        l[2] = N(0, p); l[t] = l[t-1] + N(0, q) for t in 3..n
        s[t] = N(0, p) for t in 0..2; s[t] = -s[t-1] - s[t-2] - s[t-3] + N(0, r) for t in 3..n
        y[t] = l[t] + s[t] + N(0, e) for t in 3..n
    """
    dynamic_factor = """
        f[0] = N(0, 1); f[t] = a*f[t-1] + N(0, 1) for t in 1..n; u[j] = N(0, g) for j in 1..3
        y[t,j] = l[j]*f[t] + u[j] + N(0, s) for t in 1..n, j in 1..3
    """
    for text in seasonal, dynamic_factor:
        models = (gs.Model.parse(text, sizes={"n": n}) for n in (40, 160))
        short, long = (len(model.marginal("y").steps.log_density()) for model in models)
        assert long < 4.5 * short
