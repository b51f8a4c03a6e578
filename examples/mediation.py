"""The total effect is the slope of y on x alone; adjusting for m leaves the direct effect."""

from pathlib import Path

import gaussym as gs

model = gs.Model.parse(Path(__file__).with_suffix(".eq").read_text(encoding="utf-8"))
unadjusted = model.regression("y", on="x")["x"]
adjusted = model.regression("y", on=["x", "m"])["x"]

print("slope of y on x:         ", unadjusted)
print("the same, adjusted for m:", adjusted)
print("indirect effect:         ", model.defined["indirect"])
