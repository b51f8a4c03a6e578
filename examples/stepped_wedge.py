"""How the variance of a stepped-wedge trial's effect falls with the number of clusters."""

from pathlib import Path

import gaussym as gs

text = Path(__file__).with_suffix(".eq").read_text(encoding="utf-8")
variances = {}
for clusters in 2, 3, 4:
    trial = gs.Model.parse(text, {"n": clusters})
    # The model holds the whole trial, so there is one observation of it.
    variances[clusters] = variance = trial.delta_variance_scalar("theta", n=1)
    error = variance.to_float({"s": 1, "t": 0.25}) ** 0.5
    print(f"{clusters} clusters: Var(theta) = {variance}")
    print(f"  standard error {error:.3f} at s = 1 and t = 1/4")
