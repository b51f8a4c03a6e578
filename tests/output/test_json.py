import json
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import gaussym as gs
from gaussym.output.json import matrix_from_dict, matrix_to_dict

SAVED = Path(__file__).parents[1] / "data" / "saved"


def saved(kind):
    return (SAVED / f"{kind}-1.json").read_text(encoding="utf-8")


def with_entry(text):
    return matrix_to_dict(gs.zeros(1, 1)) | {"entries": [[0, 0, text]]}


def test_a_version_1_matrix_still_loads(backend):
    a, v2, pi, odd = map(sympy.Symbol, ["a", "v2", "pi", "it`s"])
    matrix = gs.Matrix.from_json(saved("matrix"), backend)
    assert matrix == [[v2 / (1 - a**2), 0, -0.75], [odd * sympy.sqrt(1 - a**2), pi * sympy.pi, 0]]
    assert (matrix.row_names, matrix.column_names) == (("x", "GDP per head"), None)
    assert matrix.backend is gs.get_backend(backend)
    assert matrix.to_json() + "\n" == saved("matrix")


def test_a_version_1_model_still_loads(backend):
    model = gs.Model.from_json(saved("model"), backend)
    assert model.covariance() == [[1, "b"], ["b", "b^2 + v"]]
    assert model.mean().subs({"u": 1}) == [0, "m"]
    assert model.latent == ("f",)
    assert model.defined_scalars == {"reliability": "b^2/(b^2 + v)"}
    assert model.defaults == {("covariance", "y", "y"), ("intercept", "y")}
    assert model.to_json() + "\n" == saved("model")
    assert isinstance(gs.Gaussian.from_json(saved("model")), gs.Model)


def test_a_version_1_gaussian_still_loads(backend):
    gaussian = gs.Gaussian.from_json(saved("gaussian"), backend)
    assert gaussian.mean() == ["r*y"]
    assert gaussian.covariance() == ["1 - r^2"]
    assert gaussian.to_json() + "\n" == saved("gaussian")


def test_round_trips(backend):
    posterior = gs.dlm(3, backend=backend).given({"y1": 0.5, "y3": None}).marginal(["x2", "x1"])
    again = gs.Gaussian.from_json(posterior.to_json(), backend)
    assert again.variables == ("x2", "x1")
    assert again.mean() == posterior.mean()
    calls = ["exp(-2*k*t)/cos(w)", "a^(2*t + 1)", "a^(2/3)", "a^0.01", "1/sqrt(2)", "(-1)^t"]
    long = [Fraction(7**6000, 3), sympy.Integer(7**6000) * sympy.cos(sympy.Symbol("w"))]
    for matrix in (posterior.covariance(), gs.Matrix(calls + long, backend), gs.zeros(0, 2)):
        loaded = gs.Matrix.from_json(matrix.to_json().encode(), backend)
        assert loaded.formulas() == matrix.formulas()
        assert (loaded.shape, loaded.row_names) == (matrix.shape, matrix.row_names)


@given(st.lists(st.text("a_0`()/ +-pi^*.σ²\n\x1b\u0301e", max_size=5), min_size=2, unique=True))
def test_any_name_comes_back(names):
    x, y = map(sympy.Symbol, names[:2])
    matrix = gs.Matrix([[x, (x - 2 * y**2) / (x * y), sympy.exp(x) * y]], None, names[:1])
    text = matrix.to_json()
    assert all(line.isprintable() for line in text.split("\n"))
    assert gs.Matrix.from_json(text).formulas() == matrix.formulas()
    assert gs.Matrix.from_json(text).row_names == matrix.row_names


@pytest.mark.parametrize(
    "text",
    [
        *["a + b/c", "a/b*c", "a/b + c", "-a/b", "a/-b", "a - -b", "2^3", "a*2", "a^0", "0", "0*a"],
        *["a + a", "a*a", "b*a + a*b", "1 + b*a + a^2", "(a^2 - 1)/(a - 1)", "2/4", "(a)/(b)/(c)"],
        *["(2 - 2*a)/(-4)", "a**2", "1e3*a", "0.5", "a10*a2 - a2*a10", "σ²"],
        *["sqrt(a)^3", "1/sqrt(a)", "exp(2*a)*exp(a)", "cos(a)*cos(-a)", "a*sin(-a)", "cos(0)"],
        *["sqrt(a)/(sqrt(a) + 1)", "exp(a)*a + a*exp(a)", "cos(sin(cos(a)))^2", "cos(a)^t"],
    ],
)
def test_edited_entries_mean_what_the_grammar_says(text, backend):
    loaded = matrix_from_dict(with_entry(text), backend)
    assert loaded.formulas() == gs.Matrix([[text]], backend).formulas()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "1/0",
        "a/(b - b)",
        "a +",
        "`a",
        "__import__('os')",
        "f(a)",
        "1/(cos(a)^2 + sin(a)^2 - 1)",
        "1/(sqrt(a)^2 - a)",
        "2cos(a)",
    ],
)
def test_bad_formulas_are_refused(text):
    with pytest.raises(gs.ModelError):
        matrix_from_dict(with_entry(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[" * 100_000, "not JSON"),
        (b"\xff\xfe\xfd", "not JSON"),
        (None, "must be text"),
        ("[]", "lacks"),
        (saved("model"), "read it with Model.from_json"),
        (saved("matrix").replace('"version": 1', '"version": 3'), "upgrade gaussym"),
        (saved("matrix").replace("[0, 2,", "[0, 0,"), "once for each entry"),
        (saved("matrix").replace("[0, 2,", "[0, 9,"), "outside a 2×3"),
    ],
    ids=range(9),
)
def test_bad_files_say_what_is_wrong(text, message):
    with pytest.raises(gs.ModelError, match=message):
        gs.Matrix.from_json(text)


@pytest.mark.parametrize("kind", ["matrix", "model", "gaussian"])
def test_any_damaged_field_is_a_model_error(kind):
    document = json.loads(saved(kind))
    read = gs.Matrix.from_json if kind == "matrix" else gs.Gaussian.from_json
    for key in document.keys() - {"parameters"}:
        for junk in (True, -1, "x", [1], [[]], [[0, [], "a"]], {"x": 1}, ["x", "x"], [["x"], {}]):
            with pytest.raises(gs.ModelError):
                read(json.dumps(document | {key: junk}))


def test_a_saved_negative_variance_is_refused_by_each_question_that_needs_it():
    document = gs.Model.parse("x = N(0, u); y = N(0, v)").to_dict()
    document["error_covariance"][0][2] = "-1"
    model = gs.Model.from_json(json.dumps(document))
    assert model.var_scalar("y") == "v"
    with pytest.raises(gs.ModelError, match="the variance of x is negative"):
        model.var("x")
