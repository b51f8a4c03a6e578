"""Flat priors, against dense fractions at a variance so large that it is the limit."""

import json
import math
import runpy
from pathlib import Path
from random import Random

import numpy as np
import pytest
import sympy

import gaussym as gs
from limits import HUGE, close, limiting_density
from oracle import at, conditional, determinant, inverse, moments, product, transpose

SAVED = Path(__file__).parents[1] / "data" / "saved"
COMMON_MEAN = "mu = N(0, inf); y[j] = mu + N(0, s) for j in 1..3; latent mu"


def random_case(seed, backend):
    """A model with loops, correlated errors and exact equations, and its moments at HUGE."""
    rng = Random(seed)
    size = rng.randint(3, 6)
    while True:
        structure = [
            [
                1 if i == j else rng.randint(-2, 2) * (rng.random() < (0.6 if j < i else 0.1))
                for j in range(size)
            ]
            for i in range(size)
        ]
        if determinant(structure):
            break
    root = [
        [rng.randint(1, 2) if i == j else int(rng.random() < 0.1) for j in range(size)]
        for i in range(size)
    ]
    errors = product(root, transpose(root))
    intercepts = [[rng.randint(-3, 3)] for _ in range(size)]
    flat = rng.sample(range(size), rng.randint(1, 3))

    def with_variance(value):
        return [
            [value if i == j and i in flat else x for j, x in enumerate(row)]
            for i, row in enumerate(errors)
        ]

    model = gs.Model.from_matrices(
        structure, with_variance(math.inf), intercepts=intercepts, backend=backend
    )
    order = rng.sample(range(size), size)
    count = rng.randint(1, size - 1)
    kept, given = order[:count], order[count:][: rng.randint(0, size)]
    values = [rng.randint(-3, 3) for _ in given]
    view = model.given({f"x{i}": x for i, x in zip(given, values, strict=True)})
    expected = conditional(
        *moments(structure, with_variance(HUGE), intercepts), kept, given, values
    )
    return view.marginal([f"x{i}" for i in kept]), *expected


@pytest.mark.parametrize("seed", range(40))
def test_every_moment_is_the_limit_or_is_refused(seed, backend):
    view, mean, covariance = random_case(seed, backend)
    assert close(at(view.precision(), {}), inverse(covariance))
    assert view.steps.precision().expand() == view.precision()
    if max(covariance[i][i] for i in range(len(mean))) > 1e20:
        for moment in (
            view.mean,
            view.covariance,
            view.correlation,
            view.steps.mean,
            view.steps.covariance,
        ):
            with pytest.raises(gs.ImproperError, match="improper"):
                moment()
        return
    assert close(at(view.mean(), {}), mean)
    assert close(view.steps.mean().compile()(), mean)
    assert close(view.steps.covariance().compile()(), covariance)
    assert close(at(view.covariance(), {}), covariance)
    scale = np.sqrt(np.array(covariance, float).diagonal())
    assert close(
        view.correlation().to_numpy(), np.array(covariance, float) / np.outer(scale, scale)
    )


@pytest.mark.parametrize("seed", range(40))
def test_the_density_is_the_limit(seed):
    view, mean, covariance = random_case(seed, None)
    point = {name: k - 1 for k, name in enumerate(view.variables)}
    expected = limiting_density(mean, covariance, list(point.values()))
    assert float(view.log_density().subs(point)) == pytest.approx(expected)
    assert view.log_density_matrix().to_numpy(point)[0, 0] == pytest.approx(expected)
    assert view.steps.log_density().compile()(point) == pytest.approx(expected)


