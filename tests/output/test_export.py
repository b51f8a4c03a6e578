"""Exported code gives the right numbers in every language, or reports failure."""

import json
import math
import sys
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import mpmath
import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import exported
import gaussym as gs
from gaussym.expressions.functions import SPELLED

FAILS = "fails"
NAMES = [
    *("lambda", "double", "function", "σ", "ϕ", "ind.60", "p", "t1", "NA", "a", "ab", "x y", "𝛃"),
    *("*/ oops /*", "one\ntwo", "one\rtwo", 'say "no"', "it's", "ends\\", "??/", "\u202eright"),
    *("#include <x>", '"""', "%s$x{0}", "א", "\u2028"),
]


class Case(NamedTuple):
    """`answers` pairs a point with the matrix there, or with FAILS if it has no value.

    At the `hard` points doubles do not suffice, so all but Python may report failure.
    """

    result: Any
    answers: list[tuple[dict[str, float], Any]]
    hard: tuple[tuple[dict[str, float], Any], ...] = ()

    def job(self, language):
        names = self.result.parameters
        points = [[float(point[x]) for x in names] for point, _ in [*self.answers, *self.hard]]
        return exported.Job(self.result.code(language), self.result.shape, names, points)


def formula(text, *answers, hard=()):
    return Case(gs.Matrix([text]), list(answers), tuple(hard))


def functions():
    def exact(a):
        return [float(getattr(mpmath, x.replace("abs", "fabs"))(a)) for x in SPELLED] + [
            *(a**2.5, math.pi * a, math.erfc(25 * a), a ** (1 / 3))
        ]

    texts = [f"{name}(a)" for name in SPELLED] + ["a^b", "pi()*a", "erfc(25*a)", "a^(1/3)"]
    return Case(gs.Matrix(texts), [({"a": a, "b": 2.5}, exact(a)) for a in (0.3, 0.9)])


def awkward_names():
    matrix = gs.Matrix([[sympy.Symbol(x) * (k + 1) for k, x in enumerate(NAMES)]])
    point = {name: k + 0.5 for k, name in enumerate(NAMES)}
    expected = [(k + 1) * (k + 0.5) for k in range(len(NAMES))]
    return Case(matrix.named(["*/\n"], NAMES), [(point, expected)])


def ar1_covariance(n, a, v):
    a, times = Fraction(a), range(n + 1)
    sums = [sum(a ** (2 * k) for k in range(t + 1)) for t in times]
    return [[v * a ** abs(s - t) * sums[min(s, t)] for t in times] for s in times]


def dlm_covariance(n, a, b, v2, w2):
    return b * b * np.array(ar1_covariance(n, a, v2), float)[1:, 1:] + w2 * np.eye(n)


def dlm_density(n):
    model, data = gs.dlm(n), np.random.default_rng(1).normal(size=n)
    point = {"a": 0.75, "b": -1.5, "v2": 0.5, "w2": 2.0}
    density = multivariate_normal(cov=dlm_covariance(n, **point)).logpdf(data)
    point |= {f"y{t}": y for t, y in enumerate(data, 1)}
    bad = [{"v2": 0, "w2": 0}, {"w2": -9}, {"y1": math.inf}, {"a": math.nan}]
    steps = model.marginal(model.observed).steps.log_density()
    return Case(steps, [(point, density), *((point | change, FAILS) for change in bad)])


def steps_of(entry):
    return gs.Gaussian.from_moments([entry], [[1]]).steps.mean()


