"""Fits of models in equations, against closed forms and planted values."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import multivariate_normal
from statsmodels.tools.numdiff import approx_hess

import gaussym as gs


def planted(model, values, n=500):
    """The fit to moments that the model gives exactly."""
    observed = model.marginal(getattr(model, "observed", model.variables)).subs(values)
    covariance = observed.covariance().to_numpy() * n / (n - 1)
    return model.fit(covariance=covariance, mean=observed.mean().to_numpy(), n=n)


PLANTED = {
    "x = N(m, s^2); y = c + b*x + N(0, t^2); positive s, t": {
        "m": 3e9, "s": 1e9, "c": 1e-6, "b": 2e-15, "t": 1e-6
    },
    "x = N(exp(m), exp(s)); y = b^3*x + N(0, exp(t))": {"m": 9, "s": 14, "b": -0.01, "t": -12},
    "x[0] = N(m, v/(1 - a^2)); x[t] = m + a*(x[t-1] - m) + N(0, v) for t in 1..5": {
        "a": -0.9, "v": 40, "m": 1000
    },
    "z = N(0, u); w = N(0, 1); x = a*z + f*y + N(0, p); y = b*x + w + N(0, q)": {
        "u": 2, "a": 1, "f": -1.5, "b": 2, "p": 1, "q": 0.5
    },
    "z = N(0, u); x = a*z + N(0, p); y = b*x + N(0, q); cov(x, y) = c": {
        "u": 2, "a": 0.3, "b": -2, "p": 1, "q": 3, "c": 1.5
    },
    "x = N(0, u + v); y = N(0, u + 2*v); cov(x, y) = u*tanh(w)": {
        "u": 2, "v": 1, "w": -2
    },
}  # fmt: skip


@pytest.mark.parametrize("text", PLANTED)
def test_planted_values_come_back(text):
    model, values = gs.Model.parse(text), PLANTED[text]
    fit = planted(model, values)
    assert fit.estimates == pytest.approx(values, rel=1e-5, abs=0)
    assert fit.standard_errors == pytest.approx(model.standard_errors(values, 500), rel=1e-4, abs=0)
    assert fit.degrees_of_freedom == model.identify().degrees_of_freedom
    assert fit.chi_square == pytest.approx(0, abs=1e-7)


def test_an_undirected_model():
    model = gs.Gaussian.from_precision([["p", "k", 0], ["k", "q", "l"], [0, "l", "r"]])
    values = {"p": 2e4, "q": 3, "r": 1e-4, "k": -100, "l": 0.01}
    fit = planted(model, values)
    assert fit.estimates == pytest.approx(values, rel=1e-5)
    assert fit.standard_errors == pytest.approx(model.standard_errors(values, 500), rel=1e-4)


def test_a_conditional_distribution():
    model = gs.Model.parse("x = N(0, 1); y = b*x + N(0, v)").given("x")
    fit = model.fit({"y": [4, 8]}, known={"x": 2})
    assert fit.estimates == pytest.approx({"b": 3, "v": 4})


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_regression_is_least_squares(offset):
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    y = 2 * x + noise
    ols = sm.OLS(y, sm.add_constant(x)).fit()
    fit = gs.Model.parse("x = N(m, u); y = c + b*x + N(0, v)").fit({"x": x + offset, "y": y})
    contrast = np.array([1, -offset])
    assert fit.estimates["b"] == pytest.approx(ols.params[1])
    assert fit.estimates["c"] == pytest.approx(contrast @ ols.params)
    variance = contrast @ ols.cov_params() @ contrast * 48 / 50
    assert fit.standard_errors["c"] == pytest.approx(variance**0.5, rel=1e-5)
    assert fit.standard_errors["b"] == pytest.approx(ols.bse[1] * (48 / 50) ** 0.5, rel=1e-5)


def test_total_variances_give_a_correlation():
    model = gs.Model.parse("x = N(0, u); y = r*x + N(0, v)").with_variances(1)
    fit = model.fit(covariance=[[4e12, 1.2], [1.2, 1e-12]], n=100)
    assert fit.estimates == pytest.approx({"r": 0.6})
    assert fit.standard_errors == pytest.approx({"r": (1 - 0.6**2) / 10})
    assert (fit.degrees_of_freedom, fit.free_parameters) == (0, 3)


def test_a_path_whose_square_would_be_negative_ends_at_zero():
    text = "p = N(0, a^2 + c^2 + e^2); q = N(0, a^2 + c^2 + e^2); cov(p, q) = r*a^2 + c^2"
    pair = gs.Model.parse(text)
    twins = gs.Groups({"mz": pair.subs({"r": 1}), "dz": pair.subs({"r": 0.5})}, sizes=[534, 328])
    moments = [[[0.725, 0.589], [0.589, 0.792]], [[0.779, 0.246], [0.246, 0.837]]]
    fit, without = twins.fit(covariance=moments), twins.subs({"c": 0}).fit(covariance=moments)
    assert fit.estimates == pytest.approx(without.estimates | {"c": 0}, abs=1e-5)


def test_a_path_does_not_stay_at_a_saddle_at_zero():
    """The groups' own moments suggest c² < 0, but together they give c² > 0."""
    text = "p = N(0, a^2 + c^2 + e^2); q = N(0, a^2 + c^2 + e^2); cov(p, q) = r*a^2 + c^2"
    found = []
    for pair in gs.Model.parse(text), gs.Model.parse(text.replace("^2", "")):
        twins = gs.Groups({"mz": pair.subs({"r": 1}), "dz": pair.subs({"r": 0.5})})
        moments = [[[1.5, 1.2], [1.2, 1.5]], [[0.9, 0.5], [0.5, 0.9]]]
        found.append(twins.fit(covariance=moments, n=[40, 400]).estimates)
    assert {name: x**2 for name, x in found[0].items()} == pytest.approx(found[1], rel=1e-5)


@pytest.mark.parametrize("slope", ["a*b", "sqrt(2)*b", "sqrt(2)"])
def test_the_observed_information_is_the_curvature_of_the_log_likelihood(slope):
    model = gs.Model.parse(f"x = N(exp(a), s^2); y = c + {slope}*x + N(0, v)")
    x, y = 3 + np.random.default_rng(4).normal(size=(2, 30)).cumsum(axis=0)
    x[:8] = np.nan
    fit = model.fit({"x": x, "y": y})
    mean, covariance = model.mean().compile(), model.covariance().compile()

    def log_likelihood(values):
        at = dict(zip(fit.parameters, values, strict=True))
        m, v = mean(at).ravel(), covariance(at)
        both = multivariate_normal(m, v).logpdf(np.c_[x, y][8:]).sum()
        return both + multivariate_normal(m[1], v[1, 1]).logpdf(y[:8]).sum()

    hessian = approx_hess(np.array(list(fit.estimates.values())), log_likelihood)
    expected = np.sqrt(np.linalg.inv(-hessian).diagonal())
    assert list(fit.standard_errors.values()) == pytest.approx(expected, rel=1e-4)


def test_the_likelihood_of_incomplete_rows_is_that_of_what_they_have():
    rows = np.random.default_rng(1).normal(size=(30, 2)) @ [[1, 1], [0, 2]]
    rows[:5, 0] = rows[4:12, 1] = np.nan
    model = gs.Model.parse("x = N(m, u); y = x + N(0, v)")
    fit = model.fit(dict(zip("xy", rows.T, strict=True)))
    m, u, v = fit.estimates.values()
    covariance, expected = np.array([[u, u], [u, u + v]]), 0
    for row in np.delete(rows, 4, axis=0):
        seen = ~np.isnan(row)
        expected += multivariate_normal(cov=covariance[seen][:, seen]).logpdf(row[seen] - m)
    assert fit.log_likelihood == pytest.approx(expected)
    assert (fit.n, fit.missing, fit.dropped_rows) == (29, 13, 1)
    assert "13 values" in fit.text()
    assert "1 row without any value" in fit.text()


def test_a_model_without_parameters_is_tested():
    fit = gs.Model.parse("x = N(0, 1)").fit({"x": [-2, 2]})
    assert (fit.estimates, fit.degrees_of_freedom) == ({}, 1)
    assert fit.chi_square == pytest.approx(2 * (4 - np.log(4) - 1))


def test_a_negative_variance_is_shown():
    covariance = [[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]]
    model = gs.Model.from_lavaan("f =~ x + y + z")
    fit = model.fit(covariance=covariance, n=100)
    assert fit.estimates["v_x"] == pytest.approx(0.99 * (1 - 0.8 * 0.8 / 0.5))
    assert "variance of x is negative" in fit.text()
    assert "negative" in fit.latex()
    for implied in model.covariance().subs(fit.estimates), fit.model.covariance():
        assert implied.to_numpy()[:3, :3] == pytest.approx(0.99 * np.array(covariance))


def test_a_model_with_a_negative_variance_keeps_the_definitions_that_have_a_value():
    text = "f =~ x + y + z; x ~~ c(v, v)*x; sd := sqrt(v); twice := 2*v"
    covariance = [[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]]
    groups = gs.Groups.from_lavaan(text, meanstructure=False)
    fitted = groups.fit(covariance=[covariance] * 2, n=[100, 100]).model
    assert fitted.parameters == ()
    assert {k: float(x) for k, x in fitted.defined.items()} == pytest.approx({"twice": -0.5544})
    assert float(fitted["2"].cov("y", "z")) == pytest.approx(0.495)


def test_a_known_intercept_of_zero_is_still_fitted():
    model, data = gs.Model.parse("x = N(k, v); known k"), {"x": [1, 3]}
    for fit in (
        model.fit(data, known={"k": 0}),
        gs.Groups({"a": model, "b": model}).fit([data, data], known={"k": 0}),
    ):
        assert fit.estimates["v"] == pytest.approx((1 + 9) / 2)
        assert "left free" not in fit.text()
    without = model.subs({"k": 0}).fit(data)
    assert without.estimates["v"] == pytest.approx(1)
    assert "left free" in without.text()


def test_a_model_is_fitted_where_free_covariances_have_no_maximum():
    rows = np.random.default_rng(3).normal(size=(12, 2))
    rows[2:7, 0] = rows[7:, 1] = np.nan
    rows[:2] = [[-3, -2], [3, 2]]  # the only complete rows, which lie on a line as any two do
    fit = gs.Model.parse("x = N(a, u); y = N(b, v)").fit(dict(zip("xy", rows.T, strict=True)))
    assert list(fit.estimates.values()) == pytest.approx(
        [*np.nanmean(rows, axis=0), *np.nanvar(rows, axis=0)]
    )
    assert np.isnan([fit.chi_square, fit.p_value, fit.cfi, fit.rmsea, fit.srmr]).all()
    assert "too much is missing" in fit.text()


def test_a_linear_relation_is_refused_though_values_are_missing():
    x = np.arange(12.0)
    with pytest.raises(gs.SingularMatrixError, match="y and x are linearly dependent"):
        gs.Model.from_lavaan("y ~ x").fit({"x": x, "y": np.where(x < 6, np.nan, 2 * x + 1)})


def test_a_slope_that_the_complete_rows_cannot_tell_is_named():
    data = {"x": [1, 1, 1, 1, 2, 5, 3, 0], "y": [2, 1, 5, 4, None, None, None, None]}
    with pytest.raises(gs.ConvergenceError, match="values of b and c,"):
        gs.Model.parse("x = N(m, u); y = c + b*x + N(0, v)").fit(data)


def test_a_pair_that_is_never_seen_together_is_no_moment():
    x, y, z = np.random.default_rng(2).normal(size=(3, 40)).cumsum(axis=0)
    x[:20] = z[20:] = np.nan
    # This chain has a parameter for each moment that the data have, so it fits them exactly.
    fit = gs.Model.from_lavaan("y ~ x; z ~ y").fit({"x": x, "y": y, "z": z})
    assert (fit.degrees_of_freedom, fit.baseline_degrees_of_freedom) == (0, 2)
    assert (fit.chi_square, fit.srmr) == pytest.approx((0, 0), abs=1e-5)


def test_the_estimates_go_back_into_the_model():
    model = gs.Model.parse("x = N(0, u); y = b*x + N(0, v); explained := b^2*u")
    fit = model.fit(covariance=[[2, 1], [1, 3]], n=10)
    expected = 0.9 * np.array([[2, 1], [1, 3]])
    assert fit.estimates["explained"] == pytest.approx(0.45)
    assert fit.model.covariance().to_numpy() == pytest.approx(expected)
    assert model.subs(fit.estimates).covariance().to_numpy() == pytest.approx(expected)
    assert model.covariance().subs(fit.estimates).to_numpy() == pytest.approx(expected)
    assert model.covariance().compile()(fit.estimates) == pytest.approx(expected)
    assert model.standard_errors(fit.estimates, 10) == pytest.approx(fit.standard_errors)
    assert fit.to_dict()["p_value"] is None
    groups = gs.Groups.from_lavaan("y ~ c(a, b)*x; gap := a - b", meanstructure=False)
    fit = groups.fit(covariance=[expected, 2 * expected], n=[10, 20])
    assert groups.subs(fit.estimates).parameters == fit.model.parameters == ()
    assert groups.standard_errors(fit.estimates, [10, 20]) == pytest.approx(fit.standard_errors)


@pytest.mark.parametrize("gaps", [0, 20])
def test_a_year_and_its_square_are_named_as_collinear_and_fit_once_centered(gaps):
    year = np.tile(np.arange(2000.0, 2021), 10)
    t = year - 2010
    y = 0.01 * t**2 + np.random.default_rng(0).normal(size=len(t))
    y[:gaps] = np.nan
    model = gs.Model.from_lavaan("y ~ b*t + a*square")
    with pytest.raises(gs.ConvergenceError, match="t and square are nearly collinear; center"):
        model.fit({"y": y, "t": year, "square": year**2})
    estimates = model.fit({"y": y, "t": t, "square": t**2}).estimates
    expected = np.polyfit(t[gaps:], y[gaps:], 2)[:2]
    assert [estimates["a"], estimates["b"]] == pytest.approx(expected, abs=1e-6)
