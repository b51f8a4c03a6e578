"""A three-level design with a crossed factor, for every size, on each backend."""

import pytest

import gaussym as gs

DESIGN = """
a[i] = N(0, va)     for i in 1..k
b[i,j] = N(0, vb)   for i in 1..k, j in 1..m
c[r] = N(0, vc)     for r in 1..R
y[i,j,h,r] = mu + a[i] + b[i,j] + c[r] + N(0, s) for i in 1..k, j in 1..m, h in 1..n, r in 1..R
latent a, b, c
"""

QUESTIONS = {
    "an entry of V": lambda model: model.cov("y[i,j,h,r]", "y[p,q,u,w]"),
    "an entry of K": lambda model: model.marginal("y").precision("y[i,j,h,r]", "y[p,q,u,w]"),
    "log density": lambda model: model.marginal("y").log_density(),
    "posterior mean": lambda model: model.given("y").mean("b[i,j]"),
    "information": lambda model: model.fisher_information(),
    "delta method": lambda model: model.delta_variance("va/(va + vb + vc + s)"),
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_three_levels_and_a_crossed_factor(measure, question, backend):
    def derive(name=backend):
        return QUESTIONS[question](gs.Multilevel.parse(DESIGN, backend=name))

    case = f"three levels and a crossed factor, {question}"
    result = measure(derive, table="formulas", case=case, who=backend)
    assert result == derive(next((x for x in gs.available_backends() if x != backend), backend))