def test_the_density_is_the_restricted_likelihood(backend):
    model = gs.Model.parse(
        """a = N(0, inf); b = N(0, inf); u[i] = N(0, t) for i in 1..2
        y[i,j] = a + (i*j + D)*b + u[i] + N(0, s) for i in 1..2, j in 1..2; latent a, b, u""",
        backend=backend,
    )
    observed = model.marginal(model.observed)
    y, design = np.array([1.0, 3, 2, 7]), np.array([[1, 1], [1, 2], [1, 2], [1, 4.0]])

    def restricted(s, t):
        weights = np.linalg.inv(s * np.eye(4) + t * np.kron(np.eye(2), np.ones((2, 2))))
        gram = design.T @ weights @ design
        residuals = y - design @ np.linalg.solve(gram, design.T @ weights @ y)
        volume = np.log(np.linalg.det(gram) / np.linalg.det(weights))
        return -(2 * np.log(2 * np.pi) + volume + residuals @ weights @ residuals) / 2

    point = {"s": 2, "t": 3, "D": 5} | dict(zip(observed.variables, y, strict=True))
    assert float(observed.log_density().subs(point)) == pytest.approx(restricted(2, 3))
    assert observed.steps.score().expand() == observed.score()
    h = 1e-6
    slopes = [
        0,
        restricted(2 + h, 3) - restricted(2 - h, 3),
        restricted(2, 3 + h) - restricted(2, 3 - h),
    ]
    assert observed.score().to_numpy(point).ravel() == pytest.approx(
        np.array(slopes) / (2 * h), abs=1e-7
    )


def test_tied_covariates_are_no_pole_of_the_density():
    text = "a = N(0, inf); b = N(0, inf); y[i] = a + b*x[i] + N(0, s) for i in 1..3"
    model = gs.Model.parse(text)
    point = {"x1": 0, "x2": 0, "x3": 1, "y1": 1, "y2": 4, "y3": 2, "s": 2, "a": 2, "b": 0}
    # The line through (0, 5/2) and (1, 2) leaves the residuals ±3/2, and det XᵀX is 2.
    restricted = -(math.log(2 * math.pi * 2) + math.log(2) + 4.5 / 2) / 2
    posterior = -(2 * math.log(2 * math.pi * 2) - math.log(2) + 0.5 / 2) / 2
    for view, expected in (model.marginal("y"), restricted), (model.given("y"), posterior):
        assert float(view.log_density().subs(point)) == pytest.approx(expected)
        matrix = view.log_density_matrix()
        values = {name: point[name] for name in matrix.parameters}
        assert matrix.to_numpy(values)[0, 0] == pytest.approx(expected)
        assert view.steps.log_density().compile()(values) == pytest.approx(expected)


def test_differences_exist_under_a_flat_mean(backend):
    model = gs.Model.parse(COMMON_MEAN + "; d = y[1] - y[2]", backend=backend)
    assert model.marginal("d").covariance() == ["2*s"]
    assert model.marginal(["y1", "y2"]).precision() * "2*s" == [[1, -1], [-1, 1]]
    assert model.regression("y3", on=["y1", "y2"]) == ["1/2", "1/2"]
    assert sympy.expand(sum(trek.product for trek in model.treks("d", "d"))) == 2 * sympy.Symbol(
        "s"
    )
    with pytest.raises(gs.ImproperError, match=r"y1 has an infinite variance.*prior of mu is flat"):
        model.cov("y1", "y1")
    assert model.given("mu").cov("y1", "y1") == sympy.Symbol("s")


def test_only_the_priors_that_matter_are_named():
    model = gs.Model.parse("a = N(0, inf); b = N(0, inf); x = a + N(0, 1); y = a + b + N(0, 1)")
    with pytest.raises(
        gs.ImproperError, match="y has an infinite variance given x, since the prior of b is"
    ):
        model.given("x").cov("y", "y")


@pytest.mark.parametrize("value", [math.inf, np.inf, sympy.oo, "inf"])
def test_infinity_is_read_wherever_a_variance_is(value, backend):
    stated = [
        gs.Model.parse("x0 = N(0, 2*v); x1 = x0 + N(0, s)", backend=backend).subs({"v": value}),
        gs.Model.from_matrices([[1, 0], [-1, 1]], [[value, 0], [0, "s"]], backend=backend),
        gs.ar1(1, a=1, variance=[value, "s"], backend=backend),
    ]
    for model in stated:
        assert model.parameters == ("s",)
        assert model.given("x1").covariance() == ["s"]
        assert model.text() == "x0 = N(0, inf)\nx1 = x0 + N(0, s)"
    pair = gs.Gaussian.from_moments([0, 0], [[value, 0], [0, 2]], backend=backend)
    assert pair.precision() == [[0, 0], [0, "1/2"]]


