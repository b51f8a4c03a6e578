"""Rewrite lavaan_fits.json. Needs Rscript with lavaan; gaussym takes no part.

lavaan fits each model in lavaan/ to the moments stored beside it. Models for which it gives no
standard errors are left out.
"""

import csv
import json
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SIZE = 200
SCRIPT = r"""
suppressMessages(library(lavaan))
arguments <- commandArgs(TRUE)
moments <- as.matrix(read.csv(arguments[2], check.names = FALSE))
rownames(moments) <- c(colnames(moments), "mean")[seq_len(nrow(moments))]
size <- ncol(moments)
fit <- sem(paste(readLines(arguments[1]), collapse = "\n"), fixed.x = FALSE,
           sample.cov = moments[1:size, ],
           sample.mean = if (nrow(moments) > size) moments["mean", ],
           sample.nobs = as.integer(arguments[3]), sample.cov.rescale = FALSE,
           information = "expected")
rows <- parameterEstimates(fit, standardized = TRUE)
rows$version <- as.character(packageVersion("lavaan"))
write.csv(rows, stdout(), row.names = FALSE)
"""


def fit(path, folder):
    stored = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    means = [stored["mean"]] if any(r["op"] == "~1" for r in stored["parameters"]) else []
    with (folder / "moments.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([stored["observed"], *stored["covariance"], *means])
    command = ["Rscript", folder / "fit.R", path, folder / "moments.csv", str(SIZE)]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return list(csv.DictReader(output.splitlines()))


if __name__ == "__main__":
    lines = []
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "fit.R").write_text(SCRIPT, encoding="utf-8")
        for path in sorted((HERE / "lavaan").glob("*.lav")):
            rows = fit(path, Path(name))
            if rows and all(row.get("se", "NA") != "NA" for row in rows):
                version = rows[0]["version"]
                table = [
                    [r["lhs"], r["op"], r["rhs"], *(float(r[k]) for k in ("est", "se", "std.all"))]
                    for r in rows
                ]
                lines.append(f"{json.dumps(path.stem)}: {json.dumps(table)}")
    head = {
        "origin": f"lavaan {version}, run by make_lavaan_fits.py",
        "n": SIZE,
        "columns": ["lhs", "op", "rhs", "est", "se", "std.all"],
    }
    text = json.dumps(head)[:-1] + ',\n"fits": {\n' + ",\n".join(lines) + "\n}}\n"
    (HERE / "lavaan_fits.json").write_text(text, encoding="utf-8")
