"""How well does a twin study measure heritability, and which twins should it recruit?"""

from pathlib import Path

import gaussym as gs

text = Path(__file__).with_suffix(".lav").read_text(encoding="utf-8")
twins = gs.Groups.from_lavaan(text, groups=["mz", "dz"])
for name, model in twins.items():
    print(f"covariance of {name} twins:", model.cov("P1", "P2"))

found = twins.identify()
print("identified by identical twins alone:", twins["mz"].identify().identifies("heritability"))
print("identified by both groups:          ", found.identifies("heritability"))
print("degrees of freedom:                 ", found.degrees_of_freedom)

truth = {"a": 0.7, "c": 0.5, "e2": 0.26, "mu": 0}
errors = {}
for identical in range(100, 1000, 200):
    sizes = {"mz": identical, "dz": 1000 - identical}
    errors[identical] = twins.standard_errors(truth, sizes)["heritability"]
    print(f"standard error with {identical} of 1000 pairs identical: {errors[identical]:.4f}")
