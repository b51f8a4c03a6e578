"""Compiled steps against dense arithmetic with 120 digits, where floats are in trouble."""

import ctypes
import runpy
import shutil
import subprocess

import mpmath
import numpy as np
import pytest

import gaussym as gs

STATES, DATA = ["x1", "x2", "x3", "x4", "x5"], ["y1", "y2", "y3", "y4", "y5"]
CHAIN = gs.dlm(5)
FACTORS = gs.Model.parse("""
    f = N(0, p); g = N(0, q); cov(f, g) = c; latent f, g
    y1 = f + N(0, e); y2 = l*f + N(0, 1); y3 = l*f + k*g + N(0, 2)
    y4 = g + N(0, d); y5 = k*g + N(0, 1)
""")
SAMPLE = dict(zip(DATA, [0.3, -1.2, 0.8, 2.1, -0.4], strict=True))
USUAL = {"a": 0.9, "b": 1.3, "v2": 0.7, "w2": 0.4}
USUAL |= {"p": 1.2, "q": 0.8, "c": 0.3, "e": 0.5, "d": 0.6, "l": 0.9, "k": 1.1}


def dense(model, hidden, point):
    """The log density and K of the data, and the hidden variables' mean and V given the data."""
    structure, errors = (
        mpmath.matrix(
            x.subs({k: point[k] for k in model.parameters}).to_sympy().evalf(130).tolist()
        )
        for x in (model.system.structure, model.system.errors)
    )
    joint = structure**-1 * errors * (structure**-1).T

    def block(rows, columns):
        place = model.variables.index
        return mpmath.matrix([[joint[place(x), place(y)] for y in columns] for x in rows])

    data, precision = mpmath.matrix([str(point[y]) for y in DATA]), block(DATA, DATA) ** -1
    gain = block(hidden, DATA) * precision
    spread = mpmath.log(mpmath.det(2 * mpmath.pi * block(DATA, DATA)))
    density = -(spread + data.T * precision * data) / 2
    return density, precision, gain * data, block(hidden, hidden) - gain * block(DATA, hidden)


def compiled(model, hidden):
    data, posterior = model.marginal(DATA).steps, model.given(DATA).marginal(hidden).steps
    found = data.log_density(), data.precision(), posterior.mean(), posterior.covariance()
    return [steps.compile() for steps in found]


@pytest.mark.parametrize(
    ("model", "hidden", "changes"),
    [
        *((CHAIN, STATES, {name: x}) for name in ("v2", "w2") for x in (1e-40, 1e-14, 1e-7, 1e14)),
        *((CHAIN, STATES, {"a": x}) for x in (0, -1, 1 - 1e-12, 1e5)),
        *((CHAIN, STATES, {"b": x}) for x in (0, 1e-9, 1e9)),
        (CHAIN, STATES, {"w2": -0.1}),
        *((FACTORS, ["f", "g"], {"e": x}) for x in (1e-15, 1e-5, 1e12, -0.05)),
        (FACTORS, ["f", "g"], {"p": 1, "q": 1, "c": 1 - 1e-13}),
        (FACTORS, ["f", "g"], {"p": 1e-14, "c": 1e-8}),
        (FACTORS, ["f", "g"], {"p": 1e12, "q": 1e12, "e": 1e-9, "d": 1e-9}),
    ],
)
def test_extreme_values_lose_few_digits(model, hidden, changes):
    point = USUAL | SAMPLE | changes
    with mpmath.workdps(120):
        exact = [np.array(x.tolist(), float) for x in dense(model, hidden, point)]
    for function, expected in zip(compiled(model, hidden), exact, strict=True):
        arrays = {name: [x, x] for name, x in point.items()}
        for found in function(point), function(arrays)[1]:
            assert abs(found - expected).max() <= 1e-11 * abs(expected).max()


