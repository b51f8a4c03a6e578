"""Factor scores: the mean of the factor given its indicators, and the variance that is left."""

from pathlib import Path

import gaussym as gs

text = Path(__file__).with_suffix(".eq").read_text(encoding="utf-8")
model = gs.Model.parse(text, sizes={"n": 3})
posterior = model.given(model.observed)
score = posterior.mean()["f"]
uncertainty = posterior.cov("f", "f")

print("E(f | y):  ", score)
print("Var(f | y):", uncertainty)