def test_a_flat_model_prints_saves_and_draws(backend):
    model = gs.Model.parse(COMMON_MEAN, backend=backend)
    assert model.to_dict()["version"] == 2
    assert r"\mathrm{N}(0, \infty)" in model.latex()
    assert 'mu -> mu [label=" inf "' in model.diagram().source
    rebuilt = gs.Model.from_matrices(model.structure(), model.error_covariance())
    for again in gs.Model.parse(model.text()), gs.Model.from_json(model.to_json()), rebuilt:
        assert again.parameters == ("s",)
        assert again.given(["y1", "y2"]).marginal("mu").covariance() == ["s/2"]


def test_inf_is_a_name_but_as_a_whole_variance():
    model = gs.Model.parse("x = N(inf, 1*inf); y = inf*x + N(0, 2*inf)")
    for again in model, gs.Model.parse(model.text()), gs.Model.from_json(model.to_json()):
        assert again.marginal("x").covariance() == ["inf"]
    assert model.to_dict()["version"] == 1
    assert gs.Model.from_lavaan("x ~~ inf*x").parameters == ("inf",)
    assert gs.Model.parse("x = N(m, 1)").subs({"m": "inf"}).parameters == ("inf",)


def test_a_flat_term_makes_the_whole_error_flat_unless_it_is_multiplied_by_0():
    model = gs.Model.parse("x[i] = (i - 1)*N(0, inf) + N(m, v) for i in 1..2")
    assert model.precision() == [["1/v", 0], [0, 0]]


def test_causal_questions_need_no_variances():
    model = gs.Model.parse("u = N(0, inf); x = u + N(0, 1); y = b*x + N(0, v); z = u + y")
    assert model.effect("x", "z") == sympy.Symbol("b")
    assert model.do("x").marginal("y").covariance() == ["v"]
    assert model.do({"u": 1}).marginal("x").mean() == [1]
    with pytest.raises(gs.ImproperError):
        model.do("x").cov("z", "z")


def test_a_process_with_a_flat_start():
    level = gs.Process.parse("""m[0] = N(0, inf); m[t] = m[t-1] + N(0, q) for t in 1..n
        y[t] = m[t] + N(0, r) for t in 1..n""")
    later = gs.state_space(1, 1, "q", "r", initial_covariance="p").subs({"p": math.inf})
    diffuse = gs.state_space(1, 1, "q", "r", initial_covariance=math.inf)
    for process, state in (level, "m2"), (later, "x2"), (diffuse, "x2"):
        filtered = process.unroll(2).given(["y1", "y2"]).marginal(state)
        assert filtered.covariance() == ["r*(q + r)/(q + 2*r)"]
        with pytest.raises(gs.ImproperError, match="take one size"):
            process.cov("y[s]", "y[t]")
        with pytest.raises(gs.ImproperError, match="take one size"):
            process.mean("y[t]")


def test_what_a_flat_start_does_not_reach_has_formulas_for_every_n():
    walk = gs.Process.parse("""x[0] = N(0, inf); x[t] = a*x[t-1] + N(0, q) for t in 1..n
        d[t] = x[t] - a*x[t-1] + N(0, r) for t in 1..n""")
    a, q, r = sympy.symbols("a q r")
    assert walk.cov("d[t]", "d[t]") == q + r
    assert walk.autocovariance("x", lag=0) == q / (1 - a**2)
    assert walk.unroll(1, stationary=True).cov("x0", "x0") == q / (1 - a**2)
    summary = walk.formulas()
    assert (len(summary.covariances), len(summary.notes)) == (1, 1)
    assert "improper" in summary.text()


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: gs.arma(1, variance="inf"), "use state_space"),
        (lambda: gs.ar1(1, variance=math.inf, stationary=True), "leave out stationary"),
        (lambda: gs.Process.parse("x[t] = N(0, inf) for t in 0..n"), "flat prior at every step"),
        (lambda: gs.Model.parse("x = N(0, ∞)"), "write a flat prior as N"),
        (lambda: gs.diagonal([math.inf, 1]), "as the text 'inf'"),
        (lambda: gs.Gaussian.from_moments([0, 0], [["inf"] * 2] * 2), "only a variance can be"),
    ],
)
def test_where_infinity_has_no_meaning(build, words):
    with pytest.raises(gs.GaussymError, match=words):
        build()


