"""Collider bias: independent causes become correlated once their common effect is given."""

from pathlib import Path

import gaussym as gs

model = gs.Model.parse(Path(__file__).with_suffix(".eq").read_text(encoding="utf-8"))
marginal = model.cov("x", "y")
conditional = model.given("z").cov("x", "y")
bias = model.regression("y", on=["x", "z"])["x"]

print("Cov(x, y):                  ", marginal)
print("Cov(x, y | z):              ", conditional)
print("slope of y on x, holding z: ", bias)
