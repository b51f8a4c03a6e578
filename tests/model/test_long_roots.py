"""Correlations whose roots have thousands of terms under them, against NumPy."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gaussym as gs

DEMOCRACY = Path(__file__).parents[2] / "examples" / "political_democracy.lav"


@pytest.mark.parametrize("given", [None, ["x1", "y2", "y6"]])
def test_partial_correlation_in_political_democracy(given):
    model = gs.Model.from_lavaan(DEMOCRACY.read_text(encoding="utf-8"))
    observed = model.marginal(model.observed)
    point = {p: (2 if p[0] == "v" else 0.2) + k / 100 for k, p in enumerate(model.parameters)}
    names = ["y4", "y8", *(given or sorted(set(model.observed) - {"y4", "y8"}))]
    K = np.linalg.inv(observed.marginal(names).covariance().to_numpy(point))
    found = observed.partial_correlation_scalar("y4", "y8", given).to_float(point)
    assert found == pytest.approx(-K[0, 1] / np.sqrt(K[0, 0] * K[1, 1]), rel=1e-10)


def test_a_root_is_the_same_root_in_another_process():
    root = gs.Scalar("sqrt(1 + a^2)")
    script = (
        "import pickle, sys, gaussym as gs; x = pickle.loads(sys.stdin.buffer.read());"
        "print(len({x.formula(), gs.Scalar('sqrt(1 + a^2)').formula()}))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(root), capture_output=True, check=True
    )
    assert run.stdout.strip() == b"1"
