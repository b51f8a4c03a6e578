"""What a wrong model's estimates converge to."""

import json

import numpy as np
import pytest
import sympy
from scipy.optimize import minimize

import gaussym as gs

NAMES = ["z", "x", "m", "y"]
MEAN = np.array([0.5, -1, 0.25, 2])
COVARIANCE = np.array([[2, 1, 0.5, 1], [1, 3, 1.5, 1], [0.5, 1.5, 2, 1.25], [1, 1, 1.25, 4]])
TRUTH = gs.Gaussian.from_moments(MEAN, COVARIANCE, NAMES)
INSTRUMENT = "z = N(0, s); x = g*z + N(0, u); y = b*x + N(0, v); cov(x, y) = c"
FRONT_DOOR = "x = N(0, u); m = a*x + N(0, v); y = b*m + N(0, w); cov(x, y) = c"
FACTOR = "f = N(0, t); x = f + N(0, u); m = a*f + N(0, v); y = b*f + N(0, w); latent f"


def nearest(model, start):
    """The parameters that minimise the Kullback–Leibler divergence from `TRUTH`, by SciPy."""
    rows, seen = [NAMES.index(x) for x in model.observed], model.marginal(model.observed)
    covariance, mean, has_means = seen.covariance(), seen.mean(), model.intercepts().nonzero()

    def divergence(values):
        at = dict(zip(start, values, strict=True))
        implied = covariance.to_numpy(at)
        gap = MEAN[rows] - mean.to_numpy(at).ravel() if has_means else np.zeros(len(rows))
        products = COVARIANCE[np.ix_(rows, rows)] + np.outer(gap, gap)
        if np.linalg.eigvalsh(implied)[0] <= 0:
            return 1e6
        return np.linalg.slogdet(implied)[1] + np.trace(np.linalg.solve(implied, products))

    found = minimize(divergence, list(start.values()), method="BFGS", options={"gtol": 1e-7})
    return dict(zip(start, found.x, strict=True))


@pytest.mark.parametrize(
    ("text", "numerical"),
    [
        ("z = N(0, s); x = a*z + N(0, u); m = b*x + N(0, v); y = c*m + d*z + N(0, w)", ""),
        ("x = N(p, u); y = q + b*x + N(0, v)", ""),
        ("x = N(p, u); y = b*x + N(0, v); z = N(0, s)", ""),
        ("z = N(0, v); x = a*z + N(0, v); m = a*x + N(0, 2*v); y = m + (1 - a)*z + N(0, v)", ""),
        ("x = N(0, 1); y = b*x + N(0, 1 + 2*v)", ""),
        (INSTRUMENT, ""),
        (INSTRUMENT.replace("N(0, s)", "N(p, s)"), ""),
        (f"{INSTRUMENT}; m = d*y + N(0, w)", ""),
        (FRONT_DOOR, ""),
        (f"{FRONT_DOOR}; z = d*y + N(0, s)", ""),
        (f"{FACTOR}; z = d*y + N(0, s)", ""),
        (f"{FACTOR}; z = d*f + N(0, s)", "a b d s t u v w"),
        (f"{INSTRUMENT.replace('g*z', 'g*z + h*m')}; m = N(0, w)", "b c g h u v"),
        ("z = N(0, s); x = a*z + N(0, u); y = a*x + N(0, v)", "a u v"),
        ("z = N(p, s); x = p + a*z + N(0, u); y = q + b*x + N(0, v)", "a p s u"),
    ],
)
def test_the_limits_minimise_the_divergence(text, numerical):
    model = gs.Model.parse(text)
    found = model.limit(under=TRUTH)
    assert sorted(found.numbers) == numerical.split()
    values = {name: float(found[name]) for name in model.parameters}
    start = {name: 1.05 * x + 0.01 for name, x in values.items()}
    assert values == pytest.approx(nearest(model, start), rel=2e-4, abs=2e-4)


