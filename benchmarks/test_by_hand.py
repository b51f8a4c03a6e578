"""SymPy and SymEngine as people use them by hand, beside the backend on the same engine."""

from functools import partial

import pytest
import symengine
import sympy

import gaussym as gs
from benchmarks.peers.problem import Problem
from benchmarks.workloads import HEADLINE, Task

ENGINES = {"sympy": sympy, "symengine": symengine}


def cancel(matrix):
    """SymEngine has no `cancel`, so its results go through SymPy's."""
    return sympy.Matrix(matrix.tolist()).applyfunc(sympy.cancel)


def by_hand(engine, problem, inputs):
    """The result, as one matrix of the engine or of SymPy."""
    if problem.task is Task.POSTERIOR:
        mean, prior, noise, sample = inputs
        gain = prior * (noise + engine.Symbol("n") * prior).inv()
        return cancel((gain * noise).row_join(mean + engine.Symbol("n") * gain * (sample - mean)))
    L, errors = inputs
    if problem.task in (Task.RECURSIVE, Task.FEEDBACK):
        M = L.inv()
        V = M * errors * M.T
        return V.expand() if problem.task is Task.RECURSIVE else cancel(V)
    K = L.T * errors.inv() * L
    kept, rest = ([i - 1 for i in problem.indices[part]] for part in ("kept", "rest"))
    if problem.task is Task.CONDITIONAL:
        return cancel(K[kept, kept].inv())
    return cancel(K[kept, kept] - K[kept, rest] * K[rest, rest].inv() * K[rest, kept])


@pytest.mark.parametrize("way", ["backend", "by hand"])
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.cases(
    "workload, n", [(w, w.by_hand) for w in HEADLINE], [(w, w.sizes[0]) for w in HEADLINE]
)
def test_by_hand(measure, workload, n, engine, way):
    labels = {"table": "by hand", "case": workload.name, "n": n, "who": f"{engine} {way}"}
    if way == "backend":
        result = gs.block([measure(workload.derive, lambda: workload.build(n, engine), **labels)])
    else:
        problem, module = Problem.of(workload, n), ENGINES[engine]

        def inputs():
            return [module.Matrix(m.to_sympy().tolist()) for m in problem.matrices.values()]

        result = measure(partial(by_hand, module, problem), inputs, once=True, **labels)
    assert gs.block([workload.derive(workload.build(n, None))]) == result
