"""The design effect of a cluster randomised trial, for every number and size of clusters."""

from pathlib import Path

import gaussym as gs

trial = gs.Multilevel.parse(Path(__file__).with_name("cluster_trial.eq").read_text("utf-8"))

print("The variance of the estimated effect:")
print(trial.moments.delta_variance("theta"))

# Without clusters, each arm would have k·n independent people of variance s + t.
ratio = trial.delta_variance("theta") / gs.Scalar("2*(s + t)/(k*n)").to_sympy()
design_effect = gs.Scalar(ratio).subs({"t": "rho", "s": "1 - rho"})
print(f"\nThe design effect, for the intraclass correlation rho: {design_effect}")

print("\nA cluster's own effect is its mean, shrunk towards that of its arm:")
print(trial.given("y").moments.mean("u[0, i]"))