def test_a_cross_lag_under_stable_traits(backend):
    truth = gs.Model.parse(
        """
        Ix = N(0, tx); Iy = N(0, ty); cov(Ix, Iy) = txy
        wx0 = N(0, 1); wy0 = N(0, 1); wy1 = d*wy0 + N(0, e)
        x0 = Ix + wx0; y0 = Iy + wy0; y1 = Iy + wy1
        """,
        backend=backend,
    )
    found = gs.Model.from_lavaan("y1 ~ c*x0 + d*y0", backend).limit(under=truth)
    assert found.scalars["c"] == "txy*(1 - d)/((1 + tx)*(1 + ty) - txy^2)"
    assert not found.missing


def test_the_two_models_may_use_one_name_for_different_things(backend):
    truth = gs.Model.parse("z = N(0, b); x = c*z + N(0, 1); y = g*x + s*z + N(0, 1)")
    found = gs.Model.parse(f"{INSTRUMENT}; reduced := b*g", backend=backend).limit(under=truth)
    expected = {"s": "b", "g": "c", "b": "g + s/c", "c": "-s/c", "reduced": "g*c + s"}
    assert {name: found.scalars[name] for name in expected} == expected
    assert found.scalars["b"].subs({"s": 0, "b": 1}) == "g"


@pytest.mark.parametrize("text", [INSTRUMENT, FRONT_DOOR, FACTOR])
def test_a_true_model_is_its_own_limit(text):
    model = gs.Model.parse(text)
    assert model.limit(under=model).scalars == {name: name for name in model.parameters}


def test_fits_to_a_large_sample_are_near_the_limits():
    model = gs.Model.parse(f"{FACTOR}; z = d*f + N(0, s); share := t/(t + u)")
    draws = np.random.default_rng(0).multivariate_normal(MEAN, COVARIANCE, 200_000)
    fit = model.fit(dict(zip(NAMES, draws.T, strict=True)))
    assert dict(model.limit(under=TRUTH)) == pytest.approx(dict(fit.estimates), abs=0.04)


def test_unit_variances_give_correlations():
    truth = gs.Model.parse("x = N(0, 4); y = x + N(0, 12)")
    assert gs.Model.parse("var(x) = 1; y = r*x; var(y) = 1").limit(under=truth)["r"] * 2 == 1


def test_known_constants_stay_symbols():
    model = gs.Model.parse("x = N(0, u); y = D*b*x + N(0, v); known D")
    assert model.limit(under=TRUTH).scalars == {"b": "1/(3*D)", "u": 3, "v": "11/3"}


def test_an_unidentified_model_has_limits_for_what_it_identifies():
    model = gs.Model.parse("x = N(0, u); f = a*x + N(0, v); y = b*f + N(0, w); latent f; ab := a*b")
    found = model.limit(under=TRUTH)
    assert found.scalars == {"u": 3, "ab": "1/3"}
    assert "a" not in found
    with pytest.raises(gs.ModelError, match="no limit for a: not identified in the model"):
        found["a"]


def test_an_overidentified_part_asks_for_numbers():
    model = gs.Model.parse("z = N(0, s); x = a*z + N(0, u); y = a*x + N(0, v)")
    truth = gs.Model.parse("z = N(0, t); x = z + N(0, 1); y = k*x + N(0, 1)")
    found = model.limit(under=truth)
    assert found.scalars == {"s": "t"}
    assert "no limit for a, u and v" in str(found)
    with pytest.raises(gs.ModelError, match=r"values for k and t with the truth's subs"):
        found["a"]
    assert model.limit(under=truth.subs({"k": 1, "t": 2}))["a"] == pytest.approx(1)


def test_an_instrument_without_strength_has_no_limit():
    truth = gs.Model.parse("z = N(0, 1); x = N(0, 1); y = k*x + N(0, 1)")
    found = gs.Model.parse(INSTRUMENT).limit(under=truth)
    assert found["g"] == 0
    assert "is 0 under the truth" in found.missing["b"]


