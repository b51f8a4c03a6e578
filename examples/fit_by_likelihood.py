"""Fit a model by handing its log density and score, as compiled steps, to SciPy's optimizer."""

import numpy as np
from scipy.optimize import minimize

import gaussym as gs

# z is an instrument for x. Log variances and tanh keep V positive definite at every step.
model = gs.Model.parse("""
    z = N(0, exp(2*kz))
    x = a*z + N(0, exp(2*kx))
    y = b*x + N(0, exp(2*ky))
    cov(x, y) = tanh(t)*exp(kx)*exp(ky)
""")
truth = {"a": 0.8, "b": 0.5, "kx": 0.0, "ky": -0.2, "kz": 0.3, "t": -0.6}
covariance = model.covariance().to_numpy(truth)
sample = np.random.default_rng(1).multivariate_normal(np.zeros(3), covariance, size=2000)

log_density, score = model.steps.log_density().compile(), model.steps.score().compile()
data = dict(zip(model.variables, sample.T, strict=True))


def loss(theta):
    """Minus the mean log density, and its gradient. Both broadcast over the observations."""
    values = data | dict(zip(model.parameters, theta, strict=True))
    return -log_density(values).mean(), -score(values).mean(axis=0).ravel()


fit = minimize(loss, np.full(len(model.parameters), 0.1), jac=True, tol=1e-7)
estimates = dict(zip(model.parameters, fit.x, strict=True))
errors = model.standard_errors(estimates, n=len(sample))

print("    truth  estimate  standard error")
for name in model.parameters:
    print(f"{name:2} {truth[name]:6.2f} {estimates[name]:9.3f} {errors[name]:9.3f}")
