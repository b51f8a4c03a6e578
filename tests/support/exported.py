"""Run exported code, with all the programs of one language in one process.

A job is the code, the result's shape, the parameters' names, and some points. For each point a
runner gives the flattened result, or None if the code reports failure.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

CMDSTAN = os.environ.get("CMDSTAN")
STANC = shutil.which("stanc") or (CMDSTAN and shutil.which("stanc", path=f"{CMDSTAN}/bin"))
MISSING = {
    "python": None,
    "c": None,
    "r": None if shutil.which("Rscript") else "needs R",
    "jax": None if find_spec("jax") else "needs JAX",
    "stan": None if CMDSTAN else "needs CmdStan, in the folder $CMDSTAN",
}
STRICT_C = ["cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-O1"]


class Job(NamedTuple):
    code: str
    shape: tuple[int, int]
    parameters: tuple[str, ...]
    points: list[list[float]]


def call(*command, folder=None):
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=1800)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")[-3000:]
    return done.stdout.decode(errors="replace")


def run(language, jobs, folder):
    runner = {"python": run_python, "c": run_c, "r": run_r, "jax": run_jax, "stan": run_stan}
    answers = iter(runner[language](jobs, folder))
    return [[next(answers) for _ in job.points] for job in jobs]


def read_lines(text):
    for line in text.splitlines():
        yield None if line == "failed" else [float(x) for x in line.split()]


def run_python(jobs, folder):
    for job in jobs:
        exec(job.code, module := {})
        for point in job.points:
            try:
                yield module["evaluate"](dict(zip(job.parameters, point, strict=True))).ravel()
            except ValueError:
                yield None


def run_c(jobs, folder):
    """The files are joined, so each one's own names get a number."""
    sources, calls = [], []
    for k, job in enumerate(jobs):
        sources.append(re.sub(r"\b(evaluate|part\d+|underflowed)\(", rf"\1_{k}(", job.code))
        size = job.shape[0] * job.shape[1]
        for point in job.points:
            values = ", ".join(repr(x).replace("inf", "INFINITY").upper() for x in [*point, 0.0])
            calls.append(f"show(evaluate_{k}, (const double[]) {{{values}}}, {size});")
    main = """
        #include <stdio.h>
        static void show(int (*f)(const double *, double *), const double *p, int size) {
            static double result[100000];
            for (int k = 0; k < size; k++) result[k] = 7;
            if (f(p, result)) printf("failed");
            else for (int k = 0; k < size; k++) printf("%.17g ", result[k]);
            puts("");
        }
        int main(void) {"""
    (folder / "all.c").write_text("\n".join([*sources, main, *calls, "}", ""]), "utf-8")
    call(*STRICT_C, "all.c", "-lm", "-o", "all", folder=folder)
    return read_lines(call(folder / "all"))


def r_string(name):
    return f"intToUtf8(c({', '.join(str(ord(c)) for c in name)}))"


def run_r(jobs, folder):
    lines = ["options(warn = 2)"]
    for k, job in enumerate(jobs):
        (folder / f"{k}.R").write_text(job.code, "utf-8")
        lines.append(f'source("{k}.R"); names <- c({", ".join(map(r_string, job.parameters))})')
        for point in job.points:
            values = ", ".join(x.hex().replace("inf", "Inf").replace("nan", "NaN") for x in point)
            lines.append(
                f'cat(tryCatch(sprintf("%.17g", t(evaluate(rev(setNames(list({values}), names))))),'
                ' error = function(e) if (grepl("trusted|finite", e$message)) "failed" else e));'
                ' cat("\\n")'
            )
    (folder / "all.R").write_text("\n".join(lines) + "\n")
    return read_lines(call("Rscript", "--vanilla", "all.R", folder=folder))


def run_jax(jobs, folder):
    """In a process of its own, since JAX's threads do not survive the forks of other tests."""
    (folder / "jobs.json").write_text(json.dumps(jobs))
    script = """if True:
        import json, numpy as np
        for code, shape, names, points in json.load(open("jobs.json")):
            exec(code, module := {})
            for point in points:
                result = np.asarray(module["evaluate"](dict(zip(names, point))))
                assert list(result.shape) == shape
                print(*["failed"] if np.isnan(result).any() else result.ravel().tolist())
    """
    return read_lines(call(sys.executable, "-c", script, folder=folder))


def build_stan(jobs, folder):
    """One model, whose data choose the job. Its log density is the sum of that job's entries."""
    functions = [job.code.replace("evaluate(", f"evaluate_{k}(") for k, job in enumerate(jobs)]
    choices = [f"if (job == {k}) return evaluate_{k}(p);" for k in range(len(jobs))]
    model = """
        return rep_matrix(0, 0, 0); } }
        data { int job, n, entries; vector[n] point; }
        parameters { vector[n] p; }
        model { target += sum(chosen(job, p)); }
        generated quantities { vector[entries] result = to_vector(chosen(job, point)'); }
    """
    text = ["functions {", *functions, "matrix chosen(int job, vector p) {", *choices, model]
    (folder / "all.stan").write_text("\n".join(text), "utf-8")
    call("make", "-C", CMDSTAN, "O=0", folder / "all")


def ask_stan(k, job, point, folder, *method):
    """The last line of the model's output, by column."""
    data = {"job": k, "n": len(point), "entries": job.shape[0] * job.shape[1], "point": point}
    (folder / "data.json").write_text(json.dumps(data))
    (folder / "p.json").write_text(json.dumps({"p": point}))
    files = "data", "file=data.json", "output", "file=out.csv", "sig_figs=18"
    call(folder / "all", *method, *files, folder=folder)
    lines = [x for x in Path(folder, "out.csv").read_text().splitlines() if x[:1] not in "#"]
    return dict(zip(lines[0].split(","), map(float, lines[-1].split(",")), strict=True))


def run_stan(jobs, folder):
    build_stan(jobs, folder)
    for k, job in enumerate(jobs):
        for point in job.points:
            (folder / "draw.csv").write_text(
                ",".join(["lp__", *(f"p.{i + 1}" for i in range(len(point)))])
                + "\n"
                + ",".join("0" * (len(point) + 1))
                + "\n"
            )
            method = "generate_quantities", "fitted_params=draw.csv"
            if not point:
                method = "sample", "algorithm=fixed_param", "num_samples=1"
            columns = ask_stan(k, job, point, folder, *method)
            result = [x for name, x in columns.items() if name.startswith("result")]
            yield None if np.isnan(result).any() else result


def stan_gradient(k, job, point, folder):
    """The gradient of the sum of a job's entries, in the model that `run` has built."""
    columns = ask_stan(k, job, point, folder, "log_prob", "constrained_params=p.json")
    return [x for name, x in columns.items() if name.startswith("g_")]
