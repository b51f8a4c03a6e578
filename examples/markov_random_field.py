"""Markov random fields: a cycle of four, and a smoothness prior whose precision is singular."""

import numpy as np

import gaussym as gs

adjacency = gs.Matrix([[0, 1, 0, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0]])
cycle = gs.Gaussian.from_precision(gs.identity(4) - adjacency * "r", names=["a", "b", "c", "d"])
print(cycle.covariance().take(["a"]))
print(cycle.independencies().text())

# Second differences are independent, and nothing is said about the level or the slope.
differences = gs.Matrix(np.diff(np.eye(7, dtype=int), 2, axis=0))
smooth = gs.Gaussian.from_precision(differences.T @ differences * "kappa")
neighbours = smooth.given([name for name in smooth.variables if name != "x3"])
print("x3 given the rest:", neighbours.mean()["x3"])
print("A curve through three points:")
print(smooth.given({"x0": 0, "x3": 1, "x6": 0}).mean())
print("The information about kappa:", smooth.fisher_information()["kappa", "kappa"])
