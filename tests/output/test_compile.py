import ast
import itertools
import math
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose

import gaussym as gs
import oracle
from gaussym.expressions.functions import SPELLED
from random_models import Draw, texts, values


def both_routes(function, point):
    """The result on Python's floats, and on arrays."""
    on_arrays = function({name: np.array([x, x]) for name, x in point.items()})
    return np.array([function(point), *on_arrays.reshape(-1, *function.shape)])


def test_a_covariance_agrees_with_numpy(backend):
    function = gs.ar1(6, backend=backend).covariance().compile()
    inverse = np.linalg.inv(np.eye(7) - 0.7 * np.eye(7, k=-1))
    assert function.parameters == ("a", "v2")
    assert_allclose(function(a=0.7, v2=2, unused="anything"), 2 * inverse @ inverse.T)


@pytest.mark.parametrize("seed", range(20))
def test_random_matrices_agree_with_the_oracle(seed):
    draw = Draw(seed)
    left, right = draw.grid(3, 3, 0.8), draw.grid(3, 2, 0.8)
    function = (gs.Matrix(texts(left)) @ texts(right)).compile()
    expected = np.array(oracle.product(values(left), values(right)), float)
    for result in both_routes(function, {name: float(x) for name, x in draw.point.items()}):
        assert_allclose(result, expected, rtol=1e-8)


@pytest.mark.parametrize("name", SPELLED)
def test_every_function(name):
    function = gs.Matrix([f"{name}(a/3)", f"{name}(1/3) - b^a + b^(2/3)", sympy.pi]).compile()
    f = abs if name == "abs" else getattr(math, name)
    for result in both_routes(function, {"a": 2, "b": 8}):
        assert_allclose(result[:, 0], [f(2 / 3), f(1 / 3) - 60, math.pi])


def test_broadcasting():
    function = gs.Matrix([["a*b", 0, 1], ["a", "c", "a*b"]]).compile()
    a, b = np.arange(3.0)[:, None], np.linspace(0, 1, 300_001)
    result = function({sympy.Symbol("a"): a, "b": b}, c=Fraction(1, 2))
    assert result.shape == (3, 300_001, 2, 3)
    for i, k in ((0, 0), (1, 123_456), (2, 300_000)):
        assert result[i, k].tolist() == [[i * b[k], 0, 1], [i, 0.5, i * b[k]]]
    assert function(a=[], b=1, c=1).shape == (0, 2, 3)
    assert gs.zeros(0, 2).compile()().shape == (0, 2)


def test_results_do_not_share_memory():
    function = gs.Matrix([[1, 0]]).compile()
    function()[:] = 5
    assert function().tolist() == [[1, 0]]


def test_integers_do_not_wrap_around():
    function = gs.Matrix(["a^70", "1/a"]).compile()
    for result in both_routes(function, {"a": np.int64(3)}):
        assert_allclose(result[:, 0], [3.0**70, 1 / 3])


def test_coefficients_beyond_floats():
    function = gs.Matrix(["(3^900*a + 1)/(2*3^900 + 7)", "(3^900*a + 1)/(3^900*a^2 - 1)"]).compile()
    assert_allclose(function(a=4)[:, 0], [2, 0.25])
    function = gs.Matrix(["10^400*a", "b/10^400"]).compile()
    assert_allclose(
        both_routes(function, {"a": 1e-300, "b": 1e300})[:, :, 0], [[1e100, 1e-100]] * 3
    )


def test_five_thousand_terms():
    matrix = gs.Matrix(["(a + b + c + d)^30"])
    assert matrix.size_in_terms() > 5000
    assert_allclose(
        both_routes(matrix.compile(), {"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.5}), 1.1**30
    )


def test_any_name_and_the_saved_module(tmp_path):
    names = ["lambda", "a.b", "ϕ", "φ", "np", "f", "p1", "t0", "self", "values", '\'\n"""\\', ""]
    function = gs.Matrix([*map(sympy.Symbol, names)], None, names).compile()
    point = {name: k for k, name in enumerate(names)}
    for same in (function, pickle.loads(pickle.dumps(function))):
        assert same(**point)[:, 0].tolist() == list(point.values())
    function.save(tmp_path / "saved.py")
    code = (
        f"import sys, saved; print(saved.evaluate({point!a}).T, 'gaussym' in sys.modules)\n"
        "try: saved.evaluate()\nexcept ValueError: print('refused')"
    )
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.splitlines() == [f"{np.arange(12.0)[None]} False", "refused"]


def test_the_files_in_a_saved_module_share_no_name():
    body = ast.parse(gs.Matrix(["a"]).compile().source).body
    names = [x.name for x in body if isinstance(x, ast.FunctionDef | ast.ClassDef)]
    names += [
        x.id for y in body if isinstance(y, ast.Assign) for x in y.targets if hasattr(x, "id")
    ]
    assert len(names) == len(set(names))


def test_a_keyword_that_python_respells():
    assert gs.Matrix(["ϕ"]).compile()(ϕ=2) == 2


@pytest.mark.parametrize(
    ("entry", "point", "message"),
    [
        ("a + b", {"a": 1}, "no number is given for 'b'"),
        ("1/(1 - a^2)", {"a": 1}, r"entry \[0, 0\] .* \{'a': 1.0\}: that is a pole"),
        ("1/(1 - a^2)", {"a": [0, -1]}, r"\{'a': -1.0\}: that is a pole"),
        ("exp(-1/a)", {"a": 0}, "pole"),
        ("a/b", {"a": 0, "b": 0}, "pole"),
        ("sqrt(a)", {"a": -1}, "no real value"),
        ("a^b", {"a": -1, "b": 0.5}, "no real value"),
        ("a^310/(a + 1)", {"a": 10}, "too large for a float"),
        ("a + b", {"a": [1, 2], "b": [1, 2, 3]}, "do not broadcast"),
        *[
            ("exp(-a)", {"a": value}, "'a' must be a finite real number")
            for value in (math.nan, math.inf, 1j, "x", None, [[1], [1, 2]], 10**400)
        ],
    ],
)
def test_bad_values(entry, point, message):
    with pytest.raises(gs.ModelError, match=message):
        gs.Matrix([entry]).compile()(point)


def test_bad_calls():
    function = gs.Matrix(["a + b"]).compile()
    with pytest.raises(gs.ModelError, match="by name"):
        function(1, 2)
    with pytest.raises(gs.TooLargeError):
        function(a=np.ones((100_000, 1)), b=np.ones(100_000))


def test_a_long_array_with_shared_and_constant_entries():
    function = gs.Matrix([["a", "a*b + 1", "2"], ["a*b + 1", "(a*b + 1)/(b + 2)", "b^2"]]).compile()
    a = np.linspace(-1, 1, 40_000)
    expected = [[a, 3 * a + 1, 2 + 0 * a], [3 * a + 1, (3 * a + 1) / 5, 9 + 0 * a]]
    assert_allclose(function(a=a, b=3), np.moveaxis(expected, 2, 0), atol=1e-15)


def test_each_choice_of_arrays_gives_the_same_values():
    function = gs.Matrix([["exp(a)/(b^2 + c)", "a*b - c", "b^2 + c", "a"]]).compile()
    for a, b, c in itertools.product([0.5, [0.5, -2.0]], [3, [3.0, 0.0]], [1.5, [1.5, 7.0]]):
        x, y, z = np.broadcast_arrays(a, b, c)
        expected = np.stack([np.exp(x) / (y**2 + z), x * y - z, y**2 + z, x], axis=-1)
        assert_allclose(function(a=a, b=b, c=c)[..., 0, :], expected)
