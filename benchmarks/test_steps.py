"""From a model to a fast log density, beside CasADi; and the cost of other steps."""

import ctypes
import shutil
import subprocess
from functools import cache

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import gaussym as gs
from benchmarks.peers import casadi_density
from benchmarks.workloads import free_model, numbered

CASES = (
    "name, n",
    [("dlm", 100), ("dlm", 1000), ("factor chain", 5)],
    [("dlm", 3), ("factor chain", 2)],
)
POINTS, CALLS = 1_000, 100

# One call through ctypes would cost as much as the function, so C makes the calls.
REPEATED = (
    "void repeated(const double *p, double *r) {{ for (int k = 0; k < {}; k++) call(p, r); }}"
)
CALL = {
    "gaussym": "int evaluate(const double *, double *);\n#define call evaluate\n",
    "CasADi": "int evaluate(const double **, double **, void *, void *, int);\n"
    "#define call(p, r) evaluate(&p, &r, 0, 0, 0)\n",
}


def problem(name, n):
    """A model, and its observed variables. Each factor of a chain has ten indicators."""
    if name == "dlm":
        return gs.dlm(n), numbered("y", range(1, n + 1))
    edges = [(k, k - 1) for k in range(1, n)] + [(n + k, k // 10) for k in range(10 * n)]
    return free_model(11 * n, edges, None), numbered("x", range(n, 11 * n))


@cache
def sample(name, n):
    """The names, random values with a row for each point, and SciPy's density at the first."""
    model, observed = problem(name, n)
    names = model.marginal(observed).steps.log_density().parameters
    values = np.random.default_rng(0).uniform(0.3, 0.9, (POINTS, len(names)))
    point = dict(zip(names, values[0].tolist(), strict=True))
    structure, errors = (x.to_numpy(point) for x in (model.system.structure, model.system.errors))
    rows = np.linalg.inv(structure)[[model.system.index[x] for x in observed]]
    data = [point[x] for x in observed]
    return names, values, multivariate_normal.logpdf(data, cov=rows @ errors @ rows.T)


def built(who, model, observed, names):
    if who == "gaussym":
        return model.marginal(observed).steps.log_density().compile()
    return casadi_density.log_density(model, observed, names)


def caller(who, function, names, values):
    """Each contender gets the values as it likes them: gaussym by name, and CasADi as one array."""
    if who == "gaussym":
        columns = values[0].tolist() if len(values) == 1 else values.T.copy()
        named = dict(zip(names, columns, strict=True))
        return lambda: function(named)
    mapped = function if len(values) == 1 else function.map(len(values))
    if who == "CasADi":
        return lambda: mapped(values.T).full()
    return casadi_density.buffered(mapped, values)


@pytest.mark.parametrize("who", ["gaussym", "CasADi"])
@pytest.mark.cases(*CASES)
def test_build(measure, who, name, n):
    names, values, expected = sample(name, n)
    labels = {"table": "steps", "case": f"{name} {n}, build", "who": who}
    function = measure(lambda x: built(who, *x, names), lambda: problem(name, n), **labels)
    assert np.ravel(caller(who, function, names, values[:1])())[0] == pytest.approx(expected)


@pytest.mark.parametrize("who", ["gaussym", "CasADi", "CasADi, buffered"])
@pytest.mark.parametrize("points", [1, POINTS])
@pytest.mark.cases(*CASES)
def test_call(measure, who, points, name, n):
    names, values, expected = sample(name, n)
    call = caller(who, built(who, *problem(name, n), names), names, values[:points])
    calls = CALLS if points == 1 else 10  # as an optimizer would, with the caches warm
    case = f"{name} {n}, {points:,} point{'s' * (points > 1)}"
    results = measure(
        lambda: [call() for _ in range(calls)], table="steps", case=case, who=who, calls=calls
    )
    assert np.ravel(results[-1])[0] == pytest.approx(expected)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("who", CALL)
@pytest.mark.cases(*CASES)
def test_exported_c(measure, tmp_path, who, name, n):
    (names, values, expected), (model, observed) = sample(name, n), problem(name, n)
    if who == "gaussym":
        source = model.marginal(observed).steps.log_density().code("c")
    else:
        generator = casadi_density.ca.CodeGenerator("density")
        generator.add(casadi_density.log_density(model, observed, names))
        source = generator.dump()
    (tmp_path / "density.c").write_text(source)
    (tmp_path / "calls.c").write_text(CALL[who] + REPEATED.format(10 * CALLS))
    command = ["cc", "-O2", "-shared", "-fPIC", "density.c", "calls.c", "-lm", "-o", "density.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    library, result = ctypes.CDLL(str(tmp_path / "density.so")), np.empty(1)
    arguments = values.ctypes, result.ctypes
    labels = {"table": "steps", "case": f"{name} {n}, exported C", "who": who}
    measure(lambda: library.repeated(*arguments), calls=10 * CALLS, **labels)
    assert result[0] == pytest.approx(expected)


@pytest.mark.parametrize("question", ["log_density", "score"])
@pytest.mark.cases("n", [100, 1_000, 10_000], [3])
def test_chain(measure, question, n):
    def observed():
        model, names = problem("dlm", n)
        return model.marginal(names)

    labels = {"table": "steps of", "case": f"{question} of dlm", "n": n}
    steps = measure(lambda gaussian: getattr(gaussian.steps, question)(), observed, **labels)
    # With a = 0 the observations are independent, each with the variance b²·v2 + w2 = 5.
    found = steps.compile()(dict.fromkeys(steps.parameters, 1) | {"a": 0, "b": 2})[-1, 0]
    by_w2, density = n * (1 / 25 - 1 / 5) / 2, -n * (np.log(10 * np.pi) + 1 / 5) / 2
    assert found == pytest.approx(by_w2 if question == "score" else density)


@pytest.mark.cases("n", [40], [4])
def test_complete_dag(measure, n):
    def model():
        return free_model(n, [(i, j) for i in range(n) for j in range(i)], None)

    labels = {"table": "steps of", "case": "covariance of a complete DAG", "n": n}
    steps = measure(lambda gaussian: gaussian.steps.covariance(), model, **labels)
    solved = np.linalg.inv(np.eye(n) - np.tri(n, k=-1) / 4)
    point = {name: 1 if name[0] == "v" else 0.25 for name in steps.parameters}
    np.testing.assert_allclose(steps.compile()(point), solved @ solved.T)