def test_the_result_prints_and_saves():
    found = gs.Model.parse("z = N(0, s); x = a*z + N(0, u); y = a*x + N(0, v)").limit(under=TRUTH)
    assert found[sympy.Symbol("s")] == 2
    assert f"  a  {found['a']:.6g}\n  s  2\n" in str(found)
    assert r"s \to & 2" in found.latex()
    assert found.latex().count("&") == 1  # the floats need no second column
    saved = json.loads(found.to_json())
    assert (saved["formulas"], saved["numbers"]["a"]) == ({"s": "2"}, found["a"])
    with pytest.raises(gs.ModelError, match="unknown parameter"):
        found["q"]


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        ("x = N(0, 1)", "not a model"),
        (gs.Model.parse("x = N(0, 1)"), "the truth lacks y"),
        (gs.Model.parse("x = N(0, inf); y = x + N(0, 1)"), "flat|infinite"),
        (gs.Model.parse("x = N(0, t); y = x + N(0, 1)"), "put in values for t"),
    ],
)
def test_refusals(truth, words):
    with pytest.raises(gs.GaussymError, match=words):
        gs.Model.parse("x = N(0, a); y = a*x + N(0, a^3)").limit(under=truth)


def test_open_signs_are_chosen_so_that_the_moments_are_reproduced():
    truth = gs.Model.parse("f = N(0, t); x = f + N(0, 1); m = -2*f + N(0, 1); y = k*f + N(0, 1)")
    model = gs.Model.from_lavaan("f =~ a*x + b*m + c*y", std_lv=True)
    found = model.limit(under=truth).scalars
    assert [found[name] for name in "abc"] == ["sqrt(t)", "-2*sqrt(t)", "k*sqrt(t)"]
    assert found["v_m"] == 1


def test_the_roots_of_a_polynomial_are_not_taken_for_a_limit():
    loop = "x = a*y + N(0, u); m = b*x + N(0, v); y = c*m + N(0, w)"
    truth = gs.Model.parse("x = N(0, 1); m = x + N(0, 1); y = k*m + x + N(0, 1)")
    with pytest.raises(gs.ModelError, match="several of its values"):
        gs.Model.parse(loop).limit(under=truth)


def test_an_estimand_in_steps_is_carried_out_at_the_truth(monkeypatch):
    monkeypatch.setattr("gaussym.estimands.writing.shortest_tree", lambda *_: None)
    model = gs.Model.parse("x = N(p, u); y = N(q, v); cov(x, y) = c*u")
    assert isinstance(model.estimand("c"), gs.Steps)
    assert model.limit(under=TRUTH).scalars == {"c": "1/3", "p": -1, "q": 2, "u": 3, "v": 4}


def test_a_fit_asks_for_the_known_constants():
    model = gs.Model.parse("z = N(0, 1); x = D*a*z + N(0, u); y = a*x + N(0, v); known D")
    with pytest.raises(gs.ModelError, match="values for D with the model's subs"):
        model.limit(under=TRUTH)
    assert model.subs({"D": 1}).limit(under=TRUTH).numbers.keys() == {"a", "u", "v"}


@pytest.mark.parametrize(
    ("text", "variances", "has_formulas"),
    [
        ("x ~ z; m ~ x; y ~ m + z", 1, True),
        ("x ~ z; y ~ x; m ~ y; x ~~ y", {"x": 4, "y": 1}, True),
        ("x ~ z + 1; y ~ x + 1", 1, True),
        ("x ~ a*z; y ~ a*x", 1, False),
    ],
)
def test_fixed_variances_agree_with_a_fit_to_the_moments(text, variances, has_formulas):
    model = gs.Model.from_lavaan(text).with_variances(variances)
    found, rows = model.limit(under=TRUTH), [NAMES.index(x) for x in model.observed]
    assert bool(found.numbers) != has_formulas
    fit = model.fit(covariance=COVARIANCE[np.ix_(rows, rows)] * 10 / 9, mean=MEAN[rows], n=10)
    assert {k: float(x) for k, x in found.items()} == pytest.approx(fit.estimates, abs=1e-6)


def test_a_long_regression_uses_the_truths_own_equations():
    model = gs.Model.from_lavaan("y ~ " + " + ".join(f"x{i}" for i in range(10)))
    assert model.limit(under=model).scalars == {name: name for name in model.parameters}


def test_a_flat_prior_is_refused():
    model = gs.Model.parse("f = N(0, inf); x = f + N(0, s); y = f + N(0, s); latent f")
    with pytest.raises(gs.ModelError, match="flat prior"):
        model.limit(under=TRUTH)