REMEDIES = [
    (lambda m: m.standardized(), "prior of mu is flat; write N(0, v)"),
    (lambda m: m.tetrads(), "no tetrads"),
    (lambda m: m.jacobian(), "improper"),
    (lambda m: m.steps.jacobian(), "improper"),
    (lambda m: m.treks("y1", "y2"), "improper"),
]


@pytest.mark.parametrize(("question", "words"), REMEDIES)
def test_what_needs_moments_is_refused_until_the_prior_is_finite(question, words):
    with pytest.raises(gs.ImproperError) as error:
        question(gs.Model.parse(COMMON_MEAN))
    assert words in str(error.value)
    assert question(gs.Model.parse(COMMON_MEAN.replace("inf", "v"))).text()


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("x = N(0, 1); y = v*x + N(0, v)", "-v"),
        ("x = N(0, 1/v)", "1/v"),
        ("x = N(0, e); var(x) = v", "v"),
        ("x = N(0, 1 - v)", "1 - v"),
        ("x = N(0, v); y = N(0, v); cov(x, y) = v/2", "v/2"),
        ("x = N(0, v); share := v/(v + 1)", "v/(1 + v)"),
    ],
)
def test_only_a_variance_becomes_infinite(text, place):
    with pytest.raises(gs.ModelError, match="v cannot be infinite") as error:
        gs.Model.parse(text).subs({"v": math.inf})
    assert f"stands in {place}," in str(error.value)


def test_a_covariance_with_a_flat_error_is_refused_in_place():
    with pytest.raises(gs.ModelError, match=r"(?s)line 3, column 5.*x has a flat prior"):
        gs.Model.parse("x = N(0, inf)\ny = N(0, 1)\ncov(x, y) = c")


def test_saved_files_keep_their_meaning(backend):
    flat, named = (
        gs.Model.from_json((SAVED / name).read_text(encoding="utf-8"), backend)
        for name in ("flat-2.json", "parameter-inf-1.json")
    )
    assert flat.given("y").covariance() == ["s"]
    assert named.given("y").covariance() == ["inf*s/(inf + s)"]
    with pytest.raises(gs.ModelError, match="'z' in 'flat' is no variable"):
        gs.Model.from_json(json.dumps(flat.to_dict() | {"flat": ["z"]}))


def test_eight_schools():
    results = runpy.run_path(str(SAVED.parents[2] / "examples" / "eight_schools.py"))
    assert results["mean"].to_numpy({"t": 25})[0, 0] == pytest.approx(7.850983234)
    assert results["covariance"].to_numpy({"t": 25})[0, 0] == pytest.approx(20.178930298)


def test_an_improper_question_is_refused_without_its_long_formulas():
    model = gs.Model.parse(
        "x[0] = N(0, inf); x[i] = sum(b[i, j]*x[j] for j in 0..i-1) + N(0, 1) for i in 1..30"
    )
    with gs.budget(0.1):
        for question in (lambda: model.var("x30")), model.steps.covariance, model.jacobian:
            with pytest.raises(gs.ImproperError, match="the prior of x0 is flat"):
                question()


def test_a_comparison_may_choose_the_flat_prior():
    model = gs.Model.parse("x[t] = (t > 0)*x[t-1] + N(0, (t == 0)*inf + q*(t > 0)) for t in 0..2")
    assert model.parameters == ("q",)
    assert model.given("x2").covariance() == [["2*q", "q"], ["q", "q"]]
