"""Conjugate updates with explicit matrices, against the oracle, SciPy and the worked example."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
import sympy
from scipy.stats import multivariate_normal

import gaussym as gs
from oracle import at, inverse, plus, product, transpose

PRIOR, NOISE = [[2, 1], [1, 3]], [[4, -1], [-1, 1]]
DRAWS = [[1, 2], [0, -1], [3, 5]]
X, Y = [[1, 0], [1, 1], [1, 3], [1, 4]], [1, 3, 2, 7]


def generic(d, backend=None):
    """μ₀, Λ₀, Σ and ȳ."""
    vectors = gs.vector("m", d, backend), gs.vector("y", d, backend)
    return vectors[0], gs.symmetric("l", d, backend), gs.symmetric("s", d, backend), vectors[1]


def random_point(*matrices):
    random = Random(0)
    names = ["n", *(name for matrix in matrices for name in matrix.parameters)]
    return {name: Fraction(random.randint(1, 999), random.randint(1, 99)) for name in names}


def textbook(mean, prior, design, noise, response):
    """The posterior mean and covariance in the precision form."""
    weighted = product(transpose(design), inverse(noise))
    covariance = inverse(plus(inverse(prior), product(weighted, design)))
    pull = plus(product(inverse(prior), mean), product(weighted, response))
    return product(covariance, pull), covariance


def moments(gaussian):
    return gaussian.mean(), gaussian.covariance()


def two_forms(mean, prior, noise, average):
    return gs.QuadraticForm(mean, prior.inv()) + "n" * gs.QuadraticForm(average, noise.inv())


# normal_posterior


@pytest.mark.parametrize("d", [1, 2])
def test_the_worked_example(backend, d):
    mean, prior, noise, average = generic(d, backend)
    posterior = gs.normal_posterior(mean, prior, noise, average)
    precision = prior.inv() + noise.inv() * "n"
    assert posterior.backend.name == backend
    assert posterior.precision() == precision
    assert posterior.covariance() == precision.inv()
    assert precision @ posterior.mean() == prior.inv() @ mean + noise.inv() @ average * "n"


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_the_posterior_and_predictive_match_the_oracle(backend, d):
    matrices = generic(d, backend)
    point = random_point(*matrices)
    mean, prior, noise, average = (at(matrix, point) for matrix in matrices)
    scaled = [[x / point["n"] for x in row] for row in noise]
    expected = textbook(mean, prior, np.eye(d, dtype=int).tolist(), scaled, average)
    centre, spread = moments(gs.normal_posterior(*matrices))
    assert (at(centre, point), at(spread, point)) == expected
    predictive = gs.NormalMean(*matrices[:3]).observe_mean(matrices[3]).predictive()
    assert moments(predictive) == (centre, spread + matrices[2])


def test_no_observations_leave_the_prior(backend):
    mean, prior, noise, average = generic(2, backend)
    assert moments(gs.normal_posterior(mean, prior, noise, average, n=0)) == (mean, prior)
    later = gs.normal_posterior(mean, prior, noise, average).subs({"n": 0})
    assert moments(later) == (mean, prior)
    assert moments(gs.NormalMean(mean, prior, noise).predictive()) == (mean, prior + noise)
    assert gs.NormalMean(mean, prior, noise).log_marginal_likelihood() == 0


def test_a_singular_prior_or_noise(backend):
    known = gs.normal_posterior(
        [0, "c"], [[1, 0], [0, 0]], [[1, 0], [0, 1]], ["u", "v"], 3, None, backend
    )
    assert moments(known) == ([["3*u/4"], ["c"]], [["1/4", 0], [0, 0]])
    assert moments(gs.normal_posterior("m", "t", 0, "y", backend=backend)) == (["y"], [0])


def test_a_flat_prior(backend):
    _, _, noise, average = generic(2, backend)
    assert moments(gs.normal_posterior(None, None, noise, average)) == (average, noise / "n")
    predictive = gs.NormalMean(None, None, noise).observe_mean(average).predictive(names=["u", "v"])
    assert predictive.variables == ("u", "v")
    assert predictive.covariance() == noise * "1 + 1/n"


def test_one_at_a_time_equals_all_at_once(backend):
    mean, prior, noise, _ = generic(2, backend)
    draws = [gs.vector(name, 2, backend) for name in "uvw"]
    expected = moments(gs.normal_posterior(mean, prior, noise, sum(draws[1:], draws[0]) / 3, 3))
    assert moments(gs.NormalMean(mean, prior, noise).observe(*draws).posterior()) == expected
    form = gs.QuadraticForm(mean, prior.inv())
    for draw in draws:
        mean, prior = moments(gs.normal_posterior(mean, prior, noise, draw, 1))
        form += gs.QuadraticForm(draw, noise.inv())
    assert (mean, prior) == expected == moments(form.gaussian())


def test_the_marginal_likelihood_is_the_joint_density_of_the_draws(backend):
    joint = np.kron(np.ones((3, 3)), PRIOR) + np.kron(np.eye(3), NOISE)
    expected = multivariate_normal([1, -1] * 3, joint).logpdf(np.ravel(DRAWS))
    belief = gs.NormalMean([1, -1], PRIOR, NOISE, backend)
    pair = belief.observe_mean([0.5, 0.5], "n", scatter=[[0.5, 1.5], [1.5, 4.5]]).observe(DRAWS[2])
    assert float(belief.observe(*DRAWS).log_marginal_likelihood()) == pytest.approx(expected)
    assert float(pair.log_marginal_likelihood().subs("n", 2)) == pytest.approx(expected)


def test_one_exact_draw_has_the_density_of_the_prior():
    value = gs.NormalMean(0, 4, 0).observe(1).log_marginal_likelihood()
    assert float(value) == pytest.approx(multivariate_normal(0, 4).logpdf(1))


# QuadraticForm


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_the_sum_of_two_forms_is_the_posterior(backend, d):
    matrices = generic(d, backend)
    form, posterior = two_forms(*matrices), gs.normal_posterior(*matrices)
    assert form.centre == posterior.mean()
    assert form.precision == posterior.precision()
    assert moments(form.gaussian()) == moments(posterior)


@pytest.mark.parametrize("inverted", [False, True])
def test_completing_the_square_keeps_the_value(backend, inverted):
    a, p, q, b = generic(2, backend)
    p, q = (p.inv(), q.inv()) if inverted else (p, q)
    total, x = gs.QuadraticForm(a, p, "j") + gs.QuadraticForm(b, q, "k"), gs.vector("x", 2, backend)

    def square(centre, precision):
        return (x - centre).T @ precision @ (x - centre)

    expected = square(a, p) + square(b, q) + [["j + k"]]
    assert square(total.centre, total.precision) + [[total.constant]] == expected  # noqa: RUF005
    assert expected == [[total(x)]]
    assert total == gs.QuadraticForm(total.centre, total.precision, total.constant)
    assert total != gs.QuadraticForm(total.centre, total.precision)


def test_a_flat_form_changes_only_the_constant(backend):
    data = gs.QuadraticForm([1, "a"], PRIOR, 2, backend)
    flat = gs.QuadraticForm([5, 6], gs.zeros(2, 2, backend), "k")
    assert flat.centre == [5, 6]
    assert flat + data == gs.QuadraticForm([1, "a"], PRIOR, "2 + k")


def test_terms_of_rank_one_become_proper_when_summed(backend):
    rows = [
        gs.QuadraticForm.from_observations([x], y, 1, backend) for x, y in zip(X, Y, strict=True)
    ]
    solution, (residual,), *_ = np.linalg.lstsq(X, Y, rcond=None)
    assert sum(rows).centre.to_numpy().ravel() == pytest.approx(solution)
    assert float(sum(rows).constant) == pytest.approx(residual)
    repeated = rows[1] + gs.QuadraticForm.from_observations([X[1]], 7, 1, backend)
    assert repeated.constant == 8  # (3 − 5)² + (7 − 5)²
    with pytest.raises(gs.SingularMatrixError, match="flat in some direction"):
        repeated.gaussian()


# Regression


@pytest.mark.parametrize(("rows", "size"), [(1, 2), (3, 2), (8, 1)])
def test_regression_matches_the_oracle(backend, rows, size):
    mean, prior, _, _ = generic(size, backend)
    design, response = gs.general("x", rows, size, backend), gs.vector("y", rows, backend)
    noise, new = gs.identity(rows, backend) * "v", gs.general("z", 2, size, backend)
    point = random_point(mean, prior, design, response, noise, new)
    centre, spread = textbook(*(at(x, point) for x in (mean, prior, design, noise, response)))
    fit, z = gs.BayesianRegression(design, response, "v", mean, prior), at(new, point)
    assert [at(x, point) for x in moments(fit.posterior())] == [centre, spread]
    line = product(z, spread, transpose(z))
    assert at(fit.predictive(new).mean(), point) == product(z, centre)
    assert at(fit.predictive(new, 0).covariance(), point) == line
    assert at(fit.predictive(new).covariance(), point) == plus(
        line, at(gs.identity(2) * "v", point)
    )


def test_a_flat_prior_gives_least_squares(backend):
    fit, spread = (
        gs.BayesianRegression(X, Y, 2, backend=backend),
        2 * np.linalg.inv(np.dot(transpose(X), X)),
    )
    solution = np.linalg.lstsq(X, Y, rcond=None)[0]
    assert fit.posterior().mean().to_numpy().ravel() == pytest.approx(solution)
    assert fit.posterior().covariance().to_numpy() == pytest.approx(spread)
    mean, variance = (x.to_numpy().item() for x in moments(fit.predictive([[1, 5]])))
    assert (mean, variance) == pytest.approx((solution @ [1, 5], spread @ [1, 5] @ [1, 5] + 2))


@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.parametrize("prior", [PRIOR, [[1, 1], [1, 1]]])
def test_the_marginal_likelihood_of_a_regression(backend, rows, prior):
    x, y, noise = np.array(X[:rows]), Y[:rows], np.eye(rows) + 0.5
    expected = multivariate_normal(x @ [1, 2], x @ prior @ x.T + noise).logpdf(y)
    fit = gs.BayesianRegression(x, y, noise, [1, 2], prior, backend)
    assert float(fit.log_marginal_likelihood()) == pytest.approx(expected)


def test_regression_in_two_batches_equals_one(backend):
    first = gs.BayesianRegression(X[:1], Y[:1], "v", None, "t", backend).posterior()
    second = gs.BayesianRegression(X[1:], Y[1:], "v", *moments(first)).posterior()
    assert moments(second) == moments(gs.BayesianRegression(X, Y, "v", None, "t").posterior())


def test_many_rows_of_numbers_match_the_oracle(backend):
    fit = gs.BayesianRegression(X, Y, 2, [1, -1], PRIOR, backend)
    noise = (2 * np.eye(4, dtype=int)).tolist()
    assert moments(fit.posterior()) == textbook([[1], [-1]], PRIOR, X, noise, transpose([Y]))


@pytest.mark.parametrize("rank", [0, 2, 6])
def test_a_design_of_floats_with_a_prior_of_any_rank(rank):
    random = np.random.default_rng(rank)
    x, y, mean = random.normal(size=(30, 6)), random.normal(size=30), random.normal(size=6)
    loadings = random.integers(-5, 5, (6, rank))
    prior = loadings @ loadings.T
    gain = prior @ x.T @ np.linalg.inv(x @ prior @ x.T + 0.5 * np.eye(30))
    posterior = gs.BayesianRegression(x, y, 0.5, mean, prior).posterior()
    assert posterior.mean().to_numpy().ravel() == pytest.approx(mean + gain @ (y - x @ mean))
    assert posterior.covariance().to_numpy() == pytest.approx(prior - gain @ x @ prior, abs=1e-8)


def test_a_posterior_of_numbers_takes_the_symbols_of_the_response():
    for prior in 0, 3:
        found = gs.BayesianRegression(X, ["y", *Y[1:]], 2, None, prior).posterior().subs({"y": 1})
        assert moments(found) == moments(gs.BayesianRegression(X, Y, 2, None, prior).posterior())


# Bad input


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gs.normal_posterior([0], PRIOR, NOISE, [1, 2]), "prior_mean has shape 1×1"),
        (lambda: gs.normal_posterior([0, 0], PRIOR, 1, [1, 2]), "^covariance has shape 1×1"),
        (lambda: gs.normal_posterior([0, 0], PRIOR, NOISE, [[1, 2]]), "sample_mean has shape 1×2"),
        (lambda: gs.normal_posterior(0, [[1, 2]], 1, 0), "prior_covariance .* must be square"),
        (
            lambda: gs.normal_posterior([0, 0], [[1, 2], [0, 1]], NOISE, [1, 2]),
            "prior_cov.* not symm",
        ),
        (lambda: gs.normal_posterior(0, 1, -1, 0), "in covariance, .* negative"),
        (lambda: gs.normal_posterior(0, 1, None, 0), "in covariance: None"),
        (lambda: gs.normal_posterior(0, 1, 1, "1 +"), "in sample_mean"),
        (lambda: gs.normal_posterior(0, 1, 1, 0, n=-2), "n = -2 is negative"),
        (lambda: gs.normal_posterior(0, 1, 1, 0, n=[1]), "in n"),
        (lambda: gs.normal_posterior(0, 1, 1, 0, names=["a", "b"]), "2 names"),
        (lambda: gs.normal_posterior(None, None, 1, 0, n=0), "flat prior with no observations"),
        (lambda: gs.normal_posterior(0, 0, 0, 1), "contradict"),
        (lambda: gs.NormalMean(0, 1, 1).observe(1, [1, 2]), "observation 2 has shape 2×1"),
        (lambda: gs.NormalMean(0, 1, 1).observe_mean(1, 2, PRIOR), "scatter has shape"),
        (lambda: gs.NormalMean(0, 1, 1).observe_mean(1).log_marginal_likelihood(), "their scatter"),
        (lambda: gs.NormalMean(0, 1, 0).observe(1, 1).log_marginal_likelihood(), "no density"),
        (
            lambda: (
                gs.NormalMean(None, [[1, 9], [9, 1]], NOISE)
                .observe([0, 0])
                .log_marginal_likelihood()
            ),
            "semidefinite",
        ),
        (lambda: gs.QuadraticForm([0, 0], 1), "centre has shape 2×1"),
        (lambda: gs.QuadraticForm([0, 0], [[1, 2], [0, 1]]), "precision is not symmetric"),
        (
            lambda: gs.QuadraticForm(0, 1) + gs.QuadraticForm([0, 0], PRIOR),
            "precision has shape 2×2",
        ),
        (lambda: gs.QuadraticForm(0, 1) + 1, "only a QuadraticForm"),
        (lambda: gs.QuadraticForm(0, 1) * [1], "one value"),
        (lambda: gs.QuadraticForm(0, 1)([1, 2]), "x has shape"),
        (lambda: (gs.QuadraticForm(0, "p") + gs.QuadraticForm(1, "-p")).constant, "linear"),
        (lambda: gs.QuadraticForm.from_observations(1, 1, 0), "covariance is singular"),
        (lambda: gs.BayesianRegression(X, Y[1:], 1), "response has shape 3×1"),
        (lambda: gs.BayesianRegression(X, Y, NOISE), "noise has shape 2×2"),
        (lambda: gs.BayesianRegression(X, Y, -1), "in noise, .* negative"),
        (lambda: gs.BayesianRegression(X, Y, 1, [0]), "prior_mean has shape"),
        (
            lambda: gs.BayesianRegression([[1, 2], [2, 4]], [1, 2], 1).posterior(),
            "linearly dependent",
        ),
        (lambda: gs.BayesianRegression(X, Y, 1).predictive([1, 2, 3]), "new design has shape 3×1"),
        (lambda: gs.BayesianRegression(X, Y, np.eye(4)).predictive(X), "give the noise"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(gs.GaussymError, match=message):
        call()


def test_a_flat_list_is_one_new_row():
    line = gs.BayesianRegression([[1, 0], [1, 1]], [1, 3], 1)
    assert line.predictive([1, "x"]).mean() == ["1 + 2*x"]


def test_the_default_count_merges_with_no_parameter():
    n = sympy.Symbol("n")
    column = sympy.MatrixSymbol("y", n, 1)
    for call in (
        lambda: gs.normal_posterior("n", "t", "s", "y"),
        lambda: gs.normal_posterior(0, "s/n", "s", "y"),
        lambda: gs.normal_posterior(0, None, "s", "n"),
        lambda: gs.normal_posterior(None, *[sympy.MatrixSymbol("S", n, n)] * 2, column),
        lambda: gs.NormalMean(0, 1, 1).observe_mean("y", scatter="n"),
        lambda: gs.NormalMean(0, 1, 1).observe_mean("y").observe("n"),
    ):
        with pytest.raises(gs.ModelError, match="name the count"):
            call()
    assert gs.normal_posterior(0, "s/n", "s", "y", n="n").mean() == ["y/2"]
    assert gs.normal_posterior("n", 1, 1, "y", n="k").mean() == ["(n + k*y)/(k + 1)"]


def test_models_say_what_they_are():
    assert "after n = 2 draws" in repr(gs.NormalMean("m", "t", "s").observe(1, 2))
    assert "flat prior" in repr(gs.BayesianRegression(X, Y, "s2"))
