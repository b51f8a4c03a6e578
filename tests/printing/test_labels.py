"""Labels that are formulas."""

import gaussym as gs


def test_an_expression_is_typeset_as_a_formula():
    labels = ["y[2] - a*x1", "mean(y)", "sum(y[j]/2 for j in 1..2)"]
    view = gs.dlm(2).marginal(labels)
    for latex in view.latex(), view.covariance().latex(labels=True):
        assert r"y_{2} - a\,x_{1}" in latex
        assert r"\operatorname{mean}\left(y\right)" in latex
        assert r"\sum_{j=1}^{2} \frac{y_{j}}{2}" in latex


def test_a_name_stays_a_name():
    g = gs.Gaussian.from_moments([0], [["`a + b`^2"]], ["pre-test"])
    assert g.covariance().latex(labels=True).count(r"\mathtt") == 3
