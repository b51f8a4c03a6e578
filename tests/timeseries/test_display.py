"""The general formulas as text, LaTeX and plain data."""

import json
import shutil
import subprocess

import pytest
import sympy
from scipy.linalg import toeplitz
from statsmodels.tsa.arima_process import arma_acovf

import gaussym as gs


def test_text_shows_each_formula_with_its_conditions():
    text = gs.dlm_process().formulas().text()
    assert "Cov(y[s], y[t]) = b^2*v2*(a^(t - s) - a^(s + t + 2))/(1 - a^2) + w2*[s = t]" in text
    assert "if a^2 ≠ 1" in text
    assert "rows for 1 ≤ t ≤ n - 1" in text
    assert "Cov" not in gs.dlm_process().formulas(show=["K"]).text()
    assert "assuming stationarity: |a| < 1" in repr(gs.ar1_process().formulas(stationary=True))


def test_beyond_the_class_the_power_form_stands_in():
    text = repr(gs.arma(3, 1).formulas())
    assert "z[t] = A z[t-1] + c + N(0, Q)" in text
    assert "irreducible factor" in text
    assert "no precision matrix" in text


def test_plain_data():
    document = json.loads(gs.ar1_process(variance="v").formulas().to_json())
    (covariance,) = document["V"]
    value = sympy.sympify(covariance["formula"]).subs({"a": 2, "v": 1, "s": 1, "t": 2})
    assert (value, covariance["conditions"]) == (2 + 2**3, ["a^2 ≠ 1"])
    assert document["K"]["interior"]["column_names"] == ["x[t-1]", "x[t]", "x[t+1]"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    odd = gs.Process.parse("x_1[0] = N(0, σ_a_b); x_1[t] = ρ.1*x_1[t-1] + N(μ, v_) for t in 1..n")
    summaries = (
        odd.formulas(),
        gs.arma(2, 1).formulas(True),
        gs.arma(3).formulas(),
        gs.arma(5).formulas(True),
        odd.moments.mean("x_1[t]"),
        odd.precision_band(),
        odd.power_form(),
    )
    body = "\n".join(f"\\[{summary.latex()}\\]" for summary in summaries)
    source = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "a.tex").write_text(source)
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout


def test_times_read_as_in_a_textbook():
    moments = gs.dlm_process().moments
    assert "for 0 ≤ s ≤ t\n" in repr(moments.covariance("x[s]", "x[t]"))
    assert "for 0 ≤ s ≤ t, t ≥ 1\n" in repr(moments.covariance("x[s]", "y[t]"))
    assert "for t ≥ 2\n" in repr(moments.covariance("y[t]", "y[t-1]"))
    assert repr(moments.autocovariance("x")).startswith("Cov(x[t], x[t + k])")
    summary = gs.ar1_process().formulas()
    assert r"0 \leq s \leq t" in summary.latex()
    assert "a**(t - s)" in summary.to_dict()["V"][0]["formula"]


def test_the_cases_of_a_lag_are_one_list():
    text = repr(gs.arma(["a"], ["b"], "v").moments.autocovariance("x", "e"))
    assert "{v if k = 0; 0 if k ≥ 1; else a^(-k - 1)*v*(a + b)}" in " ".join(text.split())


def test_stationary_moments_in_powers_start_from_the_stationary_distribution():
    summary = gs.arma([0.5, 0.2, 0.1], variance=1, intercept=1).formulas(stationary=True)
    expected = toeplitz(arma_acovf([1, -0.5, -0.2, -0.1], [1], 3))
    assert summary.power_form.start_covariance.to_numpy({}) == pytest.approx(expected)
    assert summary.power_form.start_mean == [5, 5, 5]
    assert "Cov(z[t], z[t + k]) = P A'^k" in repr(summary)


def test_only_the_parts_that_are_shown_are_derived(monkeypatch):
    process = gs.ar1_process()
    for method in "band", "stationary_mean":
        monkeypatch.setattr(process.moments, method, lambda *_: pytest.fail("derived unasked"))
    assert len(process.formulas(stationary=True).covariances) == 1
    summary = process.formulas(stationary=True, show="V")
    assert "Cov" in repr(summary)
    assert "Cov" in summary.latex()
    assert {"mean", "V", "K"} & set(summary.to_dict()) == {"V"}


def test_notes_are_about_the_parts_that_are_shown():
    process = gs.arma(3, 1)
    assert "no precision matrix" not in repr(process.formulas(show="V"))
    assert "irreducible" not in repr(process.formulas(show="K"))
    with pytest.raises(gs.ModelError, match="part"):
        process.formulas(show="W")
    with pytest.raises(gs.NotStationaryError):
        gs.arma([1]).formulas(stationary=True)


def test_a_notebook_typesets_every_general_result():
    process = gs.ar1_process()
    for result, piece in (
        (process.formulas(), r"\operatorname{Cov}"),
        (process.moments.covariance("x[s]", "x[t]"), r"0 \leq s \leq t"),
        (process.precision_band(), "first rows"),
        (process.power_form(), r"A^\top"),
    ):
        assert piece in result.latex()
        assert result._repr_latex_() == rf"$\displaystyle {result.latex()}$"
    assert repr(process.moments).startswith("Moments of x")


def test_a_notebook_shows_the_first_steps_of_a_process():
    latex = gs.dlm_process()._repr_latex_()
    assert "Process, shown for } n = 2" in latex
    assert r"y_{2} &= b\mkern3mu x_{2}" in latex


def test_a_formula_in_the_times_prints_in_the_short_form():
    formula = gs.arma(0, ["p", "q"], variance="v").moments.covariance("x[s]", "x[t]")
    assert formula.text().count("v*") == 1 < formula.text(form="expanded").count("v*")
    assert formula.latex().count(" v ") == 1 < formula.latex(form="expanded").count(" v ")
    assert formula.text().startswith("Cov(x[s], x[t]) = v*(")


def test_a_combination_is_shown_at_its_times():
    moments = gs.state_space(1, 1, "q", "r").moments
    formula = moments.autocorrelation("y[t]-y[t-1]", "y - x", lag=1)
    assert formula.text().startswith("Cor(y[t] - y[t - 1], y[t + 1] - x[t + 1]) =")
    assert "(y_{t} - y_{t - 1}, y_{t + 1} - x_{t + 1})" in formula.latex()
    assert r"(\sum_{t=1}^{n} y_{t})" in moments.variance("sum(y[t] for t in 1..n)").latex()


def test_numbers_from_under_a_root_join_the_coefficient():
    trend = gs.state_space([[1, 1], [0, 1]], [[1, 0]], [["q", 0], [0, "r"]], "w")
    assert "1*1/2" not in trend.moments.forecast_variance("y").text()


def test_a_remainder_gets_no_spare_brackets():
    moments = gs.arma([1, 0, 0, 1, -1], ["a", 0, 0, "b", "a*b"]).moments
    assert "*(Mod(h + 3, 4))" not in moments.forecast_variance("x").text()
    assert r"\left(\delta" not in moments.impulse_response("x", "e").latex()
