"""Eight schools: a hierarchical model with a flat prior on the common mean."""

import gaussym as gs

model = gs.Model.parse(
    """
    mu = N(0, inf)
    theta[j] = mu + N(0, t)          for j in 1..J
    y[j] = theta[j] + N(0, s[j])     for j in 1..J
    latent mu, theta
    """,
    {"J": 8},
)
effects = [28, 8, -3, 7, -1, 1, 18, 12]
deviations = [15, 10, 16, 11, 9, 11, 10, 18]
schools = model.subs({f"s{j}": sd**2 for j, sd in enumerate(deviations, start=1)})
data = dict(zip(model.observed, effects, strict=True))

# The posterior stays a formula in the variance t between the schools.
posterior = schools.given(data).marginal(["mu", "theta1"])
mean, covariance = posterior.mean(), posterior.covariance()
# The density of the observations, with mu integrated out, is the restricted likelihood of t.
likelihood = schools.marginal(model.observed).log_density().subs(data)

print("    t      mu   Var(mu)   theta1   log likelihood")
for t in (0, 25, 100, 400):
    mu, first = mean.to_numpy({"t": t}).ravel()
    variance = covariance.to_numpy({"t": t})[0, 0]
    print(f"{t:5} {mu:7.3f} {variance:9.3f} {first:8.3f} {float(likelihood.subs('t', t)):16.3f}")
