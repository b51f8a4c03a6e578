"""From a model's text and a data frame to standard errors, beside lavaan and semopy.

The two classic data sets are rows with exactly their moments. lavaan runs in the Rscript that the
variable RSCRIPT names, or else in the one on the path, and is timed by its own clock. For semopy:

uv run --with semopy pytest benchmarks/test_fit.py
"""

import gc
import json
import os
import shutil
import subprocess
import warnings
from importlib.util import find_spec
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
import pytest

import gaussym as gs

STORED = json.loads((Path(__file__).parents[1] / "tests/data/lavaan_estimates.json").read_text())
LAVAAN = """
if (!requireNamespace("lavaan", quietly = TRUE)) quit()
given <- commandArgs(TRUE)
text <- paste(readLines(given[1]), collapse = "\n")
data <- read.csv(given[2])
best <- Inf
for (round in seq_len(as.integer(given[3]))) {
  start <- Sys.time()
  fit <- lavaan::sem(text, data = data, baseline = FALSE, check.post = FALSE)
  best <- min(best, as.numeric(Sys.time() - start, units = "secs"))
}
cat(best, lavaan::lavInspect(fit, "test")$standard$stat, as.character(packageVersion("lavaan")))
"""


def classic(case):
    """The text without labels or definitions, which semopy reads otherwise."""
    stored = STORED["cases"][case]
    (moments,) = STORED["moments"][stored["sample"]]
    draws = np.random.default_rng(0).normal(size=(moments["n"], len(moments["mean"])))
    white = np.linalg.qr(draws - draws.mean(axis=0))[0] * np.sqrt(moments["n"] - 1)
    rows = white @ np.linalg.cholesky(moments["covariance"]).T + list(moments["mean"].values())
    lines = [x.strip() for x in stored["text"].replace(";", "\n").splitlines() if ":=" not in x]
    text = "\n".join(lines).replace("a*", "").replace("b*", "").replace("c*", "")
    return text, pd.DataFrame(rows, columns=list(moments["mean"]))


def factors(count):
    random, names = np.random.default_rng(0), [f"x{i}" for i in range(count**2)]
    scores = random.multivariate_normal(np.zeros(count), 0.3 + 0.7 * np.eye(count), 1000)
    rows = scores.repeat(count, axis=1) * random.uniform(0.6, 1.2, len(names))
    lines = [f"f{k} =~ {' + '.join(names[k * count :][:count])}" for k in range(count)]
    return "\n".join(lines), pd.DataFrame(rows + random.normal(size=rows.shape), columns=names)


WORKLOADS = {
    "Holzinger and Swineford": lambda: classic("three_factors"),
    "Political Democracy": lambda: classic("democracy"),
    "8 factors of 8 indicators": lambda: factors(8),
}


def in_lavaan(text, data, rounds, folder):
    if not (rscript := shutil.which(os.environ.get("RSCRIPT", "Rscript"))):
        return None
    script, model, table = folder / "fit.R", folder / "model.lav", folder / "data.csv"
    script.write_text(LAVAAN)
    model.write_text(text + "\n")
    data.to_csv(table, index=False)
    command = [rscript, script, model, table, str(rounds)]
    if not (said := subprocess.run(command, capture_output=True, text=True, check=True).stdout):
        return None
    seconds, chi_square, version = said.split()
    return {"seconds": float(seconds), "chi_square": float(chi_square), "version": version}


def in_semopy(text, data, rounds):
    if not find_spec("semopy"):
        return None
    with warnings.catch_warnings(action="ignore"):
        import semopy

        def fit():
            model = semopy.Model(text)
            result = model.fit(data)
            model.inspect()
            return result

        chi_square = float(fit().fun * len(data))
        # The collector runs, and has just run, as it does in the rounds of gaussym.
        seconds = min(repeat(fit, lambda: (gc.enable(), gc.collect()), number=1, repeat=rounds))
    return {"seconds": seconds, "chi_square": chi_square, "version": semopy.__version__}


@pytest.mark.parametrize("case", WORKLOADS)
def test_fit(measure, benchmark, request, quick, tmp_path, case):
    text, data = WORKLOADS[case]()
    fit = measure(lambda: gs.Model.from_lavaan(text).fit(data), table="fit", case=case, seconds=1)
    assert all(error > 0 for error in fit.standard_errors.values())
    rounds, peers = 1 if quick else 10, {"lavaan": None, "semopy": None}
    if not request.config.option.no_peers:
        peers["lavaan"] = in_lavaan(text, data, rounds, tmp_path)
        peers["semopy"] = in_semopy(text, data, rounds)
    for peer in filter(None, peers.values()):
        assert fit.chi_square == pytest.approx(peer["chi_square"], rel=1e-3)
    benchmark.extra_info["peers"] = peers
