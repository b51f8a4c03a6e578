"""The Kalman filter of a local level model: as formulas, in the limit, and compiled."""

import math

import numpy as np

import gaussym as gs

level = gs.KalmanFilter(transition=1, design=1, state_covariance="q", observation_covariance="r")

step = level.step("m", "p", "y")
print("One step from N(m, p):", step.mean[0])
print("Its log likelihood:", step.log_likelihood)
print("The middle of three states, smoothed:", level.smooth(0, math.inf, 3)[1].mean[0])

steady = level.steady_state()
print("The steady predicted variance:", steady.predicted_covariance[0])

random = np.random.default_rng(0)
states = random.normal(0, math.sqrt(0.5), 10_000).cumsum()
observations = states + random.normal(0, math.sqrt(4), states.size)
compiled = level.compile()

# One call gives the likelihood on a whole grid, from a diffuse start.
q, r = np.meshgrid(np.linspace(0.3, 0.7, 21), np.linspace(3.5, 4.5, 21))
best = compiled.log_likelihood(0, math.inf, observations, q=q, r=r).argmax()
values = {"q": q.flat[best], "r": r.flat[best]}
print("The best of {} points: q = {q:.2f}, r = {r:.2f}".format(q.size, **values))

estimates = {
    "observations": observations,
    "filter": compiled(0, math.inf, observations, values).mean[:, 0],
    "smoother": compiled.smooth(0, math.inf, observations, values).mean[:, 0],
}
for name, estimate in estimates.items():
    print(f"Mean squared error of the {name}: {np.mean((estimate - states) ** 2):.3f}")
print(f"The filter's limit, by the formula: {steady.covariance.to_numpy(values).item():.3f}")
