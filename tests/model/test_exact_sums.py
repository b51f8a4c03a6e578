"""Seen variables that are exact sums of hidden ones, against dense NumPy."""

import numpy as np
from numpy.testing import assert_allclose

import gaussym as gs

PANEL = """
    tx = N(mx, rx); ty = N(0, ry); cov(tx, ty) = r
    p[1] = N(0, vp[1]); q[1] = N(k, vq[1])
    p[t] = a*p[t-1] + b*q[t-1] + N(0, vp[t]) for t in 2..n
    q[t] = k + c*p[t-1] + d*q[t-1] + N(0, vq[t]) for t in 2..n
    cov(p[t], q[t]) = w[t] for t in 1..n
    x[t] = h + tx + p[t] for t in 1..n
    y[t] = g*ty - 2*q[t] for t in 1..n
    latent tx, ty, p, q
"""


def test_a_cross_lagged_panel_is_within_a_small_budget():
    model = gs.Model.parse(PANEL, {"n": 4})
    names = [*model.parameters, *model.observed]
    point = {p: 2 * (p[0] == "v" or p in ("rx", "ry")) + 1 / (3 + k) for k, p in enumerate(names)}
    solved = np.linalg.inv(model.structure().to_numpy(point))
    V = solved @ model.error_covariance().to_numpy(point) @ solved.T
    mean = solved @ model.intercepts().to_numpy(point)
    seen, hidden = ([model.variables.index(x) for x in xs] for xs in (model.observed, model.latent))
    K = np.linalg.inv(V[np.ix_(seen, seen)])
    slopes, data = V[np.ix_(hidden, seen)] @ K, np.array([[point[x]] for x in model.observed])
    given = model.given("observed")
    with gs.budget(0.5):
        found = model.marginal("observed").precision(), given.mean(), given.covariance()
    expected = (
        K,
        mean[hidden] + slopes @ (data - mean[seen]),
        V[np.ix_(hidden, hidden)] - slopes @ V[np.ix_(seen, hidden)],
    )
    for matrix, array in zip(found, expected, strict=True):
        assert_allclose(matrix.to_numpy(point), array, atol=1e-12)
