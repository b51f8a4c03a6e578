"""Identification, information and independence under flat priors."""

import numpy as np
import pytest

import gaussym as gs

GROUPS = """mu = N(0, inf); u[i] = N(0, t) for i in 1..3
y[i,j] = mu + u[i] + N(0, s) for i in 1..3, j in 1..i; latent mu, u"""


def test_the_information_is_that_of_reml(backend):
    """I[p, q] = ½ tr(P ∂ₚV P ∂_qV), for P = V⁻¹ − V⁻¹X (XᵀV⁻¹X)⁻¹ XᵀV⁻¹."""
    model, point = gs.Model.parse(GROUPS, backend=backend), {"s": 2.0, "t": 3.0}
    group = np.array([0, 1, 1, 2, 2, 2])
    slopes = [np.eye(6), group[:, None] == group]
    weights = np.linalg.inv(2 * slopes[0] + 3 * slopes[1])
    projection = weights - np.outer(weights.sum(0), weights.sum(0)) / weights.sum()
    expected = np.array(
        [[np.trace(projection @ a @ projection @ b) / 2 for b in slopes] for a in slopes]
    )
    assert model.fisher_information().to_numpy(point) == pytest.approx(expected)
    assert model.fisher_information(point).to_numpy() == pytest.approx(expected)
    assert model.steps.fisher_information().compile()(point) == pytest.approx(expected)
    variances = np.linalg.inv(expected).diagonal()
    assert list(model.standard_errors(point, n=4).values()) == pytest.approx(np.sqrt(variances / 4))
    assert float(model.delta_variance("t", n=1).subs(point)) == pytest.approx(variances[1])


def test_a_flat_prior_absorbs_what_it_cannot_be_told_from():
    text = "mu = N(m, inf); u = N(0, t); y[j] = mu + u + N(0, s) for j in 1..3; latent mu, u"
    model = gs.Model.parse(text)
    found = model.identify()
    assert (found.identified, found.unidentified) == (("s",), ("m", "t"))
    assert model.delta_variance_scalar("s") == "2*s^2/(2*n)"


def test_given_values_settle_the_prior():
    walk = gs.Model.parse("x0 = N(0, inf); x1 = a*x0 + N(0, v)")
    with pytest.raises(gs.ImproperError, match="depends on a"):
        walk.fisher_information()
    assert walk.given("x0").fisher_information() == [["x0^2/v", 0], [0, "1/(2*v^2)"]]
    assert walk.subs({"a": 2}).fisher_information() == ["1/(2*v^2)"]
    known = gs.Model.parse("x0 = N(0, inf); x1 = a*x0 + N(0, v); known a")
    assert known.fisher_information() == ["1/(2*v^2)"]


def test_independence_is_that_of_the_limit():
    model = gs.Model.parse(
        "mu = N(0, inf); x = N(0, 1); z = N(0, 1); y = mu + x + z; w = mu + N(0, 1)"
    )
    assert model.independent("x", "z", given="y")
    assert not model.independent("x", "z", given=["y", "w"])
    assert not model.independent("y", "w")
    assert "y ⊥ w | mu" in [x.text() for x in model.independencies()]
