"""The general formulas as text, LaTeX and plain data."""

import json
import shutil
import subprocess

import pytest
import sympy

from gaussym.output.processes import summary_latex, summary_text, summary_to_dict
from gaussym.timeseries.builders import ar1_process, arma, dlm_process
from gaussym.timeseries.process import Process


def test_text_shows_each_formula_with_its_conditions():
    text = summary_text(dlm_process().formulas())
    assert "Cov(y[s], y[t]) = b^2*v2*(a^(t - s) - a^(s + t + 2))/(1 - a^2) + w2*[s = t]" in text
    assert "if a^2 ≠ 1" in text
    assert "rows for 1 ≤ t ≤ n - 1" in text
    assert "Cov" not in summary_text(dlm_process().formulas(), show=["K"])
    assert "assuming stationarity: |a| < 1" in repr(ar1_process().formulas(stationary=True))


def test_beyond_the_class_the_power_form_stands_in():
    text = repr(arma(3, 1).formulas())
    assert "z[t] = A z[t-1] + c + N(0, Q)" in text
    assert "irreducible factor" in text
    assert "no precision matrix" in text


def test_plain_data():
    document = json.loads(json.dumps(summary_to_dict(ar1_process(variance="v").formulas())))
    (covariance,) = document["V"]
    value = sympy.sympify(covariance["formula"]).subs({"a": 2, "v": 1, "s": 1, "t": 2})
    assert (value, covariance["conditions"]) == (2 + 2**3, ["a^2 ≠ 1"])
    assert document["K"]["interior"]["column_names"] == ["x[t-1]", "x[t]", "x[t+1]"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    odd = Process.parse("x_1[0] = N(0, σ_a_b); x_1[t] = ρ.1*x_1[t-1] + N(μ, v_) for t in 1..n")
    summaries = (
        odd.formulas(),
        arma(2, 1).formulas(True),
        arma(3).formulas(),
        arma(5).formulas(True),
    )
    body = "\n".join(f"\\[{summary_latex(summary)}\\]" for summary in summaries)
    source = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "a.tex").write_text(source)
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout
