"""A fit does what a lavaan text asks of it, or refuses by name."""

import numpy as np
import pytest

import gaussym as gs

DATA = {"x": [1, 2, 3, 4, 5, 9, None], "y": [2, 1, 5, 4, 7, None, 3]}


@pytest.mark.parametrize("bound", ["y ~ b*x; b > 5", "y ~ upper(0)*x", "y ~ lower(5)*b*x"])
def test_bounds_are_refused(bound):
    with pytest.raises(gs.ModelError, match="keeps no bounds"):
        gs.Model.from_lavaan(bound).fit(DATA)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("estimator", "'MLR'"),
        ("missing", "'pairwise'"),
        ("test", "c('standard', 'satorra.bentler')"),
        ("likelihood", "'wishart'"),
        ("information", "'first.order'"),
        ("sampling.weights", "'my weights'"),
        ("std.ov", "TRUE"),
        ("ridge", "0.1"),
        ("sample.cov.rescale", "FALSE"),
        ("bounds", "'pos.var'"),
    ],
)
def test_other_estimators_are_refused_with_a_remedy_that_works(name, value):
    script, keyword = f"sem('y ~ x', d, {name} = {value})", name.replace(".", "_")
    with pytest.raises(gs.ModelError, match=f'has no {name} = .*{keyword}="default"'):
        gs.Model.from_lavaan(script).fit(DATA)
    assert gs.Model.from_lavaan(script, **{keyword: "default"}).fit(DATA).n == 7


def test_the_request_goes_with_the_model():
    model = gs.Model.from_lavaan("y ~ x", estimator="GLS")
    for derived in gs.Model.from_json(model.to_json()), model.marginal(["x"]):
        with pytest.raises(gs.ModelError, match="estimator = GLS"):
            derived.fit(DATA)
    with pytest.raises(gs.ModelError, match="estimator = GLS"):
        gs.Groups({"a": model, "b": model}).fit([DATA, DATA])


def test_listwise_deletion_is_counted():
    script = "sem('y ~ x', d, missing = 'listwise', estimator = 'ML', std.ov = F)"
    fit = gs.Model.from_lavaan(script).fit(DATA)
    assert fit.estimates["b_y_x"] == pytest.approx(np.polyfit(DATA["x"][:5], DATA["y"][:5], 1)[0])
    assert (fit.n, fit.missing, fit.dropped_rows) == (5, 2, 2)
    assert "2 rows with a missing value" in fit.text()


@pytest.mark.parametrize(
    ("options", "is_observed"),
    [
        ({}, False),
        ({"information": "observed"}, True),
        ({"missing": "fiml"}, True),
        ({"missing": "fiml", "information": "expected"}, False),
    ],
)
def test_the_kind_of_information(options, is_observed):
    """With V = [[1, c], [c, 1]], the loss is n/2·Σ (log λ + s/λ) along x + y and x − y."""
    model = gs.Model.from_lavaan("x ~~ 1*x + c*y; y ~~ 1*y", **options)
    fit = model.fit(covariance=[[2, 1], [1, 2]], mean=[0, 0], n=50)
    spreads, roots = 0.98 * np.array([3, 1]), 1 + np.array([1, -1]) * fit.estimates["c"]
    curvatures = (2 * spreads / roots - 1 if is_observed else 1) / roots**2
    assert fit.standard_errors["c"] == pytest.approx((25 * curvatures.sum()) ** -0.5, rel=1e-6)


@pytest.mark.parametrize(
    ("text", "freedom"),
    [
        ("y ~ a + b + c", 3),
        ("y ~ a + b + c; a ~~ 0*b", 6),
        ("y ~ a + b + c; a ~ 1", 5),
        ("y ~ a + b + 0*c", 3),
        ("y + a ~ b + c", 5),
        ("y + a ~ b", 3),
    ],
)
def test_the_baseline_frees_lavaans_exogenous_variables(text, freedom):
    data = dict(zip("yabc", np.random.default_rng(0).normal(size=(4, 30)), strict=True))
    assert gs.Model.from_lavaan(text).fit(data).baseline_degrees_of_freedom == freedom
