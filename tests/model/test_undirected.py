"""Models that are stated by their precision."""

import math
from itertools import combinations
from random import Random

import numpy as np
import pytest
import scipy.sparse
import sympy

import gaussym as gs
from limits import HUGE, close, limiting_density
from oracle import at, conditional, inverse, plus, product, transpose

CYCLE = [[1, "-r", 0, "-r"], ["-r", 1, "-r", 0], [0, "-r", 1, "-r"], ["-r", 0, "-r", 1]]


def walk(size, order=1):
    differences = np.diff(np.eye(size, dtype=int), order, axis=0)
    return differences.T @ differences


def test_a_cycle(backend):
    field = gs.Gaussian.from_precision(CYCLE, list("abcd"), backend=backend)
    assert field.precision() == CYCLE
    assert field.covariance().take(["a"]) * "1 - 4*r^2" == [["1 - 2*r^2", "r", "2*r^2", "r"]]
    assert field.given(["b", "d"]).mean() == ["r*(b + d)", "r*(b + d)"]
    assert field.partial_correlation("a", "b") == sympy.Symbol("r")
    assert [x.text() for x in field.independencies()] == ["a ⊥ c | b, d", "b ⊥ d | a, c"]
    assert not field.independent("a", "c", given="b")


def test_second_differences(backend):
    field = gs.Gaussian.from_precision(gs.Matrix(walk(7, 2), backend) * "kappa")
    rest = [name for name in field.variables if name != "x3"]
    assert field.given(rest).mean() == ["2/3*(x2 + x4) - 1/6*(x1 + x5)"]
    assert field.given(["x0", "x1"]).marginal("x3").covariance() == ["5/kappa"]
    with pytest.raises(gs.ImproperError, match="K is singular; condition on x0 and x1,"):
        field.covariance()
    with pytest.raises(gs.ImproperError, match="given x0"):
        field.given("x0").mean()


@pytest.mark.parametrize("seed", range(30))
def test_any_semidefinite_precision_is_the_limit_of_regular_ones(seed, backend):
    rng = Random(seed)
    size = rng.randint(3, 6)
    root = [
        [rng.randint(-2, 2) * (rng.random() < 0.5) for _ in range(size)]
        for _ in range(size + rng.randint(-2, 1))
    ]
    precision, centre = product(transpose(root), root), [[rng.randint(-3, 3)] for _ in range(size)]
    ridge = [[(i == j) / HUGE for j in range(size)] for i in range(size)]
    order, count = rng.sample(range(size), size), rng.randint(1, size - 1)
    kept, given = order[:count], order[count:][: rng.randint(0, size)]
    values = [rng.randint(-3, 3) for _ in given]
    mean, covariance = conditional(centre, inverse(plus(precision, ridge)), kept, given, values)
    view = gs.Gaussian.from_precision(precision, mean=centre, backend=backend)
    view = view.given({f"x{i}": x for i, x in zip(given, values, strict=True)})
    view = view.marginal([f"x{i}" for i in kept])
    assert close(at(view.precision(), {}), inverse(covariance))
    point = dict(zip(view.variables, range(size), strict=False))
    expected = limiting_density(mean, covariance, list(point.values()))
    assert float(view.log_density().subs(point)) == pytest.approx(expected)
    assert view.log_density_matrix().to_numpy(point)[0, 0] == pytest.approx(expected)
    assert view.steps.log_density().compile()(point) == pytest.approx(expected)
    if max(covariance[i][i] for i in range(count)) > 1e20:
        with pytest.raises(gs.ImproperError):
            view.covariance()
    else:
        assert close(at(view.mean(), {}), mean)
        assert close(view.steps.mean().compile()(), mean)
        assert close(view.steps.covariance().compile()(), covariance)
        assert close(at(view.covariance(), {}), covariance)


def test_a_long_walk_is_a_bridge_between_its_ends():
    size = 300
    field = gs.Gaussian.from_precision(scipy.sparse.csr_array(walk(size)))
    bridge = field.given({"x0": 0, f"x{size - 1}": "z"}).marginal("x100")
    assert bridge.mean() == ["100*z/299"]
    assert bridge.covariance() == ["100*199/299"]


def test_independencies_are_separations():
    edges = [(0, 1), (1, 2), (2, 3), (3, 0), (3, 4), (5, 6)]
    adjacency = np.zeros((7, 7), int)
    for k, (i, j) in enumerate(edges):
        adjacency[i, j] = adjacency[j, i] = k + 1
    laplacian = np.diag(adjacency.sum(axis=0)) - adjacency
    covariance = np.linalg.inv(laplacian + np.eye(7))
    for precision in laplacian, laplacian + np.eye(7, dtype=int):
        statements = gs.Gaussian.from_precision(precision).independencies()
        places = [[int(name[1:]) for name in (x, y, *given)] for x, y, given in statements]
        apart = [[i, j] for i, j in combinations(range(7), 2) if not adjacency[i, j]]
        assert [x[:2] for x in places] == apart
        assert all(abs(np.linalg.inv(covariance[np.ix_(x, x)])[0, 1]) < 1e-12 for x in places)