@pytest.mark.parametrize("b", [0, 1, 1e40])
@pytest.mark.parametrize("unit", [1e-200, 2e-60, 1, 5e59, 1e200])
def test_a_long_density_neither_overflows_nor_underflows(unit, b):
    """With a = 0 the observations are independent, and their logarithms are taken in groups."""
    names, variance = [f"y{t}" for t in range(1, 13)], unit * (b * b + 1)
    point = {"a": 0, "b": b, "v2": unit, "w2": unit} | dict.fromkeys(names, variance**0.5)
    density = gs.dlm(12).marginal(names).steps.log_density().compile()
    for found in density(point), density(point | {"a": [0, 0]})[1]:
        assert found.item() == pytest.approx(-6 * (np.log(2 * np.pi * variance) + 1), rel=1e-13)


def test_a_density_needs_no_variance_to_be_above_zero():
    density = CHAIN.marginal(DATA).steps.log_density().compile()
    with mpmath.workdps(120):
        expected, *_ = dense(CHAIN, STATES, point := USUAL | SAMPLE | {"w2": 0})
    assert density(point).item() == pytest.approx(float(expected[0]), rel=1e-13)


LOOP = gs.Model.parse("x = a*y + N(0, 1); y = b*z + N(0, 1); z = c*x + N(0, 1)")
PAIR = gs.Gaussian.from_moments([0, 0], [["u", "c"], ["c", "v"]], ["x", "y"])
CANCELLING = gs.Model.parse("x = N(0, 1); y = a*x + N(0, v); z = b*y + c*x + N(0, w)").marginal("z")


@pytest.mark.parametrize(
    ("steps", "point"),
    [
        (LOOP.steps.covariance, {"a": 0.1, "b": 12.5, "c": 0.8}),
        (LOOP.steps.log_density, {"a": 0.1, "b": 12.5, "c": 0.8}),
        (PAIR.steps.precision, {"u": 0.3, "v": 2.7, "c": 0.9}),
        (PAIR.steps.log_density, {"u": 0.9, "v": 4.9, "c": 2.1}),
        (CANCELLING.steps.log_density, {"a": 0.1, "b": 3, "c": -0.3, "v": 0, "w": 0}),
        (CANCELLING.steps.precision, {"a": 0.1, "b": 3, "c": -0.3, "v": 0, "w": 0}),
        (CHAIN.given(DATA).steps.mean, USUAL | SAMPLE | {"w2": 0}),
    ],
)
def test_a_pivot_that_vanishes_is_an_error(steps, point):
    """In floats, most of these pivots come out as rounding errors and not as 0."""
    function, point = steps().compile(), {"x": 1, "y": 2, "z": 3} | point
    with pytest.raises(gs.ModelError, match=r"pivot .* vanishes"):
        function(point)
    with pytest.raises(gs.ModelError, match=r"pivot .* vanishes"):
        function({name: [x, x] for name, x in point.items()})


def test_the_remedy_for_a_vanishing_pivot_works():
    mean = CHAIN.subs({"w2": 0}).given(DATA).marginal(STATES).steps.mean().compile()
    np.testing.assert_allclose(mean(USUAL | SAMPLE).ravel(), [y / 1.3 for y in SAMPLE.values()])


def test_a_covariance_that_is_not_positive_definite_has_no_density():
    with pytest.raises(gs.ModelError, match="not positive definite"):
        PAIR.steps.log_density().compile()(u=1, v=1, c=2, x=0, y=0)


def test_a_saved_function_checks_its_pivots(tmp_path):
    PAIR.steps.precision().compile().save(tmp_path / "precision.py")
    evaluate = runpy.run_path(tmp_path / "precision.py")["evaluate"]
    assert evaluate(u=1, v=1, c=1 - 1e-15)[0, 0] == pytest.approx(5e14, rel=1e-12)
    with pytest.raises(ValueError, match=r"pivot .* vanishes"):
        evaluate(u=0.3, v=2.7, c=0.9)


