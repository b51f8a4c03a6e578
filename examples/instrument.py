"""What least squares and the instrumental-variable ratio each estimate."""

from pathlib import Path

import gaussym as gs

model = gs.Model.parse(Path(__file__).with_suffix(".eq").read_text(encoding="utf-8"))
least_squares = model.regression("y", on="x")["x"]
ratio = model.cov("z", "y") / model.cov("z", "x")

print("least squares:        ", least_squares)
print("Cov(z, y) / Cov(z, x):", ratio)