def test_the_information(backend):
    field = gs.Gaussian.from_precision(gs.Matrix(CYCLE, backend) * "k", mean="m")
    assert field.identify().identified == ("k", "m", "r")
    point = {"k": 2, "m": 1, "r": 0.25}
    covariance = np.linalg.inv(field.precision().to_numpy(point))
    slopes = [covariance @ field.precision().diff(name).to_numpy(point) for name in "kmr"]
    expected = np.array([[np.trace(a @ b) / 2 for b in slopes] for a in slopes])
    expected[1, 1] = np.linalg.inv(covariance).sum()
    assert field.fisher_information().to_numpy(point) == pytest.approx(expected)
    assert field.fisher_information(point).to_numpy() == pytest.approx(expected)
    assert field.steps.fisher_information().compile()(point) == pytest.approx(expected)


def test_the_information_of_an_intrinsic_field(backend):
    field = gs.Gaussian.from_precision(gs.Matrix(walk(6, 2), backend) * "k", mean="m")
    assert field.fisher_information() == [["4/(2*k^2)", 0], [0, 0]]
    assert field.identify().unidentified == ("m",)
    assert field.standard_errors({"k": 3, "m": 0}, n=2, of="k") == {"k": pytest.approx(1.5)}


def test_values_can_make_it_singular_or_indefinite():
    field = gs.Gaussian.from_precision(CYCLE)
    assert field.subs({"r": 0.5}).given("x0").marginal("x2").mean() == ["x0"]
    assert "x0 -- x1" in field.subs({"r": 0.5}).diagram().source
    with pytest.raises(gs.ModelError, match="K is not positive semidefinite"):
        field.subs({"r": 0.6})
    with pytest.raises(gs.ModelError, match="inf"):
        field.subs({"r": math.inf})


def test_it_saves_as_its_precision(backend):
    field = gs.Gaussian.from_precision(gs.Matrix(walk(3)) * "k", list("abc"), mean=[1, "m", 0])
    again = gs.Gaussian.from_json(field.to_json(), backend)
    assert isinstance(again, gs.UndirectedModel)
    assert again.precision() == field.precision()
    view = gs.Gaussian.from_json(field.given({"a": 2}).to_json(), backend)
    assert view.mean() == ["m + 1", 1]


def test_the_diagram_is_undirected():
    source = gs.Gaussian.from_precision(CYCLE, ["a", "b", "c", "d:e"]).diagram().source
    assert source.startswith("graph")
    assert (source.count(" -- "), source.count("->")) == (4, 0)