CASES = {
    "functions": functions,
    "names": awkward_names,
    "layout": lambda: Case(
        gs.Matrix([["a", 0, "-a*b"], ["-a*b", "1/3", "(a - b)/(a + b)"]]),
        [({"a": 3, "b": -1}, [3, 0, 3, 3, 1 / 3, 2]), ({"a": 0, "b": 2}, [0, 0, 0, 0, 1 / 3, -1])],
    ),
    "no parameters": lambda: Case(gs.Matrix([[1, "-1/2"]]), [({}, [1, -0.5])]),
    "zeros": lambda: Case(gs.Matrix([[0, 0]]), [({}, [0, 0])]),
    "a long chain": lambda: Case(
        gs.ar1(45).covariance(),
        # At a = 10⁻⁵ the term a⁹⁰ is far below the doubles, and that does no harm.
        [({"a": a, "v2": 3}, ar1_covariance(45, a, 3)) for a in (-0.9, 0, 1e-5)],
    ),
    "cancellation": lambda: formula(
        "(1 - a)^12", ({"a": -1}, 4096), hard=[({"a": 0.99}, 1e-24), ({"a": 1}, 0)]
    ),
    "a pole": lambda: formula(
        "1/(a + b - c)", ({"a": 1, "b": 2, "c": 5}, -0.5), ({"a": 0.1, "b": 0.2, "c": 0.3}, FAILS)
    ),
    "overflow": lambda: formula(
        "b/(a^2 + 1)",
        ({"a": 1e100, "b": 1}, 1e-200),
        ({"a": math.inf, "b": 1}, FAILS),
        ({"a": 1, "b": math.nan}, FAILS),
        hard=[({"a": 1e160, "b": 1e300}, 1e-20)],
    ),
    "underflow": lambda: formula(
        "a^3*b^2 + c",
        ({"a": 1e-120, "b": 2, "c": 1}, 1),
        ({"a": 0, "b": 2, "c": 0}, 0),
        hard=[
            ({"a": 1e-110, "b": 1e150, "c": 0}, 1e-30),
            ({"a": 1e-107, "b": 1e150, "c": 1e-21}, 2e-21),
            ({"a": 1e100, "b": 1e-165, "c": 1e-30}, 2e-30),
        ],
    ),
    "underflow in a ratio": lambda: formula(
        "a^2/(a^2 + b^2)", ({"a": 3, "b": 4}, 0.36), hard=[({"a": 3e-161, "b": 4e-161}, 0.36)]
    ),
    "underflow in functions": lambda: formula(
        "exp(-a)*b + log(c/d)",
        ({"a": 0, "b": 1, "c": 2, "d": 1}, 1 + math.log(2)),
        ({"a": 0, "b": 1, "c": -2, "d": 1}, FAILS),
        ({"a": 0, "b": 1, "c": 0, "d": 1}, FAILS),
        hard=[
            (
                {"a": 712, "b": 1e308, "c": 2, "d": 1},
                math.exp(308 * math.log(10) - 712) + math.log(2),
            ),
            ({"a": 0, "b": 0, "c": 1e-200, "d": 1e122}, -322 * math.log(10)),
        ],
    ),
    "a subnormal value": lambda: formula("a*b", hard=[({"a": 5e-324, "b": 1e300}, 5e-24)]),
    "a number that no double holds": lambda: formula("a/10^400", hard=[({"a": 1e300}, 1e-100)]),
    "zeros under functions": lambda: formula(
        "asin(a) + tanh(a + b) + 1", ({"a": 0, "b": 0}, 1), ({"a": 1.5, "b": 0}, FAILS)
    ),
    "powers": lambda: formula(
        "a^b", ({"a": -2, "b": 3}, -8), ({"a": -2, "b": 0.5}, FAILS), ({"a": 0, "b": -1}, FAILS)
    ),
    "a short density": lambda: dlm_density(3),
    "a long density": lambda: dlm_density(60),
    "a hidden pole": lambda: Case(
        steps_of("atan(1/a) - exp(log(b) - c)"),
        [
            ({"a": 1, "b": 2, "c": 0}, math.pi / 4 - 2),
            ({"a": 0, "b": 2, "c": 0}, FAILS),
            ({"a": 1, "b": 0, "c": 0}, FAILS),
        ],
    ),
    "a pivot that vanishes": lambda: Case(
        gs.Gaussian.from_moments([0, 0], [["u", "c"], ["c", "v"]]).steps.precision(),
        [
            ({"u": 2, "c": 1, "v": 1}, [1, -1, -1, 2]),
            ({"u": 0.1, "c": 0.3, "v": 0.9}, FAILS),
        ],
    ),
}


@cache
def case(name):
    return CASES[name]()


def needing(language):
    reason = exported.MISSING[language]
    return pytest.mark.skipif(reason is not None, reason=reason or "")


def jobs(language):
    return [case(name).job(language.replace("stan", "stanfunctions")) for name in CASES]


def dlm_gradient(name):
    """That of a density's case at its first point, by central differences of SciPy's density."""
    names, point = case(name).result.parameters, case(name).answers[0][0]

    def density(values):
        n, data = len(values) - 4, [x for key, x in values.items() if key[0] == "y"]
        parameters = {key: values[key] for key in ("a", "b", "v2", "w2")}
        return multivariate_normal(cov=dlm_covariance(n, **parameters)).logpdf(data)

    return [
        (density(point | {x: point[x] + 2**-16}) - density(point | {x: point[x] - 2**-16})) * 2**15
        for x in names[:5]
    ]


def gradients():
    """By case, the start of the gradient of the sum of the entries, at its first point."""
    return {
        "layout": [1 + 2 - 2 / 4, -6 - 6 / 4],
        "zeros under functions": [2, 1],
        "a short density": dlm_gradient("a short density"),
        "a long density": dlm_gradient("a long density"),
    }


@pytest.mark.parametrize("language", [pytest.param(x, marks=needing(x)) for x in exported.MISSING])
def test_values_and_failures(language, tmp_path):
    all_jobs = jobs(language)
    for name, results in zip(CASES, exported.run(language, all_jobs, tmp_path), strict=True):
        _, answers, hard = case(name)
        for (point, expected), result in zip([*answers, *hard], results, strict=True):
            message = f"{name} at {point}"
            if expected is FAILS:
                assert result is None, message
            elif result is None:
                assert language != "python", message
                assert (point, expected) in hard, message
            else:
                assert_allclose(result, np.array(expected, float).ravel(), 1e-9, err_msg=message)
    if language == "stan":  # here, since a model takes minutes to build
        for name, expected in gradients().items():
            job = all_jobs[k := list(CASES).index(name)]
            gradient = exported.stan_gradient(k, job, job.points[0], tmp_path)
            assert_allclose(gradient[: len(expected)], expected, 1e-6, err_msg=name)


