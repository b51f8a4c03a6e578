"""Adjusting for an instrument increases the bias that a hidden confounder brings."""

from pathlib import Path

import gaussym as gs

model = gs.Model.parse(Path(__file__).with_suffix(".eq").read_text(encoding="utf-8"))
effect = model.effect_scalar("x", "y")
unadjusted = model.regression("y", on="x").scalar("x") - effect
adjusted = model.regression("y", on=["x", "z"]).scalar("x") - effect

print(model.treks("x", "y"))
print("bias of y on x:      ", unadjusted)
print("bias of y on x and z:", adjusted)
print("amplification:       ", adjusted / unadjusted)
