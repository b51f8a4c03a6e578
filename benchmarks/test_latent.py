"""Questions about latent variable models whose answers have thousands of terms in lowest terms."""

import numpy as np
import pytest

import gaussym as gs
from benchmarks.test_analysis import POLITICAL_DEMOCRACY


def values(model):
    """Values with all of a float's digits, at which the covariance is positive definite."""
    return {p: (p[0] == "v") + 1 / (7 + k) for k, p in enumerate(model.parameters)}


def observed(text):
    model = gs.Model.from_lavaan(text)
    return model.marginal(model.observed)


def growth_model(waves):
    intercept = " + ".join(f"1*y{t}" for t in range(waves))
    slope = " + ".join(f"{t}*y{t}" for t in range(waves))
    return gs.Model.from_lavaan(f"i =~ {intercept}\ns =~ {slope}", function="growth")


@pytest.mark.cases("n", [4, 5], [4])
def test_variance_in_a_growth_model(measure, n):
    labels = {"table": "analysis", "case": "delta variance of a growth model, n waves", "n": n}
    result = measure(
        lambda model: model.delta_variance_scalar("v_s", n=1),
        lambda: growth_model(n),
        who="flint",
        **labels,
    )
    model = growth_model(n)
    expected = model.standard_errors(values(model), n=1)["v_s"] ** 2
    assert result.to_float(values(model)) == pytest.approx(expected, rel=1e-8)


@pytest.mark.cases("n", [3, 9], [3])
def test_partial_correlation_in_political_democracy(measure, n):
    given = ["y2", "y6", "x2", "x3", "y3", "y4", "y5", "y7", "y8"][:n]
    case = "partial correlation in political democracy, n given"
    result = measure(
        lambda g: g.partial_correlation_scalar("x1", "y1", given),
        lambda: observed(POLITICAL_DEMOCRACY),
        table="analysis",
        case=case,
        n=n,
        who="flint",
    )
    g = observed(POLITICAL_DEMOCRACY)
    K = np.linalg.inv(g.marginal(["x1", "y1", *given]).covariance().to_numpy(values(g)))
    assert result.to_float(values(g)) == pytest.approx(-K[0, 1] / np.sqrt(K[0, 0] * K[1, 1]))


@pytest.mark.cases("n", [21, 42], [12])
def test_precision_of_three_factors_as_floats(measure, n):
    g = observed(
        "\n".join(f"f{k} =~ " + " + ".join(f"y{i}" for i in range(k, n, 3)) for k in range(3))
    )
    point = values(g)
    labels = {"table": "analysis", "case": "to_numpy of the K of three factors, n observed", "n": n}
    result = measure(lambda K: K.to_numpy(point), g.precision, who="flint", **labels)
    np.testing.assert_allclose(result @ g.covariance().to_numpy(point), np.eye(n), atol=1e-12)