def information(covariance, slopes):
    """½ tr(K ∂V K ∂V) by LAPACK, which is accurate since these V are well conditioned."""
    solved = np.linalg.solve(covariance, np.array(slopes))
    return np.einsum("pij,qji->pq", solved, solved) / 2


@pytest.mark.parametrize("tiny", [1e-8, 1e-12, 1e-16, 1e-20, 1e-90, -1e-12])
def test_terms_that_cancel_outside_the_pivots_cost_no_digits(tiny):
    factor = gs.Model.parse("f = N(0, t); y[i] = f + N(0, s[i]) for i in 1..3; latent f")
    slopes = [*map(np.diag, np.eye(3)), np.ones((3, 3))]
    expected = information(1.1 + np.diag([tiny, 0.7, 1.3]), slopes)
    found = factor.steps.fisher_information().compile()(s1=tiny, s2=0.7, s3=1.3, t=1.1)
    np.testing.assert_allclose(found, expected, atol=1e-10)

    growth = gs.Model.parse("""
        i = N(0, vi); s = N(0, vs); cov(i, s) = c
        y[t] = i + t*s + N(0, e) for t in 0..3
    """)
    y, design = np.array([0.3, -1.1, 0.8, 1.9]), np.vander(np.arange(4), 2, increasing=True)
    c = abs(tiny) ** 0.5 / 2
    precision = np.linalg.inv(design @ [[tiny, c], [c, 1]] @ design.T + np.eye(4))
    slope = (np.outer(precision @ y, precision @ y) - precision) / 2
    by_factors = design.T @ slope @ design
    expected = [2 * by_factors[0, 1], np.trace(slope), *np.diag(by_factors)]
    point = {"vi": tiny, "vs": 1, "c": c, "e": 1} | {f"y{t}": y[t] for t in range(4)}
    found = growth.marginal("y").steps.score().compile()(point)
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-10)

    tied = gs.Model.parse("""
        x = N(0, 1); z = N(0, 1); y1 = x + z + N(0, v); y2 = b*x + c*z + N(0, 1); y3 = a*x
    """)
    loadings = np.array([[1, 1], [0.3, -0.6], [0.7, 0]])
    expected = np.linalg.inv(loadings @ loadings.T + np.diag([tiny, 1, 0]))
    found = tied.marginal("y").steps.precision().compile()(v=tiny, a=0.7, b=0.3, c=-0.6)
    np.testing.assert_allclose(found, expected, atol=1e-10)


@pytest.mark.parametrize("unit", [1e-200, 1e160, 1e200])
def test_extreme_units_do_not_underflow(unit):
    pair = gs.Model.parse("f = N(0, t); y[i] = f + N(0, s) for i in 1..2").marginal("y")
    for t in unit, [unit]:
        found = pair.steps.precision().compile()(t=t, s=unit).reshape(2, 2) * unit
        np.testing.assert_allclose(found, [[2 / 3, -1 / 3], [-1 / 3, 2 / 3]])


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_exported_code_tells_lost_digits_from_a_result_that_is_zero(tmp_path):
    model = gs.Model.parse("f = N(0, t); y[i] = f + N(m, s[i]) for i in 1..2; latent f")

    def exported(steps, name):
        (tmp_path / f"{name}.c").write_text(steps.code("c"))
        command = ["cc", "-shared", "-fPIC", f"{name}.c", "-lm", "-o", f"{name}.so"]
        subprocess.run(command, cwd=tmp_path, check=True)
        evaluate, result = ctypes.CDLL(tmp_path / f"{name}.so").evaluate, np.empty(steps.shape)
        return lambda *point: (evaluate(np.array(point, float).ctypes, result.ctypes), result)

    status, mean = exported(model.given("y").steps.mean(), "mean")(0.1, 0.3, 0.3, 1, 0.9, -0.7)
    assert (status, mean.item()) == (0, pytest.approx(0, abs=1e-15))
    status, _ = exported(model.steps.fisher_information(), "information")(1e-16, 0.7, 1.1)
    assert status != 0