@needing("jax")
def test_jax_differentiates_and_maps(tmp_path):
    expected = gradients()
    (tmp_path / "jobs.json").write_text(json.dumps([case(x).job("jax") for x in expected]))
    script = """if True:
        import json, jax, numpy as np
        for code, shape, names, points in json.load(open("jobs.json")):
            exec(code, module := {})
            evaluate = module["evaluate"]
            total = lambda p: evaluate(dict(zip(names, p))).sum()
            batch = np.array([points[0], [np.inf] * len(names)])
            good, bad = jax.jit(jax.vmap(jax.grad(total)))(batch)
            assert np.isnan(bad).any() and evaluate(batch).shape == (2, *shape)
            print(*good.tolist())
        jax.config.update("jax_enable_x64", False)
        try:
            evaluate(points[0])
        except ValueError as error:
            print(error)
    """
    *lines, refusal = exported.call(sys.executable, "-c", script, folder=tmp_path).splitlines()
    for line, slopes in zip(lines, expected.values(), strict=True):
        assert_allclose([float(x) for x in line.split()[: len(slopes)]], slopes, 1e-6)
    assert "needs doubles" in refusal


@needing("r")
def test_r_reads_and_gives_names(tmp_path):
    matrix = gs.Matrix([["ab", 2, 0], [0, "a", "σ"]]).named(["x", "y\0"], ["1", '"', "σ"])
    (tmp_path / "f.R").write_text(matrix.code("r"), "utf-8")
    script = r"""
        source("f.R"); stopifnot(identical(ls(), "evaluate"))
        abs <- function(x) stop("the user's own functions must not be called")
        values <- setNames(list(1L, 3, 4, "ignored"), c("a", "ab", "\u03c3", "other"))
        names <- list(c("x", "y\\u0000"), c("1", "\"", "\u03c3"))
        stopifnot(identical(evaluate(values), matrix(c(3, 0, 2, 1, 0, 4), 2, dimnames = names)))
        stopifnot(identical(evaluate(unlist(values[1:3])), evaluate(values)))
        invisible(Sys.setlocale("LC_CTYPE", "C"))
        typed <- replace(names(values), 3, rawToChar(as.raw(c(0xcf, 0x83))))
        stopifnot(identical(evaluate(setNames(values, typed)), evaluate(values)))
        for (bad in list(values[-1], c(values, a = 2), replace(values, "a", list(1:2)))) {
          cat(tryCatch(evaluate(bad), error = conditionMessage), "\n", sep = "")
        }
    """
    (tmp_path / "main.R").write_text(script)
    assert exported.call("Rscript", "--vanilla", "main.R", folder=tmp_path).splitlines() == [
        'no number is given for "a"; add it to the list',
        '"a" is given twice; keep one',
        'the value of "a" must be one finite number',
    ]


@pytest.mark.skipif(not exported.STANC, reason="needs stanc")
@pytest.mark.parametrize("name", ["names", "functions", "zeros", "a long density"])
def test_stanc_accepts_the_block(name, tmp_path):
    (tmp_path / "f.stan").write_text(case(name).result.code("stan"), "utf-8")
    exported.call(exported.STANC, "f.stan", folder=tmp_path)
    assert "evaluate" in (tmp_path / "f.hpp").read_text()


def test_c_keeps_a_large_workspace_off_the_stack(tmp_path):
    matrix, a = gs.Matrix([[f"a^2 + {k}" for k in range(1, 4)]]), 1.5
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gaussym.output.code.export.c.MOST_DOUBLES_ON_THE_STACK", 2)
        job = exported.Job(matrix.code("c"), (1, 3), ("a",), [[a]])
    assert "malloc" in job.code
    assert exported.run("c", [job], tmp_path) == [[[3.25, 4.25, 5.25]]]


@pytest.mark.parametrize(("language", "first"), [("c", 0), ("jax", 0), ("r", 1), ("stan", 1)])
def test_a_reader_sees_which_parameter_is_which(language, first):
    code = gs.Scalar(sympy.Symbol("ind.60") * sympy.Symbol("σ")).code(language)
    assert f'p[{first}]  "ind.60"' in code
    assert f'p[{first + 1}]  "σ"' in code
    assert all(c.isprintable() or c == "\n" for c in case("names").result.code(language))


@pytest.mark.parametrize("result", [gs.Matrix(["a"]), gs.Scalar("a"), steps_of("a")])
def test_an_unknown_language(result):
    with pytest.raises(gs.ModelError, match="did you mean 'python'"):
        result.code("pyton")
    with pytest.raises(gs.ModelError, match="unknown language None"):
        result.code(None)
    assert result.code("R") == result.code("r")
