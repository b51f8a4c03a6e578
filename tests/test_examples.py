"""The files in examples/, against formulas from the textbook."""

import runpy
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

import gaussym as gs
from gaussym.syntax.equations import open_sizes
from gaussym.syntax.files import read_text
from oracle import at, inverse, plus, product

EXAMPLES = Path(__file__).parent.parent / "examples"


def load(name, backend, **sizes):
    return gs.Model.parse(read_text(EXAMPLES / f"{name}.eq"), sizes, backend)


def same(result, expected):
    return sympy.cancel(result - sympy.sympify(expected)) == 0


@pytest.fixture
def run(backend, monkeypatch):
    monkeypatch.setenv("GAUSSYM_BACKEND", backend)
    return lambda name: runpy.run_path(str(EXAMPLES / f"{name}.py"))


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_script_runs_from_any_directory(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out.strip()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.eq")), ids=lambda path: path.name)
def test_model_file_has_the_same_covariance_on_every_backend(path):
    sizes = dict.fromkeys(open_sizes(read_text(path)), 3)
    first, *others = (load(path.stem, b, **sizes).covariance() for b in gs.available_backends())
    assert all(first == other for other in others)


def chain_covariance(s, t):
    return "v2*(" + " + ".join(f"a^{s + t - 2 * k}" for k in range(min(s, t) + 1)) + ")"


def test_ar1(backend):
    model = load("ar1", backend, n=3)
    assert model.covariance() == [[chain_covariance(s, t) for t in range(4)] for s in range(4)]
    assert model.precision() * "v2" == [
        ["1 + a^2", "-a", 0, 0],
        ["-a", "1 + a^2", "-a", 0],
        [0, "-a", "1 + a^2", "-a"],
        [0, 0, "-a", 1],
    ]


def test_dlm(backend):
    model = load("dlm", backend, n=3)
    assert (model.latent, model.observed) == (("x0", "x1", "x2", "x3"), ("y1", "y2", "y3"))
    order = [(1, t) for t in range(4)] + [("b", t) for t in (1, 2, 3)]
    assert model.covariance() == [
        [
            f"{p}*{q}*{chain_covariance(s, t)}" + (" + w2" if (p, s) == (q, t) == ("b", t) else "")
            for q, t in order
        ]
        for p, s in order
    ]
    inner, step, link = "(1 + a^2)/v2 + b^2/w2", "-a/v2", "-b/w2"
    assert model.precision() == [
        ["(1 + a^2)/v2", step, 0, 0, 0, 0, 0],
        [step, inner, step, 0, link, 0, 0],
        [0, step, inner, step, 0, link, 0],
        [0, 0, step, "1/v2 + b^2/w2", 0, 0, link],
        [0, link, 0, 0, "1/w2", 0, 0],
        [0, 0, link, 0, 0, "1/w2", 0],
        [0, 0, 0, link, 0, 0, "1/w2"],
    ]


def test_naive_bayes(backend):
    model = load("naive_bayes", backend, n=3)
    slopes = ["1", "a1", "a2", "a3"]
    assert model.covariance() == [
        [f"w1*{p}*{q}" + (" + w2" if p == q != "1" else "") for q in slopes] for p in slopes
    ]
    assert model.precision() == [
        ["1/w1 + (a1^2 + a2^2 + a3^2)/w2", "-a1/w2", "-a2/w2", "-a3/w2"],
        ["-a1/w2", "1/w2", 0, 0],
        ["-a2/w2", 0, "1/w2", 0],
        ["-a3/w2", 0, 0, "1/w2"],
    ]


def test_conjugate_normal(backend):
    """Λₙ = (Λ₀⁻¹ + nΣ⁻¹)⁻¹ and μₙ = Λₙ(Λ₀⁻¹μ₀ + nΣ⁻¹ȳ)."""
    model = load("conjugate_normal", backend, n=3)
    posterior = model.given(model.observed)
    point = {"l11": 5, "l12": 2, "l22": 3, "s11": 7, "s12": -1, "s22": 2, "m1": 1, "m2": -4}
    point |= {"y1_1": 3, "y2_1": 8, "y3_1": -1, "y1_2": 2, "y2_2": 5, "y3_2": 6}
    prior, data = inverse([[5, 2], [2, 3]]), product([[3, 0], [0, 3]], inverse([[7, -1], [-1, 2]]))
    covariance = inverse(plus(prior, data))
    average = [[Fraction(10, 3)], [Fraction(13, 3)]]
    mean = product(covariance, plus(product(prior, [[1], [-4]]), product(data, average)))
    assert at(posterior.covariance(), point) == covariance
    assert at(posterior.mean(), point) == mean


def test_mediation(run):
    results = run("mediation")
    assert same(results["unadjusted"], "c + a*b")
    assert same(results["adjusted"], "c")
    assert same(results["model"].defined["total"], "c + a*b")


def test_instrument(run):
    results = run("instrument")
    assert same(results["least_squares"], "b + c/(g**2*vz + vx)")
    assert same(results["ratio"], "b")


def test_factor_scores(run):
    results = run("factor")
    information = "(1 + l1**2/u1 + l2**2/u2 + l3**2/u3)"
    assert same(results["score"], f"(l1*y1/u1 + l2*y2/u2 + l3*y3/u3)/{information}")
    assert same(results["uncertainty"], f"1/{information}")


def test_collider_bias(run):
    results = run("collider")
    assert results["marginal"] == 0
    assert same(results["conditional"], "-a*b*vx*vy/(a**2*vx + b**2*vy + vz)")
    assert same(results["bias"], "-a*b*vy/(b**2*vy + vz)")


def test_bias_amplification(run):
    results = run("bias_amplification")
    assert (results["unadjusted"], results["adjusted"]) == ("c1*c2", "c1*c2/(1 - c3^2)")


def test_stepped_wedge(run):
    """One cluster starts at each step."""
    for k, variance in run("stepped_wedge")["variances"].items():
        assert variance == f"12*s*(s + {k + 1}*t)/({k**2 - 1}*(2*s + {k + 2}*t))"