@pytest.mark.parametrize(
    "name", ["do", "effect", "effects", "bias", "treks", "standardized", "structure"]
)
def test_causal_questions_are_refused(name):
    with pytest.raises(gs.ModelError, match="undirected model has no causes"):
        getattr(gs.Gaussian.from_precision(CYCLE), name)("x0", "x1")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([[1, 2, 3]],), "must be square"),
        (([[1, 0], ["a", 1]],), "K is not symmetric"),
        (([[1, 2], [2, 1]],), "not positive semidefinite"),
        (([[-1]],), "not positive semidefinite"),
        (([[1, 0], [0, 1]], None, [1, 2, 3]), "one value for each of the 2"),
        (([[1, 0], [0, 1]], ["a"]), "names"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(gs.ModelError, match=words):
        gs.Gaussian.from_precision(*arguments)


def test_a_sum_to_zero_constraint_gives_the_pseudo_inverse(backend):
    field = gs.Gaussian.from_precision(gs.Matrix(walk(4), backend) * "k", mean=[0, 0, 0, 4])
    centred = field.given({"x0 + x1 + x2 + x3": 0})
    for view in centred.subs({"k": 1}), gs.Gaussian.from_json(centred.to_json()).subs({"k": 1}):
        assert view.covariance().to_numpy() == pytest.approx(np.linalg.pinv(walk(4)))
        assert view.steps.covariance().compile()() == pytest.approx(np.linalg.pinv(walk(4)))
        assert view.mean() == [-1, -1, -1, 3]
    assert centred.fisher_information() == ["3/(2*k^2)"]
    # With x3 = −x0 − x1 − x2, the terms in x0·x1 of (x1 − x0)² and (x3 − x2)² cancel.
    assert [x.text() for x in centred.independencies()] == ["x0 ⊥ x1 | x2"]


def test_expressions_leave_the_model_undirected():
    field = gs.Gaussian.from_precision(walk(3))
    density = field.log_density().subs({"x0": 1, "x1": 2, "x2": 5})
    view, point = field.marginal(["x0", "x1", "x2 - x1"]), {"x0": 1, "x1": 2, "x2_minus_x1": 3}
    assert float(view.log_density().subs(point)) == pytest.approx(float(density))
    assert view.log_density_matrix().to_numpy(point)[0, 0] == pytest.approx(float(density))
    assert view.steps.log_density().compile()(point) == pytest.approx(float(density))
    assert view.precision() == [[1, -1, 0], [-1, 1, 0], [0, 0, 1]]
    assert field.independent("x1 - x0", "x2 - x1")
    assert not field.independent("x0", "x2", given=["x1 + x2"])
    with pytest.raises(gs.ImproperError, match="K is singular"):
        field.var("x0 + x2")
    # Four unit resistors in a ring have 3/4 between neighbours, and these have the conductance 1/2.
    gap = gs.Gaussian.from_precision(CYCLE).marginal("x0 - x1")
    assert gap.subs({"r": 0.5}).covariance() == ["3/2"]


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("scale", [0.1, 1 / 3, 1 / 7, math.pi, math.exp(-20), math.sqrt(2e9)])
def test_a_singular_precision_stays_singular_when_floats_scale_it(order, scale):
    K = walk(7, order) * scale
    field = gs.Gaussian.from_precision(gs.Matrix(K) * "tau")
    assert field.fisher_information() == [[f"{7 - order}/(2*tau^2)"]]
    variance = gs.Gaussian.from_precision(K).var("x0 - 2*x1 + x2")
    assert float(variance) == pytest.approx((3 - order) / scale)


@pytest.mark.parametrize("seed", range(5))
def test_a_weighted_graph_in_floats_has_the_density_of_its_pseudo_determinant(seed):
    weights = np.triu(np.random.default_rng(seed).random((6, 6)), 1)
    weights += weights.T
    K = np.diag(weights.sum(axis=1)) - weights
    density = gs.Gaussian.from_precision(K).log_density_matrix().to_numpy({"x": [0] * 6})
    assert density == pytest.approx(np.log(np.linalg.eigvalsh(K)[1:] / (2 * np.pi)).sum() / 2)


def test_other_rounded_singular_precisions_are_refused_until_they_are_exact():
    D, weights = np.diff(np.eye(5, dtype=int), 2, axis=0), [1 / 3, math.pi, math.e]
    with pytest.raises(gs.ModelError, match="singular but for the rounding"):
        gs.Gaussian.from_precision(D.T @ np.diag(weights) @ D)
    field = gs.Gaussian.from_precision(gs.Matrix(D).T @ gs.diagonal(weights) @ gs.Matrix(D))
    assert float(field.var("x0 - 2*x1 + x2")) == pytest.approx(3)


@pytest.mark.parametrize("ridge", [1e-9, sympy.Rational(1, 10**16)])
def test_a_small_ridge_is_no_rounding(ridge):
    field = gs.Gaussian.from_precision(walk(3) + np.eye(3, dtype=int) * ridge)
    assert float(field.var("mean(x)") * ridge) == pytest.approx(1 / 3, rel=1e-5)


def test_the_function_for_diagrams_draws_the_graph():
    assert "x0 -- x1" in gs.path_diagram(gs.Gaussian.from_precision(walk(2))).source


def test_values_that_make_the_precision_singular_are_put_in_first():
    field = gs.Gaussian.from_precision(gs.Matrix([[1, "-r"], ["-r", 1]]) * "tau")
    with pytest.raises(gs.SingularMatrixError, match=r"K is singular at these values.*subs"):
        field.fisher_information({"r": 1, "tau": 2})
    assert field.subs({"r": 1}).fisher_information({"tau": 2}) == [["1/8"]]


def test_a_parameter_that_no_contrast_feels_is_not_identified(backend):
    K = [["a", "-a", 0, 0], ["-a", "a", 0, 0], [0, 0, "b", "-b"], [0, 0, "-b", "b"]]
    islands = gs.Gaussian.from_precision(K, backend=backend).marginal(["x0", "x1", "x2"])
    assert islands.identify().unidentified == ("b",)
    assert islands.fisher_information() == [["1/(2*a^2)", 0], [0, 0]]
    assert islands.steps.fisher_information().expand() == [["1/(2*a^2)", 0], [0, 0]]
    assert islands.fisher_information({"a": 1, "b": 1}) == [["1/2", 0], [0, 0]]
